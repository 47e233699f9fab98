"""Views of a part of one axis, and the ops that put such a part back."""

from collections.abc import Callable
from typing import Any

from shapeinfer.rules import Context, Dim, Ranked, Tensor, dims
from transfer_functions.common.gathering import numbered, written_at
from transfer_functions.common.libraries import np
from transfer_functions.common.reshaping import in_shape, with_size
from transfer_functions.common.slicing import (
    backward_slice,
    checked_index,
    clamped_index,
    selected,
    slice_length,
    sliced,
)
from transfer_functions.common.unchecked import OTHER_OPERANDS, UNRANKED
from transfer_functions.torch import TORCH
from transfer_functions.torch.movement.axes import wrapped_axis
from transfer_functions.torch.movement.compiler_uses import declared_shape
from transfer_functions.torch.movement.partial import of_rank, rank_changed_by, same_type


def _axis_unknown(cx: Context, self: Ranked, dim: int = 0) -> Tensor:
    axis = cx.normalize_axis(dim, self.rank)
    return self.with_shape(with_size(self.shape, axis, cx.unknown_size(0, self.shape[axis])))


@TORCH.rule(
    "aten.slice.Tensor", dtype_from="self", rank_from="self", otherwise=_axis_unknown, views="self"
)
def slice_(
    cx: Context,
    self: Ranked,
    dim: int = 0,
    start: Dim | None = None,
    end: Dim | None = None,
    step: Dim = 1,
) -> Tensor:
    """PyTorch refuses a negative step, but torch-mlir lowers ONNX's backward slices to one."""
    axis = cx.normalize_axis(dim, self.rank)
    size = self.shape[axis]
    if isinstance(step, int) and step < 0:
        start, end = -1 if start is None else start, -dims.INT64_MAX if end is None else end
        return sliced(self, axis, *backward_slice(cx, size, start, end, step), step)
    cx.require_at_least(step, 1, "the step")
    if isinstance(size, int) and isinstance(step, int):
        if isinstance(start, int | None) and isinstance(end, int | None):
            kept = range(size)[start:end:step]
            return sliced(self, axis, kept.start, len(kept), step)
    result = self.with_shape(with_size(self.shape, axis, slice_length(cx, size, start, end, step)))
    if self.data is None and self.bounds is None:
        return result
    first = 0 if start is None else clamped_index(cx, start, size, 0, size)
    return result.with_bounds(sliced(self, axis, first, result.shape[axis], step).bounds)


def select(cx: Context, self: Ranked, dim: int, index: Dim) -> Tensor:
    axis = cx.normalize_axis(dim, self.rank)
    return selected(self, axis, checked_index(cx, index, self.shape[axis]))


def _stays_a_vector(cx: Context, self: Ranked) -> bool:
    """torch-mlir's own passes declare one element of a vector as `[1]`."""
    return self.rank == 1 and declared_shape(cx) == (1,)


def _selected_rank(cx: Context, self: Ranked) -> Tensor:
    return self.with_shape([1]) if _stays_a_vector(cx, self) else of_rank(cx, self, self.rank - 1)


@TORCH.rule("aten.select.int", dtype_from="self", otherwise=_selected_rank, views="self")
def select_as_declared(cx: Context, self: Ranked, dim: int, index: Dim) -> Tensor:
    result = select(cx, self, dim, index)
    return in_shape(result, [1]) if _stays_a_vector(cx, self) else result


@TORCH.rule("aten.narrow", dtype_from="self", rank_from="self", views="self")
def narrow(cx: Context, self: Ranked, dim: int, start: Dim, length: Dim) -> Tensor:
    axis = cx.normalize_axis(dim, self.rank)
    size = self.shape[axis]
    cx.require_at_least(length, 0, "the length")
    cx.require_at_least(start, -size, "the start")
    first = cx.simplify(dims.select(dims.less(start, 0), start + size, start))
    cx.require_at_most(first + length, size, "the end of the narrowed part")
    return sliced(self, axis, first, length)


@TORCH.rule("aten.narrow.Tensor", dtype_from="self", rank_from="self", views="self")
def narrow_from(cx: Context, self: Ranked, dim: int, start: Dim | Tensor, length: Dim) -> Tensor:
    cx.may_fail_on_contents()
    return narrow(cx, self, dim, cx.unknown_int() if isinstance(start, Tensor) else start, length)


@TORCH.rule("aten.unfold", dtype_from="self", otherwise=rank_changed_by(1), views="self")
def unfold(cx: Context, self: Ranked, dimension: int, size: Dim, step: Dim) -> Tensor:
    """Windows of `size` elements, along a new last axis."""
    axis = wrapped_axis(cx, dimension, self.rank)
    length = self.shape[axis] if self.rank else 1
    cx.require_at_least(size, 0, "the size of the window")
    cx.require_at_most(size, length, "the size of the window")
    cx.require_at_least(step, 1, "the step")
    if not self.rank:
        return in_shape(self, [1]) if size == 1 else self.with_shape([size])
    result = self.with_shape((*with_size(self.shape, axis, (length - size) // step + 1), size))
    if not (isinstance(size, int) and isinstance(step, int)):
        return result

    def windows(array: Any) -> Any:
        every = np.lib.stride_tricks.sliding_window_view(array, size, axis)
        return every[(*[slice(None)] * axis, slice(None, None, step))]

    return result.moved(windows, self)


def put_back(cx: Context, self: Ranked, src: Tensor, view: Callable[[Ranked], Tensor]) -> Tensor:
    """`self`, with `src` in the place of a view of it. `src` is not broadcast."""
    part = view(self).shape
    if src.shape is None or part is None:
        cx.may_fail(UNRANKED)
    else:
        cx.require_same_shape(src.shape, part, "`src` and the part that it replaces")
    if self.data is None or src.data is None or src.dtype is not self.dtype:
        return self.without_data()
    return self.moved(written_at, self, view(numbered(self)), src)


@TORCH.rule("aten.slice_scatter", otherwise=same_type)
def slice_scatter(
    cx: Context,
    self: Ranked,
    src: Tensor,
    dim: int = 0,
    start: Dim | None = None,
    end: Dim | None = None,
    step: Dim = 1,
) -> Tensor:
    return put_back(cx, self, src, lambda whole: slice_(cx, whole, dim, start, end, step))


@TORCH.rule("aten.select_scatter", otherwise=same_type)
def select_scatter(cx: Context, self: Ranked, src: Tensor, dim: int, index: Dim) -> Tensor:
    return put_back(cx, self, src, lambda whole: select(cx, whole, dim, index))


@TORCH.rule("aten.slice_inverse", views="self")
def slice_inverse(cx: Context, self: Tensor, src: Tensor) -> Tensor:
    """The view, shaped as `src`, of the tensor of which `self` is a slice."""
    cx.may_fail(OTHER_OPERANDS)
    return self.with_shape(src.shape)
