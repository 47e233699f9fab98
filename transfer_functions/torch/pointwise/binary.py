"""Functions of two operands, either of which may be a scalar."""

from collections.abc import Callable

from shapeinfer.rules import Context, Ratio, Scalar, Tensor, dims, dtypes
from transfer_functions.common import elements as el
from transfer_functions.common import ratios
from transfer_functions.common.elements import Kernel
from transfer_functions.common.emptiness import require_unless_empty
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import aten
from transfer_functions.torch.pointwise.combining import (
    DTypeRule,
    Operand,
    always_bool,
    common_shape,
    evaluated,
    kind_of,
    pointwise,
    same,
)
from transfer_functions.torch.pointwise.unary import Table
from transfer_functions.torch.promotion import (
    category,
    declared_dtype,
    result_type,
    to_complex,
    to_float,
)

ONE = Scalar("int", 1)


def both(stems: str) -> str:
    return " ".join(f"{stem}.Tensor {stem}.Scalar" for stem in stems.split())


def bitwise(name: str) -> str:
    return f"{both(f'bitwise_{name} __{name}__')} bitwise_{name}.Scalar_Tensor prims.bitwise_{name}"


def shift(side: str) -> str:
    overloads = (f"bitwise_{side}_shift.{o}" for o in ("Tensor", "Tensor_Scalar", "Scalar_Tensor"))
    return " ".join([*overloads, both(f"__{side[0]}shift__")])


def special(stems: str, overloads: str) -> str:
    suffixes = ["", *(f".{overload}" for overload in overloads.split())]
    return " ".join(f"special_{stem}{suffix}" for stem in stems.split() for suffix in suffixes)


POLYNOMIALS = """
    chebyshev_polynomial_t chebyshev_polynomial_u chebyshev_polynomial_v chebyshev_polynomial_w
    shifted_chebyshev_polynomial_t shifted_chebyshev_polynomial_u
    shifted_chebyshev_polynomial_v shifted_chebyshev_polynomial_w
    hermite_polynomial_h hermite_polynomial_he laguerre_polynomial_l legendre_polynomial_p
"""

PROMOTES: Table = {
    both("mul multiply") + " prims.mul": el.MUL,
    "prims.add": el.ADD,
    "prims.sub": el.SUB,
    "pow.Tensor_Tensor pow.Tensor_Scalar pow.Scalar prims.pow": el.POW,
    "maximum max.other clamp_min clamp_min.Tensor prims.maximum": el.MAXIMUM,
    "minimum min.other clamp_max clamp_max.Tensor prims.minimum": el.MINIMUM,
    "fmax prims.fmax": el.MAXIMUM._replace(numeric="fmax"),
    "fmin prims.fmin": el.MINIMUM._replace(numeric="fmin"),
    bitwise("and"): el.BIT_AND,
    bitwise("or"): el.BIT_OR,
    bitwise("xor"): el.BIT_XOR,
    shift("left") + " prims.shift_left": Kernel(el.SHIFT_LEFT.numeric),
    shift("right") + " prims.shift_right_arithmetic": el.SHIFT_RIGHT,
    "gcd prims.gcd": Kernel("gcd"),
    "hypot prims.hypot": Kernel("hypot"),
    "logaddexp": Kernel("logaddexp"),
    "logaddexp2": Kernel("logaddexp2"),
    "nextafter prims.nextafter": Kernel("nextafter"),
    both("_add_relu")
    + """
    lcm heaviside igamma igammac special_gammainc special_gammaincc prims.igamma prims.igammac
    _prelu_kernel
    """: None,
}
GIVES_FLOAT: Table = {
    both("divide true_divide"): el.TRUE_DIV,
    "atan2 arctan2 prims.atan2": Kernel("arctan2"),
    both("copysign"): Kernel("copysign"),
    "xlogy.Tensor xlogy.Scalar_Self xlogy.Scalar_Other prims.zeta": None,
    special("xlogy xlog1py zeta", "self_scalar other_scalar"): None,
    special(POLYNOMIALS, "x_scalar n_scalar"): None,
}
COMPARES: Table = {
    both("eq") + " prims.eq": el.EQ,
    both("ne not_equal") + " prims.ne": el.NE,
    both("lt less") + " prims.lt": el.LT,
    both("le less_equal") + " prims.le": el.LE,
    both("gt greater") + " prims.gt": el.GT,
    both("ge greater_equal") + " prims.ge": el.GE,
    "logical_and": el.AND,
    "logical_or": el.OR,
    "logical_xor": el.XOR,
    "isclose": None,
}
DIVIDES = {
    "floor_divide floor_divide.Scalar": el.FLOOR_DIV,
    both("remainder") + " remainder.Scalar_Tensor prims.remainder": el.FLOOR_MOD,
    both("fmod") + " prims.fmod": el.TRUNC_MOD,
}

Binary = Callable[[Context, Operand, Operand], Tensor]


def binary(kernel: Kernel | None, computes_in: DTypeRule = same, gives: DTypeRule = same) -> Binary:
    def infer(cx: Context, self: Operand, other: Operand) -> Tensor:
        return pointwise(cx, kernel, (self, other), computes_in, gives)

    return infer


def declare(table: Table, computes_in: DTypeRule = same, gives: DTypeRule = same) -> None:
    for names, kernel in table.items():
        TORCH.rule(*aten(names))(binary(kernel, computes_in, gives))


