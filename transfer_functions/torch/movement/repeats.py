"""Elements that appear several times: tiles, repeats and grids."""

from collections.abc import Sequence
from math import factorial
from typing import Any

from shapeinfer.rules import Context, Dim, Items, Ranked, Tensor
from shapeinfer.rules import dims as sizes
from transfer_functions.common.broadcasting import require_broadcastable, with_rank
from transfer_functions.common.libraries import np
from transfer_functions.common.reshaping import in_shape, stretched, tiled, with_size
from transfer_functions.common.spans import of_shuffled
from transfer_functions.common.unchecked import UNRANKED
from transfer_functions.torch import TORCH
from transfer_functions.torch.movement.joins import stack
from transfer_functions.torch.movement.partial import of_rank, one_axis_for_each_size
from transfer_functions.torch.movement.reshapes import ravel

LONGEST_COMBINATION = 8  # of a symbolic number of elements; a longer one is a long polynomial


@TORCH.rule("aten.repeat", dtype_from="self", otherwise=one_axis_for_each_size)
def repeat(cx: Context, self: Ranked, repeats: Sequence[Dim]) -> Tensor:
    cx.require_at_least(len(repeats), self.rank, "the number of repeats")
    result = self.with_shape(tiled(cx, with_rank(self.shape, len(repeats)), repeats))
    counts = sizes.numbers(repeats)
    if counts is None:
        return result.picked_from(self, span=of_shuffled)
    return result.moved(lambda array: np.tile(array, counts), self, span=of_shuffled)


def _tiled_rank(cx: Context, self: Ranked, dims: Items) -> Tensor:
    return of_rank(cx, self, sizes.maximum(self.rank, dims.length))


@TORCH.rule("aten.tile", dtype_from="self", otherwise=_tiled_rank)
def tile(cx: Context, self: Ranked, dims: Sequence[Dim]) -> Tensor:
    return repeat(cx, self, with_rank(dims, self.rank))


def _along(cx: Context, self: Tensor, dim: int | None) -> tuple[Ranked, int]:
    """Without a `dim`, the tensor is taken flat."""
    source = ravel(cx, self) if dim is None else self
    if not isinstance(source, Ranked):
        cx.give_up("the rank is not known")
    return source, cx.normalize_axis(dim or 0, source.rank)


def _rank_if_along_a_dim(cx: Context, self: Ranked, repeats: Any, dim: Dim) -> Tensor:
    return of_rank(cx, self, self.rank)


@TORCH.rule("aten.repeat_interleave.self_int", dtype_from="self", otherwise=_rank_if_along_a_dim)
def repeat_each(
    cx: Context, self: Tensor, repeats: Dim, dim: int | None = None, output_size: Dim | None = None
) -> Tensor:
    source, axis = _along(cx, self, dim)
    cx.require_at_least(repeats, 0, "the number of repeats")
    total = source.shape[axis] * repeats
    if output_size is not None:
        cx.require_equal(total, output_size, "`output_size` and the repeated size")
    result = self.with_shape(with_size(source.shape, axis, total))
    return result.moved(lambda array: array.repeat(repeats, axis), source, span=of_shuffled)


def _sum_of_repeats(cx: Context, repeats: Tensor, length: Dim, output_size: Dim | None) -> Dim:
    """`repeats` is stretched to `length`. If that is 0, `output_size` is not looked at."""
    cx.may_fail_on_contents()
    if output_size is not None:
        cx.may_fail("`output_size` must be the sum of the repeats")
    counts = repeats.elements if repeats.dtype and repeats.dtype.is_integer else None
    if length == 0:
        return 0
    if output_size is not None and not (counts and all(type(n) is int for n in counts)):
        return sizes.select(sizes.equals(length, 0), 0, output_size)
    if counts is None or (len(counts) > 1 and repeats.data and repeats.data.unknown):
        return cx.data_dependent()
    if cx.equal(length, 0) is False:
        for count in set(counts):
            cx.require_at_least(count, 0, "a number of repeats")
    total: Dim = sum(counts) * (length if len(counts) == 1 else 1)
    if output_size is not None and cx.equal(length, 0) is False:
        cx.require_equal(total, output_size, "`output_size` and the sum of the repeats")
    return total


