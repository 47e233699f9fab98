"""Convolutions and pools, which share the attributes that describe a sliding window."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from shapeinfer.rules import Context, Dim, DType, Ranked, Shape, Tensor, dims, dtypes
from transfer_functions.common.costs import count_convolution
from transfer_functions.common.emptiness import require_filled
from transfer_functions.common.overflow import provided_within
from transfer_functions.common.ranks import shape_at_rank
from transfer_functions.common.ratios import IS_EXACT
from transfer_functions.common.unchecked import OTHER_OPERANDS, UNFOLLOWED
from transfer_functions.common.windows import (
    convolved_channels,
    per_axis,
    same_count,
    transposed_size,
    window_count,
    window_extent,
)
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.node_inputs import microsoft, one_dtype, onnx, size_at

LONGEST_CEILED = 2**23  # with `ceil_mode`, onnxruntime counts the windows in float32
POOL_IS_NOT_EMPTY = "a pool yields at least one window along each axis"


class Window(NamedTuple):
    """Along one axis."""

    kernel: Dim
    stride: Dim
    before: Dim
    after: Dim
    dilation: Dim


def windows(
    cx: Context,
    kernel: Sequence[Dim],
    strides: Sequence[int],
    pads: Sequence[int],
    dilations: Sequence[int],
    auto_pad: str = "NOTSET",
) -> Iterator[Window]:
    """`pads` holds all the befores, then all the afters. It counts only without `auto_pad`."""
    count = len(kernel)
    explicit = pads if auto_pad in ("NOTSET", "") else ()
    edges = per_axis(cx, explicit or [0] * 2 * count, 2 * count, "`pads`")
    steps = per_axis(cx, strides or [1] * count, count, "`strides`")
    gaps = per_axis(cx, dilations or [1] * count, count, "`dilations`")
    return map(Window, kernel, steps, edges, edges[count:], gaps)


def image_of(cx: Context, x: Tensor, axes: int, channels_last: bool) -> tuple[Dim, Dim, Shape]:
    """The batch, the channels and the sides."""
    batch, *rest = shape_at_rank(cx, x, axes + 2, "the input")
    return (batch, rest[-1], (*rest[:-1],)) if channels_last else (batch, rest[0], (*rest[1:],))


def arranged(batch: Dim, channels: Dim, sides: Sequence[Dim], channels_last: bool) -> Shape:
    return (batch, *sides, channels) if channels_last else (batch, channels, *sides)


def _weight(cx: Context, x: Tensor, w: Tensor, kernel_shape: Sequence[int]) -> Shape:
    """The shape of the weight, whose rank is the input's."""
    rank = len(kernel_shape) + 2 if kernel_shape else w.rank or x.rank
    if rank is None:
        cx.give_up("the rank of the input is not known")
    cx.require_at_least(rank, 3, "the rank of the weight")
    sizes = shape_at_rank(cx, w, rank, "the weight")
    kernel = cx.require_same_shape(sizes[2:], (*kernel_shape,) or sizes[2:], "the kernel")
    return (*sizes[:2], *kernel)


def convolved(cx: Context, size: Dim, window: Window, auto_pad: str) -> Dim:
    same = auto_pad.startswith("SAME")
    count = same_count(cx, size, window.stride) if same else window_count(cx, size, *window)
    cx.require_at_least(count, 1, "the number of places where the kernel fits the padded input")
    return count


def convolution(
    *,
    weight: int = 1,
    bias: int | None = 2,
    dtype: DType | int = 0,
    last: bool = False,
    weight_last: bool = False,
) -> Callable[..., Tensor]:
    """The numbers are positions among the operands. The flags put the channels on the last axis."""

    def infer(
        cx: Context,
        *operands: Tensor | None,
        kernel_shape: Sequence[int] = (),
        strides: Sequence[int] = (),
        pads: Sequence[int] = (),
        dilations: Sequence[int] = (),
        auto_pad: str = "NOTSET",
        group: int = 1,
        channels_last: bool = last,
    ) -> Tensor:
        if cx.op_name == "onnx.DeformConv":
            cx.may_fail(OTHER_OPERANDS)
        given = {place: operand for place, operand in enumerate(operands) if operand}
        x, w = given.get(0, Tensor()), given.get(weight, Tensor())
        chosen = given.get(dtype, Tensor()).dtype if isinstance(dtype, int) else dtype
        if not (kernel_shape or x.shape or w.shape):
            cx.multiply_adds_unknown("the rank of the input is not known")
            return Tensor(None, chosen)
        if weight_last and w.shape:
            w = w.with_shape([w.shape[0], w.shape[-1], *w.shape[1:-1]])
        filters = _weight(cx, x, w, kernel_shape)
        batch, channels, sides = image_of(cx, x, len(filters) - 2, channels_last)
        channels = convolved_channels(cx, channels, filters, group)
        if bias in given:
            cx.require_equal(channels, size_at(cx, given[bias], 0), "the channels and the biases")
        each = zip(sides, windows(cx, filters[2:], strides, pads, dilations, auto_pad))
        counts = [convolved(cx, size, window, auto_pad) for size, window in each]
        count_convolution(cx, [batch], counts, filters)
        return Tensor(arranged(batch, channels, counts, channels_last), chosen)

    return infer


