"""Ops that take their operands element by element, with numpy's broadcasting."""

from collections.abc import Callable
from functools import reduce
from typing import Any

from shapeinfer.rules import Context, DType, Tensor, dims, dtypes
from transfer_functions.common import elements, ratios
from transfer_functions.common.broadcasting import broadcast_shapes, require_broadcastable
from transfer_functions.common.constants import numbers_in
from transfer_functions.common.elements import Kernel, filled, through_doubles
from transfer_functions.common.libraries import np
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.codes import dtype_of_code
from transfer_functions.onnx.halves import cast, mapped
from transfer_functions.onnx.node_inputs import microsoft, one_dtype, onnx

SIZE_DTYPES = (dtypes.INT32, dtypes.INT64)
NUMPY_BROADCASTING = 7  # the first opset that has it
OLD_BROADCAST = "the broadcasts of opsets before 7 are not followed"
MOST_SIZES = 8  # a longer vector is not taken for a shape

UNARY = {
    "Abs": elements.ABS,
    "BitwiseNot": elements.BIT_NOT,
    "Ceil": elements.CEIL,
    "Floor": elements.FLOOR,
    "Neg": elements.NEG,
    "Not": elements.NOT,
    "Round": elements.ROUND,
    "Sign": elements.SIGN,
    "Reciprocal": Kernel("reciprocal", None, ratios.inverse),
    "Relu": Kernel(lambda a: np.maximum(a, 0), lambda a: dims.maximum(a, 0)),
    "Sqrt": Kernel("sqrt"),
}

# Runtimes round these in their own ways, so only the type is followed.
APPROXIMATED = (
    *onnx("Exp Expm1 Log1p Sigmoid Sin Cos Tan Sinh Cosh Tanh Asin Acos Atan"),
    *onnx("Celu Elu Erf Gelu HardSigmoid HardSwish LeakyRelu Mish Selu Shrink Softplus Softsign"),
    *onnx("Asinh Acosh Atanh Swish ThresholdedRelu"),
    *microsoft("Gelu QuickGelu"),
)

BINARY = {
    "Add": elements.ADD,
    "Sub": elements.SUB,
    "Mul": elements.MUL,
    "And": elements.AND,
    "Or": elements.OR,
    "Xor": elements.XOR,
    "BitwiseAnd": elements.BIT_AND,
    "BitwiseOr": elements.BIT_OR,
    "BitwiseXor": elements.BIT_XOR,
    "Sum": elements.ADD,
    "Max": elements.MAXIMUM,
    "Min": elements.MINIMUM,
}

COMPARISONS = {
    "Equal": elements.EQ,
    "Greater": elements.GT,
    "GreaterOrEqual": elements.GE,
    "Less": elements.LT,
    "LessOrEqual": elements.LE,
}


def combined(
    cx: Context, kernel: Kernel, a: Tensor, b: Tensor, dtype: DType | None = None
) -> Tensor:
    shared = one_dtype(cx, a, b)
    if 0 < cx.opset < NUMPY_BROADCASTING and cx.attrs.get("broadcast"):
        cx.may_fail(
            OLD_BROADCAST
        )  # `b` is stretched over `a`, from the axis that an attribute names
        return Tensor(a.shape, dtype or shared)
    return mapped(cx, kernel, Tensor(broadcast_shapes(cx, a.shape, b.shape), dtype or shared), a, b)


def unary(kernel: Kernel) -> Callable[..., Tensor]:
    def infer(cx: Context, x: Tensor) -> Tensor:
        return mapped(cx, kernel, x.without_data(), x)

    return infer


def binary(kernel: Kernel, dtype: DType | None = None) -> Callable[..., Tensor]:
    def infer(cx: Context, first: Tensor, *others: Tensor) -> Tensor:
        for other in others:
            first = combined(cx, kernel, first, other, dtype)
        return first

    return infer


for name, kernel in UNARY.items():
    ONNX.rule(f"onnx.{name}")(unary(kernel))
for name, kernel in BINARY.items():
    ONNX.rule(f"onnx.{name}", dtype_from="first")(binary(kernel))
