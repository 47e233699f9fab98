"""Branches: one side if the facts decide the condition, and otherwise the join of both.

Each side runs as a trial, with its condition as a fact, and its facts and its changes to the heap
are taken back. If no run leaves one side, all that the other has learned is kept. Otherwise results
and changed objects are joined, and only the facts that both sides have learned, in the same form,
are kept. Sizes that differ become a choice if the inputs' sizes decide it, and else a new symbol.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from shapeinfer.domain import Abstract, Heap
from shapeinfer.domain.heap import Snapshot
from shapeinfer.domain.join import Join
from shapeinfer.ir import Cause, Op
from shapeinfer.solver.signals import Unreachable
from shapeinfer.solver.state import SolverState
from shapeinfer.solver.work import Branched, Work
from shapeinfer.symbolic import Dim, Fact, Scope, dims

Side = Callable[[], Sequence[Abstract]]
FACTS_OF_A_SIDE = 8  # that are tried again, to show that two sizes are one


class Outcome(NamedTuple):
    results: Sequence[Abstract]
    facts: list[Fact]
    heap: Snapshot
    work: list[Work]


class Choice(Join):
    """Where the inputs' sizes decide the branch, a size is `a if condition else b`."""

    def __init__(
        self, cause: Cause, heap: Heap, scope: Scope, flag: Dim, left: Outcome, right: Outcome
    ) -> None:
        super().__init__(cause, heap)
        self._scope, self._flag = scope, flag
        self.left, self.right = left.heap, right.heap
        self._facts = left.facts, right.facts

    def sizes(self, a: Dim, b: Dim) -> Dim:
        if a == b:
            return a
        for size, elsewhere in ((a, "=="), (b, "!=")):  # one side's size may be right on both
            if dims.is_always_defined(size):
                if self._scope.implies(Fact(elsewhere, self._flag), Fact("==", a - b)):
                    return size
        for size, facts in zip((b, a), self._facts):
            if dims.is_always_defined(size) and self._has_learned(facts, Fact("==", a - b)):
                return size
        involved = (symbol for dim in (self._flag, a, b) for symbol in dims.symbols_in(dim))
        if all(symbol.name for symbol in involved) or {a, b} == {0, 1}:
            return dims.select(self._flag, a, b)
        return super().sizes(a, b)

    def _has_learned(self, facts: list[Fact], wanted: Fact) -> bool:
        """Whether the ops of one side have required it. The first fact is the condition."""
        symbols = dims.symbols_in(wanted.size)
        about = [fact for fact in facts[1:] if symbols & dims.symbols_in(fact.size)]
        if not about or not all(symbol.name for symbol in symbols):
            return False
        with self._scope.trial():
            consistent = all(map(self._scope.learn, about[:FACTS_OF_A_SIDE]))
            return consistent and self._scope.decide(wanted) is True


def branch(
    solver: SolverState, op: Op, flag: Dim, then: Side, otherwise: Side
) -> Sequence[Abstract]:
    """A failure on a side that runs can avoid ends that side, and is no conflict."""
    if solver.scope.decide(Fact("!=", flag)) is not None:
        return either_side(solver, op, flag, then, otherwise)
    with solver.avoidable():
        return either_side(solver, op, flag, then, otherwise)


def either_side(
    solver: SolverState, op: Op, flag: Dim, then: Side, otherwise: Side
) -> Sequence[Abstract]:
    decided = solver.scope.decide(Fact("!=", flag))
    if decided is not None:
        return then() if decided else otherwise()
    flag = solver.scope.simplify(dims.differs(flag, 0))
    left = _attempt(solver, Fact("!=", flag), then)
    right = _attempt(solver, Fact("==", flag), otherwise)
    if left is None or right is None:
        only = left or right
        if only is None:
            raise Unreachable
        solver.checks = True
        taken = Fact("!=" if left else "==", flag)
        solver.needs(op, (taken,), "no run gets through the other side of the branch")
        solver.commit(only.facts, only.heap)
        solver.work += only.work
        return only.results
    if left.work or right.work:
        solver.work.append(Branched(op, flag, left.work, right.work))
    cause = Cause("disagreement", op, "the branches disagree")
    join = Choice(cause, solver.heap, solver.scope, flag, left, right)
    results = list(map(join.values, left.results, right.results))
    heap = {ref: join.contents(ref, ref) for ref in left.heap | right.heap}
    on_both = set(right.facts)
    solver.commit([fact for fact in left.facts if fact in on_both], heap)
    return results


def _attempt(solver: SolverState, condition: Fact, side: Side) -> Outcome | None:
    """None if no run leaves this side."""
    try:
        with solver.scope.trial() as facts, solver.heap.trial() as heap:
            if not solver.scope.learn(condition):
                return None
            with solver.only_if((condition,)), solver.work_apart() as work:
                results = side()
    except Unreachable:
        return None
    return Outcome(results, facts, heap, work)
