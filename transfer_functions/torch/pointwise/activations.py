"""Activations, softmax and dropout."""

from shapeinfer.rules import Context, Dim, Ranked, Scalar, Tensor, dtypes
from transfer_functions.common import elements as el
from transfer_functions.common.broadcasting import require_stretchable
from transfer_functions.common.unchecked import OTHER_OPERANDS, UNRANKED
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import Code, aten, checked_axis
from transfer_functions.torch.pointwise.combining import evaluated
from transfer_functions.torch.pointwise.unary import declare
from transfer_functions.torch.promotion import chosen_dtype
from transfer_functions.torch.requirements import has_elements, require_shape

declare({
    """
    relu6 leaky_relu elu selu celu gelu silu mish softplus log_sigmoid threshold
    hardtanh hardsigmoid hardswish hardshrink softshrink
    """: None,
})  # fmt: skip


@TORCH.rule("aten.relu")
def relu(cx: Context, self: Tensor) -> Tensor:
    return evaluated(cx, el.MAXIMUM, self.without_data(), self.dtype, self, Scalar("int", 0))


@TORCH.rule("aten.log_sigmoid_forward")
def log_sigmoid_forward(cx: Context, self: Tensor) -> tuple[Tensor, Tensor]:
    return self.without_data(), self.without_data()


@TORCH.rule("aten.prelu")
def prelu(cx: Context, self: Tensor, weight: Tensor) -> Tensor:
    """There is one weight, or one for each channel."""
    if isinstance(self, Ranked) and isinstance(weight, Ranked):
        cx.require_at_most(weight.rank, 1, "the rank of `weight`")
        channels = self.shape[1] if self.rank > 1 else 1
        require_stretchable(cx, weight.numel, channels, "the number of weights")
    else:
        cx.may_fail(UNRANKED)
    return self.without_data()


@TORCH.rule("aten.glu", dtype_from="self", rank_from="self")
def glu(cx: Context, self: Ranked, dim: int = -1) -> Tensor:
    axis, sizes = cx.normalize_axis(dim, self.rank), list(self.shape)
    sizes[axis] = cx.require_divisible(sizes[axis], 2, "the size that is halved")
    return self.with_shape(sizes)


# Softmax


@TORCH.rule(*aten("softmax.int log_softmax.int _safe_softmax special_softmax special_log_softmax"))
def softmax(cx: Context, self: Tensor, dim: Dim, dtype: Code = None) -> Tensor:
    checked_axis(cx, self, dim)
    return self.with_dtype(chosen_dtype(cx, dtype, self.dtype))


@TORCH.rule("aten._softmax", "aten._log_softmax")
def raw_softmax(cx: Context, self: Tensor, dim: Dim, half_to_float: Dim = 0) -> Tensor:
    checked_axis(cx, self, dim)
    if half_to_float == 0 or self.dtype is dtypes.FLOAT32:
        return self.without_data()
    widens = half_to_float == 1 and self.dtype in (dtypes.FLOAT16, dtypes.BFLOAT16)
    return self.with_dtype(dtypes.FLOAT32 if widens else None)


@TORCH.rule("aten._masked_softmax")
def masked_softmax(cx: Context, self: Tensor, mask: Tensor, dim: Dim = -1) -> Tensor:
    checked_axis(cx, self, dim)
    cx.may_fail(OTHER_OPERANDS)
    return self.without_data()


# Random in training


@TORCH.rule(
    *aten("dropout alpha_dropout feature_dropout feature_alpha_dropout"),
    may_return="input",
    effects=True,
)
def dropout(cx: Context, input: Tensor, p: Scalar, train: Dim) -> Tensor:
    return input if train == 0 else input.without_data()


@TORCH.rule("aten.native_dropout", effects=True)
def native_dropout(cx: Context, input: Tensor) -> tuple[Tensor, Tensor]:
    """For an empty input, PyTorch's mask has the input's dtype; its tracer says bool."""
    return input.without_data(), input.with_dtype(dtypes.BOOL if has_elements(cx, input) else None)


@TORCH.rule("aten.rrelu", effects=True)
def rrelu(cx: Context, self: Tensor) -> Tensor:
    return self.without_data()


@TORCH.rule("aten.rrelu_with_noise", writes="noise", effects=True)
def rrelu_with_noise(cx: Context, self: Tensor, noise: Tensor) -> Tensor:
    if self.shape is None:
        cx.may_fail(UNRANKED)
    else:
        require_shape(cx, noise, self.shape, "noise")
    return self.without_data()