ONNX.rule("onnx.Conv", "com.microsoft.FusedConv", dtype_from="operands")(convolution())
ONNX.rule("onnx.DeformConv", dtype_from="operands")(convolution(bias=3))
ONNX.rule("onnx.ConvInteger", dtype_from=dtypes.INT32)(convolution(bias=None, dtype=dtypes.INT32))
ONNX.rule("onnx.QLinearConv", "com.microsoft.QLinearConv")(convolution(weight=3, bias=8, dtype=7))
ONNX.rule("com.microsoft.NhwcFusedConv", dtype_from="operands")(convolution(last=True))
ONNX.rule("com.microsoft.NhwcConv", dtype_from="operands")(convolution(last=True, weight_last=True))


@ONNX.rule("onnx.ConvTranspose", dtype_from="x")
def conv_transpose(
    cx: Context,
    x: Tensor,
    w: Tensor,
    *,
    kernel_shape: Sequence[int] = (),
    strides: Sequence[int] = (),
    pads: Sequence[int] = (),
    dilations: Sequence[int] = (),
    auto_pad: str = "NOTSET",
    group: int = 1,
    output_padding: Sequence[int] = (),
    output_shape: Sequence[int] = (),
) -> Tensor:
    filters = _weight(cx, x, w, kernel_shape)
    axes = len(filters) - 2
    batch, channels, sides = image_of(cx, x, axes, False)
    channels = convolved_channels(cx, channels, filters, group, transposed=True)
    count_convolution(cx, [batch], sides, filters)
    extras = per_axis(cx, output_padding or [0] * axes, axes, "`output_padding`")
    each = zip(sides, windows(cx, filters[2:], strides, pads, dilations, auto_pad), extras)
    if output_shape:  # some exporters list the batch and the channels too
        sizes = per_axis(cx, output_shape[-axes:], axes, "`output_shape`")
    else:
        sizes = [_spread(cx, *axis, auto_pad.startswith("SAME")) for axis in each]
    if output_shape or auto_pad.startswith("SAME"):
        cx.may_fail("the padding that gives its output's sizes may not exist")
    require_filled(cx, (*sizes,), "a side of the result")
    return Tensor([batch, channels, *sizes], one_dtype(cx, x, w))


def _spread(cx: Context, size: Dim, window: Window, extra: Dim, same: bool) -> Dim:
    full = transposed_size(size, *window, extra)
    if not same:
        return full
    if cx.proves(dims.at_least(full, size * window.stride)):
        return size * window.stride
    return cx.unknown_size()  # it would take negative padding, which onnxruntime does not apply


def _pooled(cx: Context, size: Dim, window: Window, auto_pad: str, ceil: bool) -> Dim:
    if auto_pad.startswith("SAME"):
        count = same_count(cx, size, window.stride)
        dilated = window_extent(window.kernel, window.dilation) != window.kernel
        return cx.unknown_size(0, count) if dilated else count  # onnxruntime then pads too little
    count = cx.simplify(window_count(cx, size, *window, ceil=ceil))
    reach = size + window.before + window.after + window.stride
    if ceil and not provided_within(cx, reach, 0, LONGEST_CEILED, IS_EXACT):
        return cx.unknown_size()
    if ceil and auto_pad == "VALID":  # the specification then ignores `ceil`; onnxruntime does not
        floored = window_count(cx, size, *window)
        return count if cx.equal(count, floored) else cx.unknown_size(floored, count)
    if ceil or window.stride == 1 or cx.proves(dims.at_least(count, 1)):
        return count
    # onnxruntime rounds toward zero, so a window that is a little too large still counts.
    slack = size + window.before + window.after - window_extent(window.kernel, window.dilation)
    if not isinstance(slack, int):
        if cx.provided_filled(dims.less(-window.stride, slack), POOL_IS_NOT_EMPTY):
            return dims.maximum(count, 1)
    return dims.trunc_div(slack, window.stride) + 1


