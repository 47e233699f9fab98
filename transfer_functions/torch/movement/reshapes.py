"""The same elements in the same order, under another shape."""

from collections.abc import Sequence

from shapeinfer.rules import Context, Dim, Items, Ranked, Tensor, dims
from transfer_functions.common.reshaping import (
    flattened,
    in_shape,
    reshaped,
    with_size,
    with_unit_axes,
    without_axes,
)
from transfer_functions.common.unchecked import UNRANKED
from transfer_functions.torch import TORCH
from transfer_functions.torch.movement.axes import wrapped_axes, wrapped_axis
from transfer_functions.torch.movement.partial import (
    of_rank,
    one_axis_for_each_size,
    rank_changed_by,
)


@TORCH.rule(
    "aten._reshape_copy", "prims.reshape", dtype_from="self", otherwise=one_axis_for_each_size
)
@TORCH.rule(
    "aten.view", "aten.reshape", "aten._unsafe_view",
    dtype_from="self", otherwise=one_axis_for_each_size, views="self",
)  # fmt: skip
def view(cx: Context, self: Tensor, size: Sequence[Dim]) -> Tensor:
    return in_shape(self, reshaped(cx, self.shape, size))


def _one_axis_for_each_element(cx: Context, self: Tensor, shape: Ranked) -> Tensor:
    return of_rank(cx, self, shape.numel)


TORCH.rule(
    "aten._reshape_from_tensor", dtype_from="self", otherwise=_one_axis_for_each_element,
    views="self",
)(view)  # fmt: skip


@TORCH.rule("aten.view_as", "aten.reshape_as", dtype_from="self", views="self")
def view_as(cx: Context, self: Tensor, other: Ranked) -> Tensor:
    return view(cx, self, other.shape)


@TORCH.rule("aten.ravel", views="self")
def ravel(cx: Context, self: Tensor) -> Ranked:
    return in_shape(self, [cx.unknown_size() if self.shape is None else dims.product(self.shape)])


@TORCH.rule("aten.flatten.using_ints", dtype_from="self", views="self", may_return="self")
def flatten(cx: Context, self: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    if self.shape is None:
        cx.may_fail(UNRANKED)
        if start_dim < 0 or end_dim >= 0:
            return self.with_shape(None)
        return of_rank(cx, self, start_dim - end_dim)  # only the axes that are named are left
    rank = len(self.shape)
    first, last = wrapped_axis(cx, start_dim, rank), wrapped_axis(cx, end_dim, rank)
    cx.require_at_most(first, last, "the first flattened dim")
    return in_shape(self, flattened(self.shape, first, last))


TORCH.rule("prims.collapse", dtype_from="self")(flatten)
TORCH.rule("prims.collapse_view", dtype_from="self", views="self")(flatten)


def _unflattened_rank(cx: Context, self: Ranked, dim: Dim, sizes: Items) -> Tensor:
    return of_rank(cx, self, self.rank + sizes.length - 1)


@TORCH.rule("aten.unflatten.int", dtype_from="self", otherwise=_unflattened_rank, views="self")
def unflatten(cx: Context, self: Ranked, dim: int, sizes: Sequence[Dim]) -> Tensor:
    axis = cx.normalize_axis(dim, self.rank)
    cx.require_at_least(len(sizes), 1, "the number of new sizes")
    return in_shape(self, with_size(self.shape, axis, *reshaped(cx, [self.shape[axis]], sizes)))


@TORCH.rule("prims.split_dim", dtype_from="a", otherwise=rank_changed_by(1), views="a")
def split_dim(cx: Context, a: Ranked, dim: int, outer_length: Dim) -> Tensor:
    cx.require_at_least(outer_length, 1, "`outer_length`")
    return unflatten(cx, a, dim, [outer_length, -1])


@TORCH.rule("aten.unsqueeze", dtype_from="self", otherwise=rank_changed_by(1), views="self")
def unsqueeze(cx: Context, self: Ranked, dim: int) -> Tensor:
    return in_shape(self, with_unit_axes(self.shape, [cx.normalize_axis(dim, self.rank + 1)]))


@TORCH.rule("aten.squeeze.dims", dtype_from="self", views="self")
def squeeze_dims(cx: Context, self: Ranked, dim: Sequence[int]) -> Tensor:
    """A named axis whose size is not 1 stays."""
    axes = wrapped_axes(cx, dim, self.rank)
    is_one = {axis: cx.equal(self.shape[axis], 1) for axis in axes if self.rank}
    for axis, answer in is_one.items():
        if answer is None:
            cx.give_up(f"dim {axis} is dropped only if it is 1, and it is {self.shape[axis]}")
    return in_shape(self, without_axes(self.shape, (axis for axis in is_one if is_one[axis])))


@TORCH.rule("aten.squeeze.dim", dtype_from="self", views="self")
def squeeze_dim(cx: Context, self: Ranked, dim: int) -> Tensor:
    return squeeze_dims(cx, self, [dim])


@TORCH.rule("aten.squeeze", dtype_from="self", views="self")
def squeeze(cx: Context, self: Ranked) -> Tensor:
    return squeeze_dims(cx, self, range(self.rank))


@TORCH.rule("prims.squeeze", dtype_from="a", views="a")
def squeeze_strictly(cx: Context, a: Ranked, dimensions: Sequence[int]) -> Tensor:
    axes = cx.normalize_axes(dimensions, a.rank)
    for axis in axes:
        cx.require_exactly(a.shape[axis], 1, f"the squeezed dim {axis}")
    return in_shape(a, without_axes(a.shape, axes))
