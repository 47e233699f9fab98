"""Norm layers. Their results are like their inputs; what varies is the statistics beside them."""

from collections.abc import Sequence

from shapeinfer.dialects import ir
from shapeinfer.rules import NONE, Abstract, Context, Dim, DType, Ranked, Tensor, dims, dtypes
from transfer_functions.common.broadcasting import broadcast_shapes
from transfer_functions.common.emptiness import require_unless_empty
from transfer_functions.common.reductions import reduced
from transfer_functions.common.unchecked import MAYBE_EMPTY, OTHER_OPERANDS, UNRANKED
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import aten
from transfer_functions.torch.requirements import (
    accumulator,
    has_elements,
    is_half,
    require_min_rank,
    require_numel,
    require_shape,
)

Sizes = Sequence[Dim]
Results = tuple[Tensor, ...]
STATISTICS = ("running_mean", "running_var")


def _unchanged(cx: Context, input: Tensor) -> Tensor:
    cx.may_fail_on_contents()
    return input.with_shape(input.shape)


def _declared_statistics(cx: Context) -> ir.TensorType | None:
    """Devices differ in the statistics, and a file's types tell which one it was exported on."""
    declared = cx.result_types[1] if len(cx.result_types) > 1 else None
    return declared if isinstance(declared, ir.TensorType) else None


def _statistics_dtype(cx: Context, input: Tensor, *parameters: Tensor | None) -> DType | None:
    """Those of half precision are float32 on a GPU, but on the CPU only if a parameter is."""
    if not is_half(input.dtype):
        return input.dtype
    declared = _declared_statistics(cx)
    if declared and declared.dtype in (input.dtype, dtypes.FLOAT32):
        return declared.dtype
    return next((each for each in parameters if each is not None), input).dtype


def _channels(cx: Context, input: Tensor, *parameters: Tensor | None) -> Dim:
    """The size of axis 1, for which each parameter has an entry."""
    cx.may_fail_on_contents()
    if any(each and each.shape is None for each in (input, *parameters)):
        cx.may_fail(UNRANKED)
    if not isinstance(input, Ranked) or (input.rank < 2 and not has_elements(cx, input)):
        return cx.unknown_size()
    require_min_rank(cx, input, "input", 2)
    channels = input.shape[1]
    for name, parameter in zip(("weight", "bias", *STATISTICS), parameters):
        if isinstance(parameter, Ranked) and parameter.numel != channels:
            if has_elements(cx, input):
                require_numel(cx, parameter, channels, name)
    return channels


@TORCH.rule("aten.batch_norm", "aten.instance_norm", otherwise=_unchanged, writes=STATISTICS)
def batch_norm(
    cx: Context,
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor | None,
    running_var: Tensor | None,
) -> Tensor:
    """It writes the running statistics only in training, which the next operand tells."""
    if cx.op_name.endswith("instance_norm") and (running_mean or running_var):
        cx.may_fail(MAYBE_EMPTY)
    _channels(cx, input, weight, bias, running_mean, running_var)
    return _unchanged(cx, input)


def _batch_normalized(
    cx: Context, input: Tensor, training: Dim, *parameters: Tensor | None
) -> Results:
    """The result, the mean and inverse deviation of the batch, and cuDNN's scratch space.

    On the CPU, the statistics are empty unless it is training, and the scratch space always is.
    """
    channels, declared = _channels(cx, input, *parameters), _declared_statistics(cx)
    for size in input.shape or ():
        require_unless_empty(cx, dims.less(0, size), (training,), "a batch must not be empty")
    on_gpu = declared and any(isinstance(size, int) and size for size in declared.shape or ())
    size = channels if on_gpu else dims.select(training, channels, 0)
    saved = Tensor((size,), _statistics_dtype(cx, input, *parameters))
    return _unchanged(cx, input), saved, saved, Tensor((0,), dtypes.UINT8)


@TORCH.rule(
    *aten("native_batch_norm _native_batch_norm_legit"), otherwise=_unchanged, writes=STATISTICS
)
def native_batch_norm(
    cx: Context,
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    training: Dim,
) -> Results:
    return _batch_normalized(cx, input, training, weight, bias, running_mean, running_var)


@TORCH.rule("aten._batch_norm_with_update", otherwise=_unchanged, writes=STATISTICS)
def batch_norm_in_training(
    cx: Context,
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor,
    running_var: Tensor,
) -> Results:
    return _batch_normalized(cx, input, 1, weight, bias, running_mean, running_var)


