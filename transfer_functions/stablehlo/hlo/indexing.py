"""Gathers and scatters. No index fails: a gather clamps it, and a scatter skips it."""

from collections.abc import Sequence

from shapeinfer.dialects import ir
from shapeinfer.rules import Context, Dim, Ranked, Shape, Tensor
from transfer_functions.common.reshaping import without_axes
from transfer_functions.stablehlo import HLO
from transfer_functions.stablehlo.attributes import fields, integers
from transfer_functions.stablehlo.bodies import keep_bodies, run_bodies
from transfer_functions.stablehlo.operands import (
    declared_dtype,
    like,
    one_shape,
    require_axes,
    require_count,
)

_GATHER = """offset_dims collapsed_slice_dims operand_batching_dims start_indices_batching_dims
    start_index_map index_vector_dim"""
_SCATTER = """update_window_dims inserted_window_dims input_batching_dims
    scatter_indices_batching_dims scatter_dims_to_operand_dims index_vector_dim"""


class _Layout:
    """The dimension numbers, which a gather and a scatter have under different names."""

    def __init__(
        self, cx: Context, operand: Shape, indices: Shape, numbers: ir.Raw, names: str
    ) -> None:
        self.window, collapsed, batch, index_batch, index_map, vector = fields(numbers, names)
        self.dropped = (*collapsed, *batch)  # the operand's axes that a window lacks
        [vector_axis] = vector or [0]
        require_axes(cx, [vector_axis], len(indices) + 1)
        require_axes(cx, self.dropped, len(operand))
        require_axes(cx, (*index_map, *batch), len(operand))
        require_axes(cx, index_batch, len(indices))
        require_count(cx, index_batch, len(batch), "the batching dims of the indices")
        require_count(cx, self.window, len(operand) - len(self.dropped), "the dims of a window")
        length = indices[vector_axis] if vector_axis < len(indices) else 1
        cx.require_exactly(length, len(index_map), "the length of an index")
        sizes = list(indices)
        for axis, at in zip(batch, index_batch):
            sizes[at] = cx.require_equal(operand[axis], sizes[at], "a batching dim")
        self.places = without_axes(tuple(sizes), [vector_axis])  # one window for each
        self.rank = len(self.places) + len(self.window)
        require_axes(cx, self.window, self.rank)


def _gathered(
    cx: Context, x: Ranked, indices: Ranked, sizes: Sequence[Dim], numbers: ir.Raw
) -> Tensor:
    layout = _Layout(cx, x.shape, indices.shape, numbers, _GATHER)
    require_count(cx, sizes, x.rank, "`slice_sizes`")
    for axis, (size, room) in enumerate(zip(sizes, x.shape)):
        cx.require_at_least(size, 0, f"dim {axis} of a slice")
        cx.require_at_most(size, room, f"dim {axis} of a slice")
        if axis in layout.dropped:
            cx.require_at_most(size, 1, f"the collapsed dim {axis} of a slice")
    window, places = iter(without_axes(tuple(sizes), layout.dropped)), iter(layout.places)
    axes = range(layout.rank)
    return like(cx, x, [next(window if axis in layout.window else places) for axis in axes])


@HLO.rule("stablehlo.gather")
def gather(cx: Context, x: Ranked, indices: Ranked, *, dimension_numbers: ir.Raw) -> Tensor:
    return _gathered(cx, x, indices, integers(cx, "slice_sizes"), dimension_numbers)


@HLO.rule("stablehlo.dynamic_gather")
def dynamic_gather(
    cx: Context, x: Ranked, indices: Ranked, sizes: Sequence[Dim], *, dimension_numbers: ir.Raw
) -> Tensor:
    return _gathered(cx, x, indices, sizes, dimension_numbers)


@HLO.rule("stablehlo.scatter")
def scatter(
    cx: Context, *operands: Ranked, scatter_dimension_numbers: ir.Raw
) -> tuple[Tensor, ...]:
    count = len(cx.result_types)
    require_count(cx, operands, 2 * count + 1, "the list of operands")
    inputs, indices = operands[:count], operands[count]
    shape = one_shape(cx, inputs, "the inputs")
    updates = one_shape(cx, operands[count + 1 :], "the updates")
    layout = _Layout(cx, shape, indices.shape, scatter_dimension_numbers, _SCATTER)
    cx.require_exactly(len(updates), layout.rank, "the rank of the updates")
    for size, places in zip(without_axes(updates, layout.window), layout.places):
        cx.require_equal(size, places, "the number of updates and of indices")
    for axis, room in zip(layout.window, without_axes(shape, layout.dropped)):
        cx.require_at_most(updates[axis], room, f"dim {axis} of the updates")
    run_bodies(cx)
    return tuple(Tensor(shape, declared_dtype(cx, at) or x.dtype) for at, x in enumerate(inputs))


HLO.retype("stablehlo.scatter")(keep_bodies)


@HLO.rule("stablehlo.torch_index_select")
def torch_index_select(
    cx: Context, x: Ranked, index: Ranked, *, dim: int, batch_dims: int
) -> Tensor:
    axis = cx.normalize_axis(dim, x.rank)
    batch = batch_dims + index.rank if batch_dims < 0 else batch_dims
    require_axes(cx, [batch], min(axis, index.rank) + 1)
    shared = cx.require_same_shape(x.shape[:batch], index.shape[:batch], "the batches")
    cx.may_fail_on_contents()
    return like(cx, x, (*shared, *x.shape[batch:axis], *index.shape[batch:], *x.shape[axis + 1 :]))
