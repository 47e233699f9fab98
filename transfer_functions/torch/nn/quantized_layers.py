"""Layers that compute on quantized tensors. Their weights are packed into opaque objects."""

from collections.abc import Sequence
from dataclasses import dataclass

from shapeinfer.rules import Abstract, Constant, Context, Ranked, Tensor
from transfer_functions.common.broadcasting import broadcast_shapes
from transfer_functions.common.ranks import shape_at_rank
from transfer_functions.common.unchecked import OTHER_OPERANDS
from transfer_functions.torch import TORCH
from transfer_functions.torch.linalg.products import matmul
from transfer_functions.torch.movement.joins import cat
from transfer_functions.torch.nn.convolution import convolved
from transfer_functions.torch.requirements import require_min_rank

Ints = Sequence[int]


def _quantized(names: str) -> list[str]:
    return [f"quantized.{name}" for name in names.split()]


@dataclass(frozen=True)
class Packed:
    """Numbers only: the engine does not rename the symbols inside a constant."""

    weight: tuple[int, ...]
    stride: Ints = ()
    padding: Ints = ()
    dilation: Ints = ()
    groups: int = 1
    output_padding: Ints | None = None


def _static(cx: Context, weight: Tensor) -> tuple[int, ...]:
    cx.may_fail_on_contents()
    return weight.static_shape or cx.give_up("the shape of the packed weight is not static")


@TORCH.rule("linear_params.create", *_quantized("linear_prepack linear_prepack_fp16"))
def pack_linear(cx: Context, weight: Tensor) -> Constant:
    shape_at_rank(cx, weight, 2, "`weight`")
    return Constant(Packed(_static(cx, weight)))


def _linear_outline(cx: Context, X: Ranked) -> Tensor:
    return X.with_shape((*X.shape[:-1], cx.unknown_size()))


@TORCH.rule(
    *_quantized("""
    linear linear_relu linear_leaky_relu linear_tanh linear_dynamic linear_relu_dynamic
    linear_dynamic_fp16 linear_relu_dynamic_fp16
    """),
    dtype_from="X",
    otherwise=_linear_outline,
)
def linear(cx: Context, X: Ranked, W_prepack: Packed) -> Tensor:
    require_min_rank(cx, X, "X", 1)
    cx.require_equal(X.shape[-1], W_prepack.weight[1], "the features of the input and the weight")
    cx.may_fail_on_contents()
    cx.multiply_adds(*X.shape, W_prepack.weight[0])
    return X.with_shape((*X.shape[:-1], W_prepack.weight[0]))


@TORCH.rule("aten._weight_int8pack_mm", "aten._weight_int4pack_mm_for_cpu")
def packed_mm(cx: Context, self: Tensor, mat2: Tensor) -> Tensor:
    """`mat2` has a row for each column of the result."""
    cx.may_fail(OTHER_OPERANDS)
    rows, inner = shape_at_rank(cx, self, 2, "`self`")
    columns = shape_at_rank(cx, mat2, 2, "`mat2`")[0]
    cx.multiply_adds(rows, inner, columns)
    return self.with_shape((rows, columns))


@TORCH.rule(*(f"quantized.conv{count}d_prepack" for count in (1, 2, 3)))
def pack_convolution(
    cx: Context,
    weight: Ranked,
    bias: Abstract,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    groups: int,
) -> Constant:
    require_min_rank(cx, weight, "weight", 3)
    return Constant(Packed(_static(cx, weight), stride, padding, dilation, groups))


@TORCH.rule(*(f"quantized.conv_transpose{count}d_prepack" for count in (1, 2, 3)))
def pack_transposed_convolution(
    cx: Context,
    weight: Ranked,
    bias: Abstract,
    stride: Ints,
    padding: Ints,
    output_padding: Ints,
    dilation: Ints,
    groups: int,
) -> Constant:
    require_min_rank(cx, weight, "weight", 3)
    return Constant(Packed(_static(cx, weight), stride, padding, dilation, groups, output_padding))


def _convolution_outline(cx: Context, qx: Ranked) -> Tensor:
    return qx.with_shape((*qx.shape[:1], *cx.unknown_shape(qx.rank - 1)))


@TORCH.rule(
    *_quantized("""
    conv1d conv1d_relu conv1d_dynamic conv2d conv2d.new conv2d_relu conv2d_relu.new conv2d_dynamic
    conv3d conv3d.new conv3d_relu conv3d_relu.new conv3d_dynamic conv_transpose1d conv_transpose2d
    conv_transpose3d conv_transpose1d_dynamic conv_transpose2d_dynamic conv_transpose3d_dynamic
    """),
    dtype_from="qx",
    otherwise=_convolution_outline,
)
def convolution(cx: Context, qx: Tensor, packed: Packed) -> Tensor:
    input = shape_at_rank(cx, qx, len(packed.weight), "`qx`")
    geometry = (packed.stride, packed.padding, packed.dilation, packed.groups)
    cx.may_fail_on_contents()
    return qx.with_shape(convolved(cx, input, packed.weight, *geometry, packed.output_padding))


@TORCH.rule(*_quantized("add add_relu mul mul_relu"))
def binary(cx: Context, qa: Tensor, qb: Tensor) -> Tensor:
    cx.may_fail_on_contents()
    return qa.with_shape(broadcast_shapes(cx, qa.shape, qb.shape))


@TORCH.rule("quantized.matmul")
def quantized_matmul(cx: Context, qa: Tensor, qb: Tensor) -> Tensor:
    return matmul(cx, qa, qb).with_dtype(qa.dtype)


@TORCH.rule(
    *_quantized("""
    add.Scalar add_relu.Scalar add_scalar add_scalar_relu mul.Scalar mul_relu.Scalar mul_scalar
    mul_scalar_relu batch_norm batch_norm_relu batch_norm1d batch_norm1d_relu batch_norm2d
    batch_norm2d_relu batch_norm3d batch_norm3d_relu group_norm instance_norm layer_norm celu clamp
    elu hardswish leaky_relu prelu relu6 sigmoid softmax threshold
    """),
    "aten.quantized_batch_norm",
)
def like_input(cx: Context, qx: Tensor) -> Tensor:
    cx.may_fail(OTHER_OPERANDS)
    return qx.with_shape(qx.shape)


TORCH.rule(*_quantized("cat cat_relu"), dtype_from="tensors")(cat)
