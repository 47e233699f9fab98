"""Regions, and the flow of control between their blocks.

A terminator's rule says when each successor is taken, and with what. Blocks run in topological
order. Each starts from the join of the arguments on the edges that reached it, and from the facts
that all those edges share. A cycle that is entered at one block is widened there to a fixpoint,
with the cycles inside it treated alike. A cycle has no round number, so a size that changes in it
is unknown. One that is entered at several blocks, or outlasts the passes or the fuel, runs once
with unknown arguments. A mutable object that passes from one block to another escapes.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import ExitStack, suppress
from itertools import compress, count
from operator import ne
from typing import NamedTuple

from shapeinfer import limits
from shapeinfer.domain import Abstract, Tuple, Unknown
from shapeinfer.domain.join import Join
from shapeinfer.ir import Block, Cause, Region, Value
from shapeinfer.lazy import nx
from shapeinfer.solver.signals import Unreachable
from shapeinfer.solver.state import SolverState
from shapeinfer.solver.widening import Widening
from shapeinfer.solver.work import Branched
from shapeinfer.symbolic import Fact, Scope


def run_region(solver: SolverState, region: Region, args: list[Abstract]) -> list[Abstract]:
    """Solve a region, and return what it hands back to its op."""
    if len(region.blocks) > 1:
        return Flow(solver, region).solve(args)
    return solver.run_block(region.blocks[0], args) if region.blocks else []


class Edge(NamedTuple):
    args: Sequence[Abstract]
    facts: Sequence[Fact]  # learned since the entry block


# The edges that have reached each block. Those that leave the region reach None.
Arrivals = dict[Block | None, list[Edge]]


def _successors(block: Block) -> Sequence[Block]:
    return block.ops[-1].successors if block.ops else ()


def _arrive(arrivals: Arrivals, block: Block | None, edge: Edge) -> None:
    """An edge keeps only the facts that those before it have too, so the last has those of all."""
    edges = arrivals.setdefault(block, [])
    if edges:
        on_both = set(edge.facts) if edges[-1].facts else ()
        edge = Edge(edge.args, [fact for fact in edges[-1].facts if fact in on_both])
    edges.append(edge)


def _length_in_common(a: Sequence[Fact], b: Sequence[Fact]) -> int:
    """Of their beginnings. Long paths mostly part at their ends, and whole lists compare fast."""
    shortest = min(len(a), len(b))
    start = shortest - 1 if shortest and a[: shortest - 1] == b[: shortest - 1] else 0
    places_that_differ = compress(count(start), map(ne, a[start:], b[start:]))
    return next(places_that_differ, shortest)


class Path:
    """The facts on the way to a block. Those that the next block shares are not learned again."""

    def __init__(self, scope: Scope) -> None:
        self._scope, self._start = scope, len(scope.facts)
        self._trials: list[ExitStack] = []  # one for each fact

    @property
    def facts(self) -> list[Fact]:
        return self._scope.facts[self._start :]

    def move_to(self, facts: Sequence[Fact]) -> bool:
        """Returns whether they can all hold."""
        shared = _length_in_common(self.facts, facts)
        while len(self._trials) > shared:
            self._trials.pop().close()
        return all(map(self._assume, facts[shared:]))

    def _assume(self, fact: Fact) -> bool:
        before = len(self._scope.facts)
        with ExitStack() as trial:
            trial.enter_context(self._scope.trial())
            possible = self._scope.learn(fact)
            if len(self._scope.facts) > before:
                self._trials.append(trial.pop_all())
        return possible

    def leave(self) -> None:
        self.move_to(())


class Flow:
    """Runs blocks in topological order, and each cycle among them to a fixpoint."""

    def __init__(self, solver: SolverState, region: Region) -> None:
        self.solver, self.entry = solver, region.blocks[0]
        self.cause = Cause("disagreement", region.op, "the paths to a block disagree")
        self.graph: nx.DiGraph[Block] = nx.DiGraph()
        self.graph.add_nodes_from(region.blocks)
        self.graph.add_edges_from((a, b) for a in region.blocks for b in _successors(a))
        # In this order a block comes after those that define what it uses.
        self.order = list(nx.dfs_preorder_nodes(self.graph, self.entry))
        # What each block defines for others. The entry stands for all that is outside the region.
        self.shared: dict[object, list[Value]] = {block: [] for block in region.blocks}
        for block in region.blocks[1:]:
            for operand in (operand for op in block.walk() for operand in op.operands):
                home = operand.op.parent if operand.op else operand.owner
                if home is not block:
                    self.shared.get(home, self.shared[self.entry]).append(operand)

    def solve(self, args: list[Abstract]) -> list[Abstract]:
        solver, arrivals = self.solver, Arrivals()
        passed = solver.run_block(self.entry, args)
        self.path = Path(solver.scope)
        self._leave(self.entry, passed, arrivals)
        solver.checks = True
        try:
            with solver.only_if(None), solver.avoidable(), solver.work_apart() as work:
                self._run_all(self.order[1:], arrivals)
                if None not in arrivals:
                    raise Unreachable
        finally:
            self.path.leave()
        solver.work.append(Branched(self.entry.ops[-1], None, work, ()))
        return list(self._joined(arrivals[None]).args)

    def _joined(self, edges: list[Edge]) -> Edge:
        args = edges[0].args
        for edge in edges[1:]:
            args = list(map(Join(self.cause, self.solver.heap).values, args, edge.args))
        return Edge(args, edges[-1].facts)

    def _run_all(self, blocks: Collection[Block], arrivals: Arrivals) -> None:
        groups = nx.condensation(self.graph.subgraph(blocks))
        place = {block: index for index, block in enumerate(blocks)}
        members = {g: sorted(groups.nodes[g]["members"], key=place.__getitem__) for g in groups}
        for group in nx.lexicographical_topological_sort(groups, lambda g: place[members[g][0]]):
            cycle = members[group]
            reached = [block for block in cycle if block in arrivals]
            if len(reached) > 1:
                self._run_blindly(cycle, arrivals)
            elif reached and (len(cycle) > 1 or self.graph.has_edge(cycle[0], cycle[0])):
                from_head = nx.dfs_preorder_nodes(self.graph.subgraph(cycle), reached[0])
                self._run_cycle(list(from_head), arrivals)
            elif reached:
                self._run(cycle[0], self._joined(arrivals.pop(cycle[0])), arrivals)

    def _run_cycle(self, cycle: list[Block], arrivals: Arrivals) -> None:
        solver, head = self.solver, cycle[0]
        args, facts = self._joined(arrivals.pop(head))
        widening = Widening(self.cause, solver.heap, solver.scope, counted=False)
        for _ in range(limits.WIDENING_PASSES):
            if solver.fuel < 0:
                break
            trial = Arrivals()
            widening.start_pass()
            with solver.unrecorded(reporting=False):
                self._run(head, Edge(args, facts), trial)
                self._run_all(cycle[1:], trial)
            if head in trial:
                self.path.move_to(facts)  # which hold in every round
                args = list(map(widening.values, args, self._joined(trial[head]).args))
            if not widening.lost:
                self._run(head, Edge(args, facts), arrivals)
                self._run_all(cycle[1:], arrivals)
                arrivals.pop(head, None)
                return
        self._run_blindly(cycle, arrivals)

    def _run_blindly(self, cycle: list[Block], arrivals: Arrivals) -> None:
        cause = Cause("limit", self.cause.op, "this cycle of blocks is too tangled to follow")
        for block in cycle:
            self._run(block, Edge([Unknown(cause)] * len(block.args), ()), arrivals)
        for block in cycle:
            arrivals.pop(block, None)

    def _run(self, block: Block, edge: Edge, arrivals: Arrivals) -> None:
        if self.path.move_to(edge.facts):
            with suppress(Unreachable), self.solver.scope.trial():
                self._leave(block, self.solver.run_block(block, edge.args), arrivals)

    def _leave(self, block: Block, passed: list[Abstract], arrivals: Arrivals) -> None:
        """Mutable objects are not followed from block to block."""
        solver = self.solver
        facts = self.path.facts
        live = (solver.env[value] for value in self.shared[block] if value in solver.env)
        solver.heap.escape(Tuple((*passed, *live)), self.cause)
        solver.heap.forget_elements()
        if not _successors(block):
            _arrive(arrivals, None, Edge([solver.read(x) for x in passed], facts))
            return
        jumps = solver.jumps_of(block.ops[-1], passed)
        for index, successor in enumerate(_successors(block)):
            flag, args = jumps.get(index, (1, [Unknown(self.cause)] * len(successor.args)))
            if solver.scope.decide(taken := Fact("!=", flag)) is not False:
                _arrive(arrivals, successor, Edge(args, [*facts, taken]))
