"""Norm layers. Their results are like their inputs; what varies is the statistics beside them."""

from collections.abc import Sequence

from shapeinfer.rules import Context, Dim, DType, Ranked, Tensor, dims, rule
from transfer_functions.common.reductions import reduced
from transfer_functions.torch.operands import (
    accumulator,
    is_half,
    require_min_rank,
    require_numel,
    require_shape,
)

Sizes = Sequence[Dim]
Results = tuple[Tensor, ...]
STATISTICS = ("running_mean", "running_var")


def _unchanged(cx: Context, input: Tensor) -> Tensor:
    cx.may_fail()
    return input.with_shape(input.shape)


def _statistics_dtype(input: Tensor, *parameters: Tensor | None) -> DType | None:
    """On the CPU, a half-precision input has float32 statistics only beside float32 parameters."""
    given = next((each for each in parameters if each is not None), input)
    if not is_half(input.dtype):
        return input.dtype
    return given.dtype


def _channels(cx: Context, input: Tensor, **parameters: Tensor | None) -> Dim:
    """The size of axis 1, for which each parameter has an entry."""
    cx.may_fail()
    if not isinstance(input, Ranked):
        sized = (each.numel for each in parameters.values() if isinstance(each, Ranked))
        return next(sized, None) or cx.unknown_size()
    require_min_rank(cx, input, "input", 2)
    for name, parameter in parameters.items():
        require_numel(cx, parameter, input.shape[1], name)
    return input.shape[1]


@rule("aten.batch_norm", "aten.instance_norm", otherwise=_unchanged)
def batch_norm(
    cx: Context,
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor | None,
    running_var: Tensor | None,
) -> Tensor:
    _channels(
        cx, input, weight=weight, bias=bias, running_mean=running_mean, running_var=running_var
    )
    return _unchanged(cx, input)


@rule("aten.native_batch_norm", "aten._native_batch_norm_legit", otherwise=_unchanged)
def native_batch_norm(
    cx: Context,
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    training: Dim,
) -> Results:
    """The mean and the inverse deviation of the batch are empty unless it is training."""
    channels = _channels(cx, input)
    dtype = _statistics_dtype(input, weight, bias, running_mean, running_var)
    saved = Tensor((dims.select(training, channels, 0),), dtype)
    return _unchanged(cx, input), saved, saved


@rule("aten._native_batch_norm_legit_no_training", otherwise=_unchanged)
def batch_norm_in_inference(
    cx: Context,
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor | None,
    running_var: Tensor | None,
) -> Results:
    return native_batch_norm(cx, input, weight, bias, running_mean, running_var, 0)


def _require_normalized(
    cx: Context, input: Ranked, normalized_shape: Sizes, **parameters: Tensor | None
) -> range:
    """The axes that are normalized."""
    count = len(normalized_shape)
    if not count:
        cx.fail("`normalized_shape` must not be empty")
    require_min_rank(cx, input, "input", count)
    axes = range(input.rank - count, input.rank)
    for axis, size in zip(axes, normalized_shape):
        cx.require_exactly(input.shape[axis], size, f"dim {axis} of `input`")
    for name, parameter in parameters.items():
        require_shape(cx, parameter, tuple(normalized_shape), name)
    return axes


def _layer_outline(cx: Context, input: Tensor) -> Results:
    shape = None if input.rank is None else cx.unknown_shape(input.rank)
    saved = Tensor(shape, None if is_half(input.dtype) else input.dtype)
    return _unchanged(cx, input), saved, saved


@rule("aten.layer_norm", "aten.native_layer_norm", otherwise=_layer_outline)
def layer_norm(
    cx: Context,
    input: Ranked,
    normalized_shape: Sizes,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
) -> Results:
    axes = _require_normalized(cx, input, normalized_shape, weight=weight, bias=bias)
    saved = Tensor(reduced(input.shape, axes, True), _statistics_dtype(input, weight, bias))
    return input.with_shape(input.shape), saved, saved


@rule("aten.rms_norm", "aten._fused_rms_norm", otherwise=_layer_outline)
def rms_norm(
    cx: Context, input: Ranked, normalized_shape: Sizes, weight: Tensor | None = None
) -> Results:
    axes = _require_normalized(cx, input, normalized_shape, weight=weight)
    saved = Tensor(reduced(input.shape, axes, True), accumulator(input.dtype))
    return input.with_shape(input.shape), saved


@rule("aten.group_norm", otherwise=_unchanged)
def group_norm(
    cx: Context,
    input: Ranked,
    num_groups: Dim,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
) -> Tensor:
    channels = _channels(cx, input, weight=weight, bias=bias)
    cx.require_divisible(channels, num_groups, "the number of channels")
    return _unchanged(cx, input)


@rule("aten.native_group_norm", otherwise=_unchanged)
def native_group_norm(
    cx: Context,
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    N: Dim,
    C: Dim,
    HxW: Dim,
    group: Dim,
) -> Results:
    cx.require_divisible(C, group, "the number of channels")
    saved = Tensor((N, group), _statistics_dtype(input, weight, bias))
    return _unchanged(cx, input), saved, saved
