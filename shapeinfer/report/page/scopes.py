"""Groups ops by the modules that their names, or their locations, say they stand in."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import groupby, takewhile

from shapeinfer.diagnostics.places import locations_of, mlir_of
from shapeinfer.ir import Op, Program
from shapeinfer.lazy import nx
from shapeinfer.report.page.nodes import Links, Node

Scope = tuple[str, ...]
DEEPEST = 16
_DOT = re.compile(r"\.(?!\d)")  # `layer.0` is one module


def name_of(program: Program, op: Op) -> str:
    """A node's name, or the first name in an op's `loc(...)`."""
    text = mlir_of(program)
    names = (name for name, line in locations_of(text, op) if not line) if text else iter(())
    return op.label or next(names, "")


def scope_of(name: str) -> Scope | None:
    """`/encoder/layer.0/Add` stands in `encoder`, and there in `layer.0`. `Add_1` does not say."""
    steps = name.split("/") if "/" in name else _DOT.split(name)
    return tuple(filter(None, steps[:-1])) if steps[1:] else None


def by_scope(nodes: Sequence[Node], scopes: Sequence[Scope | None], links: Links) -> list[Node]:
    """An op without a scope stands in what those before and after it share."""
    before, after = _nearest(scopes), _nearest(scopes[::-1])[::-1]
    shared = (tuple(a for a, _ in takewhile(_same, zip(*pair))) for pair in zip(before, after))
    filled = {node: both if node.role == "op" else () for node, both in zip(nodes, shared)}
    return _level(nodes, filled, 0, links)


def _same(pair: tuple[str, str]) -> bool:
    return pair[0] == pair[1]


def _nearest(scopes: Sequence[Scope | None]) -> list[Scope]:
    last: Scope = ()
    return [last := last if scope is None else scope for scope in scopes]


def _level(
    nodes: Sequence[Node], scopes: Mapping[Node, Scope], depth: int, links: Links
) -> list[Node]:
    def key(node: Node) -> str | Node:
        return scopes[node][depth] if min(len(scopes[node]), DEEPEST) > depth else node

    runs = [(name, list(run)) for name, run in groupby(nodes, key)]
    apart = _in_cycles(nodes, list(map(key, nodes)), links) if _is_scattered(runs) else set()
    groups: dict[object, list[Node]] = {}
    for at, (name, run) in enumerate(runs):
        groups.setdefault(at if name in apart else name, []).extend(run)
    found = []
    for members in groups.values():
        if len(members) == 1:
            found += members
            continue
        title, children = str(key(members[0])), _level(members, scopes, depth + 1, links)
        if len(children) == 1:
            title, children = f"{title}/{children[0].title}", children[0].children
        found.append(Node("scope", title, children=children))
    return found


def _is_scattered(runs: Sequence[tuple[object, object]]) -> bool:
    return len({name for name, _ in runs}) < len(runs)


def _in_cycles(nodes: Sequence[Node], keys: Sequence[object], links: Links) -> set[object]:
    """A module that is called twice, with others between, is drawn once for each call."""
    graph = nx.DiGraph((keys[maker], keys[user]) for maker, user in links.among(nodes))
    cycles = (each for each in nx.strongly_connected_components(graph) if len(each) > 1)
    return set().union(*cycles)
