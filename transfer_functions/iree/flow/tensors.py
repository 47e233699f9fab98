"""Ops on whole tensors."""

from collections.abc import Sequence
from typing import Any

from shapeinfer.dialects import Retyper, ir
from shapeinfer.rules import (
    Abstract,
    Context,
    Dim,
    FoldContext,
    Ranked,
    Tensor,
    Value,
    dims,
    dtypes,
)
from transfer_functions.common.reshaping import in_shape
from transfer_functions.iree import FLOW, TENSOR_EXT
from transfer_functions.iree.shaped import CONVERTED, EMPTY, SAME, Layout, Operands, as_stated
from transfer_functions.iree.util.globals import constant
from transfer_functions.mlir.op_parts import filled, result_dtype
from transfer_functions.mlir.size_lists import fold_sizes
from transfer_functions.mlir.tensor.elements import extract, insert

_COPIES = (
    *(f"flow.tensor.{name}" for name in ("tie_shape", "clone", "barrier", "transfer")),
    *(f"iree_tensor_ext.compute_barrier.{name}" for name in ("start", "end")),
)
_BITCASTS = ("flow.tensor.bitcast", "iree_tensor_ext.bitcast")
LAYOUTS = {
    **dict.fromkeys((*_COPIES, "flow.dispatch.tie_shape"), SAME),
    **dict.fromkeys((*_BITCASTS, "flow.tensor.reshape", "flow.tensor.encode"), CONVERTED),
    "flow.tensor.empty": EMPTY,
    "flow.tensor.alloca": EMPTY,
    "flow.tensor.splat": Layout("1*", result_sizes=1),
    "flow.tensor.load": Layout("1**", {0: 1}),
    "flow.tensor.store": Layout("11**", {1: 2}, like=1),
    "flow.tensor.slice": Layout("1****", {0: 1}, result_sizes=4),
    "flow.tensor.update": Layout("1**1*", {0: 1, 3: 4}, like=0),
    "flow.tensor.trace": Layout("**", {0: 1}),
    "flow.parameter.load": Layout("*11*", result_sizes=3),
    "flow.parameter.write": Layout("1**11", {0: 1}, like=0),
    "iree_tensor_ext.linearize_ragged_dims": Layout("1*", result_sizes=1),
}
for _name, _layout in LAYOUTS.items():
    if _name != "flow.tensor.reshape":  # which may stand for a cast
        FLOW.retype(_name)(_layout.retype)


def _given(cx: Context, operands: Sequence[Abstract]) -> Operands:
    return Operands(cx, LAYOUTS[cx.op.name], operands)


def require_inside(
    cx: Context, whole: Ranked, offsets: Sequence[Dim], sizes: Sequence[Dim], steps: Sequence[Dim]
) -> None:
    """A part without elements may lie anywhere."""
    for listed, what in ((offsets, "offsets"), (sizes, "sizes")):
        cx.require_exactly(len(listed), whole.rank, f"the number of {what}")
    empty = [dims.equals(size, 0) for size in sizes]
    for axis, (first, size, step, room) in enumerate(zip(offsets, sizes, steps, whole.shape)):
        if first == 0 and size == room and step == 1:
            continue
        last, what = first + (size - 1) * step, f"the part must lie inside dim {axis} of the tensor"
        cx.require_one_of(dims.at_least(first, 0), *empty, what=what)
        cx.require_one_of(dims.less(last, room), *empty, what=what)


def _in_numpy(offsets: Sequence[Dim], sizes: Sequence[Dim]) -> tuple[slice, ...] | None:
    starts, lengths = dims.numbers(offsets), dims.numbers(sizes)
    if starts is None or lengths is None:
        return None
    return tuple(slice(start, start + length) for start, length in zip(starts, lengths))


def updated(target: Ranked, part: Tensor, offsets: Sequence[Dim], sizes: Sequence[Dim]) -> Tensor:
    """The target, with a part that lies inside it replaced."""
    if tuple(sizes) == target.shape:
        return in_shape(part, target.shape)
    if (index := _in_numpy(offsets, sizes)) is None:
        return target.without_data()

    def update(new: Any, whole: Any) -> Any:
        made = whole.astype(object if new.dtype == object else whole.dtype)
        made[index] = new.reshape(sizes)
        return made

    return target.computed(update, part, target, symbolic=update)


@FLOW.rule(*_COPIES, "flow.dispatch.tie_shape")
def copy(cx: Context, *operands: Abstract) -> Tensor:
    return _given(cx, operands).tensor(0)


@FLOW.rule("flow.tensor.reshape")
def reshape(cx: Context, *operands: Abstract) -> Tensor:
    given = _given(cx, operands)
    source, result = given.tensor(0), given.result()
    cx.require_equal(source.numel, result.numel, "the number of elements")
    return in_shape(source, result.shape)


@FLOW.fold("flow.tensor.reshape", "flow.tensor.slice", "flow.tensor.tie_shape")
def fold_copy(cx: FoldContext, source: Ranked) -> Value | None:
    """A tie of dynamic sizes stays, for the compiler may not know them to be the tensor's own."""
    type = cx.op.results[0].type
    if not isinstance(type, ir.TensorType) or type != cx.operands[0].type or cx.may_fail:
        return None
    return cx.operands[0] if type.is_static else None


