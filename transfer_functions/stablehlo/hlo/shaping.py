"""Ops that make tensors, or move elements. A dynamic op has its static twin's rule."""

from collections.abc import Sequence
from itertools import product

from shapeinfer.dialects import ir
from shapeinfer.rules import Context, Dim, Ranked, Shape, Tensor, dims, dtypes
from transfer_functions.common.broadcasting import require_stretchable
from transfer_functions.common.joining import concatenated
from transfer_functions.common.reshaping import reshaped, with_size
from transfer_functions.stablehlo import HLO, contents
from transfer_functions.stablehlo.attributes import integers
from transfer_functions.stablehlo.operands import (
    declared_dtype,
    declared_shape,
    declared_sizes,
    dilated,
    like,
    one_dtype,
    require_axes,
    require_count,
    require_scalar,
    require_sizes,
)


@HLO.rule("stablehlo.constant")
def constant(cx: Context, *, value: Tensor) -> Tensor:
    """A quantized constant is spelled as the integers that it stores."""
    dtype = declared_dtype(cx) or value.dtype
    return value if dtype is value.dtype else value.with_dtype(dtype)


def _counting(cx: Context, shape: Shape, axis: int) -> Tensor:
    require_axes(cx, [axis], len(shape))
    result = Tensor(shape, declared_dtype(cx))
    if not (contents.is_small(result) and result.dtype and result.dtype.bits >= 8):
        return result
    indices = product(*map(range, result.static_shape or ()))
    return contents.holding(result, [index[axis] for index in indices])


@HLO.rule("stablehlo.iota")
def iota(cx: Context, *, iota_dimension: int) -> Tensor:
    return _counting(cx, declared_sizes(cx), iota_dimension)


@HLO.rule("stablehlo.dynamic_iota")
def dynamic_iota(cx: Context, output_shape: Sequence[Dim], *, iota_dimension: int) -> Tensor:
    return _counting(cx, require_sizes(cx, output_shape), iota_dimension)


@HLO.rule("stablehlo.get_dimension_size")
def get_dimension_size(cx: Context, x: Ranked, *, dimension: int) -> Tensor:
    """The op has no meaning for a size that its 32 bits cannot hold."""
    require_axes(cx, [dimension], x.rank)
    size = x.shape[dimension]
    if isinstance(size, int):
        cx.require_at_most(size, dtypes.INT32.limits[1], f"dim {dimension}, which must fit i32,")
    cx.held(size, *dtypes.INT32.limits)
    return Tensor.of([size], dtypes.INT32, ())


@HLO.rule("stablehlo.set_dimension_size")
def set_dimension_size(cx: Context, x: Ranked, size: Dim, *, dimension: int) -> Tensor:
    """The axis may grow again, up to the room that the operand's type gives it."""
    require_axes(cx, [dimension], x.rank)
    cx.require_at_least(size, 0, "the new size")
    type = cx.op.operands[0].type
    if isinstance(type, ir.TensorType) and type.shape:
        bound = type.encoding.highest[dimension] if isinstance(type.encoding, ir.Bounds) else None
        if isinstance(room := type.shape[dimension] if bound is None else bound, int) and room >= 0:
            cx.require_at_most(size, room, "the new size")
    return like(cx, x, with_size(x.shape, dimension, size))


def _in_shape(cx: Context, x: Tensor, shape: Sequence[Dim]) -> Tensor:
    result = like(cx, x, shape if shape == x.shape else reshaped(cx, x.shape, shape))
    return (
        contents.holding(result, contents.listed(x), x)
        if result.static_shape is not None
        else result
    )


@HLO.rule("stablehlo.reshape")
def reshape(cx: Context, x: Tensor) -> Tensor:
    """The one size that the result's type may leave open is whatever is left."""
    stated = declared_shape(cx)
    if stated.count(None) > 1 or 0 in stated:
        return _in_shape(cx, x, declared_sizes(cx))
    return _in_shape(cx, x, [-1 if size is None else size for size in stated])


@HLO.rule("stablehlo.dynamic_reshape")
def dynamic_reshape(cx: Context, x: Tensor, output_shape: Sequence[Dim]) -> Tensor:
    return _in_shape(cx, x, require_sizes(cx, output_shape))


def _broadcast(cx: Context, x: Ranked, shape: Shape, axes: Sequence[int]) -> Tensor:
    require_count(cx, axes, x.rank, "`broadcast_dimensions`")
    require_axes(cx, axes, len(shape))
    for axis, (size, to) in enumerate(zip(x.shape, axes)):
        require_stretchable(cx, size, shape[to], f"dim {axis} of the operand")
    return contents.picked(
        like(cx, x, shape),
        x,
        lambda index: [0 if size == 1 else index[to] for size, to in zip(x.shape, axes)],
    )


