"""Ops on single elements, and reductions. Operands broadcast, but only at equal ranks."""

from collections.abc import Sequence

from shapeinfer.rules import Context, Dim, Ranked, Shape, Tensor, dtypes
from transfer_functions.common import elements
from transfer_functions.common.broadcasting import broadcast_shapes
from transfer_functions.common.reductions import folded, reduced
from transfer_functions.common.unchecked import UNRANKED
from transfer_functions.mlir import TOSA
from transfer_functions.mlir.tosa.results import made, names, requantized, stored_alike

_KERNELS = {
    "tosa.abs": elements.ABS,
    "tosa.ceil": elements.CEIL,
    "tosa.floor": elements.FLOOR,
    "tosa.logical_not": elements.NOT,
    "tosa.add": elements.ADD,
    "tosa.sub": elements.SUB,
    "tosa.intdiv": elements.TRUNC_DIV,
    "tosa.logical_and": elements.AND,
    "tosa.logical_or": elements.OR,
    "tosa.logical_xor": elements.XOR,
    "tosa.bitwise_and": elements.BIT_AND,
    "tosa.bitwise_or": elements.BIT_OR,
    "tosa.bitwise_xor": elements.BIT_XOR,
    "tosa.equal": elements.EQ,
    "tosa.greater": elements.GT,
    "tosa.greater_equal": elements.GE,
    "tosa.reduce_all": elements.AND,
    "tosa.reduce_any": elements.OR,
}
# On floats, these depend on an attribute for NaNs, or on the order of the additions.
_INTEGER_KERNELS = {
    "tosa.maximum": elements.MAXIMUM,
    "tosa.minimum": elements.MINIMUM,
    "tosa.reduce_max": elements.MAXIMUM,
    "tosa.reduce_min": elements.MINIMUM,
    "tosa.reduce_sum": elements.ADD,
    "tosa.reduce_product": elements.MUL,
}


def _kernel(cx: Context, operand: Tensor) -> elements.Kernel | None:
    is_integer = operand.dtype and operand.dtype.is_integer
    return _KERNELS.get(cx.op_name) or (_INTEGER_KERNELS.get(cx.op_name) if is_integer else None)


def _with_elements(cx: Context, result: Tensor, *operands: Tensor) -> Tensor:
    kernel = _kernel(cx, operands[0])
    return elements.mapped(cx, kernel, result, *operands) if kernel else result


def _broadcast(cx: Context, *operands: Tensor) -> Shape | None:
    ranks = [operand.rank for operand in operands if operand.rank is not None]
    for rank in ranks:
        cx.require_equal(ranks[0], rank, "the rank of the operands")
    if not ranks:
        cx.may_fail(UNRANKED)
        return None
    shapes = (cx.unknown_shape(ranks[0]) if each.shape is None else each.shape for each in operands)
    return broadcast_shapes(cx, *shapes)


def _paired(cx: Context, a: Tensor, b: Tensor, *others: Tensor) -> Tensor:
    dtype = stored_alike(cx, a, b, f"the operands of `{cx.op_name}`")
    return Tensor(_broadcast(cx, *others, a, b), dtype)


@TOSA.rule(*names("abs bitwise_not ceil clamp clz cos erf exp floor log logical_not negate"))
@TOSA.rule(*names("reciprocal rsqrt sigmoid sin tanh"))
def unary(cx: Context, input: Tensor) -> Tensor:
    return _with_elements(cx, requantized(cx, input.without_data()), input)


@TOSA.rule(*names("add sub intdiv int_div div pow maximum minimum arithmetic_right_shift"))
@TOSA.rule(*names("bitwise_and bitwise_or bitwise_xor logical_and logical_or logical_xor"))
@TOSA.rule(*names("logical_left_shift logical_right_shift"))
def binary(cx: Context, input1: Tensor, input2: Tensor) -> Tensor:
    return _with_elements(cx, _paired(cx, input1, input2), input1, input2)


@TOSA.rule(*names("equal greater greater_equal"))
def comparison(cx: Context, input1: Tensor, input2: Tensor) -> Tensor:
    return _with_elements(cx, _paired(cx, input1, input2).with_dtype(dtypes.BOOL), input1, input2)


@TOSA.rule("tosa.mul")
def mul(cx: Context, input1: Tensor, input2: Tensor, shift: Dim | Tensor = 0) -> Tensor:
    """Narrow integers give a wider product."""
    result = made(cx, _paired(cx, input1, input2).shape)
    if shift != 0 or result.dtype is not input1.dtype:
        return result
    return elements.mapped(cx, elements.MUL, result, input1, input2)


@TOSA.rule("tosa.select")
def select(cx: Context, condition: Tensor, on_true: Tensor, on_false: Tensor) -> Tensor:
    cx.require_same_dtype(condition.dtype, dtypes.BOOL, what="the condition and a bool")
    result = requantized(cx, _paired(cx, on_true, on_false, condition))
    return elements.mapped(cx, elements.SELECT, result, condition, on_true, on_false)


@TOSA.rule("tosa.cast")
def cast(cx: Context, input: Tensor) -> Tensor:
    """A float becomes an integer by rounding and saturating, which is not C's way."""
    result = made(cx, input.shape)
    as_in_c = input.dtype and elements.is_whole(input.dtype) and not cx.attrs.get("input_unsigned")
    return elements.cast(cx, input, result.dtype) if as_in_c else result


@TOSA.rule(*names("rescale table cast_from_block_scaled"))
def converted(cx: Context, input: Tensor) -> Tensor:
    cx.may_fail_on_contents()
    return made(cx, input.shape)


@TOSA.rule("tosa.apply_scale")
def apply_scale(cx: Context, value: Tensor) -> Tensor:
    return made(cx, value.shape)


def _axis(cx: Context, input: Ranked, axis: int) -> Sequence[int]:
    """A tensor of rank 0 may be reduced along dim 0."""
    cx.require_at_least(axis, 0, "`axis`")
    return [cx.normalize_axis(axis, input.rank)] if input.rank or axis else []


@TOSA.rule(*names("reduce_all reduce_any reduce_max reduce_min reduce_sum"), dtype_from="input")
@TOSA.rule(*names("reduce_product reduce_prod"), dtype_from="input")
def reduce(cx: Context, input: Ranked, *, axis: int) -> Tensor:
    axes, kernel = _axis(cx, input, axis), _kernel(cx, input)
    result = input.with_shape(reduced(input.shape, axes, keepdim=True))
    return folded(cx, kernel, result, input, axes) if kernel else result


@TOSA.rule("tosa.argmax", "tosa.argmin")
def argmax(cx: Context, input: Ranked, *, axis: int) -> Tensor:
    return made(cx, reduced(input.shape, _axis(cx, input, axis), keepdim=False))
