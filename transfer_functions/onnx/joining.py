"""Concat, which checks the sizes only of operands that have elements."""

from collections.abc import Sequence

from shapeinfer.rules import Context, Dim, Shape, Tensor, dims
from transfer_functions.common.joining import joined
from transfer_functions.common.reshaping import with_size
from transfer_functions.common.unchecked import MAYBE_EMPTY, UNRANKED
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.node_inputs import one_dtype

OPERANDS_FIT = "an operand of a Concat is not empty, or has the sizes of the others all the same"


@ONNX.rule("onnx.Concat", dtype_from="inputs")
def concat(cx: Context, *inputs: Tensor, axis: int) -> Tensor:
    """onnxruntime skips an empty operand unchecked, and exporters pass `[0]` for "nothing yet"."""
    kept = [each for each in inputs if each.shape != (0,)] or inputs
    shapes = [each.shape for each in kept if each.shape is not None]
    if not all(-len(shape) <= axis < len(shape) for shape in shapes):
        return joined(cx, kept, axis)
    across = [with_size(shape, axis % len(shape)) for shape in shapes]
    if len(shapes) < len(kept):  # the operand that sets the sizes may be one of unknown rank
        full = [each for each in kept if each.shape and _is_filled(cx, each.shape) == 1]
        if not full:
            cx.may_fail(UNRANKED)
            return Tensor(None, one_dtype(cx, *kept))
        return joined(cx, [*full, Tensor(None, one_dtype(cx, *kept))], axis)
    if len(set(across)) == 1 or all(_is_checked(cx, shape, across) for shape in shapes):
        return joined(cx, kept, axis)
    return Tensor(_with_empty_operands(cx, shapes, axis), one_dtype(cx, *kept))


def _is_filled(cx: Context, shape: Shape) -> Dim:
    return cx.simplify(dims.all_of(*(dims.at_least(size, 1) for size in shape)))


def _is_checked(cx: Context, shape: Shape, across: Sequence[Shape]) -> bool:
    """Whether the answer may rest on this operand's having elements, or the sizes of the others."""
    if _is_filled(cx, shape) == 0:
        return False
    shared = {size for sizes in across for size in sizes}
    pairs = (pair for sizes in across[1:] for pair in zip(sizes, across[0]))
    agree = dims.all_of(*(dims.equals(*pair) for pair in pairs)) * (len({*map(len, across)}) == 1)
    # A cache is often empty, and then has the right sizes all the same.
    filled = ((dims.at_least(size, 1), 0 if size in shared else agree) for size in shape)
    return all(cx.provided_filled(dims.any_of(*ways), OPERANDS_FIT) for ways in filled)


def _is_simply_empty(cx: Context, shape: Shape) -> bool:
    """Whether it is short to say when: otherwise the requirement would be of no use."""
    open_sizes = [size for size in shape if cx.equal(size, 0) is None]
    return len(open_sizes) <= 2 and all(size in dims.symbols_in(size) for size in open_sizes)


def _with_empty_operands(cx: Context, shapes: Sequence[Shape], axis: int) -> Shape | None:
    """The first operand that has elements gives the other sizes; or else the first of all."""
    filled = [_is_filled(cx, shape) for shape in shapes]
    leads = next((at for at, flag in enumerate(filled) if flag == 1), None)
    if leads is None and all(cx.implies(flag, filled[0]) for flag in filled):
        leads = 0
    cx.may_fail(MAYBE_EMPTY)
    if len({*map(len, shapes)}) > 1:
        return None
    axis %= len(shapes[0])
    sizes = list(shapes[leads or 0])
    for at, size in enumerate(sizes):
        for shape, flag in zip(shapes, filled):
            if at == axis or shape[at] == size:
                continue
            if leads is None:
                sizes[at] = cx.unknown_size()
                break
            if flag == 1:
                sizes[at] = cx.require_equal(sizes[at], shape[at], f"dim {at}")
            elif _is_simply_empty(cx, shape):
                agrees = dims.any_of(dims.equals(size, shape[at]), 1 - flag)
                cx.require(agrees, f"dim {at} must agree, unless the operand is empty")
    return with_size(tuple(sizes), axis, sum(shape[axis] for shape in shapes))
