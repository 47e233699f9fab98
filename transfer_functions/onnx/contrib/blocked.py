"""The layout NCHWc, in which onnxruntime's optimiser puts convolutions on x86.

A tensor keeps its four axes, with the channels rounded up to the machine's vectors.
"""

from collections.abc import Sequence

from shapeinfer.rules import Context, Ranked, Tensor
from transfer_functions.common.ranks import shape_at_rank
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.windows import arranged, convolution, global_pool, image_of, pool

NCHWC = "com.microsoft.nchwc"
WIDEST_BLOCK = 16  # every machine's block divides this

ONNX.rule(f"{NCHWC}.Conv", dtype_from="operands")(convolution())
ONNX.rule(f"{NCHWC}.MaxPool", f"{NCHWC}.AveragePool", dtype_from="x")(pool())
ONNX.rule(f"{NCHWC}.GlobalMaxPool", f"{NCHWC}.GlobalAveragePool", dtype_from="x")(global_pool)


@ONNX.rule(f"{NCHWC}.ReorderInput", dtype_from="x")
def reorder_input(cx: Context, x: Ranked, *, channels_last: bool = False) -> Tensor:
    batch, channels, sides = image_of(cx, x, max(x.rank - 2, 0), channels_last)
    padded = cx.unknown_size(channels, channels + -channels % WIDEST_BLOCK)
    return x.with_shape([batch, padded, *sides])


@ONNX.rule(f"{NCHWC}.ReorderOutput", dtype_from="x")
def reorder_output(cx: Context, x: Ranked, *, channels: int, channels_last: bool = False) -> Tensor:
    batch, _, sides = image_of(cx, x, max(x.rank - 2, 0), False)
    return x.with_shape(arranged(batch, channels, sides, channels_last))


@ONNX.rule(f"{NCHWC}.Upsample", dtype_from="x")
def upsample(cx: Context, x: Tensor, *, scales: Sequence[int]) -> Tensor:
    sizes = shape_at_rank(cx, x, len(scales), "the input")
    return x.with_shape(size * scale for size, scale in zip(sizes, scales))