@TORCH.rule(
    *aten("_native_batch_norm_legit_no_training _batch_norm_no_update"), otherwise=_unchanged
)
def batch_norm_in_inference(
    cx: Context,
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor | None,
    running_var: Tensor | None,
) -> Results:
    return _batch_normalized(cx, input, 0, weight, bias, running_mean, running_var)


@TORCH.rule("aten._native_batch_norm_legit.no_stats", otherwise=_unchanged)
def batch_norm_without_statistics(
    cx: Context, input: Tensor, weight: Tensor | None, bias: Tensor | None, training: Dim
) -> Results:
    return _batch_normalized(cx, input, training, weight, bias)


@TORCH.rule("aten._native_batch_norm_legit_functional", otherwise=_unchanged)
def functional_batch_norm(
    cx: Context,
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor,
    running_var: Tensor,
    training: Dim,
) -> Results:
    """The new running statistics come last."""
    results = _batch_normalized(cx, input, training, weight, bias, running_mean, running_var)
    return *results[:3], _unchanged(cx, running_mean), _unchanged(cx, running_var)


@TORCH.rule("aten._batch_norm_with_update_functional", otherwise=_unchanged)
def functional_batch_norm_in_training(
    cx: Context,
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor,
    running_var: Tensor,
) -> Results:
    results = _batch_normalized(cx, input, 1, weight, bias, running_mean, running_var)
    return *results, _unchanged(cx, running_mean), _unchanged(cx, running_var)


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


@TORCH.rule("aten.layer_norm", "aten.native_layer_norm", otherwise=_layer_outline)
def layer_norm(
    cx: Context,
    input: Ranked,
    normalized_shape: Sizes,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
) -> Results:
    axes = _require_normalized(cx, input, normalized_shape, weight=weight, bias=bias)
    saved = Tensor(reduced(input.shape, axes, True), _statistics_dtype(cx, input, weight, bias))
    return input.with_shape(input.shape), saved, saved


@TORCH.rule("aten.rms_norm", otherwise=_unchanged)
def rms_norm(
    cx: Context, input: Ranked, normalized_shape: Sizes, weight: Tensor | None = None
) -> Tensor:
    _require_normalized(cx, input, normalized_shape, weight=weight)
    return input.with_shape(input.shape)


@TORCH.rule("aten._fused_rms_norm", otherwise=_layer_outline)
def fused_rms_norm(
    cx: Context, input: Ranked, normalized_shape: Sizes, weight: Tensor | None = None
) -> Results:
    """The kernel only counts the entries of `normalized_shape`, and broadcasts the weight."""
    axes = range(input.rank - len(normalized_shape), input.rank)
    saved = Tensor(reduced(input.shape, axes, True), accumulator(input.dtype))
    cx.may_fail(OTHER_OPERANDS)
    return input.with_shape(
        broadcast_shapes(cx, input.shape, weight.shape if weight else ())
    ), saved


@TORCH.rule("aten.group_norm", otherwise=_unchanged)
def group_norm(
    cx: Context,
    input: Ranked,
    num_groups: Dim,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
) -> Tensor:
    channels = _channels(cx, input, weight, bias)
    cx.require_divisible(channels, num_groups, "the number of channels")
    return _unchanged(cx, input)


@TORCH.rule("aten.native_group_norm", otherwise=_unchanged)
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
    saved = Tensor((N, group), _statistics_dtype(cx, input, weight, bias))
    return _unchanged(cx, input), saved, saved


@TORCH.rule("aten._weight_norm", "aten._weight_norm_interface")
def weight_norm(cx: Context, v: Tensor, g: Tensor) -> Results:
    """`v * g / norm(v)`, and the norms."""
    cx.may_fail_on_contents()
    if v.static_shape is None or g.static_shape is None:
        cx.may_fail(OTHER_OPERANDS)
    shape = v.shape if g.shape is None else broadcast_shapes(cx, v.shape, g.shape)
    return v.with_shape(shape), g.with_dtype(accumulator(g.dtype))


@TORCH.rule("aten.norm_except_dim", dtype_from="v")
def norm_except_dim(cx: Context, v: Ranked, pow: Abstract = NONE, dim: int = 0) -> Tensor:
    """The dim -1 stands for none."""
    cx.may_fail_on_contents()
    if dim == -1:
        return v.with_shape(())
    kept = cx.normalize_axis(dim, v.rank)
    return v.with_shape(size if axis == kept else 1 for axis, size in enumerate(v.shape))
