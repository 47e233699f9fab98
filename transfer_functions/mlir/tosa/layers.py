"""Convolutions, pools, products, transforms and resizing. The channels come last."""

from collections.abc import Iterable, Sequence
from typing import Any

from shapeinfer.dialects import Retyper
from shapeinfer.rules import Abstract, Context, Dim, Op, Ranked, Tensor, Tuple
from transfer_functions.common.broadcasting import require_stretchable
from transfer_functions.common.costs import count_convolution
from transfer_functions.common.matmul import gemm_shape
from transfer_functions.common.ranks import shape_at_rank
from transfer_functions.common.windows import per_axis, transposed_size, window_count, window_extent
from transfer_functions.mlir import TOSA
from transfer_functions.mlir.tosa.legal_types import retype_op
from transfer_functions.mlir.tosa.results import made, names, requantized
from transfer_functions.mlir.type_steps import seen

Dims = Sequence[Dim]
BLOCK = 32  # how many elements share one scale


def _windows(
    cx: Context, image: Dims, kernel: Dims, stride: Dims, pad: Dims, dilation: Dims | None = None
) -> list[Dim]:
    count = len(image)
    for values, what in ((kernel, "the kernel"), (stride, "`stride`"), (dilation, "`dilation`")):
        per_axis(cx, [1] * count if values is None else values, count, what)
    per_axis(cx, pad, 2 * count, "`pad`")
    axes = zip(image, kernel, stride, pad[::2], pad[1::2], dilation or [1] * count)
    found = [window_count(cx, *axis) for axis in axes]
    for size in found:
        cx.require_at_least(size, 1, "the number of windows")
    return found


def _convolved(
    cx: Context, input: Tensor, weight: Tensor, bias: Tensor, rank: int
) -> tuple[Dim, Dims, Dims, Dim, Dims]:
    """The batch, the image, the kernel, the channels of the result, and the weight's shape."""
    batch, *image, channels = shape_at_rank(cx, input, rank, "the input")
    filters, *kernel, taken = weights = shape_at_rank(cx, weight, rank, "the weight")
    if cx.op_name == "tosa.depthwise_conv2d":
        kernel, taken, filters = [filters, kernel[0]], kernel[1], kernel[1] * taken
    cx.require_equal(channels, taken, "the channels of the input and of the weight")
    require_stretchable(cx, shape_at_rank(cx, bias, 1, "the bias")[0], filters, "the bias")
    return batch, image, kernel, filters, weights


@TOSA.rule(*names("conv2d conv3d depthwise_conv2d"))
def conv(
    cx: Context,
    input: Tensor,
    weight: Tensor,
    bias: Tensor,
    *,
    pad: Dims,
    stride: Dims,
    dilation: Dims,
) -> Tensor:
    rank = 5 if cx.op_name == "tosa.conv3d" else 4
    batch, image, kernel, filters, weights = _convolved(cx, input, weight, bias, rank)
    places = _windows(cx, image, kernel, stride, pad, dilation)
    count_convolution(cx, [batch], places, weights)
    return made(cx, (batch, *places, filters))


@TOSA.rule("tosa.conv2d_block_scaled")
def conv_block_scaled(
    cx: Context,
    input: Tensor,
    input_scale: Tensor,
    weight: Tensor,
    weight_scale: Tensor,
    bias: Tensor,
    pad: Dims,
    stride: Dims,
    dilation: Dims,
) -> Tensor:
    return conv(cx, input, weight, bias, pad=pad, stride=stride, dilation=dilation)


@TOSA.rule("tosa.transpose_conv2d")
def transpose_conv(
    cx: Context, input: Tensor, weight: Tensor, bias: Tensor, *, out_pad: Dims, stride: Dims
) -> Tensor:
    """Older versions could state the result's sizes in `out_shape`, which then decided."""
    batch, image, kernel, filters, weights = _convolved(cx, input, weight, bias, 4)
    count_convolution(cx, [batch], image, weights)
    per_axis(cx, out_pad, 4, "`out_pad`")
    axes = zip(image, kernel, per_axis(cx, stride, 2, "`stride`"), out_pad[::2], out_pad[1::2])
    found = [transposed_size(n, k, step, -before, -after, 1) for n, k, step, before, after in axes]
    stated = cx.attrs.get("out_shape", [-1] * 4)[1:3]
    return made(cx, (batch, *(size if n < 0 else n for size, n in zip(found, stated)), filters))


@TOSA.rule(*names("max_pool2d max_pool2d_adaptive"))
def max_pool(cx: Context, input: Tensor, kernel: Dims, stride: Dims, pad: Dims) -> Tensor:
    batch, *image, channels = shape_at_rank(cx, input, 4, "the input")
    shape = (batch, *_windows(cx, image, kernel, stride, pad), channels)
    return requantized(cx, input.with_shape(shape))


@TOSA.rule("tosa.avg_pool2d")
def avg_pool(cx: Context, input: Tensor, *, kernel: Dims, stride: Dims, pad: Dims) -> Tensor:
    return max_pool(cx, input, kernel, stride, pad)


@TOSA.rule("tosa.avg_pool2d_adaptive")
def avg_pool_adaptive(
    cx: Context,
    input: Tensor,
    zero: Abstract,
    zero_out: Abstract,
    kernel: Dims,
    stride: Dims,
    pad: Dims,
) -> Tensor:
    return max_pool(cx, input, kernel, stride, pad)


