"""Calls: each call site solves the callee for its own arguments.

Such a run is not recorded, unless the call is the callee's only one: `program` records the callee
later, for all its callers at once. A run that touched no mutable object and learned nothing is
remembered for equal arguments under the same facts. Recursion is followed call by call
while no undecided branch or loop lies between the calls and they are few. Otherwise `Recursion`
widens arguments and results to a fixpoint, which keeps no size that changes from call to call, and
no mutable object. Past the limits on depth and steps, or without a body, a call gives up.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from shapeinfer import limits
from shapeinfer.domain import Abstract, Items, Maybe, Tuple, Unknown
from shapeinfer.domain.heap import refs_in, tensors_in
from shapeinfer.domain.mapping import Renaming, has_own_bounds, map_sizes, unbounded
from shapeinfer.ir import Cause, Function, Op, Value
from shapeinfer.solver.blocks import run_region
from shapeinfer.solver.reconciling import as_declared
from shapeinfer.solver.signals import Conflict, GiveUp, Unreachable
from shapeinfer.solver.state import Activation, AnswerCall, SolverState
from shapeinfer.solver.widening import Widening
from shapeinfer.solver.work import Called
from shapeinfer.symbolic.clock import clock

_BOUNDED_DEPTH = 3  # below it, calls are remembered whatever the bounds of their arguments


def run_function(
    solver: SolverState,
    function: Function,
    args: list[Abstract],
    answer_recursion: AnswerCall | None = None,
    also: Sequence[Value] = (),
) -> list[Abstract]:
    """The function's results, with what its signature adds to them; then the values `also`."""
    assert function.body
    saved = solver.function, solver.env, solver.settled
    if any(active.function is function for active in solver.stack):
        solver.env, solver.settled = {}, {}
    solver.function = function
    solver.stack.append(Activation(function, len(solver.guards), answer_recursion))
    try:
        with solver.work_apart() as work:
            results = run_region(solver, function.body, args)
        if solver.recording:
            solver.solution.work[function] = work
        inner = [solver.env.get(value) or Unknown() for value in also]
    finally:
        solver.stack.pop()
        solver.function, solver.env, solver.settled = saved
    last = function.body.blocks[-1].ops[-1:]
    at = last[0] if last else function.op
    results += [Unknown()] * (len(function.result_types) - len(results))
    checked = []
    for index, (result, type) in enumerate(zip(results, function.result_types)):
        what = f"result {index} of `@{function.name}`"
        try:
            checked.append(as_declared(solver, at, result, type, function.result_trust, what))
        except Conflict as conflict:
            checked.append(Unknown(solver.conflict(at, conflict)))
    return checked + inner


def call(
    solver: SolverState, op: Op, name: str, args: list[Abstract], also: Sequence[Value] = ()
) -> list[Abstract]:
    function = solver.module.functions.get(name)
    if function is None or function.body is None:
        raise GiveUp(f"the body of `@{name}` is not in the file", "external-function")
    if len(args) != len(function.args):
        raise Conflict(f"`@{name}` takes {len(function.args)} arguments, but is given {len(args)}")
    is_sole = solver.recording and op in solver.sole_calls and _are_steady(args)
    if solver.recording:
        solver.arguments[op] = seen = [solver.read(arg) for arg in args]
        solver.work.append(Called(op, function, seen, None if is_sole else clock.now))
    if solver.failures is None:
        solver.surely_called.add(function)
    outer = [active for active in solver.stack if active.function is function]
    unseen = [Unknown()] * len(also)  # a fixpoint keeps no values of the body
    for active in outer:
        if active.answer_recursion:
            return [*active.answer_recursion(args), *unseen]
    if len(solver.stack) > limits.CALL_DEPTH:
        raise GiveUp(f"the calls are nested deeper than the limit of {limits.CALL_DEPTH}", "limit")
    if is_sole:
        return _recorded(solver, function, args, also)
    if outer and _needs_fixpoint(solver, outer):
        solver.leaves_unchecked(op, "what the recursive calls need of sizes is not followed")
        return [*Recursion(solver, op, function, args).solve(), *unseen]
    if is_deep := outer or len(solver.stack) > _BOUNDED_DEPTH:
        args = list(map(unbounded, args))
    scope, key = solver.scope, None
    if _are_immutable(args):
        key = function, *_situation(solver), *args, *also, *map(_blame, args)
    if key in solver.call_memo:
        results, checks, epoch = solver.call_memo[key]
        if scope.has_witnesses(epoch):
            solver.checks |= checks
            return results
    before, witnesses = (scope.stamp, clock.now, solver.heap.writes), (scope.epoch, scope.inquiries)
    outer_checks, solver.checks = solver.checks, False
    with _paid_for(solver), solver.unrecorded(reporting=True, trial=False):
        results = run_function(solver, function, args, also=also)
    after = scope.stamp, clock.now, solver.heap.writes
    if is_deep:
        results = [unbounded(each) if has_own_bounds(each) else each for each in results]
    is_shareable = _are_immutable(results) and not any(map(has_own_bounds, results))
    if key and before == after and is_shareable:
        rests_on_guess = any(active.answer_recursion for active in solver.stack)
        if limits.REMEMBERED_CALLS and not rests_on_guess:
            solver.call_memo[key] = results, solver.checks, scope.heard_since(*witnesses)
    solver.checks |= outer_checks
    return results


