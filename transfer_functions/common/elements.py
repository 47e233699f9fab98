"""Arithmetic on elements: by numpy on numbers, and by formulas on sizes.

An element is a Python number, a size (a bool is a flag), or a `Ratio`; None is one that is unknown.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from shapeinfer.rules import Context, Dim, DType, Ratio, Span, Survey, Tensor, dims, dtypes
from transfer_functions.common import intervals, ratios
from transfer_functions.common.libraries import np
from transfer_functions.common.overflow import provided_within, survives_doubles, wrapped
from transfer_functions.common.spans import held

Element: TypeAlias = Dim | float | complex | Ratio

NO_LIMIT = 10**9  # from here on, a bound is meant to be beyond every size
BELOW_NO_LIMIT = "a size is below a bound that exporters write for no limit at all"


class Kernel(NamedTuple):
    """One elementwise function, in four forms. Each may return None for unknown."""

    numeric: str | Callable[..., Any]  # on arrays of one dtype; a string names a numpy function
    whole: Callable[..., Any] | None = None  # on sizes and Python ints, without overflow
    real: Callable[..., Any] | None = None  # on ratios
    span: intervals.Rule | None = None  # on the ranges of integers

    def on_arrays(self, *arrays: Any) -> Any:
        function = getattr(np, self.numeric) if isinstance(self.numeric, str) else self.numeric
        return function(*arrays)


def mapped(cx: Context, kernel: Kernel, result: Tensor, *operands: Tensor) -> Tensor:
    """`result`, with the kernel's values as its elements. The operands are not promoted."""
    if not all(operand.data for operand in operands):
        return bounded(kernel, result, *operands)
    kinds = [operand.dtype for operand in operands]
    result = result.mapped(
        kernel.on_arrays,
        *operands,
        symbolic=lambda *values: _element(cx, kernel, values, kinds, result.dtype),
    )
    return bounded(kernel, result, *operands)


def bounded(kernel: Kernel, result: Tensor, *operands: Tensor) -> Tensor:
    """`result`, with the range of the kernel's values alone."""
    dtype, values = result.dtype, operands[kernel is SELECT :]
    if dtype is None or not values or (dtype.is_float and not any(x.bounds for x in operands)):
        return result
    are_alike = all(each.dtype is dtype for each in values)
    find: Callable[..., Span | None]
    if kernel is SELECT and are_alike:
        find = intervals.of_choice
    elif is_whole(dtype):
        are_integers = all(each.dtype and each.dtype.is_integer for each in values)
        applies = are_integers and (are_alike or isinstance(kernel.span, intervals.Comparison))
        find = intervals.Elementwise(kernel.span if applies else None)
    elif are_alike and dtype in intervals.REAL and kernel.numeric in intervals.MONOTONE:

        def find(survey: Survey, _: Tensor, *operands: Tensor) -> Span | None:
            return intervals.of_floats(survey, str(kernel.numeric), *operands)

    else:
        return result
    return result.bounded(find, *operands, elementwise=True)


def alike(result: Tensor, value: Element | None) -> Tensor:
    """`result`, with only the range of a tensor that holds this value in each element."""
    dtype = result.dtype
    if dtype in intervals.REAL and isinstance(value, int | float):
        return result.bounded(lambda *_: intervals.rounded_outward([value]))
    if dtype is None or not dtype.is_integer or isinstance(value, float | complex | Ratio | None):
        return result
    return result.bounded(lambda survey, _: held(survey, Span(value + 0, value + 0), dtype))


def compute(
    cx: Context, kernel: Kernel, dtype: DType, *values: Element | None, result: DType | None = None
) -> Any:
    """The kernel's value for single elements of this dtype, in that of the `result`."""
    try:
        return _element(cx, kernel, values, [dtype] * len(values), result or dtype)
    except (ArithmeticError, TypeError, ValueError):
        return None


