"""The ops that onnx-mlir adds to ONNX's."""

from collections.abc import Sequence
from math import prod

from shapeinfer.dialects import Route, ir
from shapeinfer.rules import NONE, Abstract, Context, Ranked, Tensor, dims, dtypes
from transfer_functions.common.unchecked import UNRANKED
from transfer_functions.common.windows import per_axis
from transfer_functions.onnx import ONNX, joining, normalization, reshaping, windows
from transfer_functions.onnx.codes import FLOAT

ONNX.rule("onnx.MaxPoolSingleOut", dtype_from="x")(windows.pool())
ONNX.rule("onnx.BatchNormalizationInferenceMode", dtype_from="x")(normalization.batch_normalization)


@ONNX.rule("onnx.Return", "onnx.Yield", terminator=True)
def leave(cx: Context) -> None:
    """The operands go to the caller, or to the op around the block."""


@ONNX.rule("onnx.NoValue")
def no_value(cx: Context) -> Abstract:
    return NONE


@ONNX.rule("onnx.EntryPoint", "onnx.PrintSignature", "onnx.DimGroup", effects=True)
def remark(cx: Context) -> None:
    """Each tells the compiler or the user something, and has no result."""


@ONNX.rule("onnx.Dim")
def dim(cx: Context, data: Tensor, *, axis: int = 0) -> Tensor:
    cx.require_at_least(axis, 0, "`axis`")
    if data.shape is None:
        cx.may_fail(UNRANKED)
        return Tensor.of([cx.unknown_size()], dtypes.INT64)
    return Tensor.of([data.shape[cx.normalize_axis(axis, len(data.shape))]], dtypes.INT64)


@ONNX.rule("onnx.LayoutTransform")
def layout_transform(cx: Context, data: Tensor) -> Tensor:
    """Without its elements, so that it never folds into a constant that has no layout."""
    return data.without_data()


@ONNX.rule("onnx.Fused", routes=[Route(operands=0, args=0), Route(yields=0, results=0)])
def fused(cx: Context, *inputs: Abstract) -> tuple[Abstract, ...]:
    cx.require_exactly(len(cx.op.regions), 1, "the number of regions")
    return tuple(cx.run(0, inputs))


@ONNX.rule("onnx.RMSLayerNormalization", dtype_from="x")
def rms_layer_normalization(
    cx: Context,
    x: Tensor,
    scale: Tensor,
    b: Tensor | None = None,
    *,
    axis: int = -1,
    stash_type: int = FLOAT,
) -> tuple[Tensor, Tensor]:
    return normalization.layer_normalization(cx, x, scale, b, axis=axis, stash_type=stash_type)[:2]


@ONNX.rule("onnx.ConcatShapeTranspose", dtype_from=(dtypes.INT64, "inputs"))
def concat_shape_transpose(
    cx: Context,
    *inputs: Tensor,
    axis: int,
    start: int = 0,
    end: int | None = None,
    perm: Sequence[int] = (),
) -> tuple[Tensor, Tensor]:
    joined = joining.concat(cx, *inputs, axis=axis)
    if not isinstance(joined, Ranked):
        cx.give_up("the rank of the inputs is not known")
    sizes = reshaping.shape(cx, joined, start=start, end=end)
    return sizes, reshaping.transpose(cx, joined, perm=perm)


@ONNX.rule("onnx.UpsampleAndPad", dtype_from="x", rank_from="x")
def upsample_and_pad(
    cx: Context, x: Ranked, *, strides: Sequence[int] = (), pads: Sequence[int] = ()
) -> Tensor:
    """Along the last axes, zeros go between the elements and around them."""
    count = len(strides) or len(pads) // 2
    cx.require_at_least(x.rank, count, "the rank of the input")
    edges = per_axis(cx, pads or [0] * 2 * count, 2 * count, "`pads`")
    sizes = list(x.shape)
    for at, step in enumerate(strides or [1] * count):
        cx.require_at_least(step, 1, "a stride")
        sizes[at - count] = (sizes[at - count] - 1) * step + 1 + edges[at] + edges[at + count]
    return x.with_shape(sizes)


@ONNX.rule("onnx.Im2Col", dtype_from="x")
def im2col(
    cx: Context,
    x: Tensor,
    *,
    kernel_shape: Sequence[int],
    strides: Sequence[int] = (),
    pads: Sequence[int] = (),
    dilations: Sequence[int] = (),
    auto_pad: str = "NOTSET",
) -> Tensor:
    """A column for each place of a convolution's kernel, with all that the kernel covers there."""
    batch, channels, sides = windows.image_of(cx, x, len(kernel_shape), False)
    each = zip(sides, windows.windows(cx, kernel_shape, strides, pads, dilations, auto_pad))
    places = [windows.convolved(cx, size, window, auto_pad) for size, window in each]
    return x.with_shape([batch, channels * prod(kernel_shape), dims.product(places)])


@ONNX.rule("onnx.ShapeTransform", dtype_from="input")
def shape_transform(cx: Context, input: Ranked, *, index_map: ir.AffineMap) -> Tensor:
    """The map takes the indices one to one, so each size is its greatest result, plus 1."""
    cx.require_exactly(index_map.dims, input.rank, "the number of the map's dimensions")
    shape = input.static_shape
    if shape is None or 0 in shape or index_map.symbols:
        cx.give_up("the op is defined for fixed sizes and a map without symbols")
    sizes = [_greatest(cx, result, shape) + 1 for result in index_map.results]
    if prod(sizes) != prod(shape):
        cx.give_up("the map does not fill a tensor of the input's size")
    return input.with_shape(sizes)


def _greatest(cx: Context, expr: ir.AffineExpr, shape: Sequence[int]) -> int:
    """A bound. All the bounds are met if they leave no more room than the elements need."""
    match expr:
        case int(number) if number >= 0:
            return number
        case ("d", int(axis)):
            return shape[axis] - 1
        case ("+" | "*" as operator, left, right):
            a, b = _greatest(cx, left, shape), _greatest(cx, right, shape)
            return a + b if operator == "+" else a * b
        case ("floordiv", left, int(divisor)) if divisor > 0:
            return _greatest(cx, left, shape) // divisor
        case ("mod", left, int(divisor)) if divisor > 0:
            return min(_greatest(cx, left, shape), divisor - 1)
    return cx.give_up("the map is more than sums, products, quotients and remainders")