for name, kernel in COMPARISONS.items():
    ONNX.rule(f"onnx.{name}", dtype_from=dtypes.BOOL)(binary(kernel, dtypes.BOOL))


@ONNX.rule(*APPROXIMATED)
def approximated(cx: Context, x: Tensor) -> Tensor:
    return x.without_data()


@ONNX.rule("onnx.Log")
def log(cx: Context, x: Tensor) -> Tensor:
    return elements.bounded(Kernel("log"), x.without_data(), x)


@ONNX.rule("onnx.IsNaN", dtype_from=dtypes.BOOL)
def is_nan(cx: Context, x: Tensor) -> Tensor:
    return mapped(cx, Kernel("isnan"), x.with_dtype(dtypes.BOOL), x)


@ONNX.rule("onnx.IsInf", dtype_from=dtypes.BOOL)
def is_inf(
    cx: Context, x: Tensor, *, detect_negative: bool = True, detect_positive: bool = True
) -> Tensor:
    kernel = Kernel(lambda a: np.isinf(a) & np.where(a > 0, detect_positive, detect_negative))
    return mapped(cx, kernel, x.with_dtype(dtypes.BOOL), x)


def _check_divisor(cx: Context, divisor: Tensor) -> bool:
    """Whether it holds integers, of which a 0 fails, even with nothing to divide."""
    if not (divisor.dtype and divisor.dtype.is_integer):
        return False
    known = divisor.elements if divisor.rank in (0, 1) else None
    for each in [None] if known is None else known:
        if each is None:
            cx.may_fail_on_contents()
        elif each == 0:
            cx.may_fail("it divides by 0")
        else:
            cx.require_nonzero(each, "the divisor")
    return True


@ONNX.rule("onnx.Div", dtype_from="a")
def div(cx: Context, a: Tensor, b: Tensor) -> Tensor:
    """Integers are divided toward zero."""
    whole = _check_divisor(cx, b)
    return combined(cx, elements.TRUNC_DIV if whole else elements.TRUE_DIV, a, b)


@ONNX.rule("onnx.Mod", dtype_from="a")
def mod(cx: Context, a: Tensor, b: Tensor, *, fmod: bool = False) -> Tensor:
    _check_divisor(cx, b)
    return combined(cx, elements.TRUNC_MOD if fmod else elements.FLOOR_MOD, a, b)


@ONNX.rule("onnx.BitShift", dtype_from="x")
def bit_shift(cx: Context, x: Tensor, y: Tensor, *, direction: str) -> Tensor:
    return combined(cx, elements.SHIFT_LEFT if direction == "LEFT" else elements.SHIFT_RIGHT, x, y)


def _exact_power(base: Any, exponent: Any) -> Any:
    """None unless float32 holds the very result: only then do all runtimes agree."""
    wide = base.astype("float64") ** exponent.astype("float64")
    exact = wide == (wide.astype("float32") if base.dtype.kind == "f" else wide.astype("int32"))
    return wide if np.all(exact) else None


@ONNX.rule("onnx.Pow", dtype_from="x")
def power(cx: Context, x: Tensor, y: Tensor) -> Tensor:
    """The exponent may have another dtype."""
    if 0 < cx.opset < NUMPY_BROADCASTING:
        cx.may_fail(OLD_BROADCAST)
        return x.without_data()
    result = x.with_shape(broadcast_shapes(cx, x.shape, y.shape))
    kernel = through_doubles(cx, elements.POW, x.dtype)._replace(numeric=_exact_power)
    return mapped(cx, kernel, result, x, y)


@ONNX.rule("onnx.Mean", dtype_from="first")
def mean(cx: Context, first: Tensor, *others: Tensor) -> Tensor:
    total, count = (
        reduce(lambda a, b: combined(cx, elements.ADD, a, b), others, first),
        1 + len(others),
    )
    if count.bit_count() > 1:  # onnxruntime multiplies by a rounded reciprocal
        return total.without_data()
    return combined(cx, elements.TRUE_DIV, total, filled(cx, total.with_shape(()), count))