def _element(
    cx: Context,
    kernel: Kernel,
    values: Sequence[Any],
    kinds: Sequence[DType | None],
    result: DType | None,
) -> Any:
    if result is None or any(value is None for value in values):
        return None
    if kernel.whole and all(kind and is_whole(kind) for kind in kinds):
        found = _whole(cx, kernel.whole, values, kinds)
    elif any(map(dims.is_symbolic, values)):
        found = _real(cx, kernel, values, result if all(kind is result for kind in kinds) else None)
    else:
        names = [kind.numpy_name if kind else None for kind in kinds]
        if None in names:
            return None
        with np.errstate(all="ignore"):
            found = kernel.on_arrays(*map(np.array, values, names))
        found = None if found is None else found.item()
    return converted(cx, found, result)


def _whole(cx: Context, function: Callable[..., Any], values: Sequence[Any], kinds: Any) -> Any:
    """Integer arithmetic, before it wraps."""
    for value, dtype in zip(values, kinds):
        cx.held(value, *dtype.limits)
    if dtypes.UINT64 in kinds and any(map(dims.is_symbolic, values)):
        if any(isinstance(value, int) and value >= dims.INT64_MAX for value in values):
            return None  # the algebra takes such a bound to be beyond every size
    return function(*(+value if isinstance(value, bool) else value for value in values))


def _real(cx: Context, kernel: Kernel, values: Sequence[Any], dtype: DType | None) -> Any:
    """Float arithmetic in which some value is a size."""
    if kernel is MINIMUM or kernel is MAXIMUM:
        for limit, size in (values, values[::-1]):
            if isinstance(limit, float) and abs(limit) >= NO_LIMIT:
                within = ratios.within(Ratio.of(size), NO_LIMIT)
                if (limit > 0) != (kernel is MAXIMUM):
                    return within
                return limit if ratios.is_reliable(cx, within) else None
    exact = [each for value in values if (each := ratios.exactly(value, dtype)) is not None]
    if not kernel.real or len(exact) < len(values):
        return None
    return ratios.derived(kernel.real(*exact), *exact)


def through_doubles(cx: Context, kernel: Kernel, dtype: DType | None) -> Kernel:
    """For a runtime that computes on integers in float64, which rounds and does not wrap."""

    def whole(*values: Dim) -> Dim | None:
        found: Dim | None = kernel.whole(*values) if kernel.whole else None
        if dtype is None or found is None:
            return None
        if survives_doubles(cx, dtype, found):
            return found
        return cx.unknown_int(like=found) if dims.is_symbolic(found) else None

    return kernel._replace(whole=whole, span=None)


# Casts


def is_whole(dtype: DType) -> bool:
    return dtype.kind in ("bool", "int", "uint")


def converted(cx: Context, value: Element | None, dtype: DType) -> Any:
    """One element after C's cast: integers wrap, floats are cut toward 0, and non-zero is true."""
    if value is None:
        return None
    if isinstance(value, float | complex):
        return _converted_number(value, dtype)
    if isinstance(value, Ratio) and is_whole(dtype):
        return _truncated(cx, value, dtype)
    if not isinstance(value, Ratio) and is_whole(dtype):
        return dims.differs(value, 0) if dtype.kind == "bool" else wrapped(cx, value + 0, dtype)
    if isinstance(value, int):
        return _converted_number(value, dtype)
    return ratios.held_in(Ratio.of(value), dtype)


def _truncated(cx: Context, value: Ratio, dtype: DType) -> Dim | None:
    """This is where a float's rounding could first show in a size."""
    if not ratios.is_reliable(cx, value):
        return None
    if dtype.kind == "bool":
        return dims.differs(value.top, 0)
    whole, reason = value.trunc(), f"a size that is cast from a float fits {dtype}"
    return whole if provided_within(cx, whole, *dtype.limits, reason) else None


def _converted_number(value: complex, dtype: DType) -> Any:
    if dtype.name == "float64":
        return float(value.real)
    with np.errstate(all="ignore"):
        array = _converted_array(np.array(value), dtype)
    if array is None:
        return None
    return int(array) if is_whole(dtype) else array.item()


