"""Ops that read a tensor's shape, or give its elements another."""

from collections.abc import Sequence

from shapeinfer.rules import Context, Dim, Ranked, Shape, Tensor, dims, dtypes
from transfer_functions.common.broadcasting import broadcast_shapes
from transfer_functions.common.libraries import np
from transfer_functions.common.ranks import shape_at_rank
from transfer_functions.common.reshaping import (
    in_shape,
    reshaped,
    stretched,
    tiled,
    transposed,
    with_unit_axes,
    without_axes,
)
from transfer_functions.common.spans import of_shuffled
from transfer_functions.common.unchecked import UNRANKED
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.node_inputs import length_of

NO_ZERO_SIZE = "a computed size in the shape of a Reshape is not 0, which has a meaning of its own"


@ONNX.rule("onnx.Shape", dtype_from=dtypes.INT64)
def shape(cx: Context, data: Tensor, *, start: int = 0, end: int | None = None) -> Tensor:
    if data.shape is None:
        return Tensor([cx.unknown_size()], dtypes.INT64)
    return Tensor.of(data.shape[start:end], dtypes.INT64)


@ONNX.rule("onnx.Size", dtype_from=dtypes.INT64)
def size(cx: Context, data: Tensor) -> Tensor:
    count = cx.unknown_size() if data.shape is None else dims.product(data.shape)
    return Tensor.of([count], dtypes.INT64, ())


def reshape_to_unknown(cx: Context, data: Tensor, shape: Tensor) -> Tensor:
    return data.with_shape(cx.unknown_shape(length_of(cx, shape)))


@ONNX.rule("onnx.Reshape", dtype_from="data", otherwise=reshape_to_unknown)
def reshape(cx: Context, data: Tensor, shape: Sequence[Dim], *, allowzero: bool = False) -> Tensor:
    """A 0 copies the input's size on that axis, unless `allowzero` is set."""
    if not allowzero:
        shape = [_meant_size(cx, data, axis, entry) for axis, entry in enumerate(shape)]
    elif any(cx.bounds(entry)[0] < 0 for entry in shape):
        given = [entry for entry in shape if entry != -1]
        if not all(cx.equal(entry, 0) is False for entry in given):
            if (sizes := _beside_zeros(cx, data, shape)) is not None:
                return in_shape(data, sizes)
    return in_shape(data, reshaped(cx, data.shape, shape))


def _meant_size(cx: Context, data: Tensor, axis: int, entry: Dim) -> Dim:
    is_zero = cx.equal(entry, 0)
    if is_zero is False:
        return entry
    if data.shape is None:
        if is_zero or not _provided_nonzero(cx, entry):
            return cx.unknown_int(-1 if cx.bounds(entry)[0] < 0 else 0, like=entry)
        return entry
    if axis >= len(data.shape):
        cx.require_nonzero(entry, f"size {axis} of the new shape, which has no dim to copy,")
        return entry
    own, is_copied = data.shape[axis], dims.equals(entry, 0)
    if is_zero or cx.equal(entry, own):
        return own
    if _is_zero_with(cx, own, entry) or _provided_nonzero(cx, entry):
        return entry
    return cx.simplify(dims.select(is_copied, own, entry))


def _is_zero_with(cx: Context, size: Dim, entry: Dim) -> bool:
    related = dims.symbols_in(size) & dims.symbols_in(entry)
    return bool(related) and cx.implies(dims.equals(entry, 0), dims.equals(size, 0))


def _provided_nonzero(cx: Context, entry: Dim) -> bool:
    return cx.provided_filled(dims.differs(entry, 0), NO_ZERO_SIZE)


def _beside_zeros(cx: Context, data: Tensor, shape: Sequence[Dim]) -> Shape | None:
    """For a -1 beside sizes that may be 0, which onnxruntime leaves out of both products.

    None if the answer may rest on there being no 0.
    """
    source, others = list(data.shape or ()), []
    for entry in (entry for entry in shape if entry != -1):
        if entry in source:
            source.remove(entry)
        else:
            others.append(entry)
    is_plain = data.shape is not None and shape.count(-1) == 1
    if is_plain and all(cx.proves(dims.at_least(size, 1)) for size in (*source, *others)):
        *_, rest = reshaped(cx, source, [*others, -1])
        return tuple(rest if entry == -1 else entry for entry in shape)
    if all(_provided_nonzero(cx, entry) for entry in shape):
        return None
    if data.static_shape is not None and is_plain and dims.numbers(shape) is not None:
        if 0 not in data.static_shape:
            return None  # which cannot hold a 0
        *_, rest = reshaped(cx, [n for n in source if n], [*(n for n in others if n), -1])
        return tuple(rest if entry == -1 else entry for entry in shape)
    cx.may_fail("a -1 stands beside sizes that may be 0")
    return tuple(entry if cx.bounds(entry)[0] >= 0 else cx.unknown_size() for entry in shape)


