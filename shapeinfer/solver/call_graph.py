"""Who calls whom within a module."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

from shapeinfer import limits
from shapeinfer.ir import Function, Module, Op, SymbolRef, Type, Value
from shapeinfer.lazy import nx
from shapeinfer.registry import Registry

_MAY_REFER = (SymbolRef, list, dict)


def _references(attribute: Any) -> Iterator[str]:
    if isinstance(attribute, SymbolRef):
        yield attribute.name
        return
    for inner in attribute.values() if isinstance(attribute, dict) else attribute:
        if isinstance(inner, _MAY_REFER):
            yield from _references(inner)


def _first_type(values: Sequence[Value]) -> Type | None:
    return values[0].type if values else None


class CallGraph:
    def __init__(self, module: Module, registry: Registry) -> None:
        self._functions = [function for function in module.functions.values() if function.body]
        self.sites: dict[Function, list[Op]] = {}
        # Named other than by a call that we can change: their callers are unseen.
        self.mentioned = {each for each in self._functions if each.name in module.mentioned}
        self._passed_around: set[Function] = set()
        # Calls that find their callee at run time, as a method: by a name and a first operand.
        self._by_name: set[tuple[str, Type | None]] = set()
        self._aliases: dict[Function, set[str]] = {}  # the texts that stand beside a mention
        self._recursive: set[Function] = set()
        self._edges: list[tuple[Function, Function]] = []
        bodies = [(None, module.body), *((f, f.body) for f in self._functions)]
        for caller, body in bodies:
            for op in body.walk() if body else ():
                for name in op.unread.symbols if op.unread else ():
                    if callee := module.functions.get(name):
                        self.mentioned.add(callee)
                        self._passed_around.add(callee)
                for key, attribute in op.attrs.items():
                    if type(attribute) is str:
                        rule = registry.rule(op)
                        if rule and rule.calls == key:
                            self._by_name.add((attribute, _first_type(op.operands)))
                    for name in _references(attribute) if isinstance(attribute, _MAY_REFER) else ():
                        if callee := module.functions.get(name):
                            rule = registry.rule(op)
                            self._add(caller, op, callee, bool(rule and rule.calls == key))

    def _add(self, caller: Function | None, op: Op, callee: Function, is_call: bool) -> None:
        if not is_call:
            self.mentioned.add(callee)
            texts = (each for each in op.attrs.values() if type(each) is str)
            self._aliases.setdefault(callee, set()).update(texts)
            if caller:
                self._passed_around.add(callee)
            return
        self.sites.setdefault(callee, []).append(op)
        if caller and callee.body:
            self._edges.append((caller, callee))

    def callers_first(self) -> list[Function]:
        if not self._edges:
            return self._functions
        sorter: TopologicalSorter[Function] = TopologicalSorter(dict.fromkeys(self._functions, ()))
        for caller, callee in self._edges:
            sorter.add(callee, caller)
        try:
            return list(sorter.static_order())
        except CycleError:
            return self._with_recursion()

    def _with_recursion(self) -> list[Function]:
        """It takes networkx, whose import costs as much as solving a large model."""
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

    def steps_needed(self, callers_first: Sequence[Function]) -> int:
        """The ops that two levels of calls run: a wide tree earns an allowance, a deep one none.

        Nor does one that could not be followed to its end anyway.
        """
        if not self._edges:
            return 0
        callers: dict[Function, list[Function]] = {each: [] for each in callers_first}
        for caller, callee in self._edges:
            callers[callee].append(caller)
        runs: dict[Function, int] = {}
        written = near = whole = 0
        for function, sources in callers.items():
            size = sum(1 for _ in function.body.walk()) if function.body else 0
            runs[function] = sum(runs.get(each, 1) for each in sources) or 1
            written += size
            near += size * sum(len(callers[each]) or 1 for each in sources)
            whole += size * runs[function]
        return near if whole <= limits.INLINED_OPS + limits.INLINED_OPS_PER_OP * written else 0

    def is_internal(self, function: Function) -> bool:
        """Whether the calls in this module, all outside the function itself, are all it gets."""
        hidden = function.public or function in self.mentioned or function in self._recursive
        return function in self.sites and not hidden

    def is_called(self, function: Function) -> bool:
        """Whether some op of this module may call the function."""
        by_name = bool(self._by_name) and function in self.mentioned
        return by_name or function in self.sites or function in self._passed_around

    def entries(self) -> set[Function]:
        """The functions that only the user calls, so that their word on the arguments holds."""
        uncalled = {f for f in self._functions if f.can_be_entry and not self._has_caller(f)}
        return {each for each in uncalled if each.public or each in self.mentioned} or uncalled

    def _has_caller(self, function: Function) -> bool:
        receiver, names = _first_type(function.args), self._aliases.get(function, ())
        as_method = any((name, receiver) in self._by_name for name in names)
        return as_method or function in self.sites or function in self._passed_around