def _converted_array(array: Any, dtype: DType) -> Any:
    if dtype.numpy_name is None:
        return None
    if array.dtype.kind == "c" and dtype.kind not in ("complex", "bool"):
        array = array.real
    if array.dtype.kind == "f" and dtype.is_integer:
        low, high = dtype.limits
        whole = np.trunc(array.astype("float64"))
        if not np.all((whole >= low) & (whole < float(high + 1))):
            return None  # C leaves it undefined, and machines differ
    return array.astype(dtype.numpy_name)


def cast(cx: Context, tensor: Tensor, dtype: DType | None) -> Tensor:
    """The tensor in another dtype, with its elements."""
    if dtype is tensor.dtype:
        return tensor
    result = tensor.with_dtype(dtype)
    if dtype is None or tensor.data is None:
        return result.bounded(intervals.of_cast, tensor, elementwise=True)

    def one(value: Any) -> Any:
        if tensor.dtype and is_whole(tensor.dtype):
            cx.held(value, *tensor.dtype.limits)
        return converted(cx, value, dtype)

    result = result.mapped(lambda array: _converted_array(array, dtype), tensor, symbolic=one)
    return result.bounded(intervals.of_cast, tensor, elementwise=True)


def filled(cx: Context, result: Tensor, value: Element | None) -> Tensor:
    """`result`, with this value in every element. It costs nothing, whatever the shape."""
    dtype = result.dtype
    if value is None or dtype is None:
        return result
    made = result.mapped(lambda: converted(cx, value, dtype))
    made = made.settled() if dims.is_symbolic(value) else made
    return alike(made, value) if dtype.is_integer else made


# The kernels


