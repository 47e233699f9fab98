"""Builds torch ops for rewrites, with Python's numbers and lists as operands."""

from collections.abc import Sequence
from typing import TypeAlias

from shapeinfer.dialects import Rewriter, ir
from shapeinfer.rules import NONE, Abstract, Dim, Op, Scalar, Shape, Value
from transfer_functions.torch.types import BOOL, INT, INTS, NONE_TYPE

Operand: TypeAlias = "Value | int | Sequence[Value | int] | None"


class Builder:
    """New ops stand before `anchor`. None of them may be able to fail, so unused ones go again."""

    def __init__(self, rewriter: Rewriter, anchor: Op) -> None:
        self.rewriter, self.anchor = rewriter, anchor

    def op(self, name: str, operands: Sequence[Operand], type: ir.Type, hint: str = "v") -> Value:
        values = [self.value(operand) for operand in operands]
        made = self.rewriter.build(
            self.anchor, f"torch.{name}", values, [type], hint=hint, checks=False
        )
        self.rewriter.orphans.append(made)
        return made.results[0]

    def value(self, operand: Operand) -> Value:
        if isinstance(operand, Value):
            return operand
        if isinstance(operand, Sequence):
            return self.op("prim.ListConstruct", operand, INTS, "list")
        type = NONE_TYPE if operand is None else BOOL if isinstance(operand, bool) else INT
        made = self.rewriter.constant(
            self.anchor, NONE if operand is None else Abstract.from_python(operand), type
        )
        assert made
        return made

    def size(self, tensor: Value, axis: Value | int, size: Dim | None = None) -> Value | int:
        """`size` is what is known of it."""
        if isinstance(size, int):
            return size
        made = self.op("aten.size.int", [tensor, axis], INT, "size")
        if size is not None:
            self.rewriter.describe(made, Scalar("int", size))
        return made

    def sizes(self, tensor: Value, shape: Shape | None) -> Value:
        if shape is None:
            return self.op("aten.size", [tensor], INTS, "sizes")
        return self.value([self.size(tensor, axis, size) for axis, size in enumerate(shape)])

    def add(self, a: Value | int, b: Value | int) -> Value | int:
        if isinstance(a, int) and isinstance(b, int):
            return a + b
        return self.op("aten.add.int", [a, b], INT, "sum")
