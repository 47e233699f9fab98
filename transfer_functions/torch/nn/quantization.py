"""Conversions to and from quantized dtypes, and their imitation in floats."""

from collections.abc import Sequence

from shapeinfer.rules import NONE, Abstract, Context, Dim, Scalar, Tensor, dtypes
from transfer_functions.common.unchecked import MAYBE_EMPTY, OTHER_OPERANDS
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import Code, Sizes, aten, checked_axis, shape_from
from transfer_functions.torch.promotion import chosen_dtype, declared_dtype
from transfer_functions.torch.requirements import require_numel

QUANTIZED = {
    dtypes.INT8: dtypes.QINT8,
    dtypes.UINT8: dtypes.QUINT8,
    dtypes.INT16: dtypes.QINT16,
    dtypes.INT32: dtypes.QINT32,
}
STORED = {quantized: plain for plain, quantized in QUANTIZED.items()}


def _decomposed(names: str) -> list[str]:
    return [f"quantized_decomposed.{name}" for name in names.split()]


def _converted(cx: Context, self: Tensor, dtype: Code) -> Tensor:
    cx.may_fail_on_contents()
    if "per_channel" in cx.op_name or "per_token" in cx.op_name:
        cx.may_fail(OTHER_OPERANDS)
    return Tensor(self.shape, chosen_dtype(cx, dtype, dtypes.FLOAT32))


def _require_channels(cx: Context, self: Tensor, scales: Tensor, axis: Dim) -> None:
    found = checked_axis(cx, self, axis)
    if self.shape and found is not None:
        require_numel(cx, scales, self.shape[found], "scales")


# Tensors that carry their scale and zero point


@TORCH.rule("aten.quantize_per_tensor_dynamic")
def quantized(cx: Context, self: Tensor, dtype: Code) -> Tensor:
    """torch-mlir also names a quantized dtype by the code of the integers that it stores."""
    result = _converted(cx, self, dtype)
    if result.dtype in QUANTIZED and result.dtype is not declared_dtype(cx):
        return result.with_dtype(QUANTIZED[result.dtype])
    return result


@TORCH.rule("aten.quantize_per_tensor", "aten.quantize_per_tensor.tensor_qparams")
def quantize(cx: Context, self: Tensor, scale: Abstract, zero: Abstract, dtype: Code) -> Tensor:
    return quantized(cx, self, dtype)


@TORCH.rule("aten.quantize_per_tensor.tensors")
def quantize_each(
    cx: Context, tensors: Sequence[Tensor], scales: Abstract, zeros: Abstract, dtype: Code
) -> list[Tensor]:
    return [quantized(cx, tensor, dtype) for tensor in tensors]


@TORCH.rule("aten.quantize_per_channel")
def quantize_per_channel(
    cx: Context, self: Tensor, scales: Tensor, zeros: Abstract, axis: Dim, dtype: Code
) -> Tensor:
    _require_channels(cx, self, scales, axis)
    return quantized(cx, self, dtype)


@TORCH.rule("aten.dequantize.self", "aten.dequantize.tensor", may_return="self")
def dequantize(cx: Context, self: Tensor) -> Tensor:
    return self.with_dtype(dtypes.FLOAT32)


@TORCH.rule("aten.dequantize.tensors", "aten.dequantize.list", may_return="tensors")
def dequantize_each(cx: Context, tensors: Sequence[Tensor]) -> list[Tensor]:
    return [dequantize(cx, tensor) for tensor in tensors]


@TORCH.rule(
    *aten("_make_per_tensor_quantized_tensor _make_per_channel_quantized_tensor"),
    "per_tensor_affine.create",
)
def make_quantized(cx: Context, self: Tensor) -> Tensor:
    cx.may_fail(OTHER_OPERANDS)
    return self.with_dtype(self.dtype and QUANTIZED.get(self.dtype))


@TORCH.rule("aten.int_repr")
def int_repr(cx: Context, self: Tensor) -> Tensor:
    """Elements of fewer than 8 bits come packed in a flat tensor."""
    cx.may_fail_on_contents()
    return self.with_dtype(STORED[self.dtype]) if self.dtype in STORED else Tensor()


@TORCH.rule("aten._empty_affine_quantized")
def empty_quantized(cx: Context, size: Sizes, dtype: Code = None) -> Tensor:
    return Tensor(shape_from(cx, size), chosen_dtype(cx, dtype, None))


