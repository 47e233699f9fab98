"""Changes the ops on mutable tensors into ops on the values that they hold."""

from collections.abc import Sequence

from shapeinfer.dialects import Retyper, Rewriter, ir
from shapeinfer.rules import Op, Value
from transfer_functions.torch import known
from transfer_functions.torch.building import Builder
from transfer_functions.torch.value_semantics.aliasing import Aliases
from transfer_functions.torch.value_semantics.contents import Contents
from transfer_functions.torch.value_semantics.fitting import Fitting
from transfer_functions.torch.value_semantics.holders import immutable
from transfer_functions.torch.value_semantics.memory import Memory, Use, View
from transfer_functions.torch.value_semantics.roles import Role, target_of
from transfer_functions.torch.value_semantics.twins import REGISTERED, operands_of_twin, twin_of

_ON_A_TARGET = (Role.RENAMES, Role.WRITES, Role.RESHAPES)


class Conversion:
    def __init__(self, rewriter: Rewriter, aliases: Aliases, converted: set[Memory]) -> None:
        self.rewriter, self.aliases, self.converted = rewriter, aliases, converted
        self.contents = Contents(rewriter)

    def run(self) -> None:
        rewriter, function = self.rewriter, self.rewriter.function
        block = rewriter.body.blocks[0]
        before = [*(arg.type for arg in block.args), *function.result_types]
        for arg in block.args:
            if (view := self._view_of(arg)) and not rewriter.owns_signature:
                copy = Builder(rewriter, block.ops[0]).op("copy.to_vtensor", [arg], view.type)
                self.contents.define(view, copy)
            elif view:  # a bound on its type becomes its type
                rewriter.set_type(arg, Retyper.narrowed(arg.type, rewriter.known(arg)))
                self._define([arg])
        self._walk(block)
        returned = self.aliases.uses.get(block.ops[-1], [])[: len(function.result_types)]
        for index, use in enumerate(returned if rewriter.owns_signature else ()):
            if self._converts(use.view):
                function.result_types = [*function.result_types]
                function.result_types[index] = immutable(function.result_types[index])
        if before != [*(arg.type for arg in block.args), *function.result_types]:
            rewriter.signature_changed()

    # The value of each view

    def _converts(self, view: View | None) -> bool:
        return view is not None and view.memory in self.converted

    def _view_of(self, value: Value) -> View | None:
        """The view that the value makes, if it is one that we convert."""
        view = self.aliases.defined.get(value)
        return view if self._converts(view) else None

    def _define(self, values: Sequence[Value]) -> None:
        for value in values:
            if view := self._view_of(value):
                self.rewriter.set_type(value, immutable(value.type))
                self.contents.define(view, value)

    def _read_as(self, view: View, before: Op, type: ir.Type) -> Value:
        return self.rewriter.cast(before, self.contents.read(view, before), immutable(type))

    # Ops

    def _walk(self, block: ir.Block) -> None:
        for op, following in zip(block.ops, [*block.ops[1:], None]):
            role = self.aliases.roles.get(op)
            if role is None:
                continue
            uses = self.aliases.uses[op]
            target = uses[target_of(op)].view if role in _ON_A_TARGET else None
            if role is Role.WRITES and known.short_name(op) == "overwrite.tensor.contents":
                if target and self._converts(target):
                    self.contents.write(target, op.operands[0], op)
                    self.rewriter.erase(op)
                continue
            yields_values = self._converts(target) or any(map(self._view_of, op.results))
            self._give_operands(op, uses, copying=yields_values and not op.regions)
            if role in (Role.BRANCHES, Role.LOOPS):
                self._nest(op, is_loop=role is Role.LOOPS)
            elif role is Role.ENDS:
                self._end(op, uses)
            elif target and self._converts(target):
                self._change(op, role, target, following or op)
            else:
                self._plain(op, uses)

    def _give_operands(self, op: Op, uses: Sequence[Use], *, copying: bool) -> None:
        """With `copying`, a tensor that stays mutable is read into a value too."""
        for index, (value, type, view) in enumerate(uses):
            if view and self._converts(view):
                self.rewriter.set_operand(op, index, self._read_as(view, op, type))
            elif view and copying and isinstance(type, ir.TensorType):
                copy = Builder(self.rewriter, op).op("copy.to_vtensor", [value], immutable(type))
                self.rewriter.set_operand(op, index, copy)

    def _plain(self, op: Op, uses: Sequence[Use]) -> None:
        rewriter, name = self.rewriter, known.short_name(op)
        view = self._view_of(op.results[0]) if op.results else None
        if name == "copy.to_tensor" and view:
            self.contents.define(view, op.operands[0])
            rewriter.erase(op)
        elif name == "copy.to_vtensor" and uses and self._converts(uses[0].view):
            rewriter.replace(op.results[0], op.operands[0], before=op)
            rewriter.erase(op)
        else:
            if name == "tensor.literal" and view:  # a value's literal must have its exact type
                rewriter.rename(op, "torch.vtensor.literal")
                literal = op.results[0]
                rewriter.set_type(literal, Retyper.narrowed(literal.type, rewriter.known(literal)))
            self._define(op.results)

    def _change(self, op: Op, role: Role, target: View, following: Op) -> None:
        """Make an op on a tensor in place into one that returns the tensor's new value."""
        rewriter, result = self.rewriter, op.results[0]
        rewriter.set_type(result, immutable(result.type))
        rewriter.orphans.append(op)
        if role is Role.RENAMES:
            self.contents.define(target, result)
            return
        fitting, twin = Fitting(rewriter, op), twin_of(op) or op.name
        rewriter.set_operands(op, list(map(Builder(rewriter, op).value, operands_of_twin(op))))
        rewriter.rename(op, twin, registered=twin.removeprefix("torch.") in REGISTERED)
        if role is Role.RESHAPES:
            self._define([result])
        else:
            value = fitting.fitted(Builder(rewriter, following), result)
            self.contents.write(target, value, following)

    def _end(self, op: Op, uses: Sequence[Use]) -> None:
        if op.parent is self.rewriter.body.blocks[0] and not self.rewriter.owns_signature:
            for index, use in enumerate(uses):
                if self._converts(use.view):
                    build = Builder(self.rewriter, op)
                    copy = build.op("copy.to_tensor", [op.operands[index]], use.type)
                    self.rewriter.set_operand(op, index, copy)

    def _nest(self, op: Op, *, is_loop: bool) -> None:
        """The op yields each older memory that it writes into, and a loop carries it too."""
        rewriter, nest = self.rewriter, self.aliases.nests[op]
        blocks = [region.blocks[0] for region in op.regions]
        for memory in nest.touched:
            self.contents.settle(memory, op)
        slots: dict[View, int] = {}
        for index, use in enumerate(self.aliases.uses[blocks[0].ops[-1]][is_loop:]):
            result = op.results[index]
            if use.view and self._converts(use.view) and result not in self.aliases.defined:
                slots[use.view] = index  # the same tensor comes out, whatever the path
                for value in (result, *blocks[0].args[index + 1 :][:1]):
                    rewriter.set_type(value, immutable(value.type))
        written = [m for m in nest.written if m in self.converted and m.last_read >= nest.end]
        roots = [self.aliases.defined[memory.value] for memory in written]
        added = [root for root in roots if root not in slots]
        for root in added:
            slots[root] = len(op.results)
            rewriter.add_value(op, root.type, "whole")
            if is_loop:
                rewriter.add_value(blocks[0], root.type, "whole")
                rewriter.set_operands(op, [*op.operands, self._read_as(root, op, root.type)])
        for block in blocks:
            with self.contents.region():
                self._define(block.args)
                for root in roots if is_loop else ():
                    self.contents.restart(root, block.args[slots[root] + 1])
                self._walk(block)
                last = block.ops[-1]
                more = [self._read_as(root, last, root.type) for root in added]
                if more:
                    rewriter.set_operands(last, [*last.operands, *more])
        for root in roots:
            self.contents.restart(root, op.results[slots[root]])
        self._define(op.results)
