"""Where an op or a value stands in the user's file, and the text that is there."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, cast

from shapeinfer.diagnostics.remarks import Excerpt, Remark
from shapeinfer.ir import Op, Program, Value

if TYPE_CHECKING:
    from shapeinfer.frontends.mlir import MlirProgram

REACH = 160  # characters kept on each side of a marker: a line may hold megabytes of weights
_LOCATION = r'"((?:[^"\\]|\\.)*)"(?::(\d+))?|(#[\w$.-]+)'


def mlir_of(program: Program) -> MlirProgram | None:
    """The program, if it has a text to quote."""
    return cast("MlirProgram", program) if program.format == "mlir" else None


def owner_of(value: Value) -> Op | None:
    """The op that computes the value, or whose region has it as an argument."""
    owner = value.owner
    return owner if isinstance(owner, Op) else owner.region.op if owner.region else None


def ops_of(program: Program) -> list[Op]:
    return [op for module in program.modules for op in module.walk()]


class Places:
    def __init__(self, program: Program) -> None:
        self.program = program

    def remark(self, op: Op | None, message: str, value: Value | None = None) -> Remark:
        """A remark that marks the op's name, or the place where the op mentions `value`."""
        if op is None:
            return Remark(message)
        return replace(self._placed(op, message, value), _op_number=self._numbers.get(op))

    def _placed(self, op: Op, message: str, value: Value | None) -> Remark:
        text = mlir_of(self.program)
        if text is None:
            return self._at_node(op, message, value)
        start, end = _span(text.source, op, value)
        at = text.position(start)
        excerpt = _excerpt(text.source, at.line or 0, start, end)
        return Remark(message, op.name, at.line, at.column, None, _source(text, op), excerpt)

    @cached_property
    def _numbers(self) -> dict[Op, int]:
        return {op: number for number, op in enumerate(ops_of(self.program))}

    def _at_node(self, op: Op, message: str, value: Value | None) -> Remark:
        """A graph is no node, and nor is its list of outputs."""
        row = self._numbers.get(op, -1) + 1
        if op.isolated or not op.results:
            word = "input " if op.isolated else "output "
            return Remark(message, _excerpt=Excerpt(row, word, value.name, "") if value else None)
        node = self.program.locate(op).node
        after = f" {_attributes(op)}".rstrip() + f"  (node {node})" * bool(node)
        return Remark(message, op.name, node=node, _excerpt=Excerpt(row, "", op.name, after))


def _attributes(op: Op) -> str:
    """Those that are numbers and words: `axis=1, pads=[0, 2]`."""

    def is_plain(value: object) -> bool:
        items = value if isinstance(value, list | tuple) and len(value) <= 16 else [value]
        return all(isinstance(item, int | float | str) for item in items)

    plain = ((name, value) for name, value in op.attrs.items() if is_plain(value))
    texts = (f"{name}={list(x) if isinstance(x, tuple) else x}" for name, x in plain)
    return ", ".join(text for text in texts if len(text) <= REACH // 2)


def _span(source: str, op: Op, value: Value | None) -> tuple[int, int]:
    line_end = source.find("\n", op.start, op.start + 20 * REACH)
    line_end = line_end if line_end >= 0 else op.start + 20 * REACH
    if value and value.name:
        mention = re.compile(re.escape(value.name) + r"(?![\w$.-])")
        if found := mention.search(source, op.start, max(op.end, line_end)):
            return found.span()
    for name in (f'"{op.name}"', op.name, op.source.name if op.source else op.name):
        if (start := source.find(name, op.start, line_end)) >= 0:
            return start, start + len(name)
    found = re.compile(r"(?:%[^=]*=\s*)?(\S*)").match(source, op.start, line_end)
    return found.span(1) if found else (op.start, op.start)


def _excerpt(source: str, line: int, start: int, end: int) -> Excerpt:
    before = source[max(start - REACH, 0) : start].rpartition("\n")[2].removeprefix("\ufeff")
    after = source[end : end + REACH].partition("\n")[0].rstrip()
    return Excerpt(line, before, source[start:end][:REACH], after)


def locations_of(program: MlirProgram, op: Op) -> Iterator[tuple[str, str]]:
    """Each file and line in the op's `loc(...)`, and each name, whose line is empty."""
    written, aliases = program.written_location(op)
    pending, seen = re.findall(_LOCATION, written)[::-1], set()
    while pending:
        file, line, alias = pending.pop()
        if not alias:
            yield file, line
        elif alias not in seen:
            seen.add(alias)
            pending += re.findall(_LOCATION, aliases.get(alias, ""))[::-1]


def _source(program: MlirProgram, op: Op) -> str | None:
    """The first file and line in the op's location, the user's own code before a library's."""
    places = [
        f"{file}:{line}"
        for file, line in locations_of(program, op)
        if line and file not in ("", "-") and not file.endswith(".mlir")
    ]
    return min(places, key=lambda place: "-packages/" in place, default=None)
