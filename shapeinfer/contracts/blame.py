"""Takes each breach of a contract back to its root."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from shapeinfer import ir
from shapeinfer.contracts.contract import Breach, Contract
from shapeinfer.diagnostics import Analysis
from shapeinfer.diagnostics.kinds import MISSING
from shapeinfer.diagnostics.places import owner_of
from shapeinfer.diagnostics.roots import Root, Roots
from shapeinfer.ir import Cause, Diagnostic, Op, Value, dtypes
from shapeinfer.lazy import nx

Change = Callable[[ir.TensorType], ir.TensorType]


def _changed(type: ir.Type, change: Change) -> ir.Type:
    if isinstance(type, ir.ListType | ir.OptionalType):
        return replace(type, element=_changed(type.element, change))
    if isinstance(type, ir.TupleType):
        return replace(type, items=tuple(_changed(item, change) for item in type.items))
    return change(type) if isinstance(type, ir.TensorType) else type


def _completed(type: ir.TensorType) -> ir.TensorType:
    shape = tuple(size if isinstance(size, int) else 1 for size in type.shape or ())
    return replace(type, shape=shape, dtype=type.dtype or dtypes.FLOAT32)


def _frozen(type: ir.TensorType) -> ir.TensorType:
    return replace(type, mutable=False)


def _holder(ops: Sequence[Op]) -> Op:
    """Which of a value's maker and users keeps its type. The file lacks what refining has made."""
    maker, *users = ops
    if maker.source is not None and any(user.source is None for user in users):
        return maker  # its users could have more, or there would be no cast for them
    return next((op for op in reversed(ops) if op.source is not None), ops[-1])


