"""Most lines of a model repeat an earlier one but for their values' names and their location.

Such a line is not parsed again: its op is made from the pattern of the first, whatever its syntax.
A syntax may look at the types of the operands, and at which of them are one value. So two lines
must agree in that too.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from shapeinfer.frontends.mlir.locations import LOCATION
from shapeinfer.frontends.mlir.scanner import SUFFIX, VALUE_NAME
from shapeinfer.frontends.mlir.syntax import OpSource
from shapeinfer.ir import Block, Op, Raw, SharedAttributes, Type, Unread, Value
from shapeinfer.ir.ops import Trust

PATTERNS = 20_000  # that one parser keeps
LONGEST = 3_000  # characters of a line that is worth remembering

_TEXT = r"[^%\r\n(]*+(?:(?<! loc)\([^%\r\n(]*+)*+"  # up to a value, the location or the end
# A whole op on a line of its own, with at most one result. The next line must start another op or
# end the block, or it could be the rest of this one.
LINE = re.compile(
    rf"(\r?\n[ \t]*+)(?:(%{SUFFIX}) = )?+(?=[A-Za-z\"])"
    rf"({_TEXT})({VALUE_NAME}(?:, {VALUE_NAME})*+|)({_TEXT})((?:%{_TEXT})*+)({LOCATION}|)"
    rf"(?=\r?\n[ \t]*+(?=(.))(?:%{SUFFIX}(?::\d++)?+ = |\"?[a-z_]++\.[A-Za-z]|\}}))",
    re.ASCII,  # which is faster; a line with another letter in a name gets no pattern
)
_NAMES = re.compile(f"({VALUE_NAME})")

Key = tuple[object, ...]


def split(line: re.Match[str]) -> tuple[Key, list[str]]:
    """What lines with one pattern have in common, and the values that this one uses."""
    indent, result, head, run, rest, more, location, following = line.groups()
    names = run.split(", ") if run else []
    count = len(names)
    key: Key = (indent, not result, head, count, rest, len(location), following)
    if more:
        parts = _NAMES.split(more)
        names += parts[1::2]
        key += tuple(parts[::2])
    if (count > 1 or more) and len(set(names)) < len(names):
        key += tuple(map(names.index, names))
    return key, names


@dataclass(slots=True)
class Pattern:
    """An op as it was when its line had been read. A dialect may change the op itself later."""

    operand_types: list[Type]
    name: str
    attrs: dict[str, Any]
    source: OpSource
    written_as: str | None
    unread: Unread | None
    edited: bool
    type: Type | None  # of the result
    trust: Trust

    @staticmethod
    def of(op: Op, line: re.Match[str], operands: list[Value], types: list[Type]) -> Pattern | None:
        """None if the op is more than the line says, or the line more than the op.

        `operands` are the values that the line names, and `types` theirs before it was read.
        """
        source, end = op.source, op.end
        location = (line.start(7) - end, line.end(7) - end) if line[7] else None
        if end + source.after != line.end() or source.location != location:
            return None
        if (
            op.regions
            or op.successors
            or op.version
            or op.label
            or len(op.results) != bool(line[2])
        ):
            return None
        if op.operands != operands or [operand.type for operand in operands] != types:
            return None
        # The names in an unread text are replaced when it is written. Others would stay.
        if operands and not op.unread and _may_name_values([op.attrs, source.extra]):
            return None
        if not isinstance(op.attrs, SharedAttributes):
            return None
        result = op.results[0] if op.results else None
        type = result.type if result else None
        trust: Trust = result.trust if result else "promise"
        return Pattern(
            types, op.name, op.attrs, source, op.written_as, op.unread, op.edited, type, trust
        )

    def repeat(self, line: re.Match[str], operands: list[Value], block: Block) -> Op:
        """Add the line's op to the block, as yet without its result."""
        op = Op(self.name, operands, self.attrs)
        op.source = source = self.source
        op.written_as, op.unread, op.edited = self.written_as, self.unread, self.edited
        op.start = start = line.end(1)
        op.length = line.end() - source.after - start
        op.parent = block
        block.ops.append(op)
        return op


def _may_name_values(kept: object) -> bool:
    if isinstance(kept, dict):
        return any(map(_may_name_values, kept.values()))
    if isinstance(kept, list | tuple):
        return any(map(_may_name_values, kept))
    text = kept.text if isinstance(kept, Raw) else kept
    return "%" in text if isinstance(text, str) else isinstance(kept, Value)