def _require_image(cx: Context, batch: Dim, channels: Dim, sides: Shape) -> None:
    require_filled(cx, (channels, *sides), "a size of a pooled image", unless_empty=(batch,))


def pool(*, last: bool = False) -> Callable[..., tuple[Tensor, Tensor]]:
    def infer(
        cx: Context,
        x: Tensor,
        *,
        kernel_shape: Sequence[int],
        strides: Sequence[int] = (),
        pads: Sequence[int] = (),
        dilations: Sequence[int] = (),
        auto_pad: str = "NOTSET",
        ceil_mode: bool = False,
        channels_last: bool = last,
    ) -> tuple[Tensor, Tensor]:
        """The second result, which only MaxPool has, says where each maximum stands."""
        batch, channels, sides = image_of(cx, x, len(kernel_shape), channels_last)
        each = zip(sides, windows(cx, kernel_shape, strides, pads, dilations, auto_pad))
        counts = [_pooled(cx, size, window, auto_pad, ceil_mode) for size, window in each]
        shape = arranged(batch, channels, counts, channels_last)
        _require_image(cx, batch, channels, sides)
        for count in counts:
            cx.require_at_least(count, 0, "the number of windows")
        return x.with_shape(shape), Tensor(shape, dtypes.INT64)

    return infer


POOLS = (*onnx("MaxPool AveragePool LpPool"), *microsoft("QLinearAveragePool MaxpoolWithMask"))
ONNX.rule(*POOLS, dtype_from=("x", dtypes.INT64))(pool())
ONNX.rule("com.microsoft.NhwcMaxPool", dtype_from="x")(pool(last=True))


@ONNX.rule(*onnx("GlobalAveragePool GlobalMaxPool GlobalLpPool"), dtype_from="x")
@ONNX.rule("com.microsoft.QLinearGlobalAveragePool", dtype_from="x")
def global_pool(cx: Context, x: Ranked, *, channels_last: bool = False) -> Tensor:
    cx.require_at_least(x.rank, 2, "the rank of the input")
    batch, channels, sides = image_of(cx, x, x.rank - 2, channels_last)
    _require_image(cx, batch, channels, sides)
    return x.with_shape(arranged(batch, channels, [1] * len(sides), channels_last))


@ONNX.rule("onnx.MaxUnpool", dtype_from="x", rank_from="x")
def max_unpool(
    cx: Context,
    x: Tensor,
    indices: Tensor,
    output_shape: Sequence[Dim] = (),
    *,
    kernel_shape: Sequence[int],
    strides: Sequence[int] = (),
    pads: Sequence[int] = (),
) -> Tensor:
    batch, channels, sides = image_of(cx, x, len(kernel_shape), False)
    each = zip(sides, windows(cx, kernel_shape, strides, pads, ()))
    sizes = [transposed_size(size, *window) for size, window in each]
    cx.may_fail(OTHER_OPERANDS)
    return x.with_shape(output_shape or [batch, channels, *sizes])


@ONNX.rule("onnx.Col2Im", dtype_from="input")
def col2im(
    cx: Context, input: Tensor, image_shape: Sequence[Dim], block_shape: Sequence[Dim]
) -> Tensor:
    batch, rows, _ = shape_at_rank(cx, input, 3, "the input")
    channels = cx.require_divisible(rows, dims.product(block_shape), "dim 1 of the input")
    cx.may_fail(UNFOLLOWED)
    return input.with_shape([batch, channels, *image_shape])


@ONNX.rule("onnx.CausalConvWithState", since=27, dtype_from="input")
def causal_conv(
    cx: Context, input: Tensor, weight: Tensor, *, dilation: int = 1
) -> tuple[Tensor, Tensor]:
    """The state holds as many past samples as the kernel reaches back."""
    batch, channels, length = shape_at_rank(cx, input, 3, "the input")
    filters, _, kernel = shape_at_rank(cx, weight, 3, "the weight")
    channels = cx.require_equal(channels, filters, "the channels of the input and of the weight")
    cx.may_fail(OTHER_OPERANDS)
    count_convolution(cx, [batch], [length], [channels, kernel])
    state = [batch, channels, (kernel - 1) * dilation]
    return input.with_shape([batch, channels, length]), input.with_shape(state)
