"""Diagnostics as users get them: plain data, which needs no program beside it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TextIO

from shapeinfer.diagnostics.phrases import listed
from shapeinfer.ir import Diagnostic, Error, Location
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
    # The steps of a cause that follow from this one. None is the finding itself.
    _leads_to: tuple[Remark | None, ...] = field(default=(None,), repr=False, compare=False)

    def __str__(self) -> str:
        return f"{place_of(self)}: {self.message}".removeprefix(": ")

    def to_json(self) -> dict[str, object]:
        keys = ("op", "line", "column", "node", "source", "message")
        return {key: getattr(self, key) for key in keys}


@dataclass(frozen=True, kw_only=True)
class Finding(Remark):
    """One diagnostic, which stands at its root. `str` renders it as the command line does.

    `cause` leads back to where the sizes or dtypes at fault were made, and `effects` on to where
    the fault shows. `affected` counts the values that it leaves unknown or unfit.
    """

    severity: Severity
    kind: str
    file: str | None = None
    cause: tuple[Remark, ...] = ()
    effects: tuple[Remark, ...] = ()
    affected: int = 0
    notes: tuple[str, ...] = ()
    help: str | None = None
    _label: str = field(default="", repr=False, compare=False)  # beside the marker

    def __str__(self) -> str:
        from shapeinfer.diagnostics.text import render

        return render(self)

    def to_json(self) -> dict[str, object]:
        return {
            "severity": self.severity,
            "kind": self.kind,
            **super().to_json(),
            "cause": [step.to_json() for step in self.cause],
            "effects": [step.to_json() for step in self.effects],
            "affected": self.affected,
            "notes": list(self.notes),
            "help": self.help,
        }


class ConflictError(Error):
    """The program cannot run, so it is not refined. `diagnostics` says why."""

    def __init__(self, diagnostics: list[Finding]) -> None:
        super().__init__(diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))


def place_of(remark: Remark) -> str:
    """`line 5`, or `node Add_1`; the op's name, where it has neither."""
    if remark.line:
        return f"line {remark.line}"
    return f"node {remark.node}" if remark.node else remark.op or ""


def arises_again(remarks: Iterable[Remark]) -> str:
    return f"the same arises at {listed(map(place_of, remarks))}"


def finding_of(
    diagnostic: Diagnostic,
    file: str | None = None,
    at: Remark | None = None,
    *,
    cause: Iterable[Remark] = (),
    effects: Iterable[Remark] = (),
    affected: int = 0,
) -> Finding:
    """What the engine has reported, at the place of `at`, whose words label the marker."""
    if at is None:
        where, op = diagnostic.location or Location(), diagnostic.op
        at = Remark("", op.name if op else None, where.line, where.column, where.node)
    return Finding(
        **vars(replace(at, message=diagnostic.message)),
        severity=diagnostic.severity,
        kind=diagnostic.kind,
        file=file,
        cause=tuple(cause),
        effects=tuple(effects),
        affected=affected,
        notes=tuple(diagnostic.notes),
        help=diagnostic.help,
        _label=at.message,
    )


def status_of(findings: Iterable[Finding]) -> int:
    """The exit code that they call for."""
    return int(any(finding.severity == "error" for finding in findings))


def show(findings: Iterable[Finding], stream: TextIO) -> None:
    """Print them for a person, in colour only on a terminal."""
    for finding in findings:
        from shapeinfer.diagnostics.text import render

        wanted = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        print(render(finding, colour=wanted and stream.isatty()), end="\n\n", file=stream)
