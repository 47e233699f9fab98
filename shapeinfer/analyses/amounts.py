"""A cost, and the arithmetic on costs. On numbers, none of it imports sympy."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from shapeinfer.ir import Cause, Op
from shapeinfer.lazy import LazyModule
from shapeinfer.symbolic import Dim, Scope, dims

if TYPE_CHECKING:
    from shapeinfer.symbolic import algebra, sums
    from shapeinfer.symbolic.nodes import Symbol
else:
    algebra = LazyModule("shapeinfer.symbolic.algebra")
    sums = LazyModule("shapeinfer.symbolic.sums")


@dataclass(frozen=True)
class Amount:
    """A `size`; or the greatest of several `choices`; or neither, and the `cause` of that.

    The choice that is greatest at typical sizes comes first.
    """

    size: Dim | None
    cause: Cause | None = None
    choices: tuple[Dim, ...] = ()


class UncountedError(Exception):
    def __init__(self, cause: Cause) -> None:
        super().__init__(cause.message)
        self.cause = cause


def total(sizes: Iterable[Dim]) -> Dim:
    return weighted(Counter(sizes).items())


def weighted(counted: Iterable[tuple[Dim, int]]) -> Dim:
    """The sum of each size times its count."""
    pairs = list(counted)
    numbers = [size * count for size, count in pairs if isinstance(size, int)]
    return sum(numbers) if len(numbers) == len(pairs) else sums.total(pairs)


def simplified(size: Dim, scope: Scope) -> Dim:
    return size if isinstance(size, int) or not scope.facts else sums.simplified(size, scope)


def greatest(sizes: Iterable[Dim], scope: Scope) -> list[Dim]:
    """A few of the sizes, whose maximum is that of all."""
    listed = list(sizes)
    numbers = dims.numbers(listed)
    return sums.greatest(listed, scope) if numbers is None else [max(numbers, default=0)]


def substituted(size: Dim, values: Mapping[Any, Dim]) -> Dim:
    """Put sizes in the place of symbols, behind abbreviations too."""
    return size if isinstance(size, int) else algebra.evaluate(size, lambda s: values.get(s, s))


def at_most(size: Dim, point: Mapping[Any, int]) -> int | None:
    """A number that it does not pass there, whatever its other symbols are, if one is known."""
    values: dict[Any, Dim] = dict(point)
    for symbol in leaves([size]):
        if symbol not in values:
            most = None if symbol.at_most is None else at_most(symbol.at_most, point)
            high = symbol.high if most is None else min(most, symbol.high)
            is_fixed = high <= symbol.low
            values[symbol] = int(symbol.low) if is_fixed else dims.symbol(None, symbol.low, high)
    top = dims.bounds(substituted(size, values))[1]
    return top if isinstance(top, int) else None


def leaves(sizes: Iterable[Dim]) -> list[Symbol]:
    """The symbols on which the sizes rest."""
    symbolic = (size for size in dict.fromkeys(sizes) if not isinstance(size, int))
    return list(dict.fromkeys(symbol for size in symbolic for symbol in sums.leaves(size)))


def cause_of(symbol: Symbol, op: Op | None) -> Cause:
    """Why a cost that rests on this symbol cannot be told."""
    origin: Cause | None = symbol.origin
    return origin or Cause("unknown-operand", op, "a size cannot be told")
