"""Arithmetic on sizes beyond `+ - * // %`. On numbers, none of it imports sympy.

A condition is a size that is 0 or 1, and is called a flag.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import reduce
from math import inf
from operator import eq, ge, index, ne
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

from shapeinfer.lazy import LazyModule
from shapeinfer.symbolic.budget import budgeted

if TYPE_CHECKING:
    from shapeinfer.symbolic import affine, algebra, conditions, from_stock, operations, ranges
    from shapeinfer.symbolic.glossary import Glossary
    from shapeinfer.symbolic.nodes import Size, Symbol

    Dim: TypeAlias = int | Size
else:
    affine, algebra, conditions, from_stock, operations, ranges = (
        LazyModule(f"shapeinfer.symbolic.{name}")
        for name in ("affine", "algebra", "conditions", "from_stock", "operations", "ranges")
    )

    class Symbolic:
        """Stands for `Size` in type hints, which are read at run time."""

    Dim = int | Symbolic

Shape: TypeAlias = tuple[Dim, ...]
INT64_MAX = 2**63 - 1
COMPARISONS: dict[str, Callable[[int, int], bool]] = {"==": eq, ">=": ge, "!=": ne}


class Fact(NamedTuple):
    """`size == 0`, `size >= 0` or `size != 0`."""

    relation: str
    size: Dim


class Reasoner(Protocol):
    """What knows the facts at some point of a program, as a `Scope` does."""

    def simplify(self, dim: Dim) -> Dim: ...
    def bounds(self, dim: Dim) -> tuple[float, float]: ...


def symbol(name: str | None, low: float = 0, high: float = inf, origin: object = None) -> Symbol:
    """A new symbol, unlike every other."""
    return operations.symbol(name, low, high, origin)


def placeholder(role: str) -> Symbol:
    """The one symbol that plays this role in every analysis, such as the index of a list's item."""
    return operations.placeholder(role)


def is_symbolic(value: object) -> bool:
    return hasattr(value, "symbols")


def as_size(value: Any) -> Dim:
    """An integer of any class, or a stock sympy expression over sizes, as a size."""
    return from_stock.size_of(value) if hasattr(value, "free_symbols") else index(value)


def numbers(sizes: Sequence[object]) -> list[int] | None:
    """The sizes, if each is a number."""
    known = [size for size in sizes if isinstance(size, int)]
    return known if len(known) == len(sizes) else None


def symbols_in(dim: object) -> frozenset[Symbol]:
    return getattr(dim, "symbols", frozenset())


def bounds(dim: Dim) -> tuple[float, float]:
    """The least and greatest value that the symbols' own ranges allow: ints, or infinities."""
    return (dim, dim) if isinstance(dim, int) else ranges.FREE.of(dim)


def length(dim: Dim) -> int:
    """How many symbols and operations it has."""
    return 0 if isinstance(dim, int) else dim.weight


def is_polynomial(dim: Dim) -> bool:
    """Whether it is made of symbols by `+ - *` alone."""
    return isinstance(dim, int) or dim.nesting == 0


def product(dims: Iterable[Dim]) -> Dim:
    total: Dim = 1
    for dim in dims:
        total *= dim
    return total


def maximum(a: Dim, b: Dim) -> Dim:
    if isinstance(a, int) and isinstance(b, int):
        return max(a, b)
    for size, limit in ((a, b), (b, a)):
        if isinstance(limit, int) and limit < -INT64_MAX:  # every integer of a run fits 64 bits
            return size
    return b + algebra.ramp(a - b)


def minimum(a: Dim, b: Dim) -> Dim:
    if isinstance(a, int) and isinstance(b, int):
        return min(a, b)
    for size, limit in ((a, b), (b, a)):
        if isinstance(limit, int) and limit >= INT64_MAX:
            return size
    return a - algebra.ramp(a - b)


def ceil_div(a: Dim, b: Dim) -> Dim:
    return (a + b - 1) // b if bounds(b)[0] >= 0 and b != 0 else -(-a // b)


def trunc_div(a: Dim, b: Dim) -> Dim:
    """Division that rounds toward zero, as C's does."""
    return select(at_least(a * b, 0), a // b, -(-a // b))


def trunc_mod(a: Dim, b: Dim) -> Dim:
    """The remainder with the sign of `a`."""
    return a % b if at_least(a * b, 0) == 1 else a - b * trunc_div(a, b)


def broadcast(a: Dim, b: Dim) -> Dim:
    """The size to which `a` and `b` broadcast, if they do. It checks nothing."""
    if a == b or b == 1:
        return a
    return b if a == 1 or isinstance(b, int) else algebra.broadcast(a, b)


def equals(a: Dim, b: Dim) -> Dim:
    gap = a - b
    return int(gap == 0) if isinstance(gap, int) else algebra.is_zero(gap)


def differs(a: Dim, b: Dim) -> Dim:
    return 1 - equals(a, b)


def at_least(a: Dim, b: Dim) -> Dim:
    gap = a - b
    return int(gap >= 0) if isinstance(gap, int) else algebra.non_negative(gap)


def less(a: Dim, b: Dim) -> Dim:
    return at_least(b, a + 1)


def all_of(*flags: Dim) -> Dim:
    return product(flags)


def any_of(*flags: Dim) -> Dim:
    return 1 - product(1 - flag for flag in flags)


def select(flag: Dim, yes: Dim, no: Dim) -> Dim:
    if isinstance(flag, int):
        return yes if flag else no
    return algebra.select(flag, yes, no)


@budgeted
def first_failure(flag: Size, counter: Symbol, scope: Reasoner) -> Dim | None:
    """The least value of the counter at which the flag is 0; None if we cannot tell."""
    turns = conditions.turning_points(flag, counter, scope.bounds)
    return None if turns is None else scope.simplify(maximum(reduce(minimum, turns), 0))


def is_always_defined(dim: Dim) -> bool:
    """Whether it divides by numbers alone."""
    return isinstance(dim, int) or conditions.is_always_defined(dim)


def substitute(dim: Dim, values: Mapping[Any, Dim]) -> Dim:
    """Put sizes in the place of symbols."""
    return dim if isinstance(dim, int) else algebra.substitute(dim, values)


def evaluate(dim: Dim, sizes: Mapping[str, int]) -> Dim:
    """Put numbers in the place of the symbols that have these names."""
    if isinstance(dim, int):
        return dim
    return algebra.evaluate(dim, lambda symbol: sizes.get(symbol.name or "", symbol))


def glossary(
    name_of: Callable[[Symbol], str], can_name: Callable[[Symbol], bool], taken: Container[str] = ()
) -> Glossary:
    """Writes sizes as bounded texts, with a name and a definition for each that is too long."""
    from shapeinfer.symbolic.glossary import Glossary

    return Glossary(name_of, can_name, taken)


def as_affine(dim: Dim, symbols: Sequence[Symbol]) -> Any:
    """The size as a result of an `ir.AffineMap` over these symbols; None if none can hold it."""
    return dim if isinstance(dim, int) else affine.expression(dim, symbols)