@TORCH.rule("aten.repeat_interleave.self_Tensor", dtype_from="self", otherwise=_rank_if_along_a_dim)
def repeat_each_by(
    cx: Context,
    self: Tensor,
    repeats: Tensor,
    dim: int | None = None,
    output_size: Dim | None = None,
) -> Tensor:
    source, axis = _along(cx, self, dim)
    length = source.shape[axis]
    require_broadcastable(cx, repeats.shape, (length,), "`repeats`")
    total = _sum_of_repeats(cx, repeats, length, output_size)
    result = self.with_shape(with_size(source.shape, axis, total))
    return result.moved(
        lambda array, counts: array.repeat(counts, axis), source, repeats, sources=1
    )


@TORCH.rule("aten.repeat_interleave.Tensor", dtype_from="repeats")
def repeated_positions(cx: Context, repeats: Tensor, output_size: Dim | None = None) -> Tensor:
    shape = cx.unknown_shape(1) if repeats.shape is None else repeats.shape
    cx.require_exactly(len(shape), 1, "the rank of `repeats`")
    result = repeats.with_shape([_sum_of_repeats(cx, repeats, shape[0], output_size)])
    return result.computed(lambda counts: np.arange(len(counts)).repeat(counts), repeats)


def _length(cx: Context, vector: Tensor, least_rank: int) -> Dim:
    if vector.shape is None:
        cx.may_fail(UNRANKED)
        return cx.unknown_size()
    cx.require_at_most(len(vector.shape), 1, "the rank of an operand")
    cx.require_at_least(len(vector.shape), least_rank, "the rank of an operand")
    return sizes.product(vector.shape)


@TORCH.rule("aten.meshgrid", "aten.meshgrid.indexing", dtype_from="tensors", views="tensors")
def meshgrid(cx: Context, tensors: Sequence[Tensor], indexing: str = "ij") -> list[Tensor]:
    cx.require_at_least(len(tensors), 1, "the number of tensors")
    cx.require(int(indexing in ("ij", "xy")), "`indexing` must be `ij` or `xy`")
    dtype = cx.require_same_dtype(*(each.dtype for each in tensors), what="the operands")
    places = list(range(len(tensors)))
    if indexing == "xy":
        places[:2] = places[:2][::-1]
    shape = tuple(_length(cx, tensors[place], 0) for place in places)

    def grid(vector: Tensor, place: int) -> Tensor:
        line = [size if axis == place else 1 for axis, size in enumerate(shape)]
        return stretched(in_shape(vector, line), shape) if vector.dtype else Tensor(shape, dtype)

    return list(map(grid, tensors, places))


@TORCH.rule("aten.cartesian_prod", dtype_from="tensors", views="tensors", may_return="tensors")
def cartesian_prod(cx: Context, tensors: Sequence[Tensor]) -> Tensor:
    vectors = [in_shape(each, [_length(cx, each, 1)]) for each in tensors]
    if len(vectors) == 1:
        return vectors[0]
    return stack(cx, Items.of(ravel(cx, grid) for grid in meshgrid(cx, vectors)), 1)


@TORCH.rule("aten.combinations", dtype_from="self")
def combinations(cx: Context, self: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    count = _length(cx, self, 1)
    cx.require_at_least(r, 0, "`r`")
    if r == 0:
        return self.with_shape([0])
    if r > (64 if isinstance(count, int) else LONGEST_COMBINATION):
        return self.with_shape([cx.unknown_size(), r])
    factors = (count + step if with_replacement else count - step for step in range(r))
    return self.with_shape([sizes.product(factors) // factorial(r), r])
