"""Walks a function once, and notes who shares memory with whom, and who reads and writes when.

Each mutable tensor is a `View` of a `Memory`. An op that allocates makes a new memory; a view op
adds a step to its operand's view; every read and write gets the time of its op. Where a tensor only
may share memory, as after a `reshape`, through a list or out of a branch, the two memories are tied
by a flow, and `sharing` later asks whether a write could be seen across it. It is incomplete on
purpose: what an op without a rule does, and a view that cannot be inverted, are obstacles, and the
tensors around an obstacle stay mutable.
"""

from collections.abc import Iterable, Sequence
from math import inf

from shapeinfer.dialects import Rewriter, ir
from shapeinfer.rules import Op, Value
from transfer_functions.torch import known
from transfer_functions.torch.value_semantics import overlap, strides, views
from transfer_functions.torch.value_semantics.holders import holds_mutable, immutable
from transfer_functions.torch.value_semantics.identity import Identities
from transfer_functions.torch.value_semantics.inverses import is_invertible
from transfer_functions.torch.value_semantics.memory import (
    Memory,
    Nest,
    Obstacle,
    Reason,
    Use,
    View,
)
from transfer_functions.torch.value_semantics.roles import Role, roles_in, target_of


class Aliases:
    def __init__(self, rewriter: Rewriter) -> None:
        block = rewriter.body.blocks[0]
        self.rewriter = rewriter
        self.roles = roles_in(rewriter, block)
        self.uses: dict[Op, list[Use]] = {}
        self.defined: dict[Value, View] = {}  # by the value that makes the view
        self.nests: dict[Op, Nest] = {}
        self.memories: list[Memory] = []
        self.obstacles: list[Obstacle] = []
        self.flows: list[tuple[Memory, Memory]] = []  # the second may be, or hold, the first
        self.needs: list[tuple[Memory, Memory]] = []  # if the first stays mutable, both do
        self.laid_out_by: list[tuple[Memory, Memory]] = []  # the first may take the other's strides
        self._identities = Identities(self.roles)
        self._current: dict[Value, View] = {}  # by the first value of each object
        self._open: list[Nest] = []
        self._time = 0
        self.private_arguments = self._define(filter(self._is_private, block.args), shared=False)
        for view in self.defined.values():
            view.strides = strides.row_major(
                known.as_tensor(rewriter.known(view.memory.value)).shape
            )
        self.arguments = self._define([a for a in block.args if a not in self.defined], shared=True)
        self._walk(block)

    def _is_private(self, arg: Value) -> bool:
        """With a `torch.type_bound` that is a value's type, torch-mlir passes a copy."""
        bounds = self.rewriter.function.bounds.get(arg, ())
        return any(not bound.mutable for bound in bounds) and not self.rewriter.is_called

    def _define(self, values: Iterable[Value], *, shared: bool) -> list[Memory]:
        """New memory for each value that is not an older object under another name."""
        made = []
        for value in values:
            if holds_mutable(value.type) and self._identities.first(value) is value:
                memory = Memory(value, self._time, len(self._open), -inf if shared else inf)
                self._current[value] = self.defined[value] = View(memory, immutable(value.type))
                made.append(memory)
        self.memories += made
        return made

    def _derive(self, op: Op, parent: View) -> View:
        layout = strides.of_view(self.rewriter, op, parent.strides)
        one_way = parent.one_way or (None if is_invertible(self.rewriter, op) else op)
        view = View(parent.memory, immutable(op.results[0].type), layout, parent, op, one_way)
        self.defined[op.results[0]] = view
        return view

    def _use(self, op: Op, value: Value) -> Use:
        first = self._identities.first(value)
        if first not in self._current:  # if it is mutable, it is used before it is defined
            self._obstruct("escapes", op, self._define([first], shared=True))
        if view := self._current.get(first):
            view.memory.last_read = self._time
            if len(self._open) > view.memory.nesting:
                self._open[-1].touched[view.memory] = None
        return Use(value, value.type, view)

    def _flow(self, sources: Iterable[Use], targets: Sequence[Memory]) -> None:
        for view in (use.view for use in sources if use.view):
            source = view.memory
            source.shared_from = min(source.shared_from, self._time)
            for target in targets:
                self.flows.append((source, target))
                target.overlapping = target.overlapping or view.one_way
                if not any(isinstance(m.value.type, ir.TensorType) for m in (source, target)):
                    self.flows.append((target, source))  # they may be one list, which can change

    def _obstruct(self, reason: Reason, op: Op, held: Iterable[Use | Memory]) -> None:
        for each in held:
            if isinstance(each, Memory):
                self.obstacles.append(Obstacle(reason, op, each.value, each))
            elif each.view:
                self.obstacles.append(Obstacle(reason, op, each.value, each.view.memory))

    def _walk(self, block: ir.Block) -> None:
        for op in block.ops:
            if role := self.roles.get(op):
                self._time += 1
                self.uses[op] = [self._use(op, value) for value in op.operands]
                self._visit(op, role, self.uses[op])

    def _visit(self, op: Op, role: Role, uses: Sequence[Use]) -> None:
        match role:
            case Role.READS:
                self._create(op, uses)
            case Role.VIEWS:
                self._view(op, uses)
            case Role.HOLDS:
                rule = self.rewriter.rule(op)
                changed = _memories(uses[:1] if rule and rule.writes else ())
                self._flow(uses, [*changed, *self._define(op.results, shared=True)])
            case Role.WRITES | Role.RESHAPES:
                self._change(op, role, uses)
            case Role.BRANCHES | Role.LOOPS:
                self._nest(op, uses, is_loop=role is Role.LOOPS)
            case Role.CLOBBERS | Role.INSPECTS | Role.OPAQUE:
                self._lose(op, role, uses)

    def _create(self, op: Op, uses: Sequence[Use]) -> None:
        made = self._define(op.results, shared=False)
        if not made:
            return
        if first := self.defined.get(op.results[0]):
            layouts = [use.view.strides if use.view else None for use in uses]
            first.strides = strides.of_new_tensor(self.rewriter, op, layouts)
        for index, use in enumerate(uses):
            shape = known.as_tensor(known.operand(self.rewriter, op, index)).shape
            if use.view and not strides.is_contiguous(shape, use.view.strides):
                self.laid_out_by += [(memory, use.view.memory) for memory in made]

    def _view(self, op: Op, uses: Sequence[Use]) -> None:
        name, source, rule = (
            views.name_of(op),
            uses[0].view if uses else None,
            self.rewriter.rule(op),
        )
        if not any(holds_mutable(result.type) for result in op.results):
            return
        shares: bool | None = None
        if source and self._can_repeat(op):
            shares = strides.shares_memory(self.rewriter, op, source.strides)
        if source and name in views.SHOWING_LAYOUT:
            source.memory.shows_layout = True
        if shares is False:
            self._create(op, uses)
            if source:  # or it would have nothing to copy
                self.needs.append((self.defined[op.results[0]].memory, source.memory))
        elif shares and source:
            self._current[op.results[0]] = self._derive(op, source)
            source.memory.returning |= bool(rule and rule.may_return)
        else:
            made = self._define(op.results, shared=True)
            for memory in made:
                memory.overlapping = None if name in views.ONE_TO_ONE else op
            self._flow(uses[:1] if name in views.ONE_TO_ONE else uses, made)
            if name == "aten.contiguous":
                self.defined[op.results[0]].strides = strides.of_new_tensor(self.rewriter, op, ())

    def _can_repeat(self, op: Op) -> bool:
        """Whether the op makes one tensor of another, and would do the same further down."""
        ends = (op.operands[0], *op.results)
        lists = (value for value in op.operands if isinstance(value.type, ir.ListType))
        if len(ends) != 2 or not all(isinstance(end.type, ir.TensorType) for end in ends):
            return False
        return all(known.never_changes(self.rewriter, value) for value in lists)

    def _change(self, op: Op, role: Role, uses: Sequence[Use]) -> None:
        target = uses[target_of(op)]
        view = target.view
        assert view
        memory = view.memory
        memory.writes.append((self._time, op, target.value))
        if len(self._open) > memory.nesting:
            self._open[-1].written[memory] = None
        # An op that stays in place takes only mutable tensors.
        self.needs += [(memory, other) for other in _memories(uses)]
        if role is Role.RESHAPES:
            first = self._identities.first(target.value)
            home = first.op.parent if first.op else first.owner
            if (
                home is not op.parent
                or memory.returning
                or views.name_of(op) not in views.CERTAIN
                or not self._can_repeat(op)
            ):
                self._obstruct("reshapes", op, [target])
            self._current[first] = self._derive(op, view)
        elif view.one_way:
            self.obstacles.append(Obstacle("one-way", op, target.value, memory, view.one_way))
        else:
            self._read_while_writing(op, target, view, uses)

    def _read_while_writing(self, op: Op, target: Use, view: View, uses: Sequence[Use]) -> None:
        for value, _, source in uses:
            if source and source.memory is view.memory:
                if overlap.may_overlap_in_part(self.rewriter, view, source):
                    self.obstacles.append(
                        Obstacle("own-source", op, target.value, view.memory, other=value)
                    )
            elif source and not overlap.are_pieces_of_one_split(view, source):
                source.memory.last_read = self._time + 0.5  # the write has begun by then

    def _lose(self, op: Op, role: Role, uses: Sequence[Use]) -> None:
        """All that the op can reach stays mutable."""
        inner = (value for each in op.walk() if each is not op for value in each.operands)
        captured = [self._use(op, v) for v in inner if self._identities.first(v) in self._current]
        given, made = [*uses, *captured], self._define(op.results, shared=True)
        self._flow(given, made)
        if role is Role.OPAQUE:
            self._obstruct("escapes", op, given)
            self._obstruct("comes-from", op, made)
        else:
            self._obstruct("no-twin" if role is Role.CLOBBERS else "inspects", op, [*given, *made])
        rule = self.rewriter.rule(op)
        for memory in _memories(given):
            memory.shows_layout |= role is Role.INSPECTS or bool(
                op.regions or (rule and rule.calls)
            )

    def _nest(self, op: Op, uses: Sequence[Use], *, is_loop: bool) -> None:
        nest = self.nests[op] = Nest(self._time)
        self._open.append(nest)
        blocks = [region.blocks[0] for region in op.regions]
        carried = [self._define([arg], shared=True) for arg in blocks[0].args[1:]]
        for initial, arg in zip(uses[2:], carried):
            self._flow([initial] * len(arg), arg)
        for block in blocks:
            self._walk(block)
        self._open.pop()
        yields = [self.uses[block.ops[-1]][is_loop:] for block in blocks]
        nest.end = self._time = self._time + 1
        for index, result in enumerate(op.results):
            if made := self._define([result], shared=True):
                self._flow([each[index] for each in yields], made)
                if is_loop:
                    self._flow([uses[2 + index], yields[0][index]], [*made, *carried[index]])
        for memory in nest.touched:
            if is_loop:  # the next round comes after everything in this one
                memory.last_read = nest.end
                if memory.shared_from < inf:
                    memory.shared_from = min(memory.shared_from, nest.start)
            if len(self._open) > memory.nesting:
                self._open[-1].touched[memory] = None
                if memory in nest.written:
                    self._open[-1].written[memory] = None


def _memories(uses: Iterable[Use]) -> list[Memory]:
    return [use.view.memory for use in uses if use.view]
