"""Ops that cut a tensor, or give it a border."""

from collections.abc import Sequence

from shapeinfer.rules import Context, Dim, Ranked, Shape, Tensor, dims
from transfer_functions.common.elements import BELOW_NO_LIMIT, NO_LIMIT, filled
from transfer_functions.common.emptiness import require_filled
from transfer_functions.common.joining import split, split_every
from transfer_functions.common.overflow import provided_within
from transfer_functions.common.padding import Edge, pad_array, padded
from transfer_functions.common.reshaping import with_size
from transfer_functions.common.slicing import backward_slice, clamped_index, slice_length, sliced
from transfer_functions.onnx import ONNX

INT32_MAX = 2**31 - 1
# As an end, onnxruntime reads these as "all the way", whatever the direction.
ENDLESS = (INT32_MAX, dims.INT64_MAX)
FAR = dims.INT64_MAX // 2


def slice_unknown_bounds(
    cx: Context, data: Ranked, starts: Tensor, ends: Tensor, axes: Sequence[int] | Tensor = ()
) -> Tensor:
    if isinstance(axes, Tensor):
        axes = range(data.rank)
    elif not axes:
        axes = range(*starts.static_shape or [data.rank])
    cut = cx.normalize_axes(axes, data.rank)
    sizes = enumerate(data.shape)
    return data.with_shape(cx.unknown_size(0, size) if at in cut else size for at, size in sizes)


@ONNX.rule(
    "onnx.Slice",
    "onnx.DynamicSlice",
    dtype_from="data",
    rank_from="data",
    otherwise=slice_unknown_bounds,
)
def slice_(
    cx: Context,
    data: Ranked,
    starts: Sequence[Dim],
    ends: Sequence[Dim],
    axes: Sequence[int] = (),
    steps: Sequence[Dim] = (),
) -> Tensor:
    """The bounds are attributes before opset 10."""
    axes = cx.normalize_axes(axes or range(len(starts)), data.rank)
    steps = steps or [1] * len(starts)
    for name, given in (("ends", ends), ("axes", axes), ("steps", steps)):
        cx.require_exactly(len(given), len(starts), f"the length of `{name}`")
    for axis, start, end, step in zip(axes, starts, ends, steps):
        first, length = _cut(cx, data.shape[axis], start, end, step)
        part: Tensor
        if first is None:
            part = data.with_shape(with_size(data.shape, axis, length)).picked_from(data)
        else:
            part = sliced(data, axis, first, length, step)
        assert isinstance(part, Ranked)
        data = part
    return data


def _cut(cx: Context, size: Dim, start: Dim, end: Dim, step: Dim) -> tuple[Dim | None, Dim]:
    """The first index and the length of a slice. Each direction clamps in its own way."""
    cx.require_nonzero(step, "the step")
    forward = cx.decide(dims.less(0, step))
    start, end = _far(cx, size, start), end if end in ENDLESS else _far(cx, size, end)
    if forward:
        first, last = clamped_index(cx, start, size, 0, size), _forward_end(cx, size, end)
        if _far(cx, size, step) == FAR:
            return first, dims.minimum(slice_length(cx, size, start, last, 1), 1)
        return first, slice_length(cx, size, start, last, step)
    if forward is None or _may_be_endless(cx, end):  # the specification says empty, runtimes all
        return None, cx.unknown_size(0, size)
    return backward_slice(cx, size, start, end, step)


def _far(cx: Context, size: Dim, bound: Dim) -> Dim:
    """A bound that is meant to lie beyond every size is moved to where it surely does."""
    if isinstance(size, int) or not (isinstance(bound, int) and NO_LIMIT <= abs(bound) < FAR):
        return bound
    if not provided_within(cx, size, 0, abs(bound) - 1, BELOW_NO_LIMIT):
        return bound
    return FAR if bound > 0 else -FAR


def _forward_end(cx: Context, size: Dim, end: Dim) -> Dim | None:
    """tf2onnx drops the last `k` elements, which may be none, by `-k if k else INT32_MAX`."""
    if end in ENDLESS:
        return None
    if dims.is_symbolic(end) and dims.bounds(end)[1] == INT32_MAX:
        dropped = cx.simplify(-end % INT32_MAX)
        if cx.equal(end, INT32_MAX * dims.equals(dropped, 0) - dropped):
            return dims.maximum(size - dropped, 0)
    if cx.fits(size, None, INT32_MAX) or cx.proves(dims.at_least(end, size)):
        return end
    if not _may_be_endless(cx, end) or provided_within(cx, size, 0, INT32_MAX, BELOW_NO_LIMIT):
        return end
    return dims.select(dims.equals(end, INT32_MAX), size, end)


