"""Normalizations, softmax and losses."""

from collections.abc import Sequence

from shapeinfer.protobuf import DTYPES
from shapeinfer.rules import Context, Ranked, Shape, Tensor, dtypes
from transfer_functions.common.broadcasting import require_broadcastable
from transfer_functions.common.emptiness import may_fail_if_empty, require_filled
from transfer_functions.common.gathering import require_in_range
from transfer_functions.common.ranks import shape_at_rank
from transfer_functions.common.reductions import reduced
from transfer_functions.common.reshaping import without_axes
from transfer_functions.common.unchecked import OTHER_OPERANDS
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.codes import FLOAT
from transfer_functions.onnx.node_inputs import microsoft, onnx, size_at


@ONNX.rule(*onnx("Softmax LogSoftmax Hardmax LpNormalization LogCumSumExp"), dtype_from="x")
@ONNX.rule(*microsoft("QLinearSoftmax BiasSoftmax"), dtype_from="x")
def along_axis(cx: Context, x: Tensor, *, axis: int = -1) -> Tensor:
    """The default axis differs by op and opset, and decides nothing about the type."""
    if x.shape:
        cx.normalize_axis(axis, len(x.shape))
    return x.without_data()


@ONNX.rule("onnx.LRN", "onnx.MeanVarianceNormalization", dtype_from="x")
def normalized(cx: Context, x: Tensor) -> Tensor:
    cx.may_fail_on_contents()
    if x.rank != 4 or "axes" in cx.attrs:
        cx.may_fail("it may be given a rank that it does not take")
    return x.without_data()


def _per_channel(cx: Context, x: Tensor, parameters: Sequence[Tensor]) -> None:
    for parameter in parameters:
        if x.shape and parameter.rank == 1:
            channels = x.shape[1] if len(x.shape) > 1 else 1
            cx.require_equal(channels, size_at(cx, parameter, 0), "the number of channels")
        else:
            cx.may_fail("its parameters are not known to be vectors")


@ONNX.rule("onnx.BatchNormalization", dtype_from=("x", "mean", "var", "mean", "var"))
def batch_normalization(
    cx: Context, x: Tensor, scale: Tensor, b: Tensor, mean: Tensor, var: Tensor
) -> tuple[Tensor, ...]:
    _per_channel(cx, x, [scale, b, mean, var])
    return tuple(each.without_data() for each in (x, mean, var, mean, var))


@ONNX.rule("onnx.InstanceNormalization", dtype_from="input")
def instance_normalization(cx: Context, input: Tensor, scale: Tensor, b: Tensor) -> Tensor:
    _per_channel(cx, input, [scale, b])
    return input.without_data()


@ONNX.rule("onnx.GroupNormalization", dtype_from="x")
def group_normalization(cx: Context, x: Tensor, *parameters: Tensor, num_groups: int) -> Tensor:
    """Its parameters are for each group at first, and from opset 21 on for each channel."""
    channels = size_at(cx, x, 1)
    cx.require_divisible(channels, num_groups, "the number of channels")
    may_fail_if_empty(cx, x.shape)
    wanted = num_groups if 0 < cx.opset < 21 else cx.simplify(channels)
    if any(each.shape != (wanted,) for each in parameters):
        cx.may_fail(OTHER_OPERANDS)
    return x.without_data()


def _statistics(cx: Context, x: Tensor, axis: int, *parameters: Tensor | None) -> Shape | None:
    """The shape of a mean over the axes from `axis` on."""
    for parameter in filter(None, parameters):
        require_broadcastable(cx, parameter.shape, x.shape, "the scale or bias")
    if x.shape is None:
        return None
    rank = len(x.shape)
    axis = cx.normalize_axis(axis, rank)
    require_filled(cx, x.shape[axis:], "a normalized size")
    return reduced(x.shape, range(axis, rank), True)


@ONNX.rule("onnx.LayerNormalization", dtype_from="x")
def layer_normalization(
    cx: Context,
    x: Tensor,
    scale: Tensor,
    b: Tensor | None = None,
    *,
    axis: int = -1,
    stash_type: int = FLOAT,
) -> tuple[Tensor, Tensor, Tensor]:
    statistic = Tensor(_statistics(cx, x, axis, scale, b), DTYPES.get(stash_type))
    return x.without_data(), statistic, statistic


@ONNX.rule("onnx.RMSNormalization", "onnx.SimplifiedLayerNormalization", dtype_from="scale")
def rms_normalization(
    cx: Context, x: Tensor, scale: Tensor, *, axis: int = -1, stash_type: int = FLOAT
) -> tuple[Tensor, Tensor]:
    """The second name is onnxruntime's, which puts the op in the standard domain."""
    statistic = Tensor(_statistics(cx, x, axis, scale), DTYPES.get(stash_type))
    return x.with_dtype(scale.dtype), statistic


@ONNX.rule(
    *microsoft("SkipLayerNormalization SkipSimplifiedLayerNormalization"), dtype_from="input"
)
def skip_layer_normalization(
    cx: Context, input: Tensor, skip: Tensor, gamma: Tensor
) -> tuple[Tensor, ...]:
    """The last result is the sum of `input` and `skip`, before it is normalized."""
    require_broadcastable(cx, skip.shape and skip.shape[-2:], input.shape, "`skip`")
    cx.may_fail_on_contents()
    if (
        skip.shape is None
        or input.shape is None
        or skip.shape[:-2] not in ((), (1,), input.shape[:-2])
    ):
        cx.may_fail("onnxruntime repeats `skip` over the batch, even one of another size")
    statistic = Tensor(_statistics(cx, input, -1, gamma), dtypes.FLOAT32)
    return input.without_data(), statistic, statistic, input.without_data()


@ONNX.rule(*microsoft("GroupNorm SkipGroupNorm"), dtype_from="x")
def fused_group_norm(cx: Context, x: Tensor) -> tuple[Tensor, Tensor]:
    result = x.with_shape(shape_at_rank(cx, x, 4, "the input"))
    cx.may_fail(OTHER_OPERANDS)
    return result, result


@ONNX.rule("onnx.NegativeLogLikelihoodLoss", "onnx.SoftmaxCrossEntropyLoss", dtype_from="input")
def loss(
    cx: Context, input: Tensor, target: Tensor, *, reduction: str = "mean"
) -> tuple[Tensor, Tensor]:
    """The second result, which only the cross entropy has, is the log of each probability."""
    shape = target.shape
    if isinstance(input, Ranked):
        cx.require_at_least(input.rank, 2, "the rank of the input")
        rows = without_axes(input.shape, [1])
        shape = cx.require_same_shape(rows, shape or rows, "the scores of a class and the target")
    if isinstance(input, Ranked) and "ignore_index" not in cx.attrs:
        require_in_range(cx, target, input.shape[1])
    cx.may_fail(OTHER_OPERANDS)
    return input.with_shape(shape if reduction == "none" else ()), input.without_data()
