"""What goes wrong, as data. `shapeinfer.diagnostics` words and renders it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from shapeinfer.ir.ops import Op, Value

Severity = Literal["error", "warning", "note"]


@dataclass(frozen=True, slots=True, eq=False)
class Cause:
    """Where an unknown arose. It travels with every value that is unknown for this reason."""

    kind: str
    op: Op | None
    message: str
    value: Value | None = None  # the argument or operand at fault
    because: Cause | None = None  # why that operand was not known in its turn

    @property
    def root(self) -> Cause:
        cause = self
        while cause.because:
            cause = cause.because
        return cause


@dataclass(frozen=True, slots=True)
class Location:
    """`line` and `column` count from 1, in text files; `node` names an ONNX node."""

    line: int | None = None
    column: int | None = None
    node: str | None = None


@dataclass(eq=False)
class Diagnostic:
    severity: Severity
    kind: str
    message: str
    op: Op | None = None
    location: Location | None = None  # where there is no op to point at
    cause: list[Cause] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    help: str | None = None
    sides: tuple[object, ...] = ()  # the sizes or dtypes that disagree, in a conflict


class Refusal(NamedTuple):
    """Why a runtime may refuse to load an op."""

    op: Op
    message: str
    help: str
    is_root: bool = True  # or else a conflict at the op, or its lack of a rule, says it better


class Error(Exception):
    """The base of what shapeinfer raises."""


class InputError(Error):
    """A file cannot be read or written, or an option makes no sense."""

    def __init__(
        self,
        message: str,
        *,
        kind: str = "input",
        file: str | None = None,
        location: Location | None = None,
    ) -> None:
        super().__init__(message)
        self.file = file
        self.diagnostic = Diagnostic("error", kind, message, location=location)

    def __str__(self) -> str:
        at = self.diagnostic.location or Location()
        place = ":".join(str(part) for part in (self.file, at.line, at.column) if part)
        return f"{place}: {self.diagnostic.message}" if place else self.diagnostic.message
