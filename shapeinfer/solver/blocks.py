"""Regions, and the flow of control between their blocks."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from shapeinfer import limits
from shapeinfer.domain import Abstract, Tuple, Unknown
from shapeinfer.domain.join import Join
from shapeinfer.ir import Block, Cause, Region
from shapeinfer.lazy import nx
from shapeinfer.solver.signals import Unreachable
from shapeinfer.solver.widening import Widening
from shapeinfer.symbolic import Fact

if TYPE_CHECKING:
    from shapeinfer.solver.solver import Solver


def run_region(solver: Solver, region: Region, args: list[Abstract]) -> list[Abstract]:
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


class Flow:
    """Runs blocks in topological order, and each cycle among them to a fixpoint."""

    def __init__(self, solver: Solver, region: Region) -> None:
        self.solver, self.entry = solver, region.blocks[0]
        self.cause = Cause("disagreement", region.op, "the paths to a block disagree")
        self.graph: nx.DiGraph[Block] = nx.DiGraph()
        self.graph.add_nodes_from(region.blocks)
        self.graph.add_edges_from((a, b) for a in region.blocks for b in _successors(a))
        # In this order a block comes after those that define what it uses.
        self.order = list(nx.dfs_preorder_nodes(self.graph, self.entry))
        self.shared = [
            operand
            for block in region.blocks[1:]
            for op in block.walk()
            for operand in op.operands
            if (operand.op.parent if operand.op else operand.owner) is not block
        ]

    def solve(self, args: list[Abstract]) -> list[Abstract]:
        solver, arrivals = self.solver, Arrivals()
        self._leave(
            self.entry, solver.run_block(self.entry, args), len(solver.scope.facts), arrivals
        )
        solver.checks = True
        solver.uncertainty += 1
        try:
            with solver.avoidable():
                self._run_all(self.order[1:], arrivals)
                if None not in arrivals:
                    raise Unreachable
        finally:
            solver.uncertainty -= 1
        return list(self._joined(arrivals[None]).args)

    def _joined(self, edges: list[Edge]) -> Edge:
        args, facts = edges[0]
        for edge in edges[1:]:
            args = list(map(Join(self.cause, self.solver.heap).values, args, edge.args))
            on_both = set(edge.facts)
            facts = [fact for fact in facts if fact in on_both]
        return Edge(args, facts)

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
        scope = self.solver.scope
        before = len(scope.facts)
        with suppress(Unreachable), scope.trial():
            if all(map(scope.assume, edge.facts)):
                self._leave(block, self.solver.run_block(block, edge.args), before, arrivals)

    def _leave(self, block: Block, passed: list[Abstract], before: int, arrivals: Arrivals) -> None:
        """Mutable objects are not followed from block to block."""
        solver = self.solver
        facts = solver.scope.facts[before:]
        live = (solver.env[value] for value in self.shared if value in solver.env)
        solver.heap.escape(Tuple((*passed, *live)), self.cause)
        solver.heap.forget_elements()
        if not _successors(block):
            arrivals.setdefault(None, []).append(Edge([solver.read(x) for x in passed], facts))
            return
        jumps = solver.jumps_of(block.ops[-1], passed)
        for index, successor in enumerate(_successors(block)):
            flag, args = jumps.get(index, (1, [Unknown(self.cause)] * len(successor.args)))
            if solver.scope.decide(taken := Fact("!=", flag)) is not False:
                arrivals.setdefault(successor, []).append(Edge(args, [*facts, taken]))
