"""What can be declared about an op."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from shapeinfer.ir import DType, Route
from shapeinfer.registry.binding import Signature

# A parameter's name, a dtype, or None for unknown; or one of those for each result.
DTypeSource = str | DType | tuple[str | DType | None, ...] | None


@dataclass(eq=False)
class Entry:
    """A function that is called with an op's operands and attributes."""

    function: Callable[..., Any]
    since: int = 0

    @cached_property
    def signature(self) -> Signature:
        return Signature(self.function)


@dataclass(eq=False)
class Clause(Entry):
    """One demand of a contract, which makes all those of the contracts that it `extends` too."""

    extends: tuple[str, ...] = ()
    warns: bool = False  # of ops, which then still pass


@dataclass(eq=False)
class Rule(Entry):
    """A transfer function, and what else is true of its op. `Dialect.rule` lists it."""

    dtype_from: DTypeSource = None
    rank_from: str | None = None
    otherwise: Callable[..., Any] | None = None
    views: str | None = None
    may_return: str | None = None
    writes: tuple[str, ...] = ()
    effects: bool = False
    casts: bool = False
    promises: bool = False
    calls: str | None = None
    terminator: bool = False
    routes: tuple[Route, ...] = ()
    may_multiply: bool = True  # so that the multiply-adds are unknown if it is skipped

    @cached_property
    def fallback(self) -> Signature | None:
        return Signature(self.otherwise) if self.otherwise else None

    @property
    def named_parameters(self) -> list[str]:
        """Those that its options speak of."""
        dtypes = self.dtype_from if isinstance(self.dtype_from, tuple) else [self.dtype_from]
        named = *dtypes, self.rank_from, self.views, self.may_return, *self.writes
        return [each for each in named if isinstance(each, str)]

    @cached_property
    def is_pure(self) -> bool:
        return not (self.writes or self.effects or self.calls or self.terminator)
