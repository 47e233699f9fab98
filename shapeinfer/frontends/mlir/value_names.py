"""Reads the names of values, and knows which value each stands for."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from shapeinfer import ir
from shapeinfer.frontends.mlir.attributes import AttributeParser
from shapeinfer.frontends.mlir.scanner import SUFFIX, TRIVIA, VALUE, VALUE_NAME, ParseError, token
from shapeinfer.frontends.mlir.syntax import Dialects
from shapeinfer.ir import Block, Op, Value

_NOT_A_RESULT = rf"(?!(?::\d++)?+(?:\s*,\s*%{SUFFIX}(?::\d++)?+)*+\s*=)"
_OPERANDS = token(rf"{VALUE_NAME}(?:, {VALUE_NAME})*+")
_FIRST_OPERAND = re.compile(rf"[ \t]*%|{TRIVIA}{VALUE_NAME}{_NOT_A_RESULT}")


class OperandParser(AttributeParser):
    def __init__(self, text: str, start: int, end: int, dialects: Dialects) -> None:
        super().__init__(text, start, end, dialects)
        self._values: dict[str, Value] = {}
        self._defined: list[str] = []  # in order, so that a region can drop its own
        self._early: dict[str, tuple[Value, int]] = {}  # used before their definition

    def use(self, name: str) -> Value:
        value = self.known(name)
        if value is None:
            if name not in self._early:
                at = self.text.rfind(name, 0, self.pos)
                self._early[name] = Value(name, ir.UNSTATED, Block()), at
            value = self._early[name][0]
        return value

    def known(self, name: str) -> Value | None:
        return self._values.get(name) or self._values.get(name.removesuffix("#0"))

    def _define(self, name: str, type: ir.Type, owner: Op | Block, at: int) -> Value:
        if name in self._values:
            raise ParseError(f"`{name}` is defined twice", at)
        if self._early and name in self._early:
            value = self._early.pop(name)[0]
            value.type, value.owner = value.type if type is ir.UNSTATED else type, owner
        else:
            value = Value(name, type, owner)
        self._values[name] = value
        self._defined.append(name)
        return value

    def _check_all_defined(self) -> None:
        for name, (_, at) in self._early.items():
            raise ParseError(f"expected a value that is defined, but `{name}` is not", at)

    @contextmanager
    def scope(self, *, isolated: bool) -> Iterator[None]:
        """What is defined inside is forgotten after it. An isolated scope sees no outer name."""
        values, early, count = self._values, self._early, len(self._defined)
        if isolated:
            self._values, self._early = {}, {}
        yield
        if isolated:
            self._check_all_defined()
        for name in self._defined[count:]:
            self._values.pop(name, None)
        del self._defined[count:]
        self._values, self._early = values, early

    def value_name(self) -> str:
        """The name of a value that the op is about to define."""
        return self.need(VALUE, "a name such as `%i`")

    def operand(self) -> Value:
        return self.use(self.need(VALUE, "a value such as `%0`"))

    def operands(self) -> list[Value]:
        """Any number, with commas."""
        if not _FIRST_OPERAND.match(self.text, self.pos, self.end):
            return []
        names = self.need(_OPERANDS, "a value such as `%0`").split(", ")
        while self.next_character() == ",":
            before = self.pos
            self.expect(",")
            if not (more := self.match(_OPERANDS)):
                self.pos = before
                break
            names += more.split(", ")
        return [self.use(name) for name in names]

    def operands_in(self, brackets: str) -> list[Value]:
        return [self.operand() for _ in self.separated(*brackets)]

    def typed(self, operands: Sequence[Value], types: Sequence[ir.Type]) -> None:
        """Take note of the types that an op states for its operands."""
        if len(operands) != len(types):
            message = f"expected {len(operands)} operand types, but found {len(types)}"
            raise ParseError(message, self.pos)
        for operand, type in zip(operands, types):
            # Of an op that is kept as text, a user knows more than we could read.
            if operand.type is ir.UNSTATED or (operand.type != type and _is_unread(operand)):
                operand.type = type

    def typed_operands(self) -> list[Value]:
        """`%a, %b : A, B`, or nothing."""
        operands = self.operands()
        if operands:
            self.expect(":")
            self.typed(operands, self.types())
        return operands


def _is_unread(value: Value) -> bool:
    return bool(value.op and value.op.unread)
