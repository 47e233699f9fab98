"""A tensor with some elements replaced or updated. The result has the type of `self`."""

from collections.abc import Callable
from typing import Any

from shapeinfer.rules import Abstract, Context, Dim, Ranked, Scalar, Tensor
from transfer_functions.common.broadcasting import broadcast_shapes
from transfer_functions.common.emptiness import may_fail_if_empty
from transfer_functions.common.gathering import numbered, require_in_range, written_at
from transfer_functions.common.libraries import np
from transfer_functions.common.reshaping import in_shape, with_size, without_axes
from transfer_functions.torch import TORCH
from transfer_functions.torch.indexing.checks import require_integers
from transfer_functions.torch.indexing.gathers import gather, index_select, require_inside, take
from transfer_functions.torch.movement.axes import size_along, wrapped_axis
from transfer_functions.torch.movement.partial import same_type


def _written(self: Ranked, values: Tensor, pick: Callable[[Ranked], Tensor]) -> Tensor:
    """`self`, with the values in the places that `pick` would read."""
    if not (self.data and values.data) or values.dtype is not self.dtype:
        return self.without_data()
    return self.moved(written_at, self, pick(numbered(self)), values)


def _constant(value: Tensor | Scalar, like: Tensor) -> Tensor:
    """A value as a tensor of the other's dtype. Its element is known only if it surely fits."""
    if isinstance(value, Tensor):
        return value
    if like.dtype and type(value.value) is int and 0 <= value.value <= 127:
        return Tensor.of([value.value], like.dtype, ())
    return Tensor((), like.dtype)


@TORCH.rule(
    "aten.scatter.reduce", "aten.scatter.value_reduce", "aten.scatter_add",
    "aten.scatter_reduce.two", otherwise=same_type,
)  # fmt: skip
def scatter_reduce(
    cx: Context, self: Ranked, dim: int, index: Ranked, src: Tensor | Scalar
) -> Tensor:
    gather(cx, self.without_data(), dim, index)  # the same places must exist
    if isinstance(src, Tensor):
        require_inside(cx, index, src, "`src`")
    cx.may_fail_on_contents()
    return self.without_data()


@TORCH.rule("aten.scatter.src", "aten.scatter.value", otherwise=same_type)
def scatter(cx: Context, self: Ranked, dim: int, index: Ranked, src: Tensor | Scalar) -> Tensor:
    result = scatter_reduce(cx, self, dim, index, src)
    if self.data is None:
        return result
    values = _constant(src, self)
    if values.rank:  # only the corner that the indices span is read
        corner = tuple(map(slice, index.shape))
        values = values.with_shape(index.shape).moved(lambda array: array[corner], values)
    return _written(self, values, lambda places: gather(cx, places, dim, index))


def _require_slices(cx: Context, self: Ranked, dim: int, index: Ranked) -> None:
    size = size_along(cx, self, dim)
    require_in_range(cx, index, size, unless_empty=self.shape)
    may_fail_if_empty(cx, (size,))


@TORCH.rule("aten.index_add", "aten.index_reduce", otherwise=same_type)
def index_add(cx: Context, self: Ranked, dim: int, index: Ranked, source: Ranked) -> Tensor:
    """`source` has one slice for each index."""
    axis = wrapped_axis(cx, dim, self.rank)
    cx.require_at_most(index.rank, 1, "the rank of the indices")
    require_integers(cx, index)
    _require_slices(cx, self, dim, index)
    cx.may_fail_on_contents()
    if not (self.rank and source.rank):
        cx.may_fail("an operand of rank 0 is not followed")
    if self.rank and source.rank:
        cx.require_equal(self.rank, source.rank, "the rank of `self` and of `source`")
        cx.require_equal(index.numel, source.shape[axis], "the number of indices and of slices")
        room, given = (without_axes(each.shape, [axis]) for each in (self, source))
        cx.require_same_shape(room, given, "the slices of `self` and of `source`")
    return self.without_data()


@TORCH.rule("aten.index_copy", otherwise=same_type)
def index_copy(cx: Context, self: Ranked, dim: int, index: Ranked, source: Ranked) -> Tensor:
    result = index_add(cx, self, dim, index, source)
    if not (self.rank and source.rank):
        return result
    return _written(self, source, lambda places: index_select(cx, places, dim, index))


@TORCH.rule("aten.index_fill.int_Scalar", "aten.index_fill.int_Tensor", otherwise=same_type)
def index_fill(
    cx: Context, self: Ranked, dim: int, index: Ranked, value: Tensor | Scalar
) -> Tensor:
    cx.require_at_most(index.rank, 1, "the rank of the indices")
    require_integers(cx, index)
    _require_slices(cx, self, dim, index)
    cx.may_fail_on_contents()
    if isinstance(value, Ranked):
        cx.require_exactly(value.rank, 0, "the rank of `value`")
    if self.data is None or (fill := _constant(value, self)).dtype is not self.dtype:
        return self.without_data()

    def filled(array: Any, at: Any, element: Any) -> Any:
        result = np.atleast_1d(array).astype(np.result_type(array, element))
        np.moveaxis(result, dim, 0)[at] = element[()]
        return result.reshape(array.shape)

    return self.moved(filled, self, index, fill)


@TORCH.rule("aten.put", otherwise=same_type)
def put(cx: Context, self: Ranked, index: Ranked, source: Ranked, accumulate: Dim = 0) -> Tensor:
    cx.require_equal(index.numel, source.numel, "the number of indices and of values")
    take(cx, self.without_data(), index)  # the same places must exist
    cx.may_fail_on_contents()
    if accumulate != 0:
        return self.without_data()
    return _written(self, in_shape(source, index.shape), lambda places: take(cx, places, index))


@TORCH.rule("aten.masked_scatter")
def masked_scatter(cx: Context, self: Tensor, mask: Tensor) -> Tensor:
    """Unlike the others, this one lets the mask broadcast `self`."""
    cx.may_fail("it needs as many values as the mask has true elements")
    return self.with_shape(broadcast_shapes(cx, self.shape, mask.shape))


@TORCH.rule("aten.segment_reduce", dtype_from="data", rank_from="data")
def segment_reduce(
    cx: Context,
    data: Ranked,
    reduce: Abstract,
    lengths: Tensor | None = None,
    indices: Tensor | None = None,
    offsets: Tensor | None = None,
    axis: int = 0,
) -> Tensor:
    """The last axis of `offsets`, or else of `lengths`, tells the segments."""
    cx.may_fail("the lengths of its segments are not followed")
    segments = offsets or lengths
    if segments is None:
        cx.fail("either `lengths` or `offsets` must be given")
    count = segments.shape[-1] - (offsets is not None) if segments.shape else cx.unknown_size()
    return data.with_shape(with_size(data.shape, cx.normalize_axis(axis, data.rank), count))