class Blame:
    """A contract says only what it refuses. Why, we learn by offering it better types.

    `refusals` are what the rewrites have said of the tensors that they had to leave mutable.
    """

    def __init__(
        self, analysis: Analysis, contract: Contract, refusals: Sequence[Diagnostic] = ()
    ) -> None:
        self.analysis, self.contract = analysis, contract
        self._refusals = {each.op: each for each in refusals if each.kind == "mutation"}
        self._mutable: dict[Value, Sequence[str]] = {}  # with what is refused for that reason
        self._held_back: dict[Value, Sequence[str]] = {}  # known, but declared as if they were not
        self.reasons: dict[Root, dict[str, None]] = {}  # what the contract refuses of each

    def roots(self, breaches: Iterable[Breach]) -> list[Root]:
        for item, type, reasons in breaches:
            if isinstance(item, Op):
                for reason in reasons:
                    self._add(None, [self._refused(item, None, reason)], [])
            elif type:
                self._blame_value(item, type, reasons)
        for group in self._alias_groups():
            cause = self._kept_mutable(group)
            for value in group:
                self._add(value, [cause], self._mutable[value])
        for value in self._held_back_alone():
            ops = self._touching(value)
            holder = _holder(ops)
            message = f"`{holder.name}` cannot be given better types than it declares"
            cause = self._missing_rule(ops) or Cause("contract", holder, message)
            self._add(value, [cause], self._held_back[value])
        return list(self.reasons)

    @cached_property
    def _roots(self) -> Roots:
        dynamic = ir.TensorType(ir.FOREIGN, (None,), dtypes.FLOAT32)
        needs_sizes = self.contract.refusals(dynamic) != self.contract.refusals(_completed(dynamic))
        return Roots(self.analysis, sizes=needs_sizes)

    def _add(self, value: Value | None, causes: Iterable[Cause], reasons: Iterable[str]) -> None:
        for root in map(self._roots.root, causes):
            self.reasons.setdefault(root, {}).update(dict.fromkeys(reasons))
            if value:
                root.values[value] = None

    def _refused(self, op: Op | None, value: Value | None, reason: str) -> Cause:
        return Cause("contract", op, f"the contract `{self.contract.name}` refuses {reason}", value)

    def _blame_value(self, value: Value, type: ir.Type, reasons: Sequence[str]) -> None:
        complete = _changed(type, _completed)
        if_known = self.contract.refusals(complete)
        if_frozen = self.contract.refusals(_changed(complete, _frozen))
        for_ignorance = [reason for reason in reasons if reason not in if_known]
        outright = [reason for reason in reasons if reason in if_known and reason in if_frozen]
        for_mutation = [reason for reason in reasons if reason not in (*for_ignorance, *outright)]
        causes = self._roots.causes(value) if for_ignorance else []
        if for_mutation:
            self._mutable[value] = for_mutation
            causes = [cause for cause in causes if cause.root.kind != "mutation"]
        elif for_ignorance and not causes:
            self._known_in_vain(value, for_ignorance)
        self._add(value, causes, for_ignorance)
        for reason in outright:
            self._add(value, [self._refused(owner_of(value), value, reason)], [])

    def _known_in_vain(self, value: Value, reasons: Sequence[str]) -> None:
        """The type is known, but an op around the value needs it as it was declared."""
        ops = self._touching(value)
        around = (each for op in ops for each in (*op.operands, *op.results))
        if any(isinstance(each.type, ir.TensorType) and each.type.mutable for each in around):
            self._mutable[value] = reasons
        else:
            self._held_back[value] = reasons

    def _held_back_alone(self) -> list[Value]:
        """A branch must yield the type of its join, so the fault of the join is its fault too."""
        if not self._held_back:
            return []
        blamed = {value for root in self.reasons for value in root.values}
        graph = nx.Graph()
        for value in (*blamed, *self._held_back):
            graph.add_edges_from((value, self._tie(op)) for op in self._touching(value))
        groups = (nodes for nodes in nx.connected_components(graph) if not blamed.isdisjoint(nodes))
        excused = set().union(*groups)
        return [value for value in self._held_back if value not in excused]

    def _tie(self, op: Op) -> Op:
        """The op whose types this one must match: its callee, or the op that it hands back to."""
        if callee := self.analysis.callees.get(op):
            return callee.op
        rule = self.analysis.options.registry.rule(op)
        return op.enclosing if op.enclosing and rule and rule.terminator else op

    def _missing_rule(self, ops: Iterable[Op]) -> Cause | None:
        causes = filter(None, map(self.analysis.solution.skipped.get, ops))
        return next((cause for cause in causes if cause.kind == MISSING), None)

    # Mutable tensors

    def _alias_groups(self) -> Iterator[list[Value]]:
        """The mutable values that ops tie together, each group in program order."""
        if self._mutable:
            order = {value: number for number, value in enumerate(self._mutable)}
            graph = nx.Graph()
            graph.add_nodes_from(order)
            graph.add_edges_from(
                (op, value) for value in order for op in self._touching(value) if not op.isolated
            )
            for nodes in nx.connected_components(graph):
                yield sorted(filter(order.__contains__, nodes), key=order.__getitem__)

    def _touching(self, value: Value) -> list[Op]:
        owner = owner_of(value)
        function = self.analysis.function_of(owner)
        users = function.uses.graph.successors(value) if function else ()
        return [*filter(None, [owner]), *users]

    def _kept_mutable(self, group: list[Value]) -> Cause:
        analysis = self.analysis
        first = next((each for each in group if getattr(each.type, "mutable", False)), group[0])
        ops = list(dict.fromkeys(op for value in group for op in self._touching(value)))
        if missing := self._missing_rule(ops):
            return missing
        function = analysis.function_of(ops[0]) if ops else None
        beside = (op for op in self._refusals if analysis.function_of(op) is function)
        for refused in (*filter(self._refusals.__contains__, ops), *beside):
            return Cause("mutation", refused, self._refusals[refused].message)
        message = f"`{first.name}` is a mutable tensor, which cannot be given value semantics"
        return Cause("mutation", owner_of(first), message, first)