@TORCH.rule("aten.q_scale")
def q_scale(cx: Context) -> Scalar:
    cx.may_fail_on_contents()
    return Scalar("float", None)


@TORCH.rule("aten.q_zero_point", "aten.q_per_channel_axis")
def q_zero_point(cx: Context) -> Dim:
    cx.may_fail_on_contents()
    return cx.unknown_int()


@TORCH.rule("aten.q_per_channel_scales", "aten.q_per_channel_zero_points")
def q_per_channel(cx: Context) -> Tensor:
    """Their dtypes follow the quantization scheme, which no type tells."""
    cx.may_fail_on_contents()
    return Tensor(cx.unknown_shape(1))


@TORCH.rule(
    *aten("""
    fake_quantize_per_tensor_affine fake_quantize_per_tensor_affine.tensor_qparams
    fake_quantize_per_tensor_affine_cachemask _fake_quantize_learnable_per_tensor_affine
    _fake_quantize_per_tensor_affine_cachemask_tensor_qparams fake_quantize_per_channel_affine
    fake_quantize_per_channel_affine_cachemask _fake_quantize_learnable_per_channel_affine
    """),
    *_decomposed("fake_quant_per_channel"),
)
def fake_quantize(cx: Context, self: Tensor) -> tuple[Tensor, Tensor]:
    """The mask of the elements that were in range comes second."""
    cx.may_fail(OTHER_OPERANDS)
    return self.with_shape(self.shape), self.with_dtype(dtypes.BOOL)


# Plain integer tensors, with the scale and the zero point beside them

TORCH.rule(*_decomposed("convert_element_type.no_fuse"))(_converted)


@TORCH.rule(
    *_decomposed("""
    quantize_per_tensor quantize_per_tensor.tensor quantize_per_tensor.tensor2 quantize_per_token
    quantize_per_channel_group
    """)
)
def quantize_decomposed(
    cx: Context,
    input: Tensor,
    scale: Abstract,
    zero: Abstract,
    least: Abstract,
    most: Abstract,
    dtype: Code,
) -> Tensor:
    return _converted(cx, input, dtype)


@TORCH.rule(*_decomposed("quantize_per_channel"))
def quantize_channels_decomposed(
    cx: Context,
    input: Tensor,
    scales: Tensor,
    zeros: Abstract,
    axis: Dim,
    least: Abstract,
    most: Abstract,
    dtype: Code,
) -> Tensor:
    _require_channels(cx, input, scales, axis)
    return _converted(cx, input, dtype)


@TORCH.rule(
    *_decomposed("""
    dequantize_per_tensor dequantize_per_tensor.tensor dequantize_per_tensor.tensor2
    dequantize_per_token
    """)
)
def dequantize_decomposed(
    cx: Context,
    input: Tensor,
    scale: Abstract,
    zero: Abstract,
    least: Abstract,
    most: Abstract,
    dtype: Abstract,
    out_dtype: Code = None,
) -> Tensor:
    return _converted(cx, input, out_dtype)


@TORCH.rule(*_decomposed("dequantize_per_channel dequantize_per_channel_group"))
def dequantize_channels_decomposed(
    cx: Context,
    input: Tensor,
    scales: Abstract,
    zeros: Abstract,
    first: Abstract,
    second: Abstract,
    third: Abstract,
    fourth: Abstract = NONE,
    out_dtype: Code = None,
) -> Tensor:
    """The two ops order their four options differently."""
    return _converted(cx, input, out_dtype)


@TORCH.rule(*_decomposed("choose_qparams.tensor choose_qparams_symmetric.tensor"))
def choose_qparams(cx: Context) -> tuple[Tensor, Tensor]:
    cx.may_fail(MAYBE_EMPTY)
    return Tensor((1,), dtypes.FLOAT64), Tensor((1,), dtypes.INT64)


@TORCH.rule(
    *_decomposed("choose_qparams_per_token_asymmetric _choose_qparams_per_token_asymmetric_impl")
)
def choose_qparams_per_token(cx: Context, input: Tensor) -> tuple[Tensor, Tensor]:
    cx.may_fail(MAYBE_EMPTY)
    shape = input.shape and (*input.shape[:-1], 1)
    return Tensor(shape, dtypes.FLOAT64), Tensor(shape, dtypes.INT64)
