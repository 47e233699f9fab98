"""What branches, loops, calls and rules share: values, facts, the heap, fuel and reports.

They need the walk over ops only to run a block or a rule. Those are the abstract methods here, and
`Solver` supplies them.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from shapeinfer import limits
from shapeinfer.domain import Abstract, Ref, Tensor
from shapeinfer.domain.heap import Snapshot
from shapeinfer.ir import Block, Cause, Diagnostic, Function, Module, Op, Value
from shapeinfer.registry import Rule
from shapeinfer.solver.beliefs import Belief
from shapeinfer.solver.reading import Reader
from shapeinfer.solver.signals import Conflict, Unreachable
from shapeinfer.solver.solution import Constraint, Options, Record, Solution, Step
from shapeinfer.solver.work import Multiplied, Work
from shapeinfer.symbolic import Dim, Fact

# By the index of a successor: when it is taken, and its arguments.
Jumps = dict[int, tuple[Dim, Sequence[Abstract]]]
AnswerCall = Callable[[list[Abstract]], list[Abstract]]


@dataclass
class Activation:
    """A function that is being solved."""

    function: Function
    guards: int  # how many there were at the call
    answer_recursion: AnswerCall | None  # stands in for the function while its fixpoint is sought


class SolverState(Reader, ABC):
    """All that is known at one point while a module is solved, and where the findings go.

    A block may be run many times: by trial passes over a loop, or for each call of its function.
    Exactly one of those runs covers all the others, and that one is `recording`.
    """

    def __init__(self, module: Module, options: Options, solution: Solution) -> None:
        super().__init__()
        self.module, self.options, self.solution = module, options, solution
        solution.beliefs = options.beliefs
        self.env: dict[Value, Abstract] = {}
        self.function: Function | None = None
        self.recording = self.reporting = True
        # For each undecided branch or loop that we are inside, what takes a run in, if we can say.
        self.guards: list[tuple[Fact, ...] | None] = []
        self.checks = False  # whether the op at hand may fail
        # Those of the op at hand, for as long as they are all that has come of it.
        self.records: list[Record] | None = None
        self.failures: list[Diagnostic] | None = None  # a list, in code that runs can avoid
        self.surely_called: set[Function] = set()  # from code that runs cannot avoid
        self.hinted_sizes: dict[str, Dim] | None = {}  # by name; None if the hints are outdated
        self.fuel = limits.TRIAL_STEPS  # for trial passes over loops and recursion
        self.call_steps = limits.TRIAL_STEPS  # for following calls
        self.in_trial = False
        self.sole_calls: set[Op] = set()  # whose callees have no other
        self.stack: list[Activation] = []
        self.arguments: dict[Op, list[Abstract]] = {}  # of each recorded call
        self.jumps: Jumps = {}
        self.work: list[Work] = []  # of the code at hand
        self.changing_loops: set[Op] = set()
        # The results of calls, with whether each may fail, and the witnesses that it rests on.
        self.call_memo: dict[Any, tuple[list[Abstract], bool, int | None]] = {}
        # Ops whose results still stand, each with the facts and witnesses under which it ran.
        self.settled: dict[Op, tuple[int, int | None, Step]] = {}
        self._mutable_tensors: list[tuple[Value, Ref]] = []
        self._reported: set[tuple[str, Op | None]] = set()

    @property
    def entry(self) -> Function | None:
        """The function at which the run at hand has started."""
        return self.stack[0].function if self.stack else None

    @abstractmethod
    def run_block(self, block: Block, args: Sequence[Abstract]) -> list[Abstract]:
        """Solve a block, and return the operands of its terminator."""

    @abstractmethod
    def apply(self, op: Op, rule: Rule, raw: Sequence[Abstract]) -> Sequence[Abstract]:
        """What this rule makes of the op, were these its operands."""

    @abstractmethod
    def jumps_of(self, op: Op, raw: Sequence[Abstract]) -> Jumps:
        """Where a terminator goes, for each successor that its rule names."""

    @contextmanager
    def unrecorded(self, *, reporting: bool, trial: bool = True) -> Iterator[None]:
        before = self.recording, self.reporting, self.in_trial
        self.recording, self.reporting = False, reporting and self.reporting
        self.in_trial |= trial
        work, self.work = self.work, []
        try:
            yield
        finally:
            self.recording, self.reporting, self.in_trial = before
            self.work = work

    @contextmanager
    def work_apart(self) -> Iterator[list[Work]]:
        """The work that is done inside. It counts only if the caller notes it."""
        outer, self.work = self.work, []
        try:
            yield self.work
        finally:
            self.work = outer

    def commit(self, facts: Sequence[Fact], heap: Snapshot) -> None:
        """Keep, after all, what a trial has taken back."""
        for fact in facts:
            self.scope.learn(fact)
        for ref, contents in heap.items():
            self.heap.store(ref, contents)

    def commit_record(self, op: Op, record: Record) -> None:
        solution = self.solution
        self.checks |= record.may_fail
        if self.records is not None:
            self.records.append(record)
        for facts, what in record.requirements:
            self.needs(op, facts, what)
        if record.unchecked:
            self.leaves_unchecked(op, record.unchecked, record.safe_if)
        for product in record.products:
            self.work.append(product if isinstance(product, Cause) else Multiplied(op, product))
        if record.asked:
            solution.asked |= record.asked
            for condition in record.conditions:  # of trial passes too: an invariant rests on them
                solution.conditions.setdefault(condition.fact, condition)

    def needs(self, op: Op, facts: tuple[Fact, ...], what: str) -> None:
        """Note that the op fails unless one of the facts holds."""
        if self.reporting:
            known = [each for each in self.guards if each is not None]
            guard = sum(known, ()) if len(known) == len(self.guards) else None
            self.solution.constraints.append(Constraint(facts, op, what, guard, self.entry))

    def leaves_unchecked(self, op: Op, why: str, safe_if: Sequence[Fact] = ()) -> None:
        if self.reporting:
            self.solution.unchecked.setdefault(op, why)
            self.solution.safe_if.setdefault(op, []).extend(safe_if or [Fact("!=", 0)])

    @contextmanager
    def only_if(self, guard: tuple[Fact, ...] | None) -> Iterator[None]:
        """Around code that some runs do not reach."""
        self.guards.append(guard)
        try:
            yield
        finally:
            self.guards.pop()

    def believes(self, belief: Belief) -> bool:
        """Ask only where the answer makes a difference."""
        self.solution.asked |= belief
        return belief in self.options.beliefs

    def report(self, diagnostic: Diagnostic) -> None:
        key, self.records = (diagnostic.kind, diagnostic.op), None
        if self.reporting and diagnostic.severity == "error":
            self.solution.failing.setdefault(diagnostic.op, set()).add(self.entry)
        if self.reporting and key not in self._reported:
            self._reported.add(key)
            self.solution.diagnostics.append(diagnostic)

    def cut_short(self, op: Op, message: str) -> None:
        """Say why what the op's rounds disagree on might have been known."""
        if self.reporting:
            self.solution.cut_short.setdefault(op, Cause("limit", op, message))

    def conflict(self, op: Op, conflict: Conflict) -> Cause:
        self.checks = True
        self.report(Diagnostic("error", "conflict", conflict.message, op, sides=conflict.sides))
        return Cause("conflict", op, conflict.message)

    def failure(self, op: Op, conflict: Conflict) -> Cause:
        """The op fails wherever it is reached. That is a conflict, unless runs can avoid it."""
        if self.failures is None:
            return self.conflict(op, conflict)
        if self.reporting:
            found = Diagnostic("error", "conflict", conflict.message, op, sides=conflict.sides)
            self.failures.append(found)
        raise Unreachable

    @contextmanager
    def avoidable(self) -> Iterator[None]:
        """Around all the ways through a branch. Their failures count only if no way is left."""
        outer, self.failures = self.failures, []
        failures = self.failures
        try:
            yield
        except Unreachable:
            for found in failures:
                if outer is None:
                    self.report(found)
                else:
                    outer.append(found)
            raise
        finally:
            self.failures = outer
        for found in failures:
            self.report(replace(found, severity="warning", kind="dead-branch"))

    @contextmanager
    def own_mutable_types(self) -> Iterator[None]:
        """Around a callee, whose values' lives end with it."""
        outer, self._mutable_tensors = self._mutable_tensors, []
        try:
            yield
        finally:
            self.settle_mutable_types()
            self._mutable_tensors = outer

    def settle_mutable_types(self) -> None:
        """A mutable tensor's type must hold all its life, so one that is reshaped has no shape."""
        for target, ref in self._mutable_tensors:
            seen = self.solution.values[target]
            assert isinstance(seen, Tensor)
            self.solution.values[target] = seen.without_data()
            if ref.reshaped:
                self.solution.unstable[target] = ref.reshaped
        self._mutable_tensors.clear()