def _dividing(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """An integer division by 0 has no value."""
    return lambda a, b: function(a, b) if b.dtype.kind in "fc" or np.all(b) else None


def _trunc_div(a: Any, b: Any) -> Any:
    return np.trunc(a / b) if b.dtype.kind == "f" else (a - np.fmod(a, b)) // b


def _product(a: Dim, b: Dim) -> Dim:
    """`k * (k != 0)` is `k`. Some exporters spell a choice as a sum of such products."""
    if dims.is_symbolic(a) and dims.is_symbolic(b):
        for size, flag in ((a, b), (b, a)):
            for sign in (1, -1):
                if dims.bounds(sign * flag) == (0, 1) and sign * flag == dims.differs(size, 0):
                    return sign * size
    return a * b


def _absolute(a: Dim) -> Dim:
    return dims.maximum(a, -a)


def _sign(a: Dim) -> Dim:
    return dims.less(0, a) - dims.less(a, 0)


def _power(base: Dim, exponent: Dim) -> Dim | None:
    if not isinstance(exponent, int) or exponent < 0:
        return None
    if isinstance(base, int):  # no dtype keeps more bits than these
        return int(pow(base, exponent, 1 << 128) if exponent > 128 else base**exponent)
    return dims.product([base] * exponent) if exponent <= 8 else None


def _bitwise(name: str, on_flags: Callable[[Dim, Dim], Dim]) -> Kernel:
    def whole(a: Dim, b: Dim) -> Any:
        if isinstance(a, int) and isinstance(b, int):
            return getattr(operator, f"__{name}__")(a, b)
        are_flags = all(0 <= bound <= 1 for each in (a, b) for bound in dims.bounds(each))
        return on_flags(a, b) if are_flags else None

    return Kernel(f"bitwise_{name}", whole)


def _shift(name: str, scale: Callable[[Dim, int], Dim]) -> Kernel:
    """Machines differ on a count that is negative, or not below the width."""

    def numeric(a: Any, count: Any) -> Any:
        defined = np.all((count >= 0) & (count < 8 * a.dtype.itemsize))
        return getattr(np, name)(a, count) if defined else None

    def whole(a: Dim, count: Dim) -> Dim | None:
        return scale(a, 1 << count) if isinstance(count, int) and 0 <= count < 64 else None

    return Kernel(numeric, whole)


def _logical(name: str, on_flags: Callable[..., Dim]) -> Kernel:
    return Kernel(
        f"logical_{name}",
        lambda *values: on_flags(*(dims.differs(value, 0) for value in values)),
        lambda *values: on_flags(*(dims.differs(value.top, 0) for value in values)),
    )


def _comparison(name: str, holds: Callable[[Dim, Dim], Dim], *order: int) -> Kernel:
    span = intervals.Comparison(*order) if order else None
    return Kernel(name, holds, lambda a, b: ratios.compared(holds, a, b), span)


def _rounding(name: str, real: Callable[[Ratio], Dim]) -> Kernel:
    return Kernel(lambda a: getattr(np, name)(a) if a.dtype.kind == "f" else a, lambda a: a, real)


IDENTITY = Kernel(lambda a: a, lambda a: a, lambda a: a, intervals.same)
NEG = Kernel("negative", operator.neg, operator.neg, intervals.linear(operator.neg, -1))
ABS = Kernel("abs", _absolute, ratios.absolute, intervals.absolute)
SIGN = Kernel("sign", _sign, lambda a: _sign(a.top * a.bottom))
FLOOR = _rounding("floor", Ratio.floor)
CEIL = _rounding("ceil", Ratio.ceil)
TRUNC = _rounding("trunc", Ratio.trunc)
ROUND = _rounding("rint", ratios.rounded)  # a half goes to the even side

ADD = Kernel("add", operator.add, ratios.add, intervals.linear(operator.add, 1, 1))
SUB = Kernel(
    "subtract", operator.sub, lambda a, b: ratios.add(a, -b), intervals.linear(operator.sub, 1, -1)
)
MUL = Kernel("multiply", _product, ratios.multiply, intervals.multiplied)
TRUE_DIV = Kernel("true_divide", None, ratios.divide)
FLOOR_DIV = Kernel(
    _dividing(operator.floordiv),
    operator.floordiv,
    ratios.quotient(Ratio.floor),
    intervals.divided(operator.floordiv),
)
TRUNC_DIV = Kernel(
    _dividing(_trunc_div),
    dims.trunc_div,
    ratios.quotient(Ratio.trunc),
    intervals.divided(dims.trunc_div),
)
FLOOR_MOD = Kernel(
    _dividing(operator.mod),
    operator.mod,
    ratios.remainder(Ratio.floor),
    intervals.remainder(floored=True),
)
TRUNC_MOD = Kernel(
    _dividing(lambda a, b: np.fmod(a, b)),
    dims.trunc_mod,
    ratios.remainder(Ratio.trunc),
    intervals.remainder(floored=False),
)
POW = Kernel("power", _power, ratios.power)
MINIMUM = Kernel(
    "minimum", dims.minimum, ratios.chosen(dims.minimum), intervals.extreme(dims.minimum)
)
MAXIMUM = Kernel(
    "maximum", dims.maximum, ratios.chosen(dims.maximum), intervals.extreme(dims.maximum)
)

EQ = _comparison("equal", dims.equals)
NE = _comparison("not_equal", dims.differs)
LT = _comparison("less", dims.less, -1, 1)
LE = _comparison("less_equal", lambda a, b: dims.at_least(b, a), -1, 0)
GT = _comparison("greater", lambda a, b: dims.less(b, a), 1, 1)
GE = _comparison("greater_equal", dims.at_least, 1, 0)

NOT = _logical("not", lambda a: 1 - a)
AND = _logical("and", dims.all_of)
OR = _logical("or", dims.any_of)
XOR = _logical("xor", dims.differs)
SELECT = Kernel("where", dims.select, ratios.select)  # of a condition, a yes and a no

BIT_NOT = Kernel("invert", lambda a: -1 - a)  # for integers; `NOT` is the one for bools
BIT_AND = _bitwise("and", dims.all_of)._replace(span=intervals.masked)
BIT_OR = _bitwise("or", dims.any_of)
BIT_XOR = _bitwise("xor", dims.differs)
SHIFT_LEFT = _shift("left_shift", operator.mul)
SHIFT_RIGHT = _shift("right_shift", operator.floordiv)
