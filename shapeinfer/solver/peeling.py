"""Loops whose first or last round is unlike the others: that round is solved on its own.

The first may replace a None or an empty tensor, and the last may get a shorter chunk. An invariant
that covers such a round says little. So while the results have unknowns, the loop is solved again
as its first round and the rest, and then, if it is counted, as the rest and its last round. Each
answer is true, and the least vague is kept. Only one round is peeled, never both ends, and only
while fuel is plentiful. It sharpens what the loop leaves, and not the types in its body.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from shapeinfer import limits
from shapeinfer.domain import Scalar, Tuple
from shapeinfer.domain.heap import Snapshot
from shapeinfer.domain.vagueness import vagueness
from shapeinfer.solver.branches import either_side
from shapeinfer.solver.loops import TOO_LONG, Loop, Outcome, Values
from shapeinfer.solver.signals import Unreachable
from shapeinfer.symbolic import Dim, Fact, dims


class _Attempt(NamedTuple):
    outcome: Outcome
    facts: list[Fact]
    heap: Snapshot
    vagueness: int


class PeeledLoop(Loop):
    def _result(self) -> Outcome:
        """What the invariant of all rounds gives, unless peeling a round says more."""
        if not self.state and self.carried == self.initial:
            return super()._result()
        solver = self.solver
        best = self._attempt(super()._result)
        ways = [self._first_apart, self._last_apart] if self.is_counted else [self._first_apart]
        for peeled in ways:
            if not best.vagueness:
                break
            if solver.fuel <= limits.STEPS_KEPT_FROM_PEELING:
                solver.cut_short(self.op, TOO_LONG)
                break
            with suppress(Unreachable):
                other = self._attempt(partial(self._if_entered, peeled))
                if other.vagueness < best.vagueness:
                    best = other
        solver.commit(best.facts, best.heap)
        return best.outcome

    def _attempt(self, run: Callable[[], Outcome]) -> _Attempt:
        solver = self.solver
        with solver.scope.trial() as facts, solver.heap.trial() as heap:
            with solver.unrecorded(reporting=False):
                carried, rounds = run()
            left = solver.read(Tuple((*carried, *self.state)))
        return _Attempt((carried, rounds), facts, heap, vagueness(left, self.widening.mark))

    def _if_entered(self, peeled: Callable[[], Outcome]) -> Outcome:
        """A loop of no rounds has none to peel. The count is joined as one more value."""

        def entered() -> Values:
            values, rounds = peeled()
            return [*values, Scalar("int", rounds)]

        def skipped() -> Values:
            return [*self.initial, Scalar("int", 0)]

        enters = dims.differs(self.start, 0)
        if self.trips is not None:
            enters *= dims.less(0, self.trips)
        *values, rounds = either_side(self.solver, self.op, enters, entered, skipped)
        return values, rounds.value  # type: ignore[attr-defined]

    def _first_apart(self) -> Outcome:
        go_on, after = self.body(0, self.initial)
        values, rounds = self._other_rounds(after, start=go_on, first=1)
        return values, rounds + 1

    def _last_apart(self) -> Outcome:
        before, rounds = self._other_rounds(self.initial, start=1, first=0)
        _, after = self.body(rounds, before)
        return after, rounds + 1

    def _other_rounds(self, initial: Values, *, start: Dim, first: int) -> Outcome:
        """Solve the loop with one trip less, from the round `first` on, and peel no more."""
        run_round = self._going_on if self.is_counted else self.body

        def body(number: Dim, carried: Values) -> tuple[Dim, Values]:
            return run_round(first + number, carried)

        trips = None if self.trips is None else self.trips - 1
        return Loop(self.solver, self.op, body, initial, trips, start).solve()
