"""Ops whose result shares memory with their operand."""

from collections.abc import Sequence

from shapeinfer.rules import Context, Dim, Ranked, Tensor, rule
from transfer_functions.common.reshaping import reshaped, with_size, with_unit_axes
from transfer_functions.common.slicing import checked_index


@rule("aten.view", dtype_from="self", views="self")
def view(cx: Context, self: Tensor, size: Sequence[Dim]) -> Tensor:
    shape = reshaped(cx, self.shape, size)
    return self.with_shape(shape).moved(lambda array: array.reshape(shape), self)


@rule("aten.unsqueeze", dtype_from="self", views="self")
def unsqueeze(cx: Context, self: Ranked, dim: int) -> Tensor:
    shape = with_unit_axes(self.shape, [cx.normalize_axis(dim, self.rank + 1)])
    return self.with_shape(shape).moved(lambda array: array.reshape(shape), self)


@rule("aten.select.int", dtype_from="self", views="self")
def select(cx: Context, self: Ranked, dim: int, index: Dim) -> Tensor:
    axis = cx.normalize_axis(dim, self.rank)
    at = checked_index(cx, index, self.shape[axis])
    result = self.with_shape(with_size(self.shape, axis))
    return result.moved(lambda array: array.take(at, axis), self) if isinstance(at, int) else result
