"""What is said of places in a program, as plain data."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from shapeinfer.diagnostics.phrases import listed
from shapeinfer.ir.problems import Severity


class Excerpt(NamedTuple):
    """A line of the source, or one that stands for a node, cut around what is marked."""

    row: int  # excerpts are shown in this order
    before: str
    marked: str
    after: str


@dataclass(frozen=True)
class Remark:
    """Something that is said of one place. `line` and `column` are for MLIR, `node` for ONNX.

    `source` is the `file:line` of the program that the op was made from, where `loc(...)` has it.
    """

    message: str
    op: str | None = None
    line: int | None = None
    column: int | None = None
    node: str | None = None
    source: str | None = None
    _excerpt: Excerpt | None = field(default=None, repr=False, compare=False)
    # The op's place among `ops_of(program)`: nodes may share a name, and ops a line.
    _op_number: int | None = field(default=None, repr=False, compare=False)
    # The steps of a cause that follow from this one. None is the finding itself.
    _leads_to: tuple[Remark | None, ...] = field(default=(None,), repr=False, compare=False)

    def __str__(self) -> str:
        return f"{place_of(self)}: {self.message}".removeprefix(": ")

    def to_json(self) -> dict[str, object]:
        keys = ("op", "line", "column", "node", "source", "message")
        return {key: getattr(self, key) for key in keys}


@dataclass(frozen=True, kw_only=True)
class Account(Remark):
    """A remark on a fault, with all else that is said of it."""

    severity: Severity
    kind: str
    file: str | None = None
    cause: tuple[Remark, ...] = ()
    effects: tuple[Remark, ...] = ()
    affected: int = 0
    notes: tuple[str, ...] = ()
    help: str | None = None
    _label: str = field(default="", repr=False, compare=False)  # beside the marker


def place_of(remark: Remark) -> str:
    """`line 5`, or `node Add_1`; the op's name, where it has neither."""
    if remark.line:
        return f"line {remark.line}"
    return f"node {remark.node}" if remark.node else remark.op or ""


def arises_again(remarks: Iterable[Remark]) -> str:
    return f"the same arises at {listed(map(place_of, remarks))}"
