"""Gathers loose ops that would hide a model's main line, such as those that make its mask."""

from __future__ import annotations

from collections.abc import Sequence, Set
from itertools import groupby

from shapeinfer.ir import Op
from shapeinfer.lazy import nx
from shapeinfer.report.page.nodes import Links, Node

MANY = 16  # loose ops
LEAST_IN_PART = 5


def without_clutter(nodes: list[Node], links: Links, aside: Set[Op | None]) -> list[Node]:
    """Beside groups that hold most ops, all loose ones are gathered. Elsewhere, those `aside`."""
    loose = [node for node in nodes if node.role == "op"]
    if len(loose) < MANY:
        return nodes
    groups = (node for node in nodes if node.role in ("scope", "stack"))
    if sum(each.role == "op" for node in groups for each in node.walk()) > 2 * len(loose):
        runs = [list(run) for is_op, run in groupby(nodes, lambda n: n.role == "op") if is_op]
    else:
        runs = [[node for node in loose if node.op in aside]]
    parts = (Node("part", children=ops) for run in runs for ops in _connected(run, links))
    part_of = {
        op: part for part in parts if len(part.children) < len(nodes) for op in part.children
    }
    return list(dict.fromkeys(part_of.get(node, node) for node in nodes))


def _connected(ops: Sequence[Node], links: Links) -> list[list[Node]]:
    graph = nx.Graph(list(links.among(ops)))
    found = (sorted(each) for each in nx.connected_components(graph))
    return [[ops[at] for at in each] for each in found if len(each) >= LEAST_IN_PART]