@TOSA.retype(*names("conv2d conv3d depthwise_conv2d max_pool2d avg_pool2d"))
def retype_windowed(rx: Retyper, op: Op) -> None:
    """Today's verifier refuses a static input of which the windows leave a rest."""
    input, weight = [*seen(rx, op), None][:2]
    if not (rx.rewriter.is_solved(op) and isinstance(input, Ranked)):
        return
    kernel, pad = op.attrs.get("kernel", ()), op.attrs["pad"]
    if not kernel and isinstance(weight, Ranked):
        kernel = weight.shape[:2] if op.name == "tosa.depthwise_conv2d" else weight.shape[1:-1]
    extents = map(window_extent, kernel, op.attrs.get("dilation", [1, 1]))
    axes = zip(input.shape[1:], pad[::2], pad[1::2], extents, op.attrs["stride"])
    rests = [(size + before + after - extent) % step for size, before, after, extent, step in axes]
    _retype_unless_any(rx, op, rests)


def _retype_unless_any(rx: Retyper, op: Op, rests: Iterable[Dim]) -> None:
    if any(isinstance(rest, int) and rest for rest in rests):
        rx.refine(*op.results)
    else:
        retype_op(rx, op)


@TOSA.rule("tosa.resize")
def resize(cx: Context, input: Tensor, scale: Dims, offset: Dims, border: Dims) -> Tensor:
    batch, *image, channels = shape_at_rank(cx, input, 4, "the input")
    per_axis(cx, scale, 4, "`scale`")
    for each in scale:
        cx.require_at_least(each, 1, "a scale")
    edges = per_axis(cx, offset, 2, "`offset`"), per_axis(cx, border, 2, "`border`")
    axes = zip(image, scale[::2], scale[1::2], *edges)
    found = [((size - 1) * up - start + end) // down + 1 for size, up, down, start, end in axes]
    return made(cx, (batch, *found, channels))


@TOSA.retype("tosa.resize")
def retype_resize(rx: Retyper, op: Op) -> None:
    """The same holds where the scale leaves a rest. Older versions, with attributes, allow that."""
    input, *operands = seen(rx, op)
    shapes = (each.items for each in operands if isinstance(each, Tuple))
    lists: list[list[Any]] = [[getattr(item, "value", 1) for item in items] for items in shapes]
    if not (rx.rewriter.is_solved(op) and isinstance(input, Ranked) and len(lists) == 3):
        return retype_op(rx, op)
    scale, offset, border = lists
    axes = zip(input.shape[1:], scale[::2], scale[1::2], offset, border)
    rests = [((size - 1) * up - start + end) % down for size, up, down, start, end in axes]
    return _retype_unless_any(rx, op, rests)


def _product(cx: Context, a: Tensor, b: Tensor, *, transposed: bool) -> Tensor:
    """Only in the transposed forms may one matrix on the right serve the whole batch."""
    left, right = (
        shape_at_rank(cx, a, 3, "the left operand"),
        shape_at_rank(cx, b, 3, "the right operand"),
    )
    if transposed:
        require_stretchable(cx, right[0], left[0], "the batch of the right operand")
        right = (left[0], *right[1:])
    return made(cx, gemm_shape(cx, left, right, transpose_b=transposed))


@TOSA.rule("tosa.matmul", "tosa.matmul_t")
def matmul(cx: Context, a: Tensor, b: Tensor) -> Tensor:
    return _product(cx, a, b, transposed=cx.op_name == "tosa.matmul_t")


@TOSA.rule("tosa.matmul_t_block_scaled")
def matmul_block_scaled(cx: Context, a: Tensor, a_scale: Tensor, b: Tensor) -> Tensor:
    return _product(cx, a, b, transposed=True)


@TOSA.rule("tosa.fully_connected")
def fully_connected(cx: Context, input: Tensor, weight: Tensor) -> Tensor:
    left, right = (
        shape_at_rank(cx, input, 2, "the input"),
        shape_at_rank(cx, weight, 2, "the weight"),
    )
    return made(cx, gemm_shape(cx, left, right, transpose_b=True))


@TOSA.rule("tosa.cast_to_block_scaled")
def cast_to_block_scaled(cx: Context, input: Ranked) -> tuple[Tensor, Tensor]:
    cx.require_at_least(input.rank, 1, "the rank of the input")
    blocks = cx.require_divisible(input.shape[-1], BLOCK, "the last dim")
    return made(cx, input.shape), made(cx, (*input.shape[:-1], blocks), 1)


@TOSA.rule("tosa.fft2d")
def fft2d(cx: Context, real: Tensor, imaginary: Tensor) -> tuple[Tensor, Tensor]:
    parts = (
        shape_at_rank(cx, real, 3, "the real part"),
        shape_at_rank(cx, imaginary, 3, "the imaginary part"),
    )
    result = real.with_shape(cx.require_same_shape(*parts, "the real and the imaginary part"))
    return result, result


@TOSA.rule("tosa.rfft2d")
def rfft2d(cx: Context, real: Tensor) -> tuple[Tensor, Tensor]:
    batch, height, width = shape_at_rank(cx, real, 3, "the input")
    result = real.with_shape((batch, height, width // 2 + 1))
    return result, result


@TOSA.retype("tosa.fft2d", "tosa.rfft2d")
def retype_fft(rx: Retyper, op: Op) -> None:
    """A static height or width must be a power of two."""
    known = (each.shape[1:] for each in seen(rx, op) if isinstance(each, Ranked))
    if all(n.bit_count() == 1 for shape in known for n in shape if isinstance(n, int)):
        retype_op(rx, op)
