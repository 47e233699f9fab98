"""A fact as a person would write it: `n <= 512`, and not `min(n, 512) == n`."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, islice, product
from math import prod
from typing import TYPE_CHECKING

from shapeinfer.lazy import LazyModule
from shapeinfer.symbolic.budget import budget, budgeted
from shapeinfer.symbolic.clauses import Clause
from shapeinfer.symbolic.dims import COMPARISONS, Fact, bounds, is_always_defined, symbols_in
from shapeinfer.symbolic.nodes import (
    Atom,
    FloorDiv,
    IsZero,
    Mod,
    Ramp,
    Size,
    Test,
    atoms_of,
    primitive,
    split,
)
from shapeinfer.symbolic.scope import Scope

if TYPE_CHECKING:
    from shapeinfer.symbolic import polynomials
else:
    polynomials = LazyModule("shapeinfer.symbolic.polynomials")

MOST_TESTS = 6  # whose truth table is worth making
MOST_GROUPS = 8
MOST_CHOICES = 16  # in one group

Groups = list[list[Fact]]  # all the groups must hold, each by any one of its facts


@budgeted
def restated(fact: Fact) -> Groups:
    """Simpler facts that hold exactly when this one does."""
    if budget.is_spent():
        return [[fact]]
    decided = Scope().decide(fact)
    if decided is not None:
        return [] if decided else [[]]
    relation, size = fact
    assert isinstance(size, Size)
    steps = {">=": _inequality, "==": _equation, "!=": _nonzero}
    groups = _truth_table(relation, size) or steps[relation](size)
    if groups is None:
        return [[fact]]
    simpler = list(islice(chain.from_iterable(map(_restated_choice, groups)), MOST_GROUPS + 1))
    is_short = len(simpler) <= MOST_GROUPS and all(0 < len(g) <= MOST_CHOICES for g in simpler)
    # An abbreviation that arose on the way would say nothing to a reader.
    symbols = (symbols_in(each.size) for group in simpler for each in group)
    return simpler if is_short and all(map(size.symbols.issuperset, symbols)) else [[fact]]


def restated_clause(clause: Clause) -> list[Clause]:
    """Simpler clauses that all hold exactly when this one does."""
    groups = list(islice(_restated_choice(list(clause)), MOST_GROUPS + 1))
    return list(map(tuple, groups)) if len(groups) <= MOST_GROUPS else [clause]


def _restated_choice(group: list[Fact]) -> Iterator[list[Fact]]:
    for parts in product(*map(restated, group)):
        yield list(dict.fromkeys(fact for part in parts for fact in part))


def _inequality(size: Size) -> Groups | None:
    scale, core, offset = primitive(size)
    if abs(scale) > 1:
        return [[Fact(">=", (core if scale > 0 else -core) + offset // abs(scale))]]
    for part in atoms_of(size):
        rest, slope = split(size, part)
        if isinstance(part, FloorDiv) and isinstance(rest, int) and slope in (1, -1):
            top, by = part.operands
            if isinstance(by, int) and by > 0:
                return [[Fact(">=", by * rest + (top if slope == 1 else by - 1 - top))]]
        if isinstance(part, Ramp) and isinstance(slope, int):
            sides = [Fact(">=", rest), Fact(">=", rest + slope * part.operands[0])]
            return [sides] if slope > 0 else [[side] for side in sides]
    kinds = set(map(type, atoms_of(size)))
    if kinds & {FloorDiv, Mod} and Ramp not in kinds and bounds(size)[1] == 0:  # `n % 2 <= 0`
        return [[Fact("==", -size)]]
    return None


def _equation(size: Size) -> Groups | None:
    if isinstance(size, Mod):  # `n*b % (5*b)` is `b*(n % 5)`
        top, bottom = size.operands
        quotient = top // bottom
        is_cancelled = isinstance(bottom, Size) and is_always_defined(quotient)
        if is_cancelled or not symbols_in(quotient) >= symbols_in(bottom):
            return [[Fact("==", top - bottom * quotient)]]
    constant, factors = polynomials.factors(size)
    if abs(constant) > 1 or len(factors) > 1:
        return [[Fact("==", factor) for factor in factors]]
    if any(isinstance(part, Ramp) for part in atoms_of(size)):
        low, high = bounds(size)
        if low == 0 or high == 0:
            return [[Fact(">=", -size if low == 0 else size)]]
    return None


def _nonzero(size: Size) -> Groups | None:
    constant, factors = polynomials.factors(size)
    if abs(constant) > 1 or len(factors) > 1:
        return [[Fact("!=", factor)] for factor in factors]
    low, high = bounds(size)
    return [[Fact(">=", (size if low == 0 else -size) - 1)]] if 0 in (low, high) else None


def _truth_table(relation: str, size: Size) -> Groups | None:
    """For a fact about flags alone: `a and b`, or `a or b`."""
    tests = atoms_of(size)[::-1]
    if len(tests) > MOST_TESTS or not all(isinstance(each, Test) for each in tests):
        return None

    def holds(row: tuple[int, ...]) -> bool:
        truth = dict(zip(tests, row))
        value = sum(factor * prod(map(truth.__getitem__, t)) for t, factor in size.terms.items())
        return COMPARISONS[relation](value, 0)

    rows = list(product((0, 1), repeat=len(tests)))
    true, false = [row for row in rows if holds(row)], [row for row in rows if not holds(row)]
    if len(true) == 1:
        return [[_comparison(test, truth)] for test, truth in zip(tests, true[0])]
    if len(false) == 1:
        return [[_comparison(test, 1 - truth) for test, truth in zip(tests, false[0])]]
    return None


def _comparison(test: Atom, truth: int) -> Fact:
    [size] = test.operands
    if isinstance(test, IsZero):
        return Fact("==" if truth else "!=", size)
    return Fact(">=", size if truth else -size - 1)