@ONNX.rule("onnx.Flatten", dtype_from="input")
def flatten(cx: Context, input: Tensor, *, axis: int = 1) -> Tensor:
    """A matrix of the axes before `axis` by the rest. `axis` may be the rank itself."""
    if input.shape is None:
        cx.may_fail(UNRANKED)
        return input.with_shape([cx.unknown_size() if axis else 1, cx.unknown_size()])
    if axis != len(input.shape):
        axis = cx.normalize_axis(axis, len(input.shape))
    return in_shape(input, map(dims.product, (input.shape[:axis], input.shape[axis:])))


def squeeze_unknown_axes(cx: Context, data: Ranked, axes: Tensor) -> Tensor:
    rank = data.rank - length_of(cx, axes)
    cx.require_at_least(rank, 0, "the rank that is left")
    return data.with_shape(cx.unknown_shape(rank))


@ONNX.rule("onnx.Squeeze", dtype_from="data", otherwise=squeeze_unknown_axes)
def squeeze(cx: Context, data: Ranked, axes: Sequence[int] | None = None) -> Tensor:
    """Without axes, every size of 1 goes. An axis that is named must be 1."""
    dropped = {cx.normalize_axis(axis, data.rank) for axis in axes or ()}
    for axis in sorted(dropped):
        cx.require_exactly(data.shape[axis], 1, f"the squeezed dim {axis}")
    if not axes:
        units = [cx.equal(size, 1) for size in data.shape]
        if axes is not None and any(units):
            message = "for an empty list of axes, onnxruntime drops each 1, and onnx drops none"
            return Tensor(None, data.dtype, cause=cx.cause("unknown-operand", message))
        if None in units:
            message = "a size may or may not be 1, and the rank depends on that"
            return Tensor(None, data.dtype, cause=cx.cause("data-dependent", message))
        dropped = {axis for axis, is_unit in enumerate(units) if is_unit}
    return in_shape(data, without_axes(data.shape, dropped))


def unsqueeze_unknown_axes(cx: Context, data: Ranked, axes: Tensor) -> Tensor:
    rank = data.rank + length_of(cx, axes)
    return data.with_shape([1] * rank if data.numel == 1 else cx.unknown_shape(rank))


@ONNX.rule("onnx.Unsqueeze", dtype_from="data", otherwise=unsqueeze_unknown_axes)
@ONNX.rule("com.microsoft.ExpandDims", dtype_from="data", otherwise=unsqueeze_unknown_axes)
def unsqueeze(cx: Context, data: Ranked, axes: Sequence[int]) -> Tensor:
    places = cx.normalize_axes(axes, data.rank + len(axes))
    return in_shape(data, with_unit_axes(data.shape, places))


def transpose_unranked(cx: Context, data: Tensor, *, perm: Sequence[int]) -> Tensor:
    return data.with_shape(cx.unknown_shape(len(perm)))


@ONNX.rule("onnx.Transpose", dtype_from="data", otherwise=transpose_unranked)
def transpose(cx: Context, data: Ranked, *, perm: Sequence[int] = ()) -> Tensor:
    return transposed(cx, data, perm or range(data.rank)[::-1])


def expand_to_unknown(cx: Context, input: Ranked, shape: Tensor) -> Tensor:
    target = cx.unknown_shape(length_of(cx, shape))
    return input.with_shape(broadcast_shapes(cx, input.shape, target))


@ONNX.rule("onnx.Expand", dtype_from="input", otherwise=expand_to_unknown)
def expand(cx: Context, input: Ranked, shape: Sequence[Dim]) -> Tensor:
    """It broadcasts both ways: a 1 in `shape` keeps the input's size."""
    for entry in shape:
        cx.require_at_least(entry, 0, "a size to expand to")
    return stretched(input, broadcast_shapes(cx, input.shape, tuple(shape)))


@ONNX.rule("onnx.Tile", dtype_from="input", rank_from="input")
def tile(cx: Context, input: Tensor, repeats: Sequence[Dim]) -> Tensor:
    sizes = shape_at_rank(cx, input, len(repeats), "the input, for this many repeats,")
    result = input.with_shape(tiled(cx, sizes, repeats))
    return result.moved(
        lambda array: np.tile(array, np.array(repeats, int)), input, span=of_shuffled
    )


@ONNX.rule("onnx.DepthToSpace", dtype_from="input")
def depth_to_space(cx: Context, input: Tensor, *, blocksize: int) -> Tensor:
    batch, channels, height, width = shape_at_rank(cx, input, 4, "the input")
    channels = cx.require_divisible(channels, blocksize**2, "the number of channels")
    return input.with_shape([batch, channels, height * blocksize, width * blocksize])


@ONNX.rule("onnx.SpaceToDepth", dtype_from="input")
def space_to_depth(cx: Context, input: Tensor, *, blocksize: int) -> Tensor:
    batch, channels, *image = shape_at_rank(cx, input, 4, "the input")
    blocks = [cx.require_divisible(side, blocksize, "a side of the image") for side in image]
    return input.with_shape([batch, channels * blocksize**2, *blocks])
