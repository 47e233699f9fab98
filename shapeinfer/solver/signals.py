"""The ways in which a rule ends without a result."""

from __future__ import annotations


class Conflict(Exception):
    """The op fails in every run that reaches it."""

    def __init__(self, message: str, *sides: object) -> None:
        super().__init__(message)
        self.message, self.sides = message, sides


class GiveUp(Exception):
    """The rule cannot tell."""

    def __init__(self, message: str, kind: str = "unknown-operand") -> None:
        super().__init__(message)
        self.message, self.kind = message, kind


class Unreachable(Exception):
    """No run gets past this point, by the program's own wish: it raises here."""
