"""Ops that take each element by itself. Their operands have one shape: none broadcasts."""

from typing import Any

from shapeinfer.rules import Context, Dim, DType, Ranked, Tensor, dims, dtypes
from transfer_functions.common.elements import cast, converted, is_whole
from transfer_functions.stablehlo import HLO, arithmetic, contents
from transfer_functions.stablehlo.attributes import word
from transfer_functions.stablehlo.hlo.flooring import correction
from transfer_functions.stablehlo.operands import (
    declared_dtype,
    declared_shape,
    one_dtype,
    one_shape,
)

UNARY = """cbrt ceil cosine count_leading_zeros exponential exponential_minus_one floor log
    log_plus_one logistic negate not popcnt round_nearest_afz round_nearest_even rsqrt sign sine
    sqrt tan tanh"""
BINARY = """add and atan2 divide maximum minimum multiply or power remainder shift_left
    shift_right_arithmetic shift_right_logical subtract xor"""


def named(names: str) -> list[str]:
    return [f"stablehlo.{name}" for name in names.split()]


def real_dtype(dtype: DType | None) -> DType | None:
    return dtypes.named(f"float{dtype.bits // 2}") if dtype and dtype.is_complex else dtype


def complex_dtype(dtype: DType | None) -> DType | None:
    return dtypes.find(f"complex{dtype.bits * 2}") if dtype and dtype.is_float else None


@HLO.rule(*named(f"{UNARY} reduce_precision"))
def unary(cx: Context, x: Tensor) -> Tensor:
    result = Tensor(x.shape, one_dtype(cx, x))
    return arithmetic.computed(cx, cx.op_name.partition(".")[2], result, x)


@HLO.rule(*named(BINARY))
def binary(cx: Context, lhs: Ranked, rhs: Ranked) -> Tensor:
    result = Tensor(one_shape(cx, (lhs, rhs)), one_dtype(cx, lhs, rhs))
    name = cx.op_name.partition(".")[2]
    if name == "and" and len(cx.op.operands) == 2 and (known := correction(cx, result)):
        return known
    return arithmetic.computed(cx, name, result, lhs, rhs)


@HLO.rule(*named("abs real imag"))
def to_real(cx: Context, x: Tensor) -> Tensor:
    result = Tensor(x.shape, real_dtype(one_dtype(cx, x)))
    return arithmetic.computed(cx, cx.op_name.partition(".")[2], result, x)


@HLO.rule("stablehlo.complex")
def complex_(cx: Context, lhs: Ranked, rhs: Ranked) -> Tensor:
    return Tensor(one_shape(cx, (lhs, rhs)), complex_dtype(one_dtype(cx, lhs, rhs)))


@HLO.rule("stablehlo.is_finite")
def is_finite(cx: Context, x: Tensor) -> Tensor:
    return x.with_dtype(dtypes.BOOL)


@HLO.rule("stablehlo.compare")
def compare(
    cx: Context, lhs: Ranked, rhs: Ranked, *, comparison_direction: Any, compare_type: Any = None
) -> Tensor:
    one_dtype(cx, lhs, rhs)
    result = Tensor(one_shape(cx, (lhs, rhs)), dtypes.BOOL)
    if lhs.dtype and (word(compare_type), lhs.dtype.kind) in (
        ("UNSIGNED", "int"),
        ("SIGNED", "uint"),
    ):
        return result
    return arithmetic.computed(cx, word(comparison_direction), result, lhs, rhs)


@HLO.rule("stablehlo.select")
def select(cx: Context, pred: Ranked, on_true: Ranked, on_false: Ranked) -> Tensor:
    shape = one_shape(cx, (on_true, on_false, pred) if pred.rank else (on_true, on_false))
    result = Tensor(shape, one_dtype(cx, on_true, on_false))
    return arithmetic.selected(cx, result, pred, on_true, on_false)


@HLO.rule("stablehlo.clamp")
def clamp(cx: Context, low: Ranked, x: Ranked, high: Ranked) -> Tensor:
    def clamped(least: Dim, value: Dim, most: Dim) -> Dim:
        return cx.simplify(dims.minimum(cx.simplify(dims.maximum(value, least)), most))

    shape = one_shape(cx, [x, *(each for each in (low, high) if each.rank)])
    return contents.mapped(Tensor(shape, one_dtype(cx, x, low, high)), clamped, low, x, high)


@HLO.rule("stablehlo.convert")
def convert(cx: Context, x: Tensor) -> Tensor:
    source, dtype = x.dtype, declared_dtype(cx)
    if dtype is source:
        return x
    result = x.with_dtype(dtype)
    floats = [arithmetic.is_followed_float(each) for each in (x, result)]
    if any(floats) and x.data and not x.data.unknown:
        if all(is_float or contents.is_small(each) for is_float, each in zip(floats, (x, result))):
            return cast(cx, x, dtype)
    if not (source and dtype and is_whole(source) and contents.is_small(result)):
        return result
    if dtype.limits[0] <= source.limits[0] and source.limits[1] <= dtype.limits[1]:
        return contents.holding(result, contents.listed(x), x)
    return contents.mapped(result, lambda value: converted(cx, value, dtype), x)


@HLO.rule(*named("uniform_quantize uniform_dequantize"))
def requantize(cx: Context, x: Tensor) -> Tensor:
    return x.with_dtype(declared_dtype(cx))


@HLO.rule("stablehlo.bitcast_convert")
def bitcast_convert(cx: Context, x: Ranked) -> Tensor:
    """A narrower dtype gets one more axis, and a wider one takes the last."""
    dtype = declared_dtype(cx)
    old, new = (each.bits if each else 0 for each in (x.dtype, dtype))
    if not (old and new):  # a quantized type: the ranks say which is the wider
        stated = declared_shape(cx)
        extra = [cx.unknown_size() if n is None else n for n in stated[x.rank :]]
        return Tensor((*x.shape[: len(stated)], *extra), dtype)
    if new > old:
        cx.require_at_least(x.rank, 1, "the rank of the operand")
        cx.require_exactly(x.shape[-1], new // old, "the last size of the operand")
        return Tensor(x.shape[:-1], dtype)
    return Tensor(x.shape if new == old else (*x.shape, old // new), dtype)
