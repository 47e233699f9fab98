"""Backward ops. Nearly every gradient has the type of the operand that it belongs to."""

from collections.abc import Callable, Sequence

from shapeinfer.rules import Abstract, Context, Dim, Tensor, dtypes
from transfer_functions.common.broadcasting import broadcast_shapes
from transfer_functions.common.costs import NOT_COUNTED
from transfer_functions.common.unchecked import OTHER_OPERANDS
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import Code, checked_axis
from transfer_functions.torch.linalg.matrices import matrices
from transfer_functions.torch.nn.resampling import UPSAMPLERS
from transfer_functions.torch.pointwise.combining import pointwise
from transfer_functions.torch.promotion import chosen_dtype, to_float

Sizes = Sequence[Dim]


def _names(text: str) -> list[str]:
    return [f"aten.{stem}_backward" for stem in text.split()]


def _like(cx: Context, operand: Abstract) -> Tensor:
    cx.may_fail(OTHER_OPERANDS)
    tensor = cx.read(operand)
    return tensor.with_shape(tensor.shape) if isinstance(tensor, Tensor) else Tensor()


@TORCH.rule(
    *_names("""
    _adaptive_avg_pool2d _adaptive_avg_pool3d adaptive_max_pool2d adaptive_max_pool3d avg_pool2d
    avg_pool3d max_pool2d_with_indices max_pool3d_with_indices fractional_max_pool2d
    fractional_max_pool3d reflection_pad1d reflection_pad2d reflection_pad3d replication_pad1d
    replication_pad2d replication_pad3d nll_loss nll_loss2d binary_cross_entropy multi_margin_loss
    multilabel_margin_loss soft_margin_loss _ctc_loss glu _pdist cumprod cummaxmin gather
    masked_select max_pool2d
    """),
    "aten._ctc_loss_backward.Tensor",
)
def like_input(cx: Context, grad_output: Abstract, self: Tensor) -> Tensor:
    return _like(cx, self)


@TORCH.rule(
    *_names("""
    gelu silu mish sigmoid tanh logit softplus threshold hardtanh hardshrink softshrink hardsigmoid
    hardswish log_sigmoid leaky_relu infinitely_differentiable_gelu
    """)
)
def elementwise(cx: Context, grad_output: Tensor, self: Tensor) -> Tensor:
    return pointwise(cx, None, [grad_output, self])


@TORCH.rule("aten.elu_backward")
def elu_backward(
    cx: Context,
    grad_output: Tensor,
    alpha: Abstract,
    scale: Abstract,
    input_scale: Abstract,
    is_result: Abstract,
    self_or_result: Tensor,
) -> Tensor:
    return elementwise(cx, grad_output, self_or_result)


@TORCH.rule("aten.native_dropout_backward")
def dropout_backward(cx: Context, grad_output: Tensor, mask: Tensor) -> Tensor:
    return pointwise(cx, None, [grad_output, mask], to_float)


@TORCH.rule("aten.rrelu_with_noise_backward")
def rrelu_backward(
    cx: Context,
    grad_output: Tensor,
    self: Tensor,
    noise: Tensor,
    lower: Abstract,
    upper: Abstract,
    training: Abstract,
) -> Abstract:
    return cx.branch(
        cx.flag(training),
        lambda: [elementwise(cx, grad_output, noise)],
        lambda: [elementwise(cx, grad_output, self)],
    )[0]


@TORCH.rule(*_names("mse_loss smooth_l1_loss huber_loss"))
def loss_backward(cx: Context, grad_output: Abstract, self: Tensor, target: Tensor) -> Tensor:
    cx.may_fail(OTHER_OPERANDS)
    return self.with_shape(broadcast_shapes(cx, self.shape, target.shape))


@TORCH.rule("aten._softmax_backward_data", "aten._log_softmax_backward_data")
def softmax_backward(
    cx: Context, grad_output: Tensor, output: Abstract, dim: Dim, input_dtype: Code
) -> Tensor:
    """A softmax that has widened float16 gets that dtype back."""
    checked_axis(cx, grad_output, dim)
    wanted, like = chosen_dtype(cx, input_dtype, None), _like(cx, grad_output)
    if like.dtype is dtypes.FLOAT32 and wanted in (None, dtypes.FLOAT16):
        return like.with_dtype(wanted)
    return like


