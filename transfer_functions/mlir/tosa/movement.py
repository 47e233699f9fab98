"""Constants, and the ops that only move elements."""

from collections.abc import Sequence

from shapeinfer.dialects import ir
from shapeinfer.rules import Context, Dim, Ranked, Tensor, dims
from transfer_functions.common.gathering import may_leave_range
from transfer_functions.common.joining import joined
from transfer_functions.common.libraries import np
from transfer_functions.common.padding import padded
from transfer_functions.common.ranks import shape_at_rank
from transfer_functions.common.reshaping import in_shape, reshaped, tiled, transposed
from transfer_functions.common.slicing import sliced
from transfer_functions.mlir import TOSA
from transfer_functions.mlir.op_parts import DYNAMIC
from transfer_functions.mlir.tosa.results import made, requantized, stored_alike


@TOSA.rule("tosa.const")
def const(cx: Context) -> Tensor:
    """A quantized constant is stored as integers, which are not its values."""
    stored = cx.op.attrs.get("values", cx.op.attrs.get("value"))
    if not isinstance(stored, ir.Literal):
        cx.give_up("the constant is in a form that is not read")
    tensor = Tensor.from_literal(stored)
    result = made(cx, tensor.shape)
    return tensor if result.dtype is tensor.dtype else result


@TOSA.rule("tosa.identity")
def identity(cx: Context, input: Tensor) -> Tensor:
    return requantized(cx, input)


@TOSA.rule("tosa.reshape", dtype_from="input")
def reshape(cx: Context, input: Tensor, new_shape: Sequence[Dim]) -> Tensor:
    target = [-1 if size == DYNAMIC else size for size in new_shape]
    return in_shape(input, reshaped(cx, input.shape, target))


@TOSA.rule("tosa.transpose", dtype_from="input", rank_from="input")
def transpose(cx: Context, input: Tensor, perms: Sequence[int]) -> Tensor:
    if isinstance(input, Ranked):
        return transposed(cx, input, perms)
    return input.with_shape(shape_at_rank(cx, input, len(perms), "the input"))


@TOSA.rule("tosa.concat")
def concat(cx: Context, *inputs: Tensor, axis: int) -> Tensor:
    return joined(cx, inputs, axis)


@TOSA.rule("tosa.reverse")
def reverse(cx: Context, input: Tensor, *, axis: int) -> Tensor:
    if input.rank:
        cx.normalize_axis(axis, input.rank)
    return requantized(cx, input.moved(lambda array: np.flip(array, axis), input))


@TOSA.rule("tosa.slice", rank_from="input")
def slice_(cx: Context, input: Tensor, start: Sequence[Dim], size: Sequence[Dim]) -> Tensor:
    """A size of -1 takes the rest."""
    cx.require_exactly(len(start), len(size), "the number of starts")
    shape = shape_at_rank(cx, input, len(size), "the input")
    result = input if input.shape is not None else input.with_shape(shape)
    for axis, (room, first, length) in enumerate(zip(shape, start, size)):
        if first in (-1, DYNAMIC):
            cx.give_up("a start of the slice is left open")
        length = room - first if length in (-1, DYNAMIC) else length
        cx.require_at_least(first, 0, f"the start in dim {axis}")
        cx.require_at_least(length, 0, f"the size in dim {axis}")
        cx.require_at_most(first + length, room, f"the end of the slice in dim {axis}")
        assert isinstance(result, Ranked)
        result = sliced(result, axis, first, length)
    return requantized(cx, result)


@TOSA.rule("tosa.tile", rank_from="input")
def tile(cx: Context, input: Tensor, multiples: Sequence[Dim]) -> Tensor:
    """A multiple of -1 is not known."""
    counts = [cx.unknown_size() if count == -1 else count for count in multiples]
    result = input.with_shape(tiled(cx, shape_at_rank(cx, input, len(counts), "the input"), counts))
    return requantized(cx, result.moved(lambda array: np.tile(array, np.array(counts, int)), input))


@TOSA.rule("tosa.pad", rank_from="input")
def pad(cx: Context, input: Tensor, padding: Sequence[Dim] | Ranked) -> Tensor:
    """The amounts once stood in a tensor with a row for each dim. One of -1 is not known."""
    given = padding.elements if isinstance(padding, Ranked) else padding
    if given is None:
        cx.give_up("the amounts of padding are not known")
    amounts = [cx.unknown_size() if dims.bounds(each)[0] < 0 else each for each in given]
    cx.require_divisible(len(amounts), 2, "the number of amounts")
    shape = shape_at_rank(cx, input, len(amounts) // 2, "the input")
    pads = zip(range(len(shape)), amounts[::2], amounts[1::2])
    return requantized(cx, input.with_shape(padded(cx, shape, pads)))


def _note_indices(cx: Context, indices: Tensor, size: Dim) -> None:
    """An index out of range is no conflict: the result is then not defined, but no run stops."""
    cx.may_fail_on_contents()
    may_leave_range(cx, indices, size)


@TOSA.rule("tosa.gather", "tosa.row_gather")
def gather(cx: Context, values: Tensor, indices: Tensor, row_count: Dim = 1) -> Tensor:
    batch, rows, channels = shape_at_rank(cx, values, 3, "the values")
    other, width = shape_at_rank(cx, indices, 2, "the indices")
    _note_indices(cx, indices, rows - row_count + 1)
    batch = cx.require_equal(batch, other, "the batch")
    return requantized(cx, values.with_shape((batch, width * row_count, channels)))


@TOSA.rule("tosa.scatter")
def scatter(cx: Context, values: Tensor, indices: Tensor, input: Tensor) -> Tensor:
    dtype = stored_alike(cx, values, input, "the values and the input")
    shape = shape_at_rank(cx, values, 3, "the values")
    batch, width, channels = shape_at_rank(cx, input, 3, "the input")
    picked = shape_at_rank(cx, indices, 2, "the indices")
    cx.require_same_shape(picked, (batch, width), "the indices and the input")
    cx.require_same_shape((batch, channels), shape[::2], "the input and the values")
    _note_indices(cx, indices, shape[1])
    return requantized(cx, Tensor(shape, dtype))