def _may_be_endless(cx: Context, end: Dim) -> bool:
    """A computed end can happen to be one of those numbers too."""
    if isinstance(end, int):
        return end in ENDLESS
    return not provided_within(cx, end, -dims.INT64_MAX - 1, INT32_MAX - 1, BELOW_NO_LIMIT)


def split_unknown_sizes(cx: Context, input: Ranked, *, axis: int = 0) -> tuple[Tensor, ...]:
    axis = cx.normalize_axis(axis, input.rank)
    sizes = (cx.unknown_size(0, input.shape[axis]) for _ in cx.result_types)
    return tuple(input.with_shape(with_size(input.shape, axis, size)) for size in sizes)


@ONNX.rule("onnx.Split", dtype_from="input", otherwise=split_unknown_sizes)
def split_(
    cx: Context,
    input: Ranked,
    split_: Sequence[Dim] = (),
    *,
    axis: int = 0,
    num_outputs: int | None = None,
) -> tuple[object, ...]:
    """Without sizes the pieces are equal; but from opset 18 on, the last may be shorter."""
    axis, count = cx.normalize_axis(axis, input.rank), len(cx.result_types)
    size = input.shape[axis]
    if split_:
        cx.require_exactly(len(split_), count, "the number of sizes in `split`")
        return tuple(split(cx, input, axis, split_))
    if num_outputs is None and 0 < cx.opset < 18:
        step = cx.require_divisible(size, count, f"dim {axis}")
    else:
        cx.require_exactly(num_outputs or count, count, "`num_outputs`")
        step = cx.simplify(dims.ceil_div(size, count))
    return split_every(cx, input, axis, step, count).items or cx.give_up("too many pieces", "limit")


def pad_unknown_amounts(
    cx: Context, data: Ranked, pads: Tensor, value: Tensor | None = None, axes: Sequence[int] = ()
) -> Tensor:
    grown = cx.normalize_axes(axes or range(data.rank), data.rank)
    sizes = enumerate(data.shape)
    return data.with_shape(cx.unknown_size() if at in grown else size for at, size in sizes)


@ONNX.rule(
    "onnx.Pad",
    "com.microsoft.Pad",
    dtype_from="data",
    rank_from="data",
    otherwise=pad_unknown_amounts,
)
def pad(
    cx: Context,
    data: Ranked,
    pads: Sequence[Dim],
    value: Tensor | float = 0.0,
    axes: Sequence[int] = (),
    *,
    mode: str = "constant",
) -> Tensor:
    """`pads` holds all the befores, then all the afters. It is an attribute before opset 11."""
    axes = cx.normalize_axes(axes or range(data.rank), data.rank)
    cx.require_exactly(len(pads), 2 * len(axes), "the length of `pads`")
    edges = list(zip(axes, pads, pads[len(axes) :]))
    result = data.with_shape(padded(cx, data.shape, edges))
    if mode != "constant":
        _require_enough_to_repeat(cx, data.shape, edges, mode)
        return result.moved(lambda array: pad_array(array, edges, mode), data)
    fill = value if isinstance(value, Tensor) else filled(cx, data.with_shape(()), value)
    return result.moved(lambda array, filler: pad_array(array, edges, mode, filler), data, fill)


def _require_enough_to_repeat(cx: Context, shape: Shape, edges: Sequence[Edge], mode: str) -> None:
    """onnxruntime crops first. Of an empty input, it mostly asks that the empty axes stay so."""
    empty = [dims.equals(size, 0) for size in shape if cx.equal(size, 0) is not False]
    for axis, before, after in edges:
        if before == after == 0:
            continue
        if not (cx.proves(dims.at_least(before, 0)) and cx.proves(dims.at_least(after, 0))):
            cx.may_fail("it may both crop a tensor and repeat its border")
            continue
        size, widest = shape[axis], dims.maximum(before, after)
        what = f"dim {axis} must be long enough for a border in the mode `{mode}`"
        cx.require_one_of(dims.less(0, size), dims.equals(widest, 0), what=what)
        if mode == "wrap":
            require_filled(cx, shape, "a size of what is padded in the mode `wrap`")
        if mode == "reflect":
            fits = dims.less(widest, size)
            excuses = (flag for flag in empty if cx.decide(flag) is not False)
            cx.require_one_of(fits, *excuses, what=what)


@ONNX.rule("onnx.CenterCropPad", dtype_from="input_data", rank_from="input_data")
def center_crop_pad(
    cx: Context, input_data: Ranked, shape: Sequence[Dim], *, axes: Sequence[int] = ()
) -> Tensor:
    axes = cx.normalize_axes(axes or range(input_data.rank), input_data.rank)
    cx.require_exactly(len(shape), len(axes), "the length of `shape`")
    wanted = dict(zip(axes, shape))
    return input_data.with_shape(wanted.get(*each) for each in enumerate(input_data.shape))
