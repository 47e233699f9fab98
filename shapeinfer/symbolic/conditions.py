"""Questions about what a size is made of: when a condition ends, and where a size is defined."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from shapeinfer.symbolic import algebra, dims
from shapeinfer.symbolic.budget import budget, budgeted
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
from shapeinfer.symbolic.scope import Scope


def _atoms_within(dim: Dim) -> Iterator[Atom]:
    for part in atoms_of(dim) if isinstance(dim, Size) else ():
        yield part
        for operand in part.operands:
            yield from _atoms_within(operand)


def is_always_defined(dim: Dim) -> bool:
    divisions = (part for part in _atoms_within(dim) if isinstance(part, FloorDiv | Mod))
    return all(isinstance(part.operands[1], int) for part in divisions)


@budgeted
def first_failure(flag: Dim, counter: Symbol, scope: Scope) -> Dim | None:
    """The flag must hold until any one of its tests on the counter turns."""
    turns: dict[Dim, Dim] = {}
    before: dict[Dim, int] = {}
    for test in _atoms_within(flag):
        if isinstance(test, Test) and counter in test.symbols:
            if (found := _turn(test, counter, scope)) is None:
                return None
            before[test], turns[test] = found
    if not turns or _given(flag, before) != 1:
        return None
    turned = ({test: 1 - value} for test, value in before.items())
    if any(budget.is_spent() or _given(flag, each) != 0 for each in turned):
        return None
    first, *others = turns.values()
    for other in others:
        first = dims.minimum(first, other)
    return scope.simplify(dims.maximum(first, 0))


def _turn(test: Test, counter: Symbol, scope: Scope) -> tuple[int, Dim] | None:
    """What the test is at first, and the value of the counter at which that changes."""
    tested = test.operands[0]
    assert isinstance(tested, Size)
    rest, slope = split(tested, counter)
    if counter in dims.symbols_in(rest) | dims.symbols_in(slope):
        return None
    if isinstance(test, IsZero):
        root = -rest * slope
        return (0, root) if slope in (1, -1) and scope.bounds(root)[0] >= 0 else None
    least, most = scope.bounds(slope)
    if least > 0:
        return 0, -(rest // slope)
    return (1, rest // -slope + 1) if most < 0 else None


def _given(dim: Dim, tests: Mapping[Dim, int]) -> Dim:
    if isinstance(dim, int | Symbol):
        return dim
    return tests[dim] if dim in tests else algebra.rebuild(dim, lambda part: _given(part, tests))
