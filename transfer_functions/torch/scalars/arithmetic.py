"""Arithmetic on numbers outside tensors. An int has 64 bits, and a float is a float64."""

from collections.abc import Callable
from typing import Any

from shapeinfer.dialects import ir
from shapeinfer.rules import Context, Dim, Ratio, Scalar, dims, dtypes
from transfer_functions.common import elements as el
from transfer_functions.common import ratios
from transfer_functions.common.elements import Kernel, compute, converted
from transfer_functions.common.libraries import np
from transfer_functions.common.overflow import provided_within, wrapped
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import aten

DTYPE_OF_KIND = {
    "bool": dtypes.BOOL,
    "int": dtypes.INT64,
    "float": dtypes.FLOAT64,
    "complex": dtypes.COMPLEX128,
}
# TorchScript takes an int through a narrower type here, and compilers do not. Up to what size:
NARROWING = {
    **dict.fromkeys(aten("fabs.Scalar round.Scalar"), 2**24),
    **dict.fromkeys(aten("floor.Scalar ceil.Scalar neg.Scalar prim.abs.Scalar"), 2**31 - 1),
    **dict.fromkeys(aten("floor.int ceil.int"), 2**53),
}
ELEMENTARY = "sqrt exp expm1 log log10 log1p sin cos tan sinh cosh tanh".split()  # noqa: SIM905
INVERSES = {f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan")}
# And here it computes in float32, if it is given an int.
IN_FLOAT32 = {f"aten.{name}.Scalar" for name in (*ELEMENTARY, *INVERSES)}


def number(cx: Context, kind: Any, value: el.Element | None) -> Scalar:
    """The value as a scalar of this kind. An int or a bool that is not known gets a symbol."""
    known = converted(cx, value, DTYPE_OF_KIND[kind]) if kind in DTYPE_OF_KIND else None
    if known is None and kind in ("bool", "int"):
        known = cx.unknown_int() if kind == "int" else cx.data_dependent(0, 1)
    return Scalar(kind, known)


def widest_kind(*operands: Scalar) -> str:
    kinds = {operand.kind for operand in operands}
    return next((kind for kind in ("complex", "float", "number") if kind in kinds), "int")


def calculated(
    cx: Context, kernel: Kernel | None, *operands: Scalar, gives: str | None = None
) -> Scalar:
    """Without `gives`, ints give an int, and a float among them makes it a float."""
    kind = widest_kind(*operands)
    if gives == "float" and kind == "int":
        kind = "float"
    value = None
    if kernel and kind in DTYPE_OF_KIND:
        dtype, result = DTYPE_OF_KIND[kind], DTYPE_OF_KIND[gives or kind]
        values = [converted(cx, operand.value, dtype) for operand in operands]
        value = compute(cx, kernel, dtype, *values, result=result)
    return number(cx, gives or kind, value)


def _is_taken_whole(cx: Context, operand: Scalar) -> bool:
    name = cx.op_name.removeprefix("torch.")
    if operand.kind != "int":
        return True
    if (limit := NARROWING.get(name)) is None:
        return name not in IN_FLOAT32
    reason = "an int is small enough for TorchScript and compilers to agree on it"
    return provided_within(cx, converted(cx, operand.value, dtypes.INT64), -limit, limit, reason)


def function(kernel: Kernel | None, gives: str | None = None) -> Callable[..., Scalar]:
    def infer(cx: Context, *operands: Scalar) -> Scalar:
        is_followed = all(_is_taken_whole(cx, operand) for operand in operands)
        result = calculated(cx, kernel if is_followed else None, *operands, gives=gives)
        if gives == "int" and widest_kind(*operands) != "int" and not result.is_constant:
            cx.may_fail_on_contents()  # an infinity has no int
        return result

    return infer


def overloads(stem: str, suffixes: str = "int float int_float float_int") -> str:
    return " ".join(f"{stem}.{suffix}" for suffix in suffixes.split())


def real(stem: str) -> str:
    return f"{stem} {overloads(stem)}"


def any_number(stem: str) -> str:
    mixed = "complex int_complex complex_int float_complex complex_float"
    return f"{real(stem)} {overloads(stem, mixed)}"


def unary(stem: str) -> str:
    return overloads(stem, "int float Scalar")


# For each kind of result (None is that of the operands): the names of a function, and its kernel.
FUNCTIONS: dict[str | None, dict[str, Kernel | None]] = {
    None: {
        any_number("add"): el.ADD,
        any_number("sub"): el.SUB,
        any_number("mul"): el.MUL,
        real("prim.min"): el.MINIMUM._replace(numeric=min),  # unlike numpy's, with a NaN
        real("prim.max"): el.MAXIMUM._replace(numeric=max),
        unary("neg") + " neg.complex": el.NEG,
        unary("prim.abs"): el.ABS,
        "__and__.int": el.BIT_AND,
        "__or__.int": el.BIT_OR,
        "__xor__.int": el.BIT_XOR,
        "__lshift__.int": el.SHIFT_LEFT,
        "__rshift__.int": el.SHIFT_RIGHT,
        "gcd.int": Kernel("gcd"),
    },
    "bool": {
        real("eq") + " eq.bool": el.EQ,
        real("ne") + " ne.bool": el.NE,
        real("lt"): el.LT,
        real("le"): el.LE,
        real("gt"): el.GT,
        real("ge"): el.GE,
        "__not__": el.NOT,
        "__and__.bool": el.AND,
        "__or__.bool": el.OR,
        "__xor__.bool": el.XOR,
        "Bool.int Bool.float": el.IDENTITY,
        "isnan.float": Kernel("isnan", real=lambda _: 0),
        "isinf.float": Kernel("isinf", real=lambda _: 0),
        "isfinite.float": Kernel("isfinite", real=lambda _: 1),
    },
    "int": {
        "Int.bool Int.float Int.Scalar": el.TRUNC,
        unary("floor"): el.FLOOR,
        unary("ceil"): el.CEIL,
    },
    "float": {
        "Float.bool Float.Scalar": el.IDENTITY,
        unary("round"): el.ROUND,
        unary("fabs"): el.ABS,
        "fmod fmod.float fmod.int_float fmod.float_int": el.TRUNC_MOD,
        overloads("pow"): el.POW,
        **{unary(name): Kernel(name) for name in ELEMENTARY},
        **{unary(name): Kernel(kernel) for name, kernel in INVERSES.items()},
        overloads("atan2"): Kernel("arctan2"),
    },
}

for _kind, _table in FUNCTIONS.items():
    for _names, _kernel in _table.items():
        TORCH.rule(*aten(_names))(function(_kernel, _kind))


def dividing(kernel: Kernel) -> Callable[[Context, Scalar, Scalar], Scalar]:
    def infer(cx: Context, a: Scalar, b: Scalar) -> Scalar:
        if widest_kind(a, b) == "int":
            cx.require_nonzero(converted(cx, b.value, dtypes.INT64), "the divisor")
        elif not (b.is_constant and b.value):
            cx.may_fail("it may divide by a float that is 0")
        return calculated(cx, kernel, a, b)

    return infer


# TorchScript takes the floor of the rounded quotient: 1.0 // 0.1 is 10.0, where Python has 9.0.
_FLOOR_DIV = el.FLOOR_DIV._replace(numeric=lambda a, b: np.floor(a / b))
TORCH.rule(*aten(real("floordiv")))(dividing(_FLOOR_DIV))


def _float_remainder(a: Any, b: Any) -> Any:
    """TorchScript adds the divisor on the way, which loses digits if that is large."""
    return a % b if a % b == np.fmod(b + np.fmod(a, b), b) else None


@TORCH.rule(*aten(real("remainder")))
def remainder(cx: Context, a: Scalar, b: Scalar) -> Scalar:
    result = dividing(el.FLOOR_MOD._replace(numeric=_float_remainder))(cx, a, b)
    if widest_kind(a, b) != "int":
        return result
    reason = "a divisor does not overflow when TorchScript adds it to a remainder"
    is_safe = provided_within(cx, converted(cx, b.value, dtypes.INT64), -(2**62), 2**62, reason)
    return result if is_safe else number(cx, "int", None)


TORCH.rule("aten.__round_to_zero_floordiv.int")(dividing(el.TRUNC_DIV))


@TORCH.rule("aten.div", "aten.div.int", "aten.div.float")
def div(cx: Context, a: Scalar, b: Scalar) -> Scalar:
    return calculated(cx, el.TRUE_DIV, a, b, gives="float")


@TORCH.rule("aten.Float.int")
def float_of_int(cx: Context, a: Scalar) -> Scalar:
    """TorchScript goes through float32, and compilers do not."""
    value = converted(cx, a.value, dtypes.FLOAT64)
    if isinstance(value, Ratio):
        return Scalar("float", ratios.held_as_well(value, dtypes.FLOAT32))
    return Scalar("float", value if value == converted(cx, a.value, dtypes.FLOAT32) else None)


@TORCH.rule("aten.fmod.int")
def fmod_of_ints(cx: Context, a: Dim, b: Dim) -> Scalar:
    """It gives a float. But the fx importer writes Python's `%` so, and then declares an int."""
    declared = cx.result_types[0]
    if not (isinstance(declared, ir.ScalarType) and declared.kind == "int"):
        return calculated(cx, el.TRUNC_MOD, Scalar("int", a), Scalar("int", b), gives="float")
    cx.require_nonzero(b, "the divisor")
    reason = "a remainder is of numbers that are not negative, where C and Python agree"
    agree = all(provided_within(cx, each, 0, dims.INT64_MAX, reason) for each in (a, b))
    return number(cx, "int", a % b if agree else None)


@TORCH.rule("aten.pow.int_to_int")
def pow_of_ints(cx: Context, a: Scalar, b: Scalar) -> Scalar:
    cx.may_fail_on_contents()
    return calculated(cx, el.POW, a, b)


@TORCH.rule("aten.divmod.int")
def divmod_(cx: Context, x: Dim, y: Dim) -> tuple[Dim, Dim]:
    cx.require_nonzero(y, "the divisor")
    return wrapped(cx, x // y, dtypes.INT64), x % y


def provided_span(cx: Context, span: Dim) -> bool:
    reason = "the span of a range does not overflow int64"
    return provided_within(cx, span, -dims.INT64_MAX, dims.INT64_MAX, reason)


@TORCH.rule("aten.__range_length")
def range_length(cx: Context, lo: Dim, hi: Dim, step: Dim) -> Dim:
    cx.require_nonzero(step, "the step")
    if not provided_span(cx, hi - lo):
        return cx.unknown_int(like=hi - lo)
    return dims.maximum(dims.ceil_div(hi - lo, step), 0)


@TORCH.rule("aten.__derive_index")
def derive_index(cx: Context, index: Dim, start: Dim, step: Dim) -> Dim:
    return wrapped(cx, start + index * step, dtypes.INT64)
