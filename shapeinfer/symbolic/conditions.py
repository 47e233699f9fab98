"""Questions about what a size is made of: when a condition ends, and where a size is defined."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping

from shapeinfer.symbolic import algebra
from shapeinfer.symbolic.budget import budget
from shapeinfer.symbolic.nodes import (
    Atom,
    Dim,
    FloorDiv,
    IsZero,
    Mod,
    Size,
    Symbol,
    Test,
    atoms_of,
    split,
)
from shapeinfer.symbolic.ranges import Range

Bounds = Callable[[Dim], Range]


def _atoms_within(dim: Dim) -> Iterator[Atom]:
    for part in atoms_of(dim) if isinstance(dim, Size) else ():
        yield part
        for operand in part.operands:
            yield from _atoms_within(operand)


def is_always_defined(dim: Dim) -> bool:
    divisions = (part for part in _atoms_within(dim) if isinstance(part, FloorDiv | Mod))
    return all(isinstance(part.operands[1], int) for part in divisions)


def turning_points(flag: Dim, counter: Symbol, bounds: Bounds) -> list[Dim] | None:
    """The values of the counter at which the flag's tests turn.

    None unless the flag holds until any one of them does, and fails then.
    """
    turns: dict[Dim, Dim] = {}
    before: dict[Dim, int] = {}
    for test in _atoms_within(flag):
        if isinstance(test, Test) and counter in test.symbols:
            if (found := _turn(test, counter, bounds)) is None:
                return None
            before[test], turns[test] = found
    if not turns or _given(flag, before) != 1:
        return None
    turned = ({test: 1 - value} for test, value in before.items())
    if any(budget.is_spent() or _given(flag, each) != 0 for each in turned):
        return None
    return list(turns.values())


def _turn(test: Test, counter: Symbol, bounds: Bounds) -> tuple[int, Dim] | None:
    """What the test is at first, and the value of the counter at which that changes."""
    tested = test.operands[0]
    assert isinstance(tested, Size)
    rest, slope = split(tested, counter)
    if any(isinstance(part, Size) and counter in part.symbols for part in (rest, slope)):
        return None
    if isinstance(test, IsZero):
        root = -rest * slope
        return (0, root) if slope in (1, -1) and bounds(root)[0] >= 0 else None
    least, most = bounds(slope)
    if least > 0:
        return 0, -(rest // slope)
    return (1, rest // -slope + 1) if most < 0 else None


def _given(dim: Dim, tests: Mapping[Dim, int]) -> Dim:
    if isinstance(dim, int | Symbol):
        return dim
    return tests[dim] if dim in tests else algebra.rebuild(dim, lambda part: _given(part, tests))
