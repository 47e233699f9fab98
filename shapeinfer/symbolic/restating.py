"""A fact about flags, as the comparisons that a person would write."""

from __future__ import annotations

from itertools import product
from math import prod

from shapeinfer.symbolic.dims import Fact
from shapeinfer.symbolic.nodes import Atom, IsZero, Size, Test, atoms_of

MOST_TESTS = 6  # whose truth table is worth making


def restated(fact: Fact) -> list[list[Fact]]:
    """Groups that must all hold, each by any one of its facts."""
    relation, size = fact
    tests = atoms_of(size) if isinstance(size, Size) else []
    if not isinstance(size, Size) or len(tests) > MOST_TESTS:
        return [[fact]]
    if not all(isinstance(each, Test) for each in tests):
        return [[fact]]

    def holds(row: tuple[int, ...]) -> bool:
        truth = dict(zip(tests, row))
        value = sum(factor * prod(map(truth.__getitem__, t)) for t, factor in size.terms.items())
        return value >= 0 if relation == ">=" else (value == 0) == (relation == "==")

    tests.reverse()
    rows = list(product((0, 1), repeat=len(tests)))
    true, false = [row for row in rows if holds(row)], [row for row in rows if not holds(row)]
    if len(true) == 1:
        return [[_comparison(test, truth)] for test, truth in zip(tests, true[0])]
    if len(false) == 1:
        return [[_comparison(test, 1 - truth) for test, truth in zip(tests, false[0])]]
    return [[fact]]


def _comparison(test: Atom, truth: int) -> Fact:
    [size] = test.operands
    if isinstance(test, IsZero):
        return Fact("==" if truth else "!=", size)
    return Fact(">=", size if truth else -size - 1)
