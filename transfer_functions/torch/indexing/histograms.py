"""Counts of elements, in bins."""

from collections.abc import Sequence

from shapeinfer.rules import Context, Dim, DType, Ranked, Tensor, dims, dtypes
from transfer_functions.common.libraries import np
from transfer_functions.common.unchecked import OTHER_OPERANDS
from transfer_functions.torch import TORCH
from transfer_functions.torch.indexing.checks import count_of, numbers_in
from transfer_functions.torch.indexing.selections import MOST_ELEMENTS


def _count_dtype(cx: Context, count: Dim, weights: Tensor | None) -> DType | None:
    """Weights are summed as floats; but if there is nothing to count, they are not looked at."""
    empty = cx.equal(count, 0)
    if weights is None or empty:
        return dtypes.INT64
    if weights.dtype is None or empty is None:
        return None
    return dtypes.FLOAT32 if weights.dtype is dtypes.FLOAT32 else dtypes.FLOAT64


@TORCH.rule("aten.bincount")
def bincount(
    cx: Context, self: Tensor, weights: Tensor | None = None, minlength: Dim = 0
) -> Tensor:
    cx.require_at_least(minlength, 0, "`minlength`")
    cx.may_fail_on_contents()
    if self.shape is not None:
        cx.require_exactly(len(self.shape), 1, "the rank")
    if self.shape is None or (weights and weights.shape != self.shape):
        cx.may_fail(OTHER_OPERANDS)
    count, known = count_of(cx, self), numbers_in(self)
    if count == 0:
        bins = minlength
    elif known is None or known.size > MOST_ELEMENTS or known.dtype.kind not in "iu":
        bins = cx.data_dependent(dims.maximum(minlength, dims.minimum(count, 1)))
    else:
        bins = dims.maximum(minlength, int(known.max()) + 1)
    result = Tensor([bins], _count_dtype(cx, count, weights))
    if weights is not None or not isinstance(bins, int):
        return result
    return result.computed(lambda array: np.bincount(array, minlength=bins), self)


def _counted(cx: Context, bins: Dim) -> Dim:
    cx.require_at_least(bins, 1, "the number of bins")
    cx.may_fail(
        OTHER_OPERANDS
    )  # on a range or a weight that does not fit, or an element that is not finite
    return bins


def _between(cx: Context, edges: Tensor) -> Dim:
    if edges.shape is not None:
        cx.require_exactly(len(edges.shape), 1, "the rank of the bins' edges")
    return _counted(cx, count_of(cx, edges) - 1)


@TORCH.rule("aten.histc")
def histc(cx: Context, self: Tensor, bins: Dim = 100) -> Tensor:
    return self.with_shape([_counted(cx, bins)])


Histogram = tuple[Tensor, Tensor]  # the counts, and the edges of the bins
Grid = tuple[Tensor, list[Tensor]]  # the counts, and the edges along each axis


@TORCH.rule("aten.histogram.bin_ct")
def histogram(cx: Context, self: Tensor, bins: Dim = 100) -> Histogram:
    return histc(cx, self, bins), self.with_shape([bins + 1])


@TORCH.rule("aten.histogram.bins_tensor")
def histogram_between(cx: Context, self: Tensor, bins: Tensor) -> Histogram:
    return histogram(cx, self, _between(cx, bins))


@TORCH.rule("aten.histogramdd", dtype_from="self")
def grid(cx: Context, self: Tensor, bins: Sequence[Dim]) -> Grid:
    """The last axis of `self` holds the coordinates of a point."""
    cx.may_fail(OTHER_OPERANDS)
    if self.shape is not None:
        cx.require_at_least(len(self.shape), 2, "the rank")
        cx.require_equal(self.shape[-1], len(bins), "the number of coordinates and of binned axes")
    counts = self.with_shape([_counted(cx, each) for each in bins])
    return counts, [self.with_shape([each + 1]) for each in bins]


@TORCH.rule("aten.histogramdd.TensorList_bins", dtype_from="self", views="bins", may_return="bins")
def grid_between(cx: Context, self: Tensor, bins: Sequence[Tensor]) -> Grid:
    return grid(cx, self, [_between(cx, edges) for edges in bins])


@TORCH.rule("aten.histogramdd.int_bins", dtype_from="self")
def even_grid(cx: Context, self: Ranked, bins: Dim) -> Grid:
    cx.require_at_least(self.rank, 2, "the rank")
    if not isinstance(axes := self.shape[-1], int) or axes > 64:
        cx.give_up("the number of coordinates is not known")
    return grid(cx, self, [bins] * axes)


@TORCH.rule("aten._histogramdd_from_bin_cts", dtype_from="self")
def grid_counts(cx: Context, self: Tensor, bins: Sequence[Dim]) -> Tensor:
    return grid(cx, self, bins)[0]


@TORCH.rule("aten._histogramdd_from_bin_tensors", dtype_from="self")
def grid_counts_between(cx: Context, self: Tensor, bins: Sequence[Tensor]) -> Tensor:
    return grid_between(cx, self, bins)[0]


@TORCH.rule("aten._histogramdd_bin_edges", dtype_from="self")
def grid_edges(cx: Context, self: Tensor, bins: Sequence[Dim]) -> list[Tensor]:
    return grid(cx, self, bins)[1]