@HLO.rule("stablehlo.broadcast")
def broadcast(cx: Context, x: Ranked) -> Tensor:
    sizes = require_sizes(cx, integers(cx, "broadcast_sizes"))
    return _broadcast(cx, x, (*sizes, *x.shape), range(len(sizes), len(sizes) + x.rank))


@HLO.rule("stablehlo.broadcast_in_dim")
def broadcast_in_dim(cx: Context, x: Ranked) -> Tensor:
    """A bounded axis keeps its size."""
    axes = integers(cx, "broadcast_dimensions")
    own = dict(zip(axes, x.shape))
    stated = (own.get(at) if n is None else n for at, n in enumerate(declared_shape(cx)))
    return _broadcast(cx, x, tuple(cx.unknown_size() if n is None else n for n in stated), axes)


@HLO.rule("stablehlo.dynamic_broadcast_in_dim")
def dynamic_broadcast_in_dim(cx: Context, x: Ranked, output_dimensions: Sequence[Dim]) -> Tensor:
    axes = integers(cx, "broadcast_dimensions")
    return _broadcast(cx, x, require_sizes(cx, output_dimensions), axes)


@HLO.rule("stablehlo.transpose")
def transpose(cx: Context, x: Ranked) -> Tensor:
    order = integers(cx, "permutation")
    require_count(cx, order, x.rank, "the permutation")
    require_axes(cx, order, x.rank)
    result = like(cx, x, [x.shape[axis] for axis in order])
    return contents.picked(result, x, lambda index: [at for _, at in sorted(zip(order, index))])


@HLO.rule("stablehlo.reverse")
def reverse(cx: Context, x: Ranked) -> Tensor:
    axes = integers(cx, "dimensions")
    require_axes(cx, axes, x.rank)

    def mirrored(index: Sequence[int]) -> list[int]:
        pairs = enumerate(zip(index, x.static_shape or ()))
        return [size - 1 - at if axis in axes else at for axis, (at, size) in pairs]

    return contents.picked(like(cx, x, x.shape), x, mirrored)


@HLO.rule("stablehlo.concatenate")
def concatenate(cx: Context, *inputs: Ranked, dimension: int) -> Tensor:
    cx.require_at_least(len(inputs), 1, "the number of operands")
    require_axes(cx, [dimension], inputs[0].rank)
    shape = concatenated(cx, [each.shape for each in inputs], dimension)
    result = Tensor(shape, one_dtype(cx, *inputs))
    if not (contents.is_small(result) and all(each.data for each in inputs)):
        return result
    parts = [contents.listed(each) for each in inputs]
    rows = dims.product((result.static_shape or ())[:dimension])
    assert isinstance(rows, int)
    elements = []
    for row, part in product(range(rows), parts):
        if part is None:
            return result
        width = len(part) // rows
        elements += part[row * width : (row + 1) * width]
    return contents.holding(result, elements, *inputs)


def _padded(
    cx: Context,
    x: Ranked,
    value: Tensor,
    low: Sequence[Dim],
    high: Sequence[Dim],
    interior: Sequence[Dim],
) -> Tensor:
    require_scalar(cx, value, "the padding value")
    for amounts in (low, high, interior):
        require_count(cx, amounts, x.rank, "each list of paddings")
    shape = []
    for axis, (size, before, after, between) in enumerate(zip(x.shape, low, high, interior)):
        cx.require_at_least(between, 0, "the interior padding")
        shape.append(before + dilated(cx, size, between + 1) + after)
        cx.require_at_least(shape[-1], 0, f"the padded size of dim {axis}")
    return Tensor(shape, one_dtype(cx, x, value))


@HLO.rule("stablehlo.pad")
def pad(cx: Context, x: Ranked, padding_value: Tensor) -> Tensor:
    names = "edge_padding_low", "edge_padding_high", "interior_padding"
    return _padded(cx, x, padding_value, *(integers(cx, name) for name in names))


@HLO.rule("stablehlo.dynamic_pad")
def dynamic_pad(
    cx: Context,
    x: Ranked,
    padding_value: Tensor,
    low: Sequence[Dim],
    high: Sequence[Dim],
    interior: Sequence[Dim],
) -> Tensor:
    return _padded(cx, x, padding_value, low, high, interior)