@TORCH.rule("aten._prelu_kernel_backward")
def prelu_backward(
    cx: Context, grad_output: Tensor, self: Tensor, weight: Tensor
) -> tuple[Tensor, ...]:
    return (pointwise(cx, None, [grad_output, self, weight]),) * 2


@TORCH.rule("aten._cdist_backward")
def cdist_backward(cx: Context, grad: Abstract, x1: Tensor, x2: Tensor) -> Tensor:
    a, b = matrices(cx, x1, "x1"), matrices(cx, x2, "x2")
    return a._replace(batch=broadcast_shapes(cx, a.batch, b.batch)).tensor


def _like_operands(*positions: int) -> Callable[..., tuple[Tensor, ...]]:
    def like_operands(cx: Context, *operands: Abstract) -> tuple[Tensor, ...]:
        return tuple(_like(cx, operands[position]) for position in positions)

    return like_operands


@TORCH.rule(
    *_names("""
    conv_tbc _scaled_dot_product_flash_attention _scaled_dot_product_flash_attention_for_cpu
    _scaled_dot_product_cudnn_attention _flash_attention
    """)
)
def of_three_factors(cx: Context, *operands: Abstract) -> tuple[Tensor, ...]:
    cx.multiply_adds_unknown(NOT_COUNTED)
    return _like_operands(1, 2, 3)(cx, *operands)


TORCH.rule(*_names("_weight_norm_interface _weight_norm_differentiable"))(_like_operands(1, 2))
TORCH.rule(*_names("matrix_exp fake_quantize_per_tensor_affine_cachemask"))(_like_operands(0))
TORCH.rule(*_names("fake_quantize_per_channel_affine_cachemask _masked_softmax"))(_like_operands(0))
TORCH.rule(*_names("_segment_reduce"))(_like_operands(2))


@TORCH.rule(*_names("select slice diagonal unfold index_select trace"), dtype_from="grad")
def of_input_sizes(cx: Context, grad: Tensor, input_sizes: Sizes) -> Tensor:
    cx.may_fail(OTHER_OPERANDS)
    return grad.with_shape(input_sizes)


@TORCH.rule("aten.masked_scatter_backward", dtype_from="grad")
def masked_scatter_backward(cx: Context, grad: Tensor, mask: Abstract, sizes: Sizes) -> Tensor:
    return of_input_sizes(cx, grad, sizes)


@TORCH.rule("aten.value_selecting_reduction_backward", dtype_from="grad")
def selection_backward(
    cx: Context, grad: Tensor, dim: Abstract, indices: Abstract, sizes: Sizes
) -> Tensor:
    return of_input_sizes(cx, grad, sizes)


@TORCH.rule(
    *(f"aten.{stem}_backward" for stems in UPSAMPLERS.values() for stem in stems),
    dtype_from="grad",
    rank_from="grad",
)
def upsample_backward(
    cx: Context, grad: Tensor, output_size: Abstract, input_size: Sizes
) -> Tensor:
    return of_input_sizes(cx, grad, input_size)


@TORCH.rule("aten.affine_grid_generator_backward", dtype_from="grad")
def affine_grid_backward(cx: Context, grad: Tensor, size: Sizes) -> Tensor:
    if len(size) not in (4, 5):
        cx.fail(f"`size` must have 4 or 5 entries, but has {len(size)}")
    return of_input_sizes(cx, grad, (size[0], len(size) - 2, len(size) - 1))


@TORCH.rule("aten.embedding_dense_backward", "aten.embedding_backward")
def embedding_backward(cx: Context, grad: Tensor, indices: Abstract, num_weights: Dim) -> Tensor:
    return of_input_sizes(
        cx, grad, (num_weights, grad.shape[-1] if grad.shape else cx.unknown_size())
    )


@TORCH.rule("aten._embedding_bag_dense_backward")
def embedding_bag_backward(
    cx: Context,
    grad: Tensor,
    indices: Abstract,
    offset2bag: Abstract,
    bag_size: Abstract,
    maximum_indices: Abstract,
    num_weights: Dim,
) -> Tensor:
    return embedding_backward(cx, grad, indices, num_weights)
