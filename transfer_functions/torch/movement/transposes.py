"""The same axes in another order, and the same elements in another order along them."""

from collections.abc import Sequence

from shapeinfer.rules import Context, Dim, Ranked, Tensor
from shapeinfer.rules import dims as sizes
from transfer_functions.common.libraries import np
from transfer_functions.common.reshaping import transposed
from transfer_functions.torch import TORCH
from transfer_functions.torch.movement.axes import wrapped_axes, wrapped_axis
from transfer_functions.torch.movement.partial import one_axis_for_each_size, same_type
from transfer_functions.torch.movement.storage import conjugate


@TORCH.rule(
    "aten.permute", "prims.transpose",
    dtype_from="self", otherwise=one_axis_for_each_size, views="self",
)  # fmt: skip
def permute(cx: Context, self: Ranked, dims: Sequence[int]) -> Tensor:
    return transposed(cx, self, dims)


@TORCH.rule(
    "aten.transpose.int", "aten.transpose", "aten.swapaxes", "aten.swapdims",
    dtype_from="self", rank_from="self", views="self",
)  # fmt: skip
def transpose(cx: Context, self: Ranked, dim0: int, dim1: int) -> Tensor:
    a, b = wrapped_axis(cx, dim0, self.rank), wrapped_axis(cx, dim1, self.rank)
    return transposed(cx, self, [{a: b, b: a}.get(axis, axis) for axis in range(self.rank)])


@TORCH.rule("aten.numpy_T", "aten.numpy_T.a", dtype_from="self", views="self")
def reverse_axes(cx: Context, self: Ranked) -> Tensor:
    return transposed(cx, self, range(self.rank)[::-1])


@TORCH.rule("aten.t", dtype_from="self", views="self")
def t(cx: Context, self: Ranked) -> Tensor:
    cx.require_at_most(self.rank, 2, "the rank")
    return reverse_axes(cx, self)


@TORCH.rule("aten.mT", "aten.mT.a", dtype_from="self", views="self", may_return="self")
def transpose_matrices(cx: Context, self: Ranked) -> Tensor:
    cx.require(int(self.rank != 1), "a vector has no matrix transpose")
    return transpose(cx, self, -2, -1) if self.rank else self


@TORCH.rule(
    "aten.mH", "aten.mH.a", "aten.adjoint", dtype_from="self", views="self", may_return="self"
)
def adjoint(cx: Context, self: Ranked) -> Tensor:
    return conjugate(cx, transpose_matrices(cx, self))


@TORCH.rule("aten.matrix_H", "aten.matrix_H.a", dtype_from="self", views="self", may_return="self")
def matrix_adjoint(cx: Context, self: Ranked) -> Tensor:
    cx.require_at_most(self.rank, 2, "the rank")
    return adjoint(cx, self)


@TORCH.rule(
    "aten.movedim.intlist", "aten.moveaxis.intlist",
    dtype_from="self", rank_from="self", views="self",
)  # fmt: skip
def move_axes(
    cx: Context, self: Ranked, source: Sequence[int], destination: Sequence[int]
) -> Tensor:
    cx.require_equal(len(source), len(destination), "the number of sources and destinations")
    moved = dict(zip(wrapped_axes(cx, destination, self.rank), wrapped_axes(cx, source, self.rank)))
    others = (axis for axis in range(self.rank) if axis not in moved.values())
    order = [moved[place] if place in moved else next(others) for place in range(self.rank)]
    return transposed(cx, self, order)


@TORCH.rule(
    "aten.movedim.int", "aten.moveaxis.int", dtype_from="self", rank_from="self", views="self"
)
def move_axis(cx: Context, self: Ranked, source: int, destination: int) -> Tensor:
    return move_axes(cx, self, [source], [destination])


@TORCH.rule("aten.flip", "prims.rev", otherwise=same_type)
def flip(cx: Context, self: Ranked, dims: Sequence[int]) -> Tensor:
    axes = tuple(wrapped_axes(cx, dims, self.rank))
    return self.moved(lambda array: np.flip(array, axes), self) if self.rank else self


@TORCH.rule("aten.flipud", otherwise=same_type)
def flip_rows(cx: Context, self: Ranked) -> Tensor:
    return flip(cx, self, [cx.normalize_axis(0, self.rank)])


@TORCH.rule("aten.fliplr", otherwise=same_type)
def flip_columns(cx: Context, self: Ranked) -> Tensor:
    return flip(cx, self, [cx.normalize_axis(1, self.rank)])


@TORCH.rule("aten.roll", otherwise=same_type)
def roll(cx: Context, self: Ranked, shifts: Sequence[Dim], dims: Sequence[int] = ()) -> Tensor:
    """Without `dims`, the tensor is rolled as if it were flat."""
    cx.require_exactly(len(shifts), len(dims) or 1, "the number of shifts")
    if not all(-self.rank <= dim < self.rank for dim in dims):
        cx.require(sizes.equals(self.numel, 0), f"a dim is out of range for rank {self.rank}")
        return self
    steps = sizes.numbers(shifts)
    if steps is None:
        return self.without_data()
    if not dims:
        return self.moved(lambda array: np.roll(array.ravel(), steps).reshape(array.shape), self)
    return self.moved(lambda array: np.roll(array, steps, dims), self)


@TORCH.rule("aten.rot90", dtype_from="self", rank_from="self")
def rot90(cx: Context, self: Ranked, k: Dim = 1, dims: Sequence[int] = (0, 1)) -> Tensor:
    cx.require_exactly(len(dims), 2, "the number of dims to rotate")
    a, b = cx.normalize_axes(dims, self.rank)
    shape, swaps = list(self.shape), sizes.equals(k % 2, 1)
    shape[a] = sizes.select(swaps, self.shape[b], self.shape[a])
    shape[b] = sizes.select(swaps, self.shape[a], self.shape[b])
    result = self.with_shape(shape)
    return result.moved(lambda x: np.rot90(x, k, (a, b)), self) if isinstance(k, int) else result
