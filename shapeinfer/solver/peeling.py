"""Loops whose first or last round is unlike the others: that round is solved on its own.

The first may replace a None or an empty tensor, and the last may get a shorter chunk.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from shapeinfer import limits
from shapeinfer.domain import Abstract, Scalar, Tuple
from shapeinfer.domain.heap import State
from shapeinfer.domain.vagueness import vagueness
from shapeinfer.solver.branches import either_side
from shapeinfer.solver.signals import Unreachable
from shapeinfer.symbolic import Dim, Fact, dims

if TYPE_CHECKING:
    from shapeinfer.solver.loops import Loop

Outcome = tuple[Sequence[Abstract], Dim]  # the carried values, and the number of rounds
TOO_LONG = "the loop takes too long to follow"


class _Attempt(NamedTuple):
    outcome: Outcome
    facts: list[Fact]
    heap: State
    vagueness: int


def best_outcome(loop: Loop, general: Callable[[], Outcome]) -> Outcome:
    """What the invariant of all rounds gives, unless peeling a round says more."""
    solver = loop.solver
    best = _attempt(loop, general)
    for peeled in (_first_apart, _last_apart) if loop.is_counted else (_first_apart,):
        if best.vagueness and solver.fuel > limits.STEPS_KEPT_FROM_PEELING:
            with suppress(Unreachable):
                other = _attempt(loop, lambda: _if_entered(loop, peeled))  # noqa: B023
                best = other if other.vagueness < best.vagueness else best
        elif best.vagueness:
            solver.cut_short(loop.op, TOO_LONG)
    solver.commit(best.facts, best.heap)
    return best.outcome


def _attempt(loop: Loop, run: Callable[[], Outcome]) -> _Attempt:
    solver = loop.solver
    with solver.scope.trial() as facts, solver.heap.trial() as heap:
        with solver.unrecorded(reporting=False):
            outcome = run()
        left = solver.read(Tuple((*outcome[0], *loop.state)))
    return _Attempt(outcome, facts, heap, vagueness(left, loop.widening.mark))


def _if_entered(loop: Loop, peeled: Callable[[Loop], Outcome]) -> Outcome:
    def packed(values: Sequence[Abstract], rounds: Dim) -> list[Abstract]:
        return [*values, Scalar("int", rounds)]

    enters = dims.differs(loop.start, 0) * (1 if loop.trips is None else dims.less(0, loop.trips))
    *values, rounds = either_side(
        loop.solver, loop.op, enters, lambda: packed(*peeled(loop)), lambda: packed(loop.initial, 0)
    )
    return values, rounds.value  # type: ignore[attr-defined]


def _first_apart(loop: Loop) -> Outcome:
    go_on, after = loop.body(0, loop.initial)
    values, rounds = loop.but_one_round(after, start=go_on, first=1)
    return values, rounds + 1


def _last_apart(loop: Loop) -> Outcome:
    before, rounds = loop.but_one_round(loop.initial, start=1, first=0)
    return loop.body(rounds, before)[1], rounds + 1
