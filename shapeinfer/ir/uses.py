"""Who uses each value of a function: the one index of that, and the SSA graph over it."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

from shapeinfer.ir.ops import Op, Region, Use, Value
from shapeinfer.lazy import nx


class Uses:
    """Whoever changes an operand, or adds or removes an op, says so here."""

    def __init__(self, body: Region) -> None:
        self._body = body
        self._uses: dict[Value, dict[Use, None]] = {}
        self._graph: nx.DiGraph[Any] | None = None
        for op in body.walk():
            for index, operand in enumerate(op.operands):
                self._uses.setdefault(operand, {})[op, index] = None

    def of(self, value: Value) -> Collection[Use]:
        return self._uses.get(value, ())

    def add(self, value: Value, use: Use) -> None:
        self._uses.setdefault(value, {})[use] = None
        self._graph = None

    def drop(self, value: Value, use: Use) -> Collection[Use]:
        """Returns the uses that are left."""
        (left := self._uses[value]).pop(use, None)
        self._graph = None
        return left

    def ops_changed(self) -> None:
        self._graph = None

    @property
    def graph(self) -> nx.DiGraph[Any]:
        """Nodes are ops and values. Edges run from a value to its users, and an op to its results.

        A region hangs on its op: the op leads to the arguments of its blocks, and each block's last
        op leads to the op's results and back to those arguments, as a loop's would.
        """
        if self._graph is None:
            graph: nx.DiGraph[Any] = nx.DiGraph()
            graph.add_nodes_from([*self._body.blocks[0].args, *self._body.walk()])
            graph.add_edges_from((v, user) for v, uses in self._uses.items() for user, _ in uses)
            graph.add_edges_from(edge for op in self._body.walk() for edge in _defined_by(op))
            self._graph = graph
        return self._graph


def _defined_by(op: Op) -> Iterator[tuple[Op, Value]]:
    yield from ((op, result) for result in op.results)
    yield from ((op, arg) for block in op.successors for arg in block.args)
    for block in (block for region in op.regions for block in region.blocks):
        yield from ((op, arg) for arg in block.args)
        yield from ((last, each) for last in block.ops[-1:] for each in (*op.results, *block.args))
