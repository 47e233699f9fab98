"""Most lines of a model repeat an earlier one but for the names of their values.

Such a line is not parsed again: its op is made from the pattern of the first.
"""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from shapeinfer.frontends.mlir.scanner import SUFFIX, VALUE_NAME
from shapeinfer.frontends.mlir.syntax import OpSource, Syntax
from shapeinfer.ir import Op, Type
from shapeinfer.ir.ops import Trust

PATTERNS = 20_000  # that one parser keeps

# A whole op on a line of its own, with at most one result and one run of operands. The next line
# must start another op, or it could be the rest of this one.
LINE = re.compile(
    rf"\r?\n[ \t]*+()(?:(%{SUFFIX}) = )?+([A-Za-z\"][^%\r\n]{{0,1000}}+)"
    rf"(?:({VALUE_NAME}(?:, {VALUE_NAME})*+)([^%\r\n]{{0,2000}}+))?+"
    rf"(?=\r?\n[ \t]*+(?:%{SUFFIX}(?::\d++)?+ = |[a-z]++\.[a-z]))"
)
_LOCATION = re.compile(r" loc(\(#?\w++\))")

Key = tuple[bool, str, int, str | None]


def key_of(line: re.Match[str]) -> tuple[Key, str]:
    """What lines with one pattern have in common, and this line's location, which is its own."""
    _, result, head, operands, rest = line.groups()
    last, location = head if rest is None else rest, ""
    if last[-1:] == ")" and (found := _LOCATION.fullmatch(last, max(last.rfind(" loc("), 0))):
        last, location = last[: found.start()], found[1]
    if rest is None:
        return (result is None, last, 0, None), location
    return (result is None, head, operands.count("%"), last), location


class Pattern(NamedTuple):
    name: str
    attrs: dict[str, Any]
    written_as: str | None
    type: Type | None  # of the result
    trust: Trust
    written: str
    syntax: Syntax | None
    attributes: dict[str, str] | None
    trailer: int  # how much of the line follows the op, apart from its location

    @staticmethod
    def of(op: Op, line: re.Match[str], location: str) -> Pattern | None:
        """None if the op is more than the line says, or the line more than the op."""
        source, named = op.source, line[4].split(", ") if line[4] else []
        whole = source.tail == line.end() and source.location == location and source.extra is None
        plain = not (op.regions or op.successors or op.isolated or op.version)
        if not (whole and plain and [operand.name for operand in op.operands] == named):
            return None
        if len(op.results) != bool(line[2]):
            return None
        result = op.results[0] if op.results else None
        return Pattern(
            op.name,
            dict(op.attrs),
            op.written_as,
            result.type if result else None,
            result.trust if result else "promise",
            source.name,
            source.syntax,
            source.attributes and dict(source.attributes),
            source.tail - op.end - _length(location),
        )

    def repeat(self, line: re.Match[str], lead: int, location: str) -> Op:
        """The line's op, as yet without operands and result."""
        op = Op(self.name, [], self.attrs.copy())
        op.written_as = self.written_as
        op.source = source = OpSource(lead, self.written, self.syntax)
        source.tail, source.location = line.end(), location
        source.attributes = self.attributes and self.attributes.copy()
        op.start, op.end = line.end(1), source.tail - self.trailer - _length(location)
        return op


def _length(location: str) -> int:
    return len(location) + len(" loc") if location else 0
