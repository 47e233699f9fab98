"""Who calls whom within a module."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from shapeinfer.ir import Function, Module, Op, SymbolRef
from shapeinfer.lazy import nx
from shapeinfer.registry import Registry


def _references(attribute: Any) -> Iterator[str]:
    if isinstance(attribute, SymbolRef):
        yield attribute.name
    elif isinstance(attribute, list | dict):
        for inner in attribute.values() if isinstance(attribute, dict) else attribute:
            yield from _references(inner)


class CallGraph:
    def __init__(self, module: Module, registry: Registry) -> None:
        self._functions = [function for function in module.functions.values() if function.body]
        self.sites: dict[Function, list[Op]] = {}
        self.mentioned: set[Function] = set()  # named other than by a call: its callers are unseen
        self._passed_around: set[Function] = set()
        self._calls_by_name = False  # whether some op finds its callee at run time, as a method
        self._recursive: set[Function] = set()
        self._edges: list[tuple[Function, Function]] = []
        bodies = [(None, module.body), *((f, f.body) for f in self._functions)]
        for caller, body in bodies:
            for op in body.walk() if body else ():
                for key, attribute in op.attrs.items():
                    if type(attribute) is int:
                        continue
                    if type(attribute) is str:
                        rule = registry.rule(op)
                        self._calls_by_name |= bool(rule and rule.calls == key)
                    for name in _references(attribute):
                        if callee := module.functions.get(name):
                            rule = registry.rule(op)
                            self._add(caller, op, callee, bool(rule and rule.calls == key))

    def _add(self, caller: Function | None, op: Op, callee: Function, is_call: bool) -> None:
        if not is_call:
            self.mentioned.add(callee)
            if caller:
                self._passed_around.add(callee)
            return
        self.sites.setdefault(callee, []).append(op)
        if caller and callee.body:
            self._edges.append((caller, callee))

    def callers_first(self) -> list[Function]:
        if not self._edges:
            return self._functions
        graph: nx.DiGraph[Function] = nx.DiGraph()
        graph.add_nodes_from(self._functions)
        graph.add_edges_from(self._edges)
        place = {function: index for index, function in enumerate(self._functions)}
        groups = nx.condensation(graph)
        order: list[Function] = []
        for group in nx.topological_sort(groups):
            members = sorted(groups.nodes[group]["members"], key=place.__getitem__)
            if len(members) > 1 or graph.has_edge(members[0], members[0]):
                self._recursive.update(members)
            order += members
        return order

    def is_internal(self, function: Function) -> bool:
        """Whether the calls in this module, all outside the function itself, are all it gets."""
        hidden = function.public or function in self.mentioned or function in self._recursive
        return function in self.sites and not hidden

    def is_called(self, function: Function) -> bool:
        """Whether some op of this module may call the function."""
        by_name = self._calls_by_name and function in self.mentioned
        return by_name or function in self.sites or function in self._passed_around

    def is_entry(self, function: Function) -> bool:
        """Whether the user's word on its arguments is the only one."""
        return function not in self.sites
