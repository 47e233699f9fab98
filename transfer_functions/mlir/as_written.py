"""Parts of a custom form that hold no type, and so come back as they were but for their names."""

import re
from typing import NamedTuple

from shapeinfer.rules import Op
from shapeinfer.syntax import Parser

VALUE_NAME = r"%[\w$.\-]++(?:#\d++)?"
_NAME_OR_COMMENT = re.compile(rf"(//[^\n]*+|{VALUE_NAME})")


class AsWritten(NamedTuple):
    pieces: list[str | int]  # a number is the position of an operand

    @staticmethod
    def since(start: int, parser: Parser, op: Op) -> "AsWritten":
        """What the parser has just read. Each value in it must be among the op's operands."""
        words = _NAME_OR_COMMENT.split(parser.text[start : parser.pos])
        return AsWritten([op.operands.index(parser.use(w)) if w[:1] == "%" else w for w in words])

    def text(self, op: Op) -> str:
        return "".join(op.operands[p].name if isinstance(p, int) else p for p in self.pieces)
