"""Elements in order, and their places in an order."""

from typing import Any

from shapeinfer.rules import NONE, Abstract, Context, Dim, DType, Ranked, Scalar, Tensor, dtypes
from transfer_functions.common.libraries import np
from transfer_functions.common.reshaping import in_shape, with_size
from transfer_functions.common.slicing import sliced
from transfer_functions.common.spans import of_shuffled
from transfer_functions.common.unchecked import OTHER_OPERANDS
from transfer_functions.torch import TORCH
from transfer_functions.torch.movement.axes import size_along, wrapped_axis

Sorted = tuple[Tensor, Tensor]  # values, and the places that they came from
VALUES_AND_PLACES = ("self", dtypes.INT64)


def _order(array: Any, axis: int, descending: bool) -> Any:
    """Equal elements keep their order, and NaN is the largest."""
    if not descending:
        return np.argsort(array, axis, kind="stable")
    backward = np.argsort(np.flip(array, axis), axis, kind="stable")
    return array.shape[axis] - 1 - np.flip(backward, axis)


def _sorted(cx: Context, self: Ranked, dim: int, descending: Dim, stable: Dim) -> Sorted:
    axis = wrapped_axis(cx, dim, self.rank)
    values, places = self.without_data(), self.with_dtype(dtypes.INT64)
    if self.dtype is None or self.dtype.is_complex:
        cx.may_fail_on_contents()
    if not self.rank:
        return values, places
    if self.data is None or not isinstance(descending, int):
        return values.picked_from(self, span=of_shuffled), _ranks(places, self.shape[axis])

    def ordered(array: Any) -> Any:
        return np.take_along_axis(array, _order(array, axis, bool(descending)), axis)

    def order(array: Any) -> Any:
        along = np.moveaxis(ordered(array), axis, 0)
        if stable != 1 and not ((along[1:] < along[:-1]) | (along[1:] > along[:-1])).all():
            return None  # equal elements may come in any order
        return _order(array, axis, bool(descending))

    return values.computed(ordered, self), _ranks(places.computed(order, self), self.shape[axis])


def _ranks(places: Tensor, count: Dim) -> Tensor:
    return places.between(0, count - 1, attained=True)


def _same_shape(cx: Context, self: Tensor) -> Sorted:
    return self.without_data(), self.with_dtype(dtypes.INT64)


def _places_only(cx: Context, self: Tensor) -> Tensor:
    return self.with_dtype(dtypes.INT64)


@TORCH.rule("aten.sort", otherwise=_same_shape)
def sort(cx: Context, self: Ranked, dim: int = -1, descending: Dim = 0) -> Sorted:
    return _sorted(cx, self, dim, descending, stable=0)


@TORCH.rule("aten.sort.stable", otherwise=_same_shape)
def sort_stably(
    cx: Context, self: Ranked, stable: Dim = 0, dim: int = -1, descending: Dim = 0
) -> Sorted:
    return _sorted(cx, self, dim, descending, stable)


@TORCH.rule("aten.argsort", otherwise=_places_only)
def argsort(cx: Context, self: Ranked, dim: int = -1, descending: Dim = 0) -> Tensor:
    return _sorted(cx, self, dim, descending, stable=0)[1]


@TORCH.rule("aten.argsort.stable", otherwise=_places_only)
def argsort_stably(
    cx: Context, self: Ranked, stable: Dim = 0, dim: int = -1, descending: Dim = 0
) -> Tensor:
    return _sorted(cx, self, dim, descending, stable)[1]


@TORCH.rule("aten.msort", dtype_from="self")
def sort_rows(cx: Context, self: Ranked) -> Tensor:
    return sort(cx, self, 0)[0]


def _part(both: Sorted, axis: int, start: Dim, length: Dim) -> Sorted:
    values, places = (
        sliced(each, axis, start, length) if isinstance(each, Ranked) and each.rank else each
        for each in both
    )
    return values, places


@TORCH.rule("aten.topk", dtype_from=VALUES_AND_PLACES, rank_from="self")
def topk(
    cx: Context, self: Ranked, k: Dim, dim: int = -1, largest: Dim = 1, sorted: Dim = 1
) -> Sorted:
    cx.require_at_least(k, 0, "`k`")
    cx.require_at_most(k, size_along(cx, self, dim), "`k`")
    both = _sorted(cx, self if sorted == 1 else self.without_data(), dim, largest, stable=0)
    return _part(both, wrapped_axis(cx, dim, self.rank), 0, k)


def _rank_of_kth(cx: Context, self: Ranked, k: Dim, dim: Dim = -1, keepdim: bool = False) -> Sorted:
    shape = cx.unknown_shape(self.rank if keepdim else max(self.rank - 1, 0))
    return self.with_shape(shape), Tensor(shape, dtypes.INT64)


@TORCH.rule("aten.kthvalue", dtype_from=VALUES_AND_PLACES, otherwise=_rank_of_kth)
def kthvalue(cx: Context, self: Ranked, k: Dim, dim: int = -1, keepdim: bool = False) -> Sorted:
    cx.require_at_least(k, 1, "`k`")
    cx.require_at_most(k, size_along(cx, self, dim), "`k`")
    axis = wrapped_axis(cx, dim, self.rank)
    values, places = _part(_sorted(cx, self, dim, descending=0, stable=0), axis, k - 1, 1)
    if keepdim:
        return values, places
    shape = with_size(self.shape, axis)
    return in_shape(values, shape), in_shape(places, shape)


@TORCH.rule("aten.searchsorted.Tensor", "aten.searchsorted.Scalar")
def searchsorted(
    cx: Context,
    sorted_sequence: Tensor,
    self: Tensor | Scalar,
    out_int32: Dim = 0,
    right: Dim = 0,
    side: Abstract = NONE,
    sorter: Abstract = NONE,
) -> Tensor:
    """Each innermost row of `self` is looked up in its own row, or all in the only one."""
    values = self if isinstance(self, Tensor) else Tensor(())
    rows, shape = sorted_sequence.shape, values.shape
    if rows is not None:
        cx.require_at_least(len(rows), 1, "the rank of the boundaries")
    if rows is not None and len(rows) > 1:
        shape = cx.unknown_shape(len(rows)) if shape is None else shape
        cx.require_at_least(len(shape), 1, "the rank of the values")
        shape = (*cx.require_same_shape(rows[:-1], shape[:-1], "the leading dims"), shape[-1])
    plain = rows is not None and side == NONE and sorter == NONE
    if not plain or values.shape is None:
        cx.may_fail(OTHER_OPERANDS)
    widths: dict[Dim, DType] = {0: dtypes.INT64, 1: dtypes.INT32}
    result = Tensor(shape, widths.get(out_int32))
    if not plain or values.dtype is not sorted_sequence.dtype or not isinstance(right, int):
        return result

    def places(boundaries: Any, array: Any) -> Any:
        in_order = boundaries.ndim == 1 and (boundaries[1:] >= boundaries[:-1]).all()
        if not in_order or np.isnan(boundaries).any() or np.isnan(array).any():
            return None
        return np.searchsorted(boundaries, array, "right" if right else "left")

    return result.computed(places, sorted_sequence, values)


@TORCH.rule("aten.bucketize.Tensor", "aten.bucketize.Scalar")
def bucketize(
    cx: Context, self: Tensor | Scalar, boundaries: Tensor, out_int32: Dim = 0, right: Dim = 0
) -> Tensor:
    if boundaries.shape is not None:
        cx.require_exactly(len(boundaries.shape), 1, "the rank of the boundaries")
    return searchsorted(cx, boundaries, self, out_int32, right)
