"""Each function as a tree of nodes, whose top is small enough to take in at a glance."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence, Set
from functools import cache

from shapeinfer.diagnostics import Analysis
from shapeinfer.ir import Op, Region, Value
from shapeinfer.report.page.folding import FEW_ARGUMENTS, Folding
from shapeinfer.report.page.nodes import Links, Node
from shapeinfer.report.page.repeats import Repeats
from shapeinfer.report.page.scopes import Scope, by_scope, name_of, scope_of


class Outline:
    """`nodes` has all but the groups in program order, and then the groups."""

    def __init__(self, analysis: Analysis, marked: Set[Op | None]) -> None:
        self._analysis, self._marked = analysis, marked
        self._folding, self._links = Folding(analysis, marked), Links()
        self._repeats = Repeats(self._links, cache(self._likeness), self._folding.needs_no_input)
        self.nodes: list[Node] = []
        self.names: dict[Op, str] = {}
        self.scopes: dict[Op | None, Scope | None] = {}
        self.functions = {}
        for name, function in analysis.program.functions():
            assert function.body
            self.functions[function] = node = self._add(Node("function", name, function.op))
            node.children = self._region(function.body, self._folding.parameters(function))
        everything = (each for node in self.functions.values() for each in node.walk())
        self.nodes = list(dict.fromkeys([*self.nodes, *everything]))

    def _add(self, node: Node) -> Node:
        self.nodes.append(node)
        return node

    def _likeness(self, node: Node) -> Hashable:
        return node.title, *map(self._analysis.text, node.results)

    def _region(self, region: Region, parameters: Set[Value] = frozenset()) -> list[Node]:
        nodes = []
        for block in region.blocks:
            for arg in block.args:
                node = Node("weight" if arg in parameters else "input", arg.name, results=[arg])
                nodes.append(self._add(node))
            nodes += [node for op in block.ops for node in self._nodes_of(op)]
        _find_hosts(nodes)
        drawn = [node for node in nodes if node.host is None]
        scopes = [self.scopes.get(node.op) for node in drawn]
        guests: dict[Node | None, list[Node]] = {}
        for node in nodes:
            guests.setdefault(node.host, []).append(node)
        return _with_guests(self._repeats.arranged(by_scope(drawn, scopes, self._links)), guests)

    def _nodes_of(self, op: Op) -> Iterator[Node]:
        rule = self._analysis.options.registry.rule(op)
        if rule and rule.terminator and not op.successors and op not in self._marked:
            for value in op.operands:
                yield self._add(Node("output", value.name, op, operands=[value]))
            return
        results = [each for each in op.results if each.name]
        if op.results and not (results or op.operands):
            return  # it stands for an operand that is left out
        node = self._add(Node(self._folding.role(op), op.name, op, op.operands, results))
        if node.role != "literal":
            self.names[op] = name_of(self._analysis.program, op)
        if node.role == "op":
            recorded = self._analysis.program.modules_around(op)
            self.scopes[op] = scope_of(self.names[op]) if recorded is None else recorded
        if node.role == "pack":
            self._links.packed[op.results[0]] = op.operands
        regions = [self._region(each) for each in op.regions if each.blocks and not op.isolated]
        parts = [Node("part", f"region {n}", children=each) for n, each in enumerate(regions, 1)]
        node.children = regions[0] if len(regions) == 1 else parts
        yield node


def _find_hosts(nodes: Sequence[Node]) -> None:
    """What is folded belongs to its first user. So do inputs and outputs, if they are many."""
    inputs, outputs = ([n for n in nodes if n.role == role] for role in ("input", "output"))
    makers = {value: node for node in nodes for value in node.results}
    users: dict[Value, Node] = {}
    following = next((node for node in reversed(nodes) if node.role == "op"), None)
    for node in reversed(nodes):
        user = next((users[value] for value in node.results if value in users), None)
        if node.role == "op":
            following = node
        elif node.role == "output":
            maker = makers.get(node.operands[0]) if len(outputs) > FEW_ARGUMENTS else None
            node.host = maker if maker and maker.role == "op" and node is not outputs[0] else None
        elif node.role == "input":
            node.host = user if len(inputs) > FEW_ARGUMENTS else None
        else:
            node.host = user or following
        if (host := node.host or node).role == "op":
            users.update(dict.fromkeys(node.needs(), host))


def _with_guests(nodes: Sequence[Node], guests: dict[Node | None, list[Node]]) -> list[Node]:
    found = []
    for node in nodes:
        if node.role in ("scope", "stack", "part"):
            node.children = _with_guests(node.children, guests)
        beside = guests.get(node, [])
        found += sorted([*beside, node], key=lambda each: each.role == "output")
    return found
