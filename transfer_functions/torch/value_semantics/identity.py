"""Which values are one and the same tensor object, in every run."""

from collections.abc import Mapping

from shapeinfer.dialects import ir
from shapeinfer.rules import Op, Value
from transfer_functions.torch.value_semantics.roles import Role, target_of


class Identities:
    def __init__(self, roles: Mapping[Op, Role]) -> None:
        """`roles` has the ops of a region before the op that holds it."""
        self._same_as: dict[Value, Value] = {}
        for op, role in roles.items():
            if role in (Role.RENAMES, Role.WRITES, Role.RESHAPES) and op.results:
                self._join(op.results[0], op.operands[target_of(op)])
            elif role is Role.BRANCHES:
                then, otherwise = (region.blocks[0].ops[-1].operands for region in op.regions)
                for result, a, b in zip(op.results, then, otherwise):
                    if self.first(a) is self.first(b):
                        self._join(result, a)
            elif role is Role.LOOPS:
                body = op.regions[0].blocks[0]
                carried = zip(op.operands[2:], body.args[1:], body.ops[-1].operands[1:], op.results)
                for initial, arg, yielded, result in carried:
                    if self.first(yielded) in (arg, self.first(initial)):
                        self._join(arg, initial)
                        self._join(result, initial)

    def _join(self, value: Value, older: Value) -> None:
        if all(isinstance(v.type, ir.TensorType) and v.type.mutable for v in (value, older)):
            if self.first(older) is not value:
                self._same_as[value] = self.first(older)

    def first(self, value: Value) -> Value:
        """The value by which the object was first known."""
        while value in self._same_as:
            value = self._same_as[value]
        return value