declare(PROMOTES)
declare(GIVES_FLOAT, to_float)
declare(COMPARES, gives=always_bool)
declare({"complex polar": None}, gives=to_complex)


# Sums


def _scaled_sum(cx: Context, kernel: Kernel, a: Operand, b: Operand, alpha: Scalar) -> Tensor:
    if alpha.value == 1:
        return pointwise(cx, kernel, (a, b))
    result = pointwise(cx, None, (a, b))
    if isinstance(alpha.value, float) and not ratios.is_short_fraction(alpha.value):
        return result  # the product may be inexact, and a fused multiply-add does not round it
    scaled = evaluated(cx, el.MUL, result, result.dtype, b, alpha)
    return evaluated(cx, kernel, result, result.dtype, a, scaled)


@TORCH.rule(*aten(both("add")))
def add(cx: Context, self: Operand, other: Operand, alpha: Scalar = ONE) -> Tensor:
    return _scaled_sum(cx, el.ADD, self, other, alpha)


@TORCH.rule(*aten(both("sub subtract")))
def sub(cx: Context, self: Operand, other: Operand, alpha: Scalar = ONE) -> Tensor:
    return _scaled_sum(cx, el.SUB, self, other, alpha)


@TORCH.rule(*aten(both("rsub")))
def rsub(cx: Context, self: Operand, other: Operand, alpha: Scalar = ONE) -> Tensor:
    return _scaled_sum(cx, el.SUB, other, self, alpha)


# Quotients


def _divided(cx: Context, kernel: Kernel, self: Operand, other: Operand) -> Tensor:
    """An integer division by 0 raises."""
    result = pointwise(cx, kernel, (self, other))
    if not (result.dtype and result.dtype.is_float):
        divisor = other.value if isinstance(other, Scalar) and other.kind == "int" else None
        if (
            not isinstance(divisor, float | complex | Ratio | None)
            and divisor != 0
            and result.shape is not None
        ):
            what = "the divisor must not be 0"
            require_unless_empty(cx, dims.differs(divisor, 0), result.shape, what)
        elif not (isinstance(other, Scalar) and other.is_constant and other.value):
            cx.may_fail_on_contents()
    return result


def dividing(kernel: Kernel) -> Binary:
    def infer(cx: Context, self: Operand, other: Operand) -> Tensor:
        return _divided(cx, kernel, self, other)

    return infer


for _names, _kernel in DIVIDES.items():
    TORCH.rule(*aten(_names))(dividing(_kernel))


@TORCH.rule(*aten(both("div")))
def true_div(cx: Context, self: Operand, other: Operand) -> Tensor:
    """torch-mlir writes ONNX's division of integers so, and declares an integer result."""
    declared = declared_dtype(cx)
    if declared and declared.is_integer and declared is result_type(self, other):
        return _divided(cx, el.TRUNC_DIV, self, other)
    return pointwise(cx, el.TRUE_DIV, (self, other), to_float)


def _divided_somehow(cx: Context, self: Operand, other: Operand) -> Tensor:
    result = pointwise(cx, None, (self, other))
    return result if to_float(result.dtype) is result.dtype else result.with_dtype(None)


@TORCH.rule(
    *aten("div.Tensor_mode div.Scalar_mode divide.Tensor_mode divide.Scalar_mode"),
    otherwise=_divided_somehow,
)
def div(cx: Context, self: Operand, other: Operand, rounding_mode: str | None = None) -> Tensor:
    if rounding_mode is None:
        return pointwise(cx, el.TRUE_DIV, (self, other), to_float)
    if rounding_mode not in ("floor", "trunc"):
        cx.fail(f'the rounding mode must be "floor" or "trunc", but is "{rounding_mode}"')
    return _divided(cx, el.FLOOR_DIV if rounding_mode == "floor" else el.TRUNC_DIV, self, other)


@TORCH.rule("prims.div")
def prims_div(cx: Context, self: Operand, other: Operand) -> Tensor:
    """Integers are divided as in C."""
    if self.dtype is None:
        return _divided_somehow(cx, self, other)
    return div(cx, self, other, "trunc" if self.dtype.is_integer else None)


@TORCH.rule(*aten("float_power.Tensor_Tensor float_power.Tensor_Scalar float_power.Scalar"))
def float_power(cx: Context, self: Operand, exponent: Operand) -> Tensor:
    kinds = {kind_of(each) for each in (self, exponent)}
    dtype = dtypes.COMPLEX128 if "complex" in kinds else None if None in kinds else dtypes.FLOAT64
    result = Tensor(common_shape(cx, self, exponent), dtype)
    return evaluated(cx, el.POW, result, dtype, self, exponent)


@TORCH.rule(*aten("isin.Tensor_Tensor isin.Tensor_Scalar isin.Scalar_Tensor"))
def isin(cx: Context, elements: Operand, test_elements: Operand) -> Tensor:
    return Tensor(common_shape(cx, elements), dtypes.BOOL)


@TORCH.rule("aten.ldexp.Tensor")
def ldexp(cx: Context, self: Tensor, other: Tensor) -> Tensor:
    """It is `self * 2.0**other`, but an integer exponent never changes the dtype of a float."""
    result = pointwise(cx, None, (self, other.with_dtype(to_float(other.dtype))))
    if self.dtype and other.dtype and self.dtype.is_float and category(other.dtype) < 2:
        return result.with_dtype(self.dtype)
    return result
