"""Backward ops with several gradients, of which a mask says which are asked for."""

from collections.abc import Sequence

from shapeinfer.dialects import ir
from shapeinfer.rules import Abstract, Context, Dim, Items, Maybe, Shape, Tensor
from transfer_functions.common.costs import NOT_COUNTED
from transfer_functions.common.ranks import shape_at_rank
from transfer_functions.common.unchecked import OTHER_OPERANDS
from transfer_functions.torch import TORCH
from transfer_functions.torch.requirements import is_half
from transfer_functions.torch.types import NONE_TYPE

Sizes = Sequence[Dim]
Mask = Sequence[Dim]


def _masked(cx: Context, mask: Mask | Items, *gradients: Tensor) -> tuple[Abstract, ...]:
    """A gradient that is not asked for is left out, or computed, or empty, as the kernel likes."""
    cx.may_fail(OTHER_OPERANDS)
    flags = () if isinstance(mask, Items) else mask
    results: list[Abstract] = []
    for index, (gradient, result) in enumerate(zip(gradients, cx.op.results)):
        if index < len(flags) and cx.proves(flags[index]):
            results.append(gradient.without_data())
        elif result.type == NONE_TYPE or isinstance(result.type, ir.TensorType):
            results.append(cx.unknown(result.type))
        else:
            results.append(Maybe(Tensor()))
    return tuple(results)


@TORCH.rule("aten.convolution_backward")
def convolution_backward(
    cx: Context,
    grad_output: Tensor,
    input: Tensor,
    weight: Tensor,
    bias_sizes: Abstract,
    stride: Abstract,
    padding: Abstract,
    dilation: Abstract,
    transposed: bool | Abstract,
    output_padding: Abstract,
    groups: Abstract,
    output_mask: Mask | Items,
) -> tuple[Abstract, ...]:
    places = (input if transposed else grad_output).shape if isinstance(transposed, bool) else None
    _count(cx, output_mask, places and (places[0], *places[2:]), weight)
    bias = weight.with_shape(_channels(cx, grad_output))
    return _masked(cx, output_mask, input, weight, bias)


def _count(cx: Context, mask: Mask | Items, places: Shape | None, weight: Tensor) -> None:
    """The gradient of the input, and that of the weight, each cost what the layer did."""
    if isinstance(mask, Items) or places is None or weight.shape is None:
        cx.multiply_adds_unknown(NOT_COUNTED)
    else:
        cx.multiply_adds(sum(mask[:2]), *places, *weight.shape)


def _channels(cx: Context, tensor: Tensor) -> Shape:
    return (tensor.shape or ())[1:2] or cx.unknown_shape(1)


@TORCH.rule("aten.grid_sampler_2d_backward", "aten.grid_sampler_3d_backward")
def grid_sampler_backward(
    cx: Context,
    grad_output: Abstract,
    input: Tensor,
    grid: Tensor,
    interpolation_mode: Abstract,
    padding_mode: Abstract,
    align_corners: Abstract,
    output_mask: Mask | Items,
) -> tuple[Abstract, ...]:
    return _masked(cx, output_mask, input)[0], grid.with_shape(grid.shape)


def _parameter(shape: Sizes, input: Tensor, weight: Tensor | None) -> Tensor:
    """The gradient of a norm's weight or bias, which may be wider than a half-precision input."""
    same = input.dtype and (not is_half(input.dtype) or (weight and weight.dtype is input.dtype))
    return Tensor(shape, input.dtype if same else None)


@TORCH.rule("aten.native_batch_norm_backward", "aten.batch_norm_backward")
def batch_norm_backward(
    cx: Context,
    grad_out: Abstract,
    input: Tensor,
    weight: Tensor | None,
    running_mean: Abstract,
    running_var: Abstract,
    save_mean: Abstract,
    save_invstd: Abstract,
    train: Abstract,
    eps: Abstract,
    output_mask: Mask | Items,
) -> tuple[Abstract, ...]:
    parameter = _parameter(_channels(cx, input), input, weight)
    return _masked(cx, output_mask, input, parameter, parameter)


@TORCH.rule("aten.native_layer_norm_backward")
def layer_norm_backward(
    cx: Context,
    grad_out: Abstract,
    input: Tensor,
    normalized_shape: Abstract,
    mean: Abstract,
    rstd: Abstract,
    weight: Tensor | None,
    bias: Tensor | None,
    output_mask: Mask | Items,
) -> tuple[Abstract, ...]:
    return _masked(cx, output_mask, input, weight or Tensor(), bias or Tensor())


@TORCH.rule("aten._fused_rms_norm_backward")
def rms_norm_backward(
    cx: Context,
    grad_out: Abstract,
    input: Tensor,
    normalized_shape: Abstract,
    rstd: Abstract,
    weight: Tensor | None,
    output_mask: Mask | Items,
) -> tuple[Abstract, ...]:
    return _masked(cx, output_mask, input, weight or Tensor())


@TORCH.rule("aten.native_group_norm_backward")
def group_norm_backward(
    cx: Context,
    grad_out: Abstract,
    input: Tensor,
    mean: Abstract,
    rstd: Abstract,
    weight: Tensor | None,
    N: Dim,
    C: Dim,
    HxW: Dim,
    group: Dim,
    output_mask: Mask | Items,
) -> tuple[Abstract, ...]:
    parameter = _parameter((C,), input, weight)
    return _masked(cx, output_mask, input, parameter, parameter)


@TORCH.rule("aten._scaled_dot_product_efficient_attention_backward")
def efficient_attention_backward(
    cx: Context,
    grad_out: Abstract,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_bias: Tensor | None,
    out: Abstract,
    logsumexp: Abstract,
    philox_seed: Abstract,
    philox_offset: Abstract,
    dropout_p: Abstract,
    grad_input_mask: Mask | Items,
) -> tuple[Abstract, ...]:
    cx.multiply_adds_unknown(NOT_COUNTED)
    return _masked(cx, grad_input_mask, query, key, value, attn_bias or Tensor())


@TORCH.rule("aten.linear_backward")
def linear_backward(
    cx: Context, self: Tensor, grad_output: Tensor, weight: Tensor, output_mask: Mask | Items
) -> tuple[Abstract, ...]:
    bias = weight.with_shape(shape_at_rank(cx, weight, 2, "`weight`")[:1])
    _count(cx, output_mask, self.shape and self.shape[:-1], weight)
    return _masked(cx, output_mask, self, weight, bias)
