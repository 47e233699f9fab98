"""Writes a program back: the user's own text, but for the ops that are new or have changed."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import groupby

from shapeinfer.frontends.mlir import pieces
from shapeinfer.frontends.mlir.forms import GENERIC
from shapeinfer.frontends.mlir.scanner import quote
from shapeinfer.frontends.mlir.syntax import Dialects, location_of, tail_of
from shapeinfer.ir import Block, Op, Region

_SLICE = 1 << 22  # weights are copied in pieces, never whole
_INDENT = re.compile(r"[ \t]*")
_TOKENS = re.compile(r'((?:\s++|//[^\n]*+)*+)("(?:[^"\\]++|\\.)*+"|[\w%$.!@#^]++|\S|\Z)')


class Printer:
    def __init__(self, text: str, write: Callable[[str], object], dialects: Dialects) -> None:
        self.text, self._write, self._dialects = text, write, dialects
        first_break = text.find("\n")
        self.newline = "\r\n" if first_break > 0 and text[first_break - 1] == "\r" else "\n"
        self._custom: dict[Op, set[str]] = {}  # in each function, the ops in a custom form
        self._start = self._end = 0  # of the text that waits to be copied, as more may follow on

    def copy(self, start: int, end: int) -> None:
        if start != self._end:
            if self._start < self._end:
                self.emit("")
            self._start = start
        self._end = end

    def emit(self, text: str) -> None:
        """Write what waits to be copied, and then this."""
        start, end = self._start, self._end
        while end - start > _SLICE:
            self._write(self.text[start : start + _SLICE])
            start += _SLICE
        self._write(self.text[start:end] + text)
        self._start = end

    def _indent_at(self, offset: int) -> str:
        found = _INDENT.match(self.text, self.text.rfind("\n", 0, offset) + 1)
        return found[0] if found else ""

    def block(self, block: Block, indent: str = "", outer: str = "") -> None:
        """`indent` is for new ops, unless the block has old ones to take it from."""
        source = block.source
        if source is None:
            if block.label:
                self.emit(self.newline + outer + self._label(block))
        elif block.edited and source.start < source.end:
            self.emit(self.text[source.lead : source.start] + self._label(block))
        else:
            self.copy(source.lead, source.end)
        original = source.ops if source else []
        if original == block.ops:
            for op in original:
                self._in_place(op)
            return
        if original:
            indent = self._indent_at(original[0].start)
        kept, upcoming = set(original).intersection(block.ops), iter(original)
        for op in block.ops:
            if op not in kept:
                self._elsewhere(op, indent)
                continue
            for gone in upcoming:
                if gone is op:
                    break
                if gone not in kept:
                    self._comments(gone)
            self._in_place(op)
        for gone in upcoming:
            if gone not in kept:
                self._comments(gone)

    def _label(self, block: Block) -> str:
        return f"{block.label}({pieces.arguments(block)}):" if block.args else f"{block.label}:"

    def _comments(self, op: Op) -> None:
        """What the user wrote above an op, and beside it, outlives the op."""
        text, start, end = self.text, op.start, op.start + op.length
        if lead := text[start - op.source.before : start].rstrip():
            self.emit(lead)
        if op.parent is None and "//" in (trailer := text[end : end + op.source.after]):
            _, mark, comment = trailer.replace(location_of(op, text), "", 1).partition("//")
            if mark:
                self.emit(self.newline + self._indent_at(start) + mark + comment)

    def _in_place(self, op: Op) -> None:
        source, start = op.source, op.start
        end = start + op.length
        if op.edited or op.regions:
            self.copy(start - source.before, start)
            self._op(op, None)
            self.copy(end, end + source.after)
        else:
            self.copy(start - source.before, end + source.after)

    def _elsewhere(self, op: Op, indent: str) -> None:
        """A new op, or one that has moved."""
        self.emit(self.newline + indent)
        self._op(op, indent)
        if op.source:
            self.copy(op.end, tail_of(op))

    def _op(self, op: Op, indent: str | None) -> None:
        parts = self._as_read(op) if op.source and not op.edited else self._written(op)
        for part in parts:
            if isinstance(part, Region):
                self._region(part, self._indent_at(op.start) if indent is None else indent)
            else:
                self.emit(part)

    def _as_read(self, op: Op) -> list[str | Region]:
        parts: list[str | Region] = []
        at = op.start
        written = (region for region in op.regions if region.source)
        for region in sorted(written, key=lambda region: region.source.start):
            if at <= region.source.start < op.end:
                parts += [self.text[at : region.source.start], region]
                at = region.source.end
        return [*parts, self.text[at : op.end]]

    def _written(self, op: Op) -> list[str | Region]:
        name = op.source.name if op.source else op.written_as or op.name
        syntax = (op.source.syntax if op.source else self._dialects.syntax_of(name)) or GENERIC
        if syntax.optional and not (op.source or self._has_custom_forms(op)):
            syntax = GENERIC
        body = syntax.write(op)
        head = _result_names(op) + (quote(name) if syntax is GENERIC else name)
        parts: list[str | Region] = [head + body if isinstance(body, str) else head]
        for part in () if isinstance(body, str) else body:
            if isinstance(part, str) and isinstance(parts[-1], str):
                parts[-1] += part
            else:
                parts.append(part)
        if op.source and self.text.find("\n", op.start, op.start + op.length) >= 0:
            for index, (old, new) in enumerate(zip(self._as_read(op), parts)):
                if isinstance(old, str) and isinstance(new, str) and "\n" in old:
                    parts[index] = _wrapped_like(old, new)
        return parts

    def _has_custom_forms(self, op: Op) -> bool:
        """Whether the function around the op has one of the op's dialect."""
        dialect, function = op.name.partition(".")[0] + ".", op
        while function.enclosing and not function.isolated:
            function = function.enclosing
        if function not in self._custom:
            sources = (each.source for region in function.regions for each in region.walk())
            self._custom[function] = {s.name for s in sources if s and s.syntax is not GENERIC}
        return any(name.startswith(dialect) for name in self._custom[function])

    def _region(self, region: Region, indent: str) -> None:
        self.emit("{")
        for block in region.blocks:
            self.block(block, indent + "  ", indent)
        if region.source:
            self.copy(region.source.rest, region.source.end)
        else:
            self.emit(f"{self.newline}{indent}}}")


def _result_names(op: Op) -> str:
    if len(op.results) == 1 and "#" not in op.results[0].name:
        return f"{op.results[0].name} = " if op.results[0].name else ""
    groups = groupby(op.results, lambda result: result.name.partition("#")[0])
    counts = [(name, len(list(results))) for name, results in groups if name]
    return ", ".join(f"{name}:{n}" if n > 1 else name for name, n in counts) + " = " * bool(counts)


def _wrapped_like(old: str, new: str) -> str:
    """The new text of an op, with the line breaks and comments that its old text had."""
    from difflib import SequenceMatcher

    before, after = _TOKENS.findall(old), _TOKENS.findall(new)
    if len(before) > 2000:
        return new
    gaps = [gap for gap, _ in after]
    matcher = SequenceMatcher(
        None, [word for _, word in before], [word for _, word in after], False
    )
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        length = (
            old_end - old_start
            if kind == "equal"
            else min(old_end - old_start, new_end - new_start, 1)
        )
        for offset in range(length):
            gap = before[old_start + offset][0]
            if kind == "equal" or "\n" in gap:
                gaps[new_start + offset] = gap or gaps[new_start + offset]
    return "".join(gap + word for gap, (_, word) in zip(gaps, after))
