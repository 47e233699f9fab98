"""`x[i, :, mask]`: a list with an index tensor, a mask or None for each leading axis."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from shapeinfer.rules import Context, Dim, Ranked, Shape, Tensor, dims, dtypes
from transfer_functions.common.broadcasting import broadcast_shapes, require_broadcastable
from transfer_functions.common.emptiness import require_unless_empty
from transfer_functions.common.gathering import numbered, require_in_range, written_at
from transfer_functions.common.reshaping import without_axes
from transfer_functions.common.unchecked import MAYBE_EMPTY, OTHER_OPERANDS
from transfer_functions.torch import TORCH, requirements
from transfer_functions.torch.indexing.checks import (
    count_nonzero,
    has_elements,
    numbers_in,
    require_integers,
)
from transfer_functions.torch.movement.partial import same_type

Indices = Sequence[Tensor | None]


class _Index(NamedTuple):
    tensor: Ranked
    axes: range  # that it indexes: one, or as many as a mask has
    is_mask: bool


def _placed(cx: Context, indices: Indices, rank: int) -> list[_Index]:
    placed, axis = [], 0
    for index in indices:
        if index is None:
            axis += 1
            continue
        if not isinstance(index, Ranked) or index.dtype is None:
            cx.give_up("the rank or the dtype of an index is not known")
        is_mask = index.dtype in (dtypes.BOOL, dtypes.UINT8)
        if is_mask and not index.rank:
            cx.give_up("a mask of rank 0 indexes no axis")
        placed.append(_Index(index, range(axis, axis + (index.rank if is_mask else 1)), is_mask))
        axis = placed[-1].axes.stop
    cx.require_at_most(axis, rank, "the number of indexed dims")
    return placed


def _picked_shape(cx: Context, index: _Index, source: Shape) -> Shape:
    if not index.is_mask:
        require_integers(cx, index.tensor)
        return index.tensor.shape
    masked = source[index.axes.start : index.axes.stop]
    cx.require_same_shape(masked, index.tensor.shape, "the mask and the dims that it indexes")
    return (count_nonzero(cx, index.tensor),)


def _indexed_shape(cx: Context, source: Shape, placed: Sequence[_Index]) -> Shape:
    """The indices broadcast together. Their axes come first, unless they stand side by side."""
    picked = broadcast_shapes(cx, *(_picked_shape(cx, index, source) for index in placed)) or ()
    kept = without_axes(source, (axis for index in placed for axis in index.axes))
    at = _place_of_picked(placed)
    return (*kept[:at], *picked, *kept[at:])


def _place_of_picked(placed: Sequence[_Index]) -> int:
    axes = [axis for index in placed for axis in index.axes]
    return axes[0] if axes and axes[-1] - axes[0] < len(axes) else 0


@TORCH.rule(
    "aten.index.Tensor", "aten.index.Tensor_hacked_twin",
    "aten._unsafe_index.Tensor", "aten._unsafe_index.Tensor_hacked_twin",
    dtype_from="self",
)  # fmt: skip
def index(cx: Context, self: Ranked, indices: Indices) -> Tensor:
    placed = _placed(cx, indices, self.rank)
    if not placed:
        cx.may_fail_on_contents()
    shape = _indexed_shape(cx, self.shape, placed)
    at = _place_of_picked(placed)
    counts = shape[at : at + len(shape) - self.rank + sum(len(each.axes) for each in placed)]
    for each in placed:
        if not each.is_mask:
            size = self.shape[each.axes.start]
            require_unless_empty(cx, dims.less(0, size), counts, "an indexed dim must not be empty")
            require_in_range(cx, each.tensor, size, unless_empty=shape)

    def picked(array: Any, *given: Any) -> Any:
        key, axis = [], 0
        for each, at in zip(placed, given):
            key += [*[slice(None)] * (each.axes.start - axis), at != 0 if each.is_mask else at]
            axis = each.axes.stop
        return array[tuple(key)]

    return self.with_shape(shape).moved(picked, self, *(each.tensor for each in placed), sources=1)


@TORCH.rule(
    "aten.index_put", "aten.index_put.hacked_twin",
    "aten._unsafe_index_put", "aten._unsafe_index_put.hacked_twin",
    "aten._index_put_impl", "aten._index_put_impl.hacked_twin",
    otherwise=same_type,
)  # fmt: skip
def index_put(
    cx: Context, self: Ranked, indices: Indices, values: Tensor, accumulate: Dim = 0
) -> Tensor:
    cx.may_fail_on_contents()
    placed = _placed(cx, indices, self.rank)
    if any(each.is_mask and numbers_in(each.tensor) is None for each in placed):
        masks = (each for each in placed if each.is_mask)
        fit = all(x.tensor.shape == self.shape[x.axes.start : x.axes.stop] for x in masks)
        if not (fit and len(placed) == 1 and values.shape in ((), (1,))):
            cx.may_fail("what it asks of its operands depends on the contents of a mask")
        return self.without_data()  # how many values are needed depends on the contents
    part = index(cx, self, indices).shape
    if has_elements(cx, part):
        require_broadcastable(cx, _without_leading_ones(cx, values.shape, part), part, "`values`")
    elif values.shape not in ((), (1,), part):
        cx.may_fail(MAYBE_EMPTY)
    if accumulate != 0 or not (self.data and values.data) or values.dtype is not self.dtype:
        return self.without_data()
    return self.moved(written_at, self, index(cx, numbered(self), indices), values)


def _without_leading_ones(cx: Context, shape: Shape | None, target: Shape | None) -> Shape | None:
    """A single value may have any rank."""
    if shape is None or target is None or len(shape) <= len(target):
        return shape
    return None if all(cx.equal(size, 1) is not False for size in shape) else shape


@TORCH.rule("aten._unsafe_masked_index", dtype_from="self")
def masked_index(cx: Context, self: Ranked, mask: Tensor, indices: Indices) -> Tensor:
    """The indices are clamped, and what the mask rules out is filled."""
    cx.may_fail(OTHER_OPERANDS)
    shape = _indexed_shape(cx, self.shape, _placed(cx, indices, self.rank))
    if not requirements.has_elements(cx, self):
        cx.give_up("what an empty tensor gives is not defined")
    return self.with_shape(broadcast_shapes(cx, shape, mask.shape))


@TORCH.rule("aten._unsafe_masked_index_put_accumulate")
def masked_index_put(cx: Context, self: Tensor) -> Tensor:
    cx.may_fail(OTHER_OPERANDS)
    return self.without_data()
