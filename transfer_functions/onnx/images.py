"""Ops that resample images, or pick regions of them."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from math import isfinite

from shapeinfer.rules import Context, Dim, Ranked, Ratio, Shape, Tensor, dims, dtypes
from transfer_functions.common.elements import MUL, compute, converted
from transfer_functions.common.emptiness import may_fail_if_empty, require_filled
from transfer_functions.common.libraries import np
from transfer_functions.common.overflow import provided_within
from transfer_functions.common.ranks import shape_at_rank
from transfer_functions.common.unchecked import OTHER_OPERANDS
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.node_inputs import size_at

SCALING_IS_EXACT = "a size times the scale of a Resize rounds in float32 as it would exactly"
LARGEST_DENOMINATOR = 1024
WHOLE_FLOATS = 2**24  # float32 holds each integer up to here

Scale = float | Ratio


def scaled(cx: Context, size: Dim, scale: Scale) -> Dim:
    """`floor(size * scale)`, with the product rounded to float32 as onnxruntime does."""
    if isinstance(scale, Ratio):  # a quotient of sizes, times a size, can fall short of an integer
        product = compute(cx, MUL, dtypes.FLOAT32, converted(cx, size, dtypes.FLOAT32), scale)
        whole: Dim | None = converted(cx, product, dtypes.INT64)
        return cx.unknown_size() if whole is None else whole
    if not (isfinite(scale) and scale > 0):
        cx.fail(f"a scale must be above 0, but is {scale}")
    if isinstance(size, int):
        return int(np.float32(size) * np.float32(scale))
    meant = Fraction(scale).limit_denominator(LARGEST_DENOMINATOR)
    if not provided_within(cx, size, 0, _last_exact_size(scale, meant), SCALING_IS_EXACT):
        return cx.unknown_size()
    return size * meant.numerator // meant.denominator


@lru_cache(256)
def _last_exact_size(scale: float, meant: Fraction) -> int:
    """Up to which size the float and the fraction give the same. Only trying them all tells."""
    if scale == meant and meant.numerator.bit_count() == 1:
        return WHOLE_FLOATS
    if scale > WHOLE_FLOATS:
        return 0
    for start in range(0, WHOLE_FLOATS, step := 2**16):
        sizes = np.arange(start, start + step)
        rounded = (sizes.astype("float32") * np.float32(scale)).astype("int64")
        if len(wrong := sizes[rounded != sizes * meant.numerator // meant.denominator]):
            return int(wrong[0]) - 1
    return WHOLE_FLOATS - 1


def _fitted(cx: Context, old: Sequence[Dim], wanted: Sequence[Dim], policy: str) -> Sequence[Dim]:
    """The sizes under a policy that keeps the aspect ratio, rounded to the nearest."""
    if not all(isinstance(size, int) and size for size in (*old, *wanted)):
        return cx.unknown_shape(len(old))
    before, after = np.array(old, "float32"), np.array(wanted, "float32")
    scale = (after / before).min() if policy == "not_larger" else (after / before).max()
    return [int(float(size) + 0.5) for size in before * scale]


def resize_unknown(cx: Context, x: Ranked, *, axes: Sequence[int] = ()) -> Tensor:
    resized = cx.normalize_axes(axes or range(x.rank), x.rank)
    sizes = enumerate(x.shape)
    return x.with_shape(cx.unknown_size() if at in resized else size for at, size in sizes)


@ONNX.rule("onnx.Upsample", "onnx.Resize", dtype_from="x", rank_from="x")
def upsample(cx: Context, x: Tensor, scales: Sequence[Scale]) -> Tensor:
    """`scales` is an attribute before opset 9."""
    sizes = shape_at_rank(cx, x, len(scales), "the input, for this many scales,")
    return x.with_shape([scaled(cx, size, scale) for size, scale in zip(sizes, scales)])


@ONNX.rule("onnx.Resize", since=11, dtype_from="x", otherwise=resize_unknown)
def resize(
    cx: Context,
    x: Tensor,
    roi: Tensor | None = None,
    scales: Sequence[Scale] = (),
    sizes: Sequence[Dim] = (),
    *,
    axes: Sequence[int] = (),
    keep_aspect_ratio_policy: str = "stretch",
    mode: str = "nearest",
) -> Tensor:
    """One of `scales` and `sizes` is omitted, or is empty."""
    if not (scales or sizes):
        cx.fail("a Resize needs either scales or sizes")
    if x.shape is None and axes:
        return x.with_shape(None)
    shape = list(cx.unknown_shape(len(sizes or scales)) if x.shape is None else x.shape)
    axes = cx.normalize_axes(axes or range(len(shape)), len(shape))
    cx.require_exactly(len(sizes or scales), len(axes), "the number of scales or sizes")
    old = [shape[axis] for axis in axes]
    for before, after in zip(old, sizes):
        what = "a size must be 0 both before and after a Resize, or neither"
        cx.require_one_of(dims.less(0, before), dims.equals(after, 0), what=what)
        cx.require_one_of(dims.less(0, after), dims.equals(before, 0), what=what)
    if sizes and keep_aspect_ratio_policy != "stretch":
        sizes = _fitted(cx, old, sizes, keep_aspect_ratio_policy)
    elif not sizes:
        sizes = [scaled(cx, size, scale) for size, scale in zip(old, scales)]
    for axis, size in zip(axes, sizes):
        shape[axis] = size
    if mode != "nearest" and not _resizes_an_image(cx, x.shape, shape):
        cx.may_fail("onnxruntime interpolates only along the sides of an image")
    cx.may_fail_on_contents()
    return x.with_shape(shape)


def _resizes_an_image(cx: Context, old: Shape | None, new: Sequence[Dim]) -> bool:
    """Whether the batch and the channels stay as they are."""
    return old is not None and len(old) >= 3 and all(map(cx.equal, old[:2], new))


@ONNX.rule("onnx.GridSample", "com.microsoft.GridSample", dtype_from="x", rank_from="x")
def grid_sample(cx: Context, x: Tensor, grid: Ranked) -> Tensor:
    cx.require_at_least(grid.rank, 3, "the rank of the grid")
    batch, channels, *sides = shape_at_rank(cx, x, grid.rank, "the input")
    require_filled(
        cx, (*sides,), "a side of the input", unless_empty=(batch, channels, *grid.shape)
    )
    may_fail_if_empty(cx, (*sides,))
    cx.require_exactly(grid.shape[-1], grid.rank - 2, "the number of coordinates in the grid")
    batch = cx.require_equal(batch, grid.shape[0], "the batch of the input and of the grid")
    return x.with_shape([batch, channels, *grid.shape[1:-1]])


@ONNX.rule("onnx.AffineGrid", dtype_from="theta")
def affine_grid(cx: Context, theta: Tensor, size: Sequence[Dim]) -> Tensor:
    cx.require_at_least(len(size), 4, "the length of `size`")
    cx.may_fail(OTHER_OPERANDS)
    return theta.with_shape([size[0], *size[2:], len(size) - 2])


@ONNX.rule("onnx.RoiAlign", dtype_from="x")
def roi_align(
    cx: Context, x: Tensor, rois: Tensor, *, output_height: int = 1, output_width: int = 1
) -> Tensor:
    return roi_pool(cx, x, rois, pooled_shape=(output_height, output_width))


@ONNX.rule("onnx.MaxRoiPool", dtype_from="x")
def roi_pool(cx: Context, x: Tensor, rois: Tensor, *, pooled_shape: Sequence[int]) -> Tensor:
    cx.may_fail(OTHER_OPERANDS)
    return x.with_shape(
        [size_at(cx, rois, 0), shape_at_rank(cx, x, 4, "the input")[1], *pooled_shape]
    )


@ONNX.rule("onnx.NonMaxSuppression", dtype_from=dtypes.INT64)
def non_max_suppression(
    cx: Context, boxes: Tensor, scores: Tensor, max_output_boxes_per_class: Dim | Tensor = 0
) -> Tensor:
    """Each row names a batch, a class and a box."""
    batch, classes, count = shape_at_rank(cx, scores, 3, "the scores")
    if not isinstance(max_output_boxes_per_class, Tensor):
        count = dims.minimum(count, dims.maximum(max_output_boxes_per_class, 0))
    given = shape_at_rank(cx, boxes, 3, "the boxes")
    cx.require_same_shape(given, (batch, size_at(cx, scores, 2), 4), "the boxes and their scores")
    cx.may_fail_on_contents()
    return Tensor([cx.data_dependent(0, batch * classes * count), 3], dtypes.INT64)


@ONNX.rule("onnx.ImageDecoder", dtype_from=dtypes.UINT8)
def image_decoder(cx: Context, *, pixel_format: str = "RGB") -> Tensor:
    cx.may_fail_on_contents()
    channels = 1 if pixel_format == "Grayscale" else 3
    return Tensor([cx.data_dependent(), cx.data_dependent(), channels], dtypes.UINT8)