def _situation(solver: SolverState) -> tuple[object, ...]:
    """Where this is the same, a second call would only note again what the first has noted."""
    return (
        solver.scope.stamp,
        tuple(solver.guards),
        solver.entry,
        solver.reporting,
        solver.failures is None,
    )


def _blame(value: Abstract) -> object:
    """Why it is not known, which the results inherit. Each run of an op makes its causes anew."""
    if isinstance(value, Items) and value.element:
        return _blame(value.element)
    if isinstance(value, Items | Tuple):
        return tuple(map(_blame, value.items or ()))
    if isinstance(value, Maybe):
        return _blame(value.value)
    cause = value.cause
    return cause and (cause.kind, cause.op, cause.value, cause.root.op, cause.root.value)


def _needs_fixpoint(solver: SolverState, outer: list[Activation]) -> bool:
    """Whether a function that is already active, in these calls, may go on calling itself."""
    is_undecided = outer[-1].guards < len(solver.guards)
    return is_undecided or len(outer) > limits.CALL_DEPTH // 4


def _recorded(
    solver: SolverState, function: Function, args: list[Abstract], also: Sequence[Value]
) -> list[Abstract]:
    """This run covers all of the callee's, so a chain of calls is not solved again at each link."""
    solver.solution.internal.add(function)
    with solver.own_mutable_types():
        results = run_function(solver, function, args, also=also)
    returned = results[: len(function.result_types)]
    solver.solution.returned[function] = [solver.read(result) for result in returned]
    return results


def _are_steady(args: list[Abstract]) -> bool:
    """What the caller has done to an object must not be held against the callee's types."""
    return not any(ref.reshaped for ref in (*refs_in(Tuple(tuple(args))), *tensors_in(args)))


@contextmanager
def _paid_for(solver: SolverState) -> Iterator[None]:
    """A trial pass pays for its calls while it can. Any other leaves the loops' fuel as it was."""
    if solver.in_trial and solver.fuel >= 0:
        yield
        return
    if solver.call_steps < 0:
        raise GiveUp("the calls are too many to follow", "limit")
    before = solver.fuel
    lent = max(before, 0 if solver.in_trial else limits.TRIAL_STEPS)
    solver.fuel = lent
    try:
        yield
    finally:
        solver.call_steps -= lent - solver.fuel
        solver.fuel = before


def _are_immutable(values: list[Abstract]) -> bool:
    return not any(refs_in(Tuple(tuple(values))))


class Recursion:
    """Finds arguments that cover those of every call inside, and results that cover theirs."""

    def __init__(
        self, solver: SolverState, op: Op, function: Function, args: list[Abstract]
    ) -> None:
        self.solver, self.function = solver, function
        self.cause = Cause("disagreement", op, "the recursive calls disagree")
        self.for_args = Widening(self.cause, solver.heap, solver.scope, counted=False)
        self.for_results = Widening(self.cause, solver.heap, solver.scope, counted=False)
        self.args = self._detached(args)
        self.results: list[Abstract] | None = None  # no call has been seen to return yet
        self.widened = False

    def _detached(self, values: list[Abstract]) -> list[Abstract]:
        """Mutable objects are not followed through recursion."""
        self.solver.heap.escape(Tuple(tuple(values)), self.cause)
        return [value if _are_immutable([value]) else Unknown(self.cause) for value in values]

    def call(self, args: list[Abstract]) -> list[Abstract]:
        self.for_args.start_pass()
        self.args = list(map(self.for_args.values, self.args, self._detached(args)))
        self.widened |= self.for_args.lost
        return self._fresh_results()

    def _fresh_results(self) -> list[Abstract]:
        if self.results is None:
            raise Unreachable
        renaming = Renaming(self.for_args.mark)
        return [map_sizes(result, renaming) for result in self.results]

    def solve(self) -> list[Abstract]:
        solver = self.solver
        solver.checks = True
        solver.heap.forget_elements()
        for _ in range(limits.WIDENING_PASSES):
            if solver.fuel < 0:
                break
            self.widened = False
            with solver.scope.trial(), solver.heap.trial(), solver.unrecorded(reporting=False):
                with suppress(Unreachable):
                    self._cover(run_function(solver, self.function, self.args, self.call))
            if not self.widened:
                return self._fresh_results()
        raise GiveUp("the recursion takes too long to follow", "limit")

    def _cover(self, returned: list[Abstract]) -> None:
        results, widening = self._detached(returned), self.for_results
        widening.start_pass()
        if self.results is None:
            self.results, self.widened = list(map(widening.one_sided, results)), True
        else:
            self.results = list(map(widening.values, self.results, results))
            self.widened |= widening.lost
