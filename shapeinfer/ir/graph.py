"""The SSA graph of a function, in networkx."""

from __future__ import annotations

from typing import Any

from shapeinfer.ir.ops import Op, Region, Value
from shapeinfer.lazy import nx


def ssa_graph(body: Region) -> nx.DiGraph[Any]:
    """Nodes are ops and values. Edges run from a value to its users, and an op to its results.

    A region hangs on its op: the op leads to the arguments of its blocks, and each block's last
    op leads to the op's results and back to those arguments, as a loop's would.
    """
    graph: nx.DiGraph[Any] = nx.DiGraph()
    graph.add_nodes_from(body.blocks[0].args)
    edges: list[tuple[Op | Value, Op | Value]] = []
    for op in body.walk():
        graph.add_node(op)
        edges += [(operand, op) for operand in op.operands]
        edges += [(op, result) for result in op.results]
        edges += [(op, arg) for block in op.successors for arg in block.args]
        for region in op.regions:
            for block in region.blocks:
                edges += [(op, arg) for arg in block.args]
                for last in block.ops[-1:]:
                    edges += [(last, value) for value in (*op.results, *block.args)]
    graph.add_edges_from(edges)
    return graph
