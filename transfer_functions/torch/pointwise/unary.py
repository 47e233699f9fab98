"""Functions of one tensor."""

from collections.abc import Callable

from shapeinfer.rules import Abstract, Context, Dim, Scalar, Tensor, dtypes
from transfer_functions.common import elements as el
from transfer_functions.common import ratios
from transfer_functions.common.elements import Kernel
from transfer_functions.common.libraries import np
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import aten
from transfer_functions.torch.pointwise.combining import (
    DTypeRule,
    always_bool,
    evaluated,
    pointwise,
    same,
)
from transfer_functions.torch.promotion import to_float, to_real

# Each row has the names of one function, and its kernel: None where we do not evaluate it.
Table = dict[str, Kernel | None]

KEEPS_DTYPE: Table = {
    "neg negative prims.neg": el.NEG,
    "sgn": el.SIGN,
    "sign prims.sign": el.SIGN._replace(numeric=lambda x: (x > 0).astype("int8") - (x < 0)),
    "floor prims.floor": el.FLOOR,
    "ceil prims.ceil": el.CEIL,
    "trunc fix prims.trunc": el.TRUNC,
    "round prims.round": el.ROUND,
    "frac": Kernel(lambda x: x - np.trunc(x)),
    "_conj_physical prims.conj_physical": Kernel("conj"),
    "round.decimals special_round nan_to_num": None,
}
GIVES_FLOAT: Table = {
    "sqrt prims.sqrt": Kernel("sqrt"),
    "rsqrt prims.rsqrt": Kernel(lambda x: 1 / np.sqrt(x)),
    "reciprocal prims.reciprocal": Kernel(lambda x: 1 / x, None, ratios.inverse),
    "prims.cbrt": Kernel("cbrt"),
    "exp prims.exp": Kernel("exp"),
    "exp2 special_exp2 prims.exp2": Kernel("exp2"),
    "expm1 special_expm1 prims.expm1": Kernel("expm1"),
    "log prims.log": Kernel("log"),
    "log2 prims.log2": Kernel("log2"),
    "log10 prims.log10": Kernel("log10"),
    "log1p special_log1p prims.log1p": Kernel("log1p"),
    "sigmoid special_expit": Kernel(lambda x: 1 / (1 + np.exp(-x))),
    "deg2rad": Kernel("deg2rad"),
    "rad2deg": Kernel("rad2deg"),
    "sinc special_sinc": Kernel("sinc"),
    **{f"{f} prims.{f}": Kernel(f) for f in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{
        f"a{f} arc{f} prims.a{f}": Kernel(f"arc{f}")
        for f in ("sin", "cos", "tan", "sinh", "cosh", "tanh")
    },
    """
    erf erfc erfinv logit lgamma digamma i0
    special_erf special_erfc special_erfcx special_erfinv special_logit special_entr
    special_gammaln special_digamma special_psi
    special_ndtr special_ndtri special_log_ndtr special_airy_ai
    special_i0 special_i0e special_i1 special_i1e special_spherical_bessel_j0
    special_bessel_j0 special_bessel_j1 special_bessel_y0 special_bessel_y1
    special_modified_bessel_i0 special_modified_bessel_i1
    special_modified_bessel_k0 special_modified_bessel_k1
    special_scaled_modified_bessel_k0 special_scaled_modified_bessel_k1
    prims.erf prims.erfc prims.erfcx prims.erf_inv prims.lgamma prims.digamma prims.ndtri
    prims.bessel_i0 prims.bessel_i0e prims.bessel_i1 prims.bessel_i1e
    prims.bessel_j0 prims.bessel_j1 prims.spherical_bessel_j0
    """: None,
}
GIVES_BOOL: Table = {
    "logical_not": el.NOT,
    "isnan": Kernel("isnan", lambda _: 0),
    "isinf": Kernel("isinf", lambda _: 0),
    "isposinf": Kernel("isposinf", lambda _: 0),
    "isneginf": Kernel("isneginf", lambda _: 0),
    "isfinite prims.isfinite": Kernel("isfinite", lambda _: 1),
    "isreal": Kernel("isreal", lambda _: 1),
    "signbit prims.signbit": Kernel("signbit"),
}


def unary(
    kernel: Kernel | None, computes_in: DTypeRule = same, gives: DTypeRule = same
) -> Callable[[Context, Tensor], Tensor]:
    def infer(cx: Context, self: Tensor) -> Tensor:
        dtype = computes_in(self.dtype)
        return evaluated(cx, kernel, Tensor(self.shape, gives(dtype)), dtype, self)

    return infer


def declare(table: Table, computes_in: DTypeRule = same, gives: DTypeRule = same) -> None:
    for names, kernel in table.items():
        TORCH.rule(*aten(names))(unary(kernel, computes_in, gives))


declare(KEEPS_DTYPE)
declare(GIVES_FLOAT, to_float)
declare(GIVES_BOOL, gives=always_bool)
declare({"abs absolute prims.abs prim.abs": el.ABS}, gives=to_real)
declare({"angle": None}, to_float, to_real)
TORCH.rule("aten.conj_physical", may_return="self")(
    unary(Kernel("conj"))
)  # a real tensor is not copied


@TORCH.rule("aten.bitwise_not", "prims.bitwise_not")
def bitwise_not(cx: Context, self: Tensor) -> Tensor:
    return pointwise(cx, el.NOT if self.dtype is dtypes.BOOL else el.BIT_NOT, [self])


@TORCH.rule("aten.square")
def square(cx: Context, self: Tensor) -> Tensor:
    return pointwise(cx, el.POW, [self, Scalar("int", 2)])


@TORCH.rule("aten.mvlgamma", "aten.special_multigammaln")
def mvlgamma(cx: Context, self: Tensor, p: Dim) -> Tensor:
    cx.require_at_least(p, 1, "`p`")
    return self.with_dtype(to_float(self.dtype))


@TORCH.rule("aten.polygamma", "aten.special_polygamma")
def polygamma(cx: Context, n: Dim, self: Tensor) -> Tensor:
    cx.require_at_least(n, 0, "`n`")
    return self.with_dtype(to_float(self.dtype))


@TORCH.rule("aten.polygamma_", writes="self")
def polygamma_in_place(cx: Context, self: Abstract, n: Dim) -> Abstract:
    """Unlike other in-place forms, it has its operands in another order than its op."""
    cx.require_at_least(n, 0, "`n`")
    return self.without_data() if isinstance(self, Tensor) else self


@TORCH.rule("aten.frexp.Tensor", "prims.frexp")
def frexp(cx: Context, self: Tensor) -> tuple[Tensor, Tensor]:
    return self.without_data(), self.with_dtype(dtypes.INT32)
