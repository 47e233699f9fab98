"""Loops: unrolled if they are short, and otherwise run to a fixpoint."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from shapeinfer import limits
from shapeinfer.domain import Abstract, Tensor, Tuple, Unknown
from shapeinfer.domain.heap import State
from shapeinfer.domain.mapping import Renaming, map_sizes
from shapeinfer.ir import Cause, Op
from shapeinfer.solver.signals import Unreachable
from shapeinfer.solver.widening import Widening
from shapeinfer.symbolic import Dim, Fact, dims

if TYPE_CHECKING:
    from shapeinfer.solver.solver import Solver

Values = Sequence[Abstract]
Body = Callable[[Dim, Values], tuple[Dim, Values]]


class Loop:
    def __init__(
        self, solver: Solver, op: Op, body: Body, initial: Values, trips: Dim | None, start: Dim
    ) -> None:
        self.solver, self.op, self.body, self.start = solver, op, body, start
        if isinstance(trips, int) and trips >= dims.INT64_MAX:
            trips = None
        self.trips = None if trips is None else solver.scope.simplify(dims.maximum(trips, 0))
        self.initial = list(initial)
        # The state before any round: what is carried, and what the changed objects hold.
        self.carried: Values = self.initial
        self.state: State = {}
        self.always_goes_on = False
        self.after: Values = ()  # what the round leaves

    def solve(self) -> tuple[Values, Dim]:
        solver, scope = self.solver, self.solver.scope
        if self.trips == 0 or scope.decide(Fact("!=", self.start)) is False:
            return self.initial, 0
        self.cause = Cause("disagreement", self.op, "the rounds of the loop disagree")
        if not solver.recording and (unrolled := self._unrolled()):
            return unrolled
        self.widening = Widening(self.cause, solver.heap, scope, counted=True)
        if not (self._changes_nothing() or self._find_invariant()):
            self._give_up()
        if solver.reporting:
            with suppress(Unreachable), self._round(self.widening.round):
                self.body(self.widening.round, self.carried)
        return (solver.recording and self._unrolled()) or self._result()

    def _unrolled(self) -> tuple[Values, Dim] | None:
        """Run round after round, as long as it is certain whether there is another."""
        solver, trips = self.solver, self.trips
        if trips is not None and not (isinstance(trips, int) and trips <= limits.UNROLLED_ROUNDS):
            return None
        with solver.scope.trial() as facts, solver.heap.trial() as changed:
            with solver.unrecorded(reporting=True):
                outcome = self._run_rounds()
        if outcome:
            solver.commit(facts, changed)
        return outcome

    def _run_rounds(self) -> tuple[Values, Dim] | None:
        go_on, carried = self.start, self.initial
        for number in range(limits.UNROLLED_ROUNDS + 1):
            decided = number != self.trips and self.solver.scope.decide(Fact("!=", go_on))
            if decided is False:
                return carried, number
            if decided is None or self.solver.fuel < 0:
                break
            go_on, after = self.body(number, carried)
            carried = list(after)
        return None

    @contextmanager
    def _round(self, number: Dim, *, bounded: bool = True) -> Iterator[State]:
        """The facts and the heap as they are inside one round; all is taken back afterwards."""
        solver = self.solver
        solver.uncertainty += 1
        try:
            with solver.scope.trial(), solver.heap.trial() as changed:
                solver.scope.assume(Fact("!=", self.start))
                if bounded and self.trips is not None:
                    solver.scope.assume(Fact(">=", self.trips - 1 - number))
                for ref, contents in self.state.items():
                    solver.heap.store(ref, contents)
                yield changed
        finally:
            solver.uncertainty -= 1

    def _changes_nothing(self) -> bool:
        """Most loops leave every type as it is, which a single pass over any round shows.

        It seldom takes the bound on the round's number to show that, and the bound is dear.
        """
        solver, number = self.solver, self.widening.round
        if solver.fuel < 0 or self.op in solver.changing_loops:
            return False
        losses = len(solver.heap.losses)
        with suppress(Unreachable):
            with self._round(number, bounded=False) as changed, solver.unrecorded(reporting=False):
                go_on, after = self.body(number, self.initial)
                goes_on = solver.scope.decide(Fact("!=", go_on)) is True
            if list(after) == self.initial and not changed and losses == len(solver.heap.losses):
                self.after, self.always_goes_on = after, goes_on
                return True
        solver.changing_loops.add(self.op)
        return False

    def _find_invariant(self) -> bool:
        solver, widening = self.solver, self.widening
        heap = solver.heap
        oldest_new = heap.next_serial()
        for _ in range(limits.WIDENING_PASSES):
            if solver.fuel < 0:
                return False
            number: Dim = 0 if widening.guessing else widening.round
            losses = len(heap.losses)
            widening.start_pass()
            # The join needs the round's facts, but the heap from before the round.
            with suppress(Unreachable), self._round(number), solver.unrecorded(reporting=False):
                with heap.trial() as changed:
                    go_on, self.after = self.body(number, self.carried)
                self.always_goes_on = solver.scope.decide(Fact("!=", go_on)) is True
                widening.left, widening.right = {}, changed
                self.carried = list(map(widening.values, self.carried, self.after))
                refs = [ref for ref in self.state | changed if ref not in widening.merged]
                self.state = {ref: widening.contents(ref, ref) for ref in refs}
            aliased = any(serial < oldest_new for serial in heap.losses[losses:])
            if not (widening.lost or widening.guessing or aliased):
                return True
            widening.guessing = False
        return False

    def _give_up(self) -> None:
        """Know nothing of whatever the loop can change."""
        solver = self.solver
        cause = Cause("limit", self.op, "the loop takes too long to follow")
        used = (value for op in self.op.walk() for value in op.operands if value in solver.env)
        reachable = (*self.initial, *(solver.env[value] for value in used))
        solver.heap.escape(Tuple(reachable), cause)
        solver.heap.forget_elements()
        solver.checks = True
        self.carried, self.state = [Unknown(cause)] * len(self.initial), {}
        self.always_goes_on, self.after = False, ()

    def _result(self) -> tuple[Values, Dim]:
        solver, widening = self.solver, self.widening
        scope = solver.scope
        starts = scope.decide(Fact("!=", self.start))
        if self.trips is not None and self.always_goes_on:
            rounds = self.trips if starts else dims.select(self.start, self.trips, 0)
        else:
            surely_once = starts and (self.trips is None or scope.bounds(self.trips)[0] >= 1)
            cause = Cause(
                "data-dependent", self.op, "the number of rounds is known only at run time"
            )
            rounds = dims.symbol(None, int(bool(surely_once)), origin=cause)
            if self.trips is not None:
                scope.assume(Fact(">=", self.trips - rounds))
        mark = widening.mark
        kept = {symbol: symbol for symbol in dims.symbols_in(rounds)}
        at_end = Renaming(mark, kept | {widening.round: rounds})
        for ref, contents in self.state.items():
            solver.heap.store(ref, map_sizes(contents, at_end))
        for ref in widening.merged:
            ref.contents = map_sizes(ref.contents, at_end)
        results = [map_sizes(value, at_end) for value in self.carried]
        if scope.bounds(rounds)[0] >= 1:  # then the initial values need not be covered
            in_last = Renaming(mark, kept | {widening.round: rounds - 1})
            for index, last in enumerate(self.after[: len(results)]):
                general = results[index]
                if isinstance(last, Tensor) and isinstance(general, Tensor):
                    if _vagueness(last, mark, widening.round) < _vagueness(general, mark, rounds):
                        results[index] = map_sizes(last, in_last)
        return results, rounds


def _vagueness(tensor: Tensor, mark: int, counter: Dim) -> int:
    if tensor.shape is None or tensor.dtype is None:
        return limits.RANK + (tensor.shape is None) + (tensor.dtype is None)
    loose = (dims.symbols_in(size) - dims.symbols_in(counter) for size in tensor.shape)
    return sum(any(symbol.birth > mark for symbol in symbols) for symbols in loose)
