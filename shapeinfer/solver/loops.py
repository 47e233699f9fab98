"""Loops: an invariant of all rounds, and unrolling where the count is small.

One pass over an arbitrary round shows whether the loop changes anything that we know. If it does,
`Widening` generalises the carried values and the changed objects, pass by pass, until they hold
before every round. If the condition of a `while` then depends only on the round's number, that
gives a trip count, and the loop is solved again with it. One more pass, under the invariant, is the
one that is recorded for the body. The results are the invariant at the number of rounds, or the
exact ones from unrolling, if each round's condition is decided and they are few. Facts learned in
the body outlive the loop only if it is unrolled or a round is peeled. When the passes or the fuel
run out, all that the loop can change is unknown.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from shapeinfer import limits
from shapeinfer.domain import Abstract, Tensor, Tuple, Unknown
from shapeinfer.domain.heap import Snapshot
from shapeinfer.domain.mapping import Renaming, map_sizes, unbounded
from shapeinfer.domain.vagueness import vagueness
from shapeinfer.ir import Cause, Op
from shapeinfer.solver.counters import at_ends
from shapeinfer.solver.signals import Unreachable
from shapeinfer.solver.state import SolverState
from shapeinfer.solver.widening import Widening
from shapeinfer.solver.work import Repeated, Work
from shapeinfer.symbolic import Dim, Fact, dims

Values = Sequence[Abstract]
Body = Callable[[Dim, Values], tuple[Dim, Values]]
Outcome = tuple[Values, Dim]  # the carried values, and the number of rounds

TOO_LONG = "the loop takes too long to follow"
_TOO_MANY_ROUNDS = f"the loop has more than the {limits.UNROLLED_ROUNDS} rounds that are unrolled"


class Loop:
    def __init__(
        self,
        solver: SolverState,
        op: Op,
        body: Body,
        initial: Values,
        trips: Dim | None,
        start: Dim,
    ) -> None:
        self.solver, self.op, self.body, self.start = solver, op, body, start
        if isinstance(trips, int) and trips >= dims.INT64_MAX:
            trips = None
        self.trips = None if trips is None else solver.scope.simplify(dims.maximum(trips, 0))
        self.initial = list(map(unbounded, initial))
        # The state before any round: what is carried, and what the changed objects hold.
        self.carried: Values = self.initial
        self.state: Snapshot = {}
        self.go_on: Dim | None = None  # whether another round follows
        self.after: Values = ()  # what the round leaves

    @property
    def is_counted(self) -> bool:
        """Whether it runs all its trips, if it starts."""
        return self.trips is not None and self.go_on == 1

    def solve(self) -> Outcome:
        solver, scope = self.solver, self.solver.scope
        if self.trips == 0 or scope.decide(Fact("!=", self.start)) is False:
            return self.initial, 0
        self.cause = Cause("disagreement", self.op, "the rounds of the loop disagree")
        if not solver.recording and (unrolled := self._unrolled()):
            return unrolled
        self.widening = Widening(self.cause, solver.heap, scope, counted=True)
        scope.witness((self.widening.round,))  # no run has more rounds than a tensor has elements
        self.is_round_used = True
        if self._changes_nothing():
            self.is_round_used = self._uses_round()
        elif not self._find_invariant():
            self._give_up()
        if (trips := self._trips_until_it_stops()) is not None:
            counted = type(self)(solver, self.op, self._going_on, self.initial, trips, self.start)
            return counted.solve()
        number, work = self.widening.round, list[Work]()
        first = len(solver.solution.constraints)
        if solver.reporting:
            self._report_any_round(work)
            self._state_at_ends(first)
        carried, rounds = self._outcome(slice(first, len(solver.solution.constraints)))
        solver.work.append(Repeated(self.op, rounds, number, self.widening.mark, work))
        return carried, rounds

    def _report_any_round(self, work: list[Work]) -> None:
        solver, number = self.solver, self.widening.round
        try:
            with self._round(number if self.is_round_used else 0), solver.work_apart() as done:
                self.body(number, self.carried)
            work += done
        except Unreachable:
            solver.leaves_unchecked(self.op, "a run fails if it enters the loop")

    def _state_at_ends(self, first: int) -> None:
        """Restate what the rounds need of their number, in the constraints from the `first` on."""
        constraints = self.solver.solution.constraints
        if self.trips is not None and self.is_counted and len(constraints) > first:
            number, last = self.widening.round, self.trips - 1
            constraints[first:] = [
                stated for each in constraints[first:] for stated in at_ends(each, number, last)
            ]

    def _outcome(self, of_any_round: slice) -> Outcome:
        solver = self.solver
        if solver.recording and (unrolled := self._unrolled()):
            del solver.solution.constraints[of_any_round]  # each round has now stated its own
            return unrolled
        if self.is_counted and isinstance(self.trips, int) and self.trips > limits.UNROLLED_ROUNDS:
            solver.cut_short(self.op, _TOO_MANY_ROUNDS)
        return self._result()

    def _going_on(self, number: Dim, carried: Values) -> tuple[Dim, Values]:
        return 1, self.body(number, carried)[1]

    def _trips_until_it_stops(self) -> Dim | None:
        """The count of a `while` whose condition follows from the number of the round."""
        scope = self.solver.scope
        if isinstance(self.go_on, int | None):
            return None
        with scope.trial():
            scope.learn(Fact("!=", self.start))
            last = dims.first_failure(self.go_on, self.widening.round, scope)
        if last is None or not self.widening.is_invariant(last):
            return None
        return last + 1 if self.trips is None else dims.minimum(self.trips, last + 1)

    def _decided(self, go_on: Dim) -> Dim:
        scope = self.solver.scope
        return 1 if scope.decide(Fact("!=", go_on)) else scope.simplify(dims.differs(go_on, 0))

    def _unrolled(self) -> Outcome | None:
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

    def _run_rounds(self) -> Outcome | None:
        go_on, carried = self.start, self.initial
        for number in range(limits.UNROLLED_ROUNDS + 1):
            if number == self.trips:
                return carried, number
            decided = self.solver.scope.decide(Fact("!=", go_on))
            if decided is False:
                return carried, number
            if decided is None:
                return None
            if self.solver.fuel < 0:
                self.solver.cut_short(self.op, TOO_LONG)
                return None
            go_on, after = self.body(number, carried)
            carried = list(after)
        self.solver.cut_short(self.op, _TOO_MANY_ROUNDS)
        return None

    @contextmanager
    def _round(self, number: Dim, *, bounded: bool = True) -> Iterator[Snapshot]:
        """The facts and the heap as they are inside one round; all is taken back afterwards."""
        solver = self.solver
        starts = [Fact("!=", self.start), Fact(">=", 0 if self.trips is None else self.trips - 1)]
        guard = tuple(fact for fact in starts if not solver.scope.decide(fact))
        with solver.only_if(guard), solver.scope.trial(), solver.heap.trial() as changed:
            solver.scope.learn(starts[0])
            if bounded and self.trips is not None:
                solver.scope.learn(Fact(">=", self.trips - 1 - number))
            for ref, contents in self.state.items():
                solver.heap.store(ref, contents)
            yield changed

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
                go_on = self._decided(go_on)
            is_same = list(map(unbounded, after)) == self.initial
            if is_same and not changed and losses == len(solver.heap.losses):
                self.after, self.go_on = after, go_on
                return True
        solver.changing_loops.add(self.op)
        return False

    def _uses_round(self) -> bool:
        """Whether the body reads more than it carries. If not, its first round is like any."""
        solver = self.solver
        args = (arg for region in self.op.regions for each in region.blocks for arg in each.args)
        new = (arg for arg in args if solver.env.get(arg) not in self.initial)
        return not solver.function or any(any(solver.function.uses.of(arg)) for arg in new)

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
            self.go_on = None
            # The join needs the round's facts, but the heap from before the round.
            with suppress(Unreachable), self._round(number), solver.unrecorded(reporting=False):
                with heap.trial() as changed:
                    go_on, self.after = self.body(number, self.carried)
                self.go_on = self._decided(go_on)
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
        cause = Cause("limit", self.op, TOO_LONG)
        used = (value for op in self.op.walk() for value in op.operands if value in solver.env)
        reachable = (*self.initial, *(solver.env[value] for value in used))
        solver.heap.escape(Tuple(reachable), cause)
        solver.heap.forget_elements()
        solver.checks = True
        self.carried, self.state = [Unknown(cause)] * len(self.initial), {}
        self.go_on, self.after = None, ()

    def _result(self) -> Outcome:
        """What the invariant says of the state after the last round."""
        solver, widening = self.solver, self.widening
        scope = solver.scope
        starts = scope.decide(Fact("!=", self.start))
        if self.trips is not None and self.is_counted:
            rounds = self.trips if starts else dims.select(self.start, self.trips, 0)
        else:
            surely_once = starts and (self.trips is None or scope.bounds(self.trips)[0] >= 1)
            cause = Cause(
                "data-dependent", self.op, "the number of rounds is known only at run time"
            )
            rounds = dims.symbol(None, 1 if surely_once else 0, origin=cause)
            scope.witness((rounds,))
            if self.trips is not None:
                scope.learn(Fact(">=", self.trips - rounds))
        mark = widening.mark
        kept = {symbol: symbol for symbol in dims.symbols_in(rounds)}
        at_end = Renaming(mark, kept | {widening.round: rounds})
        for ref, contents in self.state.items():
            solver.heap.store(ref, map_sizes(contents, at_end))
        for ref in widening.merged:
            ref.contents = map_sizes(ref.contents, at_end)
            solver.heap.changed(ref)
        results = [map_sizes(value, at_end) for value in self.carried]
        if scope.bounds(rounds)[0] >= 1:  # then the initial values need not be covered
            in_last = Renaming(mark, kept | {widening.round: rounds - 1})
            for index, last in enumerate(self.after[: len(results)]):
                general = results[index]
                if isinstance(last, Tensor) and isinstance(general, Tensor):
                    if vagueness(last, mark, widening.round) < vagueness(general, mark, rounds):
                        results[index] = map_sizes(last, in_last)
        return results, rounds