@ONNX.rule("onnx.Where", dtype_from="x")
def where(cx: Context, condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    result = Tensor(broadcast_shapes(cx, condition.shape, x.shape, y.shape), one_dtype(cx, x, y))
    return mapped(cx, elements.SELECT, result, condition, x, y)


@ONNX.rule("onnx.Clip", dtype_from="input")
def clip(
    cx: Context,
    input: Tensor,
    min: Tensor | float | None = None,
    max: Tensor | float | None = None,
) -> Tensor:
    """The limits are attributes before opset 11. If they cross, `max` wins."""
    if (min is None or max is None) and input.dtype and input.dtype.is_float:
        array = numbers_in(input)
        if array is not None and np.isinf(array).any():
            return input.without_data()  # an omitted limit may be the largest finite number
    for kernel, limit in ((elements.MAXIMUM, min), (elements.MINIMUM, max)):
        if isinstance(limit, float):
            limit = filled(cx, input.with_shape(()), limit)
        if limit is not None:
            input = mapped(cx, kernel, input.without_data(), input, limit)
    return input


@ONNX.rule("onnx.PRelu", dtype_from="x")
def prelu(cx: Context, x: Tensor, slope: Tensor) -> Tensor:
    """By the specification only the slope is stretched, but onnxruntime stretches `x` too."""
    if 0 < cx.opset < NUMPY_BROADCASTING:  # the slope is then one for each channel
        cx.may_fail(OLD_BROADCAST)
        return x.without_data()
    return Tensor(broadcast_shapes(cx, x.shape, slope.shape), one_dtype(cx, x, slope))


@ONNX.rule("onnx.GeGLU", "onnx.StringConcat", dtype_from="a")
@ONNX.rule("onnx.SwiGLU", since=28, dtype_from="a")
def paired(cx: Context, a: Tensor, b: Tensor) -> Tensor:
    if cx.op_name.endswith("GLU") and a.shape != b.shape:
        cx.may_fail("runtimes differ in whether they broadcast its operands")
    return Tensor(broadcast_shapes(cx, a.shape, b.shape), one_dtype(cx, a, b))


@ONNX.rule(*microsoft("BiasGelu FastGelu BiasAdd"), dtype_from="x")
def biased_activation(cx: Context, x: Tensor, bias: Tensor | None = None) -> Tensor:
    if bias:
        require_broadcastable(cx, bias.shape, x.shape, "the bias")
        if bias.shape and x.shape and not cx.equal(bias.shape[-1], x.shape[-1]):
            cx.may_fail("onnxruntime does not stretch a bias of one element")
    return x.without_data()


@ONNX.rule("onnx.Cast")
def cast_to(cx: Context, input: Tensor, *, to: int) -> Tensor:
    result = cast(cx, input, dtype_of_code(cx, to))
    if result.dtype and _is_lost_size(input, result):
        # It gets a symbol, or it would hide the sizes to which it is joined.
        shape = result.static_shape or ()
        numbers = [cx.unknown_size(-dims.INT64_MAX - 1) for _ in range(*shape or [1])]
        return Tensor.of(numbers, result.dtype, shape)
    return result


def _is_lost_size(real: Tensor, whole: Tensor) -> bool:
    """Whether a few floats, which we could not compute after all, become sizes."""
    if not (whole.data and whole.dtype in SIZE_DTYPES and real.dtype and real.dtype.is_float):
        return False
    shape = whole.data.shape
    return len(shape) <= 1 and sum(shape) <= MOST_SIZES and whole.array is None


@ONNX.rule("onnx.CastLike", dtype_from="target_type")
def cast_like(cx: Context, input: Tensor, target_type: Tensor) -> Tensor:
    return cast(cx, input, target_type.dtype)


@ONNX.rule("onnx.BitCast")
def bit_cast(cx: Context, input: Tensor, *, to: int) -> Tensor:
    result = input.with_dtype(dtype_of_code(cx, to))
    if not (result.dtype and result.dtype.is_integer and (name := result.dtype.numpy_name)):
        return result
    return result.computed(lambda array: np.array(array).view(name), input)
