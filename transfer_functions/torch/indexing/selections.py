"""Ops that keep some elements, so that a size of the result depends on the contents."""

from collections.abc import Callable
from typing import Any

from shapeinfer.rules import Context, Dim, Items, Ranked, Shape, Tensor, dims, dtypes
from transfer_functions.common.broadcasting import broadcast_shapes
from transfer_functions.common.joining import unstacked
from transfer_functions.common.libraries import np
from transfer_functions.common.reshaping import stretched, with_size
from transfer_functions.common.spans import coordinates
from transfer_functions.common.unchecked import MAYBE_EMPTY
from transfer_functions.torch import TORCH
from transfer_functions.torch.indexing.checks import count_nonzero, count_of, numbers_in
from transfer_functions.torch.movement.views import at_least_1d

MOST_ELEMENTS = 65_536  # a splat may be far larger than anything that is stored
Uniques = tuple[Tensor, Tensor, Tensor]  # the values, the place of each element, and the counts


def _rank_of(cx: Context, tensor: Tensor) -> Dim:
    return cx.unknown_size() if tensor.rank is None else tensor.rank


@TORCH.rule("aten.nonzero", "aten.argwhere")
def nonzero(cx: Context, self: Tensor) -> Ranked:
    result = Ranked([count_nonzero(cx, self), _rank_of(cx, self)], dtypes.INT64)
    return coordinates(result.computed(lambda array: np.argwhere(array), self), 1, self.shape or ())


@TORCH.rule("aten.nonzero_numpy", "aten.where")
def nonzero_by_axis(cx: Context, self: Tensor) -> Items:
    places = nonzero(cx, at_least_1d(self))
    return unstacked(cx, places, 1, places.shape[1])


@TORCH.rule("aten.nonzero_static")
def nonzero_static(cx: Context, self: Tensor, size: Dim, fill_value: Dim = -1) -> Tensor:
    cx.require_at_least(size, 0, "`size`")
    return Tensor([size, _rank_of(cx, self)], dtypes.INT64)


@TORCH.rule("aten.masked_select")
def masked_select(cx: Context, self: Tensor, mask: Tensor) -> Tensor:
    if mask.dtype is not dtypes.BOOL:
        cx.may_fail_on_contents()
    shape = broadcast_shapes(cx, self.shape, mask.shape)
    mask = stretched(mask, shape)
    result = self.with_shape([count_nonzero(cx, mask)])
    return result.moved(
        lambda array, kept: array[kept != 0], stretched(self, shape), mask, sources=1
    )


def _distinct(cx: Context, count: Dim) -> Dim:
    return cx.data_dependent(dims.minimum(count, 1), count)


def _if_asked(cx: Context, asked: Dim, shape: Shape | None) -> Tensor:
    """A result that was not asked for is empty."""
    wanted = cx.decide(asked)
    if wanted is None and shape is not None and len(shape) == 1:
        return Tensor([dims.select(asked, shape[0], 0)], dtypes.INT64)
    return Tensor(None if wanted is None else shape if wanted else [0], dtypes.INT64)


def _unique_elements(
    cx: Context, self: Tensor, inverse: Dim, counts: Dim, kept: Callable[[Any], Any]
) -> Uniques:
    """`kept` gives the distinct elements of a flat array."""
    known = numbers_in(self) if self.dtype and not self.dtype.is_float else None
    if known is None or known.size > MOST_ELEMENTS:
        values = self.with_shape([_distinct(cx, count_of(cx, self))])
    else:
        distinct = kept(known.ravel())
        values = self.with_shape([len(distinct)]).computed(lambda: distinct)
    return values, _if_asked(cx, inverse, self.shape), _if_asked(cx, counts, values.shape)


@TORCH.rule("aten._unique", "aten._unique2")
def unique(
    cx: Context, self: Tensor, sorted: Dim = 1, return_inverse: Dim = 0, return_counts: Dim = 0
) -> Uniques:
    values, places, counts = _unique_elements(
        cx, self, return_inverse, return_counts, lambda x: np.unique(x)
    )
    return values if sorted == 1 else values.without_data(), places, counts


def _unique_slices_of_unknown_axis(cx: Context, self: Tensor) -> Uniques:
    values = self.with_shape(None if self.rank is None else cx.unknown_shape(self.rank))
    places, counts = (Tensor(cx.unknown_shape(1), dtypes.INT64) for _ in range(2))
    return values, places, counts


@TORCH.rule(
    "aten.unique_dim", "aten.unique_dim_consecutive", otherwise=_unique_slices_of_unknown_axis
)
def unique_slices(cx: Context, self: Ranked, dim: int) -> Uniques:
    """Along a dim, the CPU's kernels give all three results, whether asked for or not."""
    axis = cx.normalize_axis(dim, self.rank)
    cx.may_fail(MAYBE_EMPTY)
    count = _distinct(cx, self.shape[axis])
    values = self.with_shape(with_size(self.shape, axis, count))
    return values, Tensor([self.shape[axis]], dtypes.INT64), Tensor([count], dtypes.INT64)


def _run_starts(array: Any) -> Any:
    return np.concatenate([array[:1], array[1:][array[1:] != array[:-1]]])


@TORCH.rule("aten.unique_consecutive", dtype_from=("self", dtypes.INT64, dtypes.INT64))
def unique_consecutive(
    cx: Context,
    self: Tensor,
    return_inverse: Dim = 0,
    return_counts: Dim = 0,
    dim: int | None = None,
) -> Uniques:
    if dim is None or (dim == 0 and self.rank == 1):
        return _unique_elements(cx, self, return_inverse, return_counts, _run_starts)
    if not isinstance(self, Ranked):
        cx.give_up("the rank is not known")
    return unique_slices(cx, self, dim)