@FLOW.rule(*_BITCASTS)
def bitcast(cx: Context, *operands: Abstract) -> Tensor:
    given = _given(cx, operands)
    source, result = given.tensor(0), given.result()
    old, new = source.dtype, result.dtype
    if old and new and min(old.bits, new.bits) > 1 and dtypes.INDEX not in (old, new):
        cx.require_equal(source.numel * old.bits, result.numel * new.bits, "the number of bits")
    else:
        cx.may_fail("the target decides how much room these elements take")
    return result


@FLOW.rule("flow.tensor.encode")
def encode(cx: Context, *operands: Abstract) -> Tensor:
    given = _given(cx, operands)
    source, result = given.tensor(0), given.result()
    return as_stated(cx, source, result, "the tensor and its encoded form").without_data()


@FLOW.rule("flow.tensor.empty", "flow.tensor.alloca", "iree_tensor_ext.linearize_ragged_dims")
def of_stated_sizes(cx: Context, *operands: Abstract) -> Tensor:
    return _given(cx, operands).result()


@FLOW.rule("flow.tensor.splat")
def splat(cx: Context, *operands: Abstract) -> Tensor:
    given = _given(cx, operands)
    return filled(given.result(), given.groups[0][0])


@FLOW.rule("flow.tensor.constant")
def constant_(cx: Context, *, value: Any) -> Abstract:
    return constant(cx, value)


@FLOW.rule("flow.tensor.dynamic_constant", effects=True)
def dynamic_constant(cx: Context, *, value: Any) -> Abstract:
    """It stands in for an input, so its type goes on hiding its sizes from the compiler."""
    known = constant(cx, value)
    return known.without_data() if isinstance(known, Tensor) else known


FLOW.retype("flow.tensor.constant", "flow.tensor.dynamic_constant")(Retyper.keep)


def _element_at(cx: Context, tensor: Ranked, indices: Sequence[Dim]) -> Sequence[Dim]:
    require_inside(cx, tensor, indices, [1] * len(indices), [1] * len(indices))
    return indices


@FLOW.rule("flow.tensor.load")
def load(cx: Context, *operands: Abstract) -> Abstract:
    given = _given(cx, operands)
    source = given.tensor(0)
    return extract(cx, source, *_element_at(cx, source, given.sizes(2)))


@FLOW.rule("flow.tensor.store")
def store(cx: Context, *operands: Abstract) -> Tensor:
    given = _given(cx, operands)
    target = given.tensor(1)
    return insert(cx, operands[0], target, *_element_at(cx, target, given.sizes(3)))


@FLOW.rule("flow.tensor.slice")
def slice_(cx: Context, *operands: Abstract) -> Tensor:
    given = _given(cx, operands)
    source, offsets = given.tensor(0), given.sizes(2)
    sizes = given.result().shape
    cx.require_same_shape(sizes, tuple(given.sizes(3)), "the result and its lengths")
    require_inside(cx, source, offsets, sizes, [1] * source.rank)
    result, index = source.with_shape(sizes), _in_numpy(offsets, sizes)
    return result if index is None else result.moved(lambda array: array[index], source)


@FLOW.rule("flow.tensor.update")
def update(cx: Context, *operands: Abstract) -> Tensor:
    given = _given(cx, operands)
    target, part, offsets = given.tensor(0), given.tensor(3), given.sizes(2)
    cx.require_same_dtype(target.dtype, part.dtype, what="the target and the update")
    require_inside(cx, target, offsets, part.shape, [1] * target.rank)
    return updated(target, part, offsets, part.shape)


@FLOW.rule("flow.tensor.trace", effects=True)
def trace(cx: Context, *operands: Abstract) -> None:
    _given(cx, operands)


@FLOW.rule("flow.parameter.load", "flow.parameter.write", effects=True)
def parameter(cx: Context, *operands: Abstract) -> Tensor:
    given = _given(cx, operands)
    cx.may_fail("the parameter must be large enough")
    return given.result() if cx.op.name.endswith("load") else given.tensor(0)


@TENSOR_EXT.rule("iree_tensor_ext.cast_to_ragged_shape")
def to_ragged(
    cx: Context, source: Ranked, lengths: Ranked, *sizes: Abstract, raggedDim: int
) -> Tensor:
    """One dim becomes rows, which differ in their length. `lengths` has where each starts."""
    axis = cx.normalize_axis(raggedDim, source.rank)
    cx.require_exactly(lengths.rank, 1, "the rank of the rows' lengths")
    cx.may_fail_on_contents()
    ragged = lengths.shape[0] - 1, cx.data_dependent()
    return Tensor([*source.shape[:axis], *ragged, *source.shape[axis + 1 :]], result_dtype(cx))


TENSOR_EXT.retype("iree_tensor_ext.cast_to_ragged_shape")(Retyper.keep)
FLOW.fold(*(f"flow.tensor.{name}" for name in ("reshape", "slice", "store", "update")))(fold_sizes)
