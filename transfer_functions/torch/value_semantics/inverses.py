"""Puts the new contents of a view back into the tensor that it is a view of."""

from shapeinfer.dialects import Rewriter, ir
from shapeinfer.rules import NONE, Op, Scalar, Value, dims
from transfer_functions.torch import known
from transfer_functions.torch.building import Builder, Operand
from transfer_functions.torch.types import BOOL, INT
from transfer_functions.torch.value_semantics import views

_OPERANDS = {
    "aten.select.int": 3, "aten.slice.Tensor": 5, "aten.narrow": 4, "aten.diagonal": 4,
    "aten.movedim.int": 3, "aten.movedim.intlist": 3, "aten.unsqueeze": 2,
}  # fmt: skip


def is_invertible(rewriter: Rewriter, op: Op) -> bool:
    name = views.name_of(op)
    if name in _OPERANDS:
        return len(op.operands) == _OPERANDS[name]
    if name == "aten.permute":
        return known.axis_order(rewriter, op, name) is not None
    return name in views.IDENTICAL or name in views.REGROUPING or name in views.SWAPPING


def repeated(build: Builder, op: Op, operands: list[Value], type: ir.Type) -> Value:
    """An op like this one, on other operands."""
    made = build.op(known.short_name(op), operands, type, "view")
    assert made.op
    made.op.written_as = op.written_as
    return made


class Inverse:
    """For a view that `is_invertible`. `whole` is what the view's operand held until now."""

    def __init__(self, build: Builder, op: Op, whole: Value, type: ir.Type) -> None:
        self.build, self.op, self.whole, self.type = build, op, whole, type
        self.given = [known.operand(build.rewriter, op, at) for at in range(len(op.operands))]
        self.shape = known.as_tensor(self.given[0]).shape
        axis = known.as_int(self.given[1]) if len(self.given) > 1 else None
        self.axis = axis % len(self.shape) if self.shape and axis is not None else None
        self.size = None if self.shape is None or self.axis is None else self.shape[self.axis]

    def of(self, part: Value) -> Value:
        """What the operand holds once the view holds `part`."""
        op, name = self.op, views.name_of(self.op)
        if name in views.IDENTICAL:
            return part
        if name in views.SWAPPING:
            return repeated(self.build, op, [part, *op.operands[1:]], self.type)
        if name in views.REGROUPING:
            return self._regrouped(name, part)
        match name:
            case "aten.permute":
                order = known.axis_order(self.build.rewriter, op, name) or []
                return self._made("permute", part, sorted(range(len(order)), key=order.__getitem__))
            case "aten.select.int":
                return self._made("select_scatter", self.whole, part, self._dim(), self._index())
            case "aten.slice.Tensor":
                return self._sliced(part)
            case "aten.narrow":
                start = self._index()
                return self._scattered(part, start, self.build.add(start, self._number(3)), 1)
            case "aten.diagonal":
                return self._made("diagonal_scatter", self.whole, part, *op.operands[1:])
        return repeated(self.build, op, [part, op.operands[2], op.operands[1]], self.type)

    def _made(self, name: str, *operands: Operand) -> Value:
        return self.build.op(f"aten.{name}", operands, self.type, "whole")

    def _regrouped(self, name: str, part: Value) -> Value:
        if name == "aten.unsqueeze":
            return self._made("squeeze.dim", part, self.op.operands[1])
        after = known.as_tensor(self.build.rewriter.known(self.op.results[0])).shape
        if self.shape is not None and self.shape == after:
            return part
        if name == "aten.squeeze.dim" and self.size == 1:
            return self._made("unsqueeze", part, self._dim())
        return self._made("view", part, self.build.sizes(self.whole, self.shape))

    def _number(self, position: int) -> Value | int:
        number = known.as_int(self.given[position])
        return self.op.operands[position] if number is None else number

    def _reused(self, number: Value | int) -> Value | int:
        """The view's own operand, if it has one that is this number."""
        if isinstance(number, Value):
            return number
        pairs = zip(self.op.operands, self.given)
        return next((value for value, given in pairs if given == Scalar("int", number)), number)

    def _dim(self) -> Value | int:
        return self.op.operands[1] if self.axis is None else self._reused(self.axis)

    def _index(self) -> Value | int:
        """The third operand, counted from the start: torch-mlir miscompiles a negative index."""
        build, index, given = self.build, self._number(2), self.given[2]
        number = given.value if isinstance(given, Scalar) else None
        if (isinstance(number, int) or dims.is_symbolic(number)) and dims.bounds(number)[0] >= 0:  # type: ignore[arg-type]
            return self.op.operands[2]
        size = build.size(self.whole, self._dim(), self.size)
        if isinstance(index, Value):
            wraps = build.op("aten.Int.bool", [build.op("aten.lt.int", [index, 0], BOOL)], INT)
            size = build.op("aten.mul.int", [size, wraps], INT)
        return build.add(index, size)

    def _sliced(self, part: Value) -> Value:
        start = 0 if self.given[2] == NONE else self._number(2)
        end = dims.INT64_MAX if self.given[3] == NONE else self._number(3)
        step = self._number(4)
        if isinstance(start, int) and isinstance(end, int) and isinstance(self.size, int):
            start, end, _ = slice(start, end).indices(self.size)
            if start >= end:
                return self.whole
        if start == 0 and step == 1 and end in (self.size, dims.INT64_MAX):
            return part
        return self._scattered(part, start, end, step)

    def _scattered(self, part: Value, *bounds: Value | int) -> Value:
        return self._made(
            "slice_scatter", self.whole, part, self._dim(), *map(self._reused, bounds)
        )
