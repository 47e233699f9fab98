"""Sequences and optionals. ONNX never changes one in place: each op makes a new one."""

from shapeinfer.rules import (
    NONE,
    Abstract,
    Context,
    Dim,
    Items,
    Maybe,
    Ranked,
    Tensor,
    Unknown,
    dims,
    dtypes,
)
from transfer_functions.common.joining import split, split_every, stacked, unstacked
from transfer_functions.common.libraries import np
from transfer_functions.common.reshaping import with_size
from transfer_functions.common.unchecked import UNKNOWN_ITEMS
from transfer_functions.onnx import ONNX, joining


@ONNX.rule("onnx.SequenceEmpty")
@ONNX.rule("onnx.SequenceConstruct")
def construct(cx: Context, *inputs: Tensor) -> Items:
    cx.require_same_dtype(*(each.dtype for each in inputs), what="the items")
    return Items.of(inputs)


@ONNX.rule("onnx.SequenceLength")
def length(cx: Context, sequence: Items | Unknown) -> Tensor:
    count = sequence.length if isinstance(sequence, Items) else cx.unknown_size()
    return Tensor.of([count], dtypes.INT64, ())


def _index(cx: Context, position: Dim | Tensor, count: Dim, last: Dim) -> Dim:
    """A position among `count` items, which may count from the end, as one from 0 to `last`."""
    if isinstance(position, Tensor):
        cx.may_fail_on_contents()
        return cx.data_dependent(0, last)
    cx.require_at_least(position, -count, "the position")
    cx.require_at_most(position, last, "the position")
    return cx.simplify(dims.select(dims.less(position, 0), position + count, position))


def _in_any_order(cx: Context, sequence: Items, count: Dim) -> Items:
    return Items.alike(sequence.element or cx.summarized(sequence.items or ()), count)


@ONNX.rule("onnx.SequenceAt")
def at(cx: Context, sequence: Items, position: Dim | Tensor) -> Abstract:
    cx.require_at_least(sequence.length, 1, "the length of the sequence")
    return cx.item_at(sequence, _index(cx, position, sequence.length, sequence.length - 1))


@ONNX.rule("onnx.SequenceInsert")
def insert(
    cx: Context, sequence: Items, tensor: Tensor, position: Dim | Tensor | None = None
) -> Items:
    if position is None:
        return cx.concatenated(sequence, Items.of([tensor]))
    index = _index(cx, position, sequence.length, sequence.length)
    if sequence.items is None or not isinstance(index, int):
        longer = cx.concatenated(sequence, Items.of([tensor]))
        return _in_any_order(cx, longer, longer.length)
    return cx.spliced(sequence, index, index, tensor)


@ONNX.rule("onnx.SequenceErase")
def erase(cx: Context, sequence: Items, position: Dim | Tensor = -1) -> Items:
    cx.require_at_least(sequence.length, 1, "the length of the sequence")
    index = _index(cx, position, sequence.length, sequence.length - 1)
    if sequence.items is None or not isinstance(index, int):
        return _in_any_order(cx, sequence, sequence.length - 1)
    return cx.spliced(sequence, index, index + 1)


def split_in_unknown_pieces(cx: Context, input: Tensor, split: Tensor, *, axis: int = 0) -> Items:
    count = split.shape[0] if split.shape else cx.data_dependent()
    if input.shape is None:
        return Items.alike(input, count)
    axis = cx.normalize_axis(axis, len(input.shape))
    return Items.alike(input.with_shape(with_size(input.shape, axis, Items.varies())), count)


@ONNX.rule("onnx.SplitToSequence", otherwise=split_in_unknown_pieces)
def split_to_sequence(
    cx: Context, input: Ranked, sizes: Ranked | None = None, *, axis: int = 0, keepdims: bool = True
) -> Items:
    """A scalar is the size of every piece but the last; a vector lists them all."""
    axis = cx.normalize_axis(axis, input.rank)
    whole = input.shape[axis]
    if sizes is None:
        return (
            split_every(cx, input, axis, 1, whole)
            if keepdims
            else unstacked(cx, input, axis, whole)
        )
    listed = sizes.elements
    if listed is None or not (sizes.dtype and sizes.dtype.is_integer):
        cx.give_up("the sizes of the pieces are not known")
    if sizes.rank:
        return Items.of(split(cx, input, axis, listed))
    if not keepdims and cx.equal(listed[0], 1) is not False:
        # The specification ignores `keepdims` here, and onnxruntime does not.
        return Items.alike(input.with_shape(None), dims.ceil_div(whole, listed[0]))
    cx.require_at_least(listed[0], 1, "the size of a piece")
    return split_every(cx, input, axis, listed[0], dims.ceil_div(whole, listed[0]))


def as_tensor(item: Abstract) -> Tensor:
    return item if isinstance(item, Tensor) else Tensor(cause=item.cause)


def stack(cx: Context, sequence: Items, axis: int) -> Tensor:
    """The items, of which there may be none only if an `element` describes them, on a new axis."""
    if sequence.items is not None:
        tensors = [as_tensor(item) for item in sequence.items]
        dtype = cx.require_same_dtype(*(each.dtype for each in tensors), what="the items")
        result = Tensor(stacked(cx, [each.shape for each in tensors], axis), dtype)
        return result.moved(lambda *arrays: np.stack(arrays, axis), *tensors)
    item = as_tensor(cx.any_item(sequence))
    if item.shape is None or item != sequence.element:
        cx.may_fail(UNKNOWN_ITEMS)  # the items must turn out to be alike
    if item.shape is None:
        return item
    axis = cx.normalize_axis(axis, len(item.shape) + 1)
    return item.with_shape([*item.shape[:axis], sequence.length, *item.shape[axis:]])


@ONNX.rule("onnx.ConcatFromSequence")
def concat(cx: Context, sequence: Items, *, axis: int, new_axis: bool = False) -> Tensor:
    cx.require_at_least(sequence.length, 1, "the length of the sequence")
    if new_axis:
        return stack(cx, sequence, axis)
    if sequence.items is not None:
        return joining.concat(cx, *map(as_tensor, sequence.items), axis=axis)
    cx.may_fail(UNKNOWN_ITEMS)
    item = as_tensor(cx.any_item(sequence))
    if item.shape is None or not isinstance(sequence.element, Ranked):
        return item
    axis = cx.normalize_axis(axis, len(item.shape))
    if (total := sequence.total(axis)) is None:
        total = cx.data_dependent()
    return item.with_shape(with_size(item.shape, axis, total))


@ONNX.rule("onnx.Optional")
def optional(cx: Context, input: Abstract = NONE) -> Abstract:
    return NONE if input == NONE else Maybe(cx.read(input))


@ONNX.rule("onnx.OptionalHasElement")
def has_element(cx: Context, input: Abstract = NONE) -> Tensor:
    if isinstance(input, Maybe | Unknown):
        return Tensor((), dtypes.BOOL)
    return Tensor.of([input != NONE], dtypes.BOOL, ())


@ONNX.rule("onnx.OptionalGetElement")
def get_element(cx: Context, input: Abstract) -> Abstract:
    if input == NONE:
        cx.fail("the optional is empty")
    if isinstance(input, Maybe | Unknown):
        cx.may_fail_on_contents()
    return cx.read(input.value if isinstance(input, Maybe) else input)
