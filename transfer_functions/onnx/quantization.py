"""Ops that go between floats and few bits, and the elementwise ops that stay in few bits."""

from collections.abc import Sequence

from shapeinfer.rules import Context, Dim, Ranked, Tensor, dims, dtypes
from transfer_functions.common.broadcasting import broadcast_shapes, require_stretchable
from transfer_functions.common.gathering import require_in_range
from transfer_functions.common.joining import concatenated
from transfer_functions.common.reductions import reduced
from transfer_functions.common.reshaping import with_size
from transfer_functions.common.unchecked import OTHER_OPERANDS, UNFOLLOWED, UNRANKED
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.codes import FLOAT, UINT8, dtype_of_code
from transfer_functions.onnx.node_inputs import microsoft, size_in


def _require_scales(cx: Context, x: Tensor, scale: Tensor, zero: Tensor | None, axis: int) -> None:
    """There is one scale for all, one for each place along the axis, or one for each block."""
    cx.may_fail_on_contents()
    if cx.attrs.get("block_size") or scale.rank not in (0, 1):
        cx.may_fail("the sizes of its blocks are not compared")
    elif scale.shape and scale.shape != (1,):
        if not (x.shape and -len(x.shape) <= axis < len(x.shape)):
            cx.may_fail(UNRANKED)
            return
        require_stretchable(cx, scale.shape[0], x.shape[axis], "the number of scales")
    if zero and zero.shape != scale.shape and not {zero.shape, scale.shape} <= {(), (1,)}:
        cx.may_fail("its zero points and its scales may differ in number")


@ONNX.rule("onnx.QuantizeLinear", "com.microsoft.QuantizeLinear")
def quantize_linear(
    cx: Context,
    x: Tensor,
    y_scale: Tensor,
    y_zero_point: Tensor | None = None,
    *,
    output_dtype: int = 0,
    axis: int = 1,
) -> Tensor:
    _require_scales(cx, x, y_scale, y_zero_point, axis)
    if y_zero_point and not output_dtype:
        return x.with_dtype(y_zero_point.dtype)
    return x.with_dtype(dtype_of_code(cx, output_dtype or UINT8))


@ONNX.rule("onnx.DequantizeLinear", "com.microsoft.DequantizeLinear")
def dequantize_linear(
    cx: Context,
    x: Tensor,
    x_scale: Tensor,
    x_zero_point: Tensor | None = None,
    *,
    output_dtype: int = 0,
    axis: int = 1,
) -> Tensor:
    _require_scales(cx, x, x_scale, x_zero_point, axis)
    return x.with_dtype(dtype_of_code(cx, output_dtype) if output_dtype else x_scale.dtype)


@ONNX.rule("onnx.DynamicQuantizeLinear")
def dynamic_quantize_linear(cx: Context, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    return x.with_dtype(dtypes.UINT8), Tensor((), dtypes.FLOAT32), Tensor((), dtypes.UINT8)


@ONNX.rule("onnx.DequantizePacked")
def dequantize_packed(cx: Context, *, shape: Sequence[int], output_dtype: int = FLOAT) -> Tensor:
    cx.may_fail(OTHER_OPERANDS)
    return Tensor(shape, dtype_of_code(cx, output_dtype))


@ONNX.rule("onnx.Pack")
def pack(
    cx: Context,
    x: Tensor,
    *,
    axis: int = -1,
    bits: int = 0,
    radix: int = 0,
    group_size: int = 1,
    output_type: int = UINT8,
) -> Tensor:
    """Each group of codes takes `bits`, or as many as its digits in `radix` need."""
    word = dtype_of_code(cx, output_type)
    if x.shape is None or word is None:
        return Tensor(None, word)
    cx.require(int(1 <= group_size < 64 and 0 <= radix <= 256), "a group must fit in 63 bits")
    cx.may_fail(UNFOLLOWED)
    axis, width = (
        cx.normalize_axis(axis, len(x.shape)),
        bits or (radix**group_size - 1).bit_length(),
    )
    words = dims.ceil_div(dims.ceil_div(x.shape[axis], group_size) * width, word.bits)
    return Tensor(with_size(x.shape, axis, words), word)


@ONNX.rule("onnx.Unpack", dtype_from=dtypes.UINT8)
def unpack(cx: Context, x: Ranked, count: Dim | Tensor, *, axis: int = -1) -> Tensor:
    cx.may_fail(UNFOLLOWED)
    shape = with_size(x.shape, cx.normalize_axis(axis, x.rank), size_in(cx, count))
    return Tensor(shape, dtypes.UINT8)


@ONNX.rule(*microsoft("QLinearSigmoid QLinearLeakyRelu"), dtype_from="x")
def qlinear_unary(cx: Context, x: Tensor) -> Tensor:
    return x.without_data()


@ONNX.rule(*microsoft("QLinearAdd QLinearMul"), dtype_from="a")
def qlinear_binary(
    cx: Context, a: Tensor, a_scale: Tensor, a_zero_point: Tensor | None, b: Tensor
) -> Tensor:
    return a.with_shape(broadcast_shapes(cx, a.shape, b.shape))


@ONNX.rule("com.microsoft.QLinearWhere", dtype_from="x")
def qlinear_where(
    cx: Context, condition: Tensor, x: Tensor, x_scale: Tensor, x_zero_point: Tensor, y: Tensor
) -> Tensor:
    return x.with_shape(broadcast_shapes(cx, condition.shape, x.shape, y.shape))


@ONNX.rule("com.microsoft.QLinearReduceMean", dtype_from="data")
def qlinear_reduce_mean(
    cx: Context, data: Ranked, *, axes: Sequence[int], keepdims: bool
) -> Tensor:
    return data.with_shape(reduced(data.shape, cx.normalize_axes(axes, data.rank), keepdims))


@ONNX.rule("com.microsoft.QLinearConcat", dtype_from="y_zero_point")
def qlinear_concat(
    cx: Context, y_scale: Tensor, y_zero_point: Tensor, *inputs: Tensor, axis: int
) -> Tensor:
    """Each input is followed by its scale and its zero point."""
    return y_zero_point.with_shape(concatenated(cx, [each.shape for each in inputs[::3]], axis))


@ONNX.rule("com.microsoft.GatherBlockQuantized", dtype_from="scales")
def gather_block_quantized(
    cx: Context,
    data: Ranked,
    indices: Ranked,
    scales: Tensor,
    *,
    gather_axis: int = 0,
    bits: int = 4,
) -> Tensor:
    """In `uint8` data, each byte of the last axis holds several values."""
    axis = cx.normalize_axis(gather_axis, data.rank)
    cx.require_at_least(bits, 1, "`bits`")
    require_in_range(cx, indices, data.shape[axis])
    cx.may_fail(OTHER_OPERANDS)
    last = data.shape[-1] * (8 // bits if data.dtype is dtypes.UINT8 else 1)
    unpacked = (*data.shape[:-1], last if data.dtype else cx.unknown_size())
    return scales.with_shape(with_size(unpacked, axis, *indices.shape))
