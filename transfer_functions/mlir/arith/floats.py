"""Floats, and the casts between them and integers."""

import math
from collections.abc import Callable
from typing import Any

from shapeinfer.rules import Dim, dims, dtypes
from transfer_functions.common import elements
from transfer_functions.common.elements import Element, Kernel
from transfer_functions.common.libraries import np
from transfer_functions.common.overflow import wrapped_exactly
from transfer_functions.mlir.arith import integers
from transfer_functions.mlir.arith.integers import Meaning, Site


def _by(kernel: Kernel) -> Meaning:
    def meaning(site: Site, *values: Element) -> Any:
        return elements.compute(site.cx, kernel, site.source, *values, result=site.target)

    return meaning


def _rounded_once(function: str | Callable[..., Any]) -> Meaning:
    """Computed in float64, so that a narrower result is the nearest one."""
    exact = Kernel(function)
    return _by(Kernel(lambda *arrays: np.asarray(exact.on_arrays(*map(np.float64, arrays)))))


def _extreme(kernel: Kernel, *, skips_nan: bool) -> Meaning:
    def numeric(a: Any, b: Any) -> Any:
        if skips_nan and (np.isnan(a) or np.isnan(b)):
            return b if np.isnan(a) else a
        if a == b:  # -0 is below 0
            return a if np.signbit(a) == (kernel is elements.MINIMUM) else b
        return kernel.on_arrays(a, b)

    return _by(kernel._replace(numeric=numeric))


def _round_away(a: Any) -> Any:
    whole = np.trunc(a)
    return whole + np.sign(a) if abs(a - whole) >= 0.5 else whole


def _fma(site: Site, a: Element, b: Element, c: Element) -> Any:
    """The product of two narrower floats is exact in float64."""
    if site.source is dtypes.FLOAT64:
        return None
    return _rounded_once(lambda a, b, c: a * b + c)(site, a, b, c)


def _fpowi(site: Site, base: Element, exponent: Dim) -> Any:
    """Machines multiply in different orders, which only a square does not show."""
    if exponent == 2:
        return _by(elements.MUL)(site, base, base)
    return {0: 1.0, 1: base}.get(exponent) if isinstance(exponent, int) else None


_ORDERS = (elements.EQ, elements.GT, elements.GE, elements.LT, elements.LE, elements.NE)


def _cmpf(site: Site, a: Element, b: Element) -> Any:
    """The predicates are `false`, six ordered ones, `ord`, six unordered ones, `uno`, `true`."""
    predicate: int = site.op.attrs["predicate"]
    if any(isinstance(each, float) and math.isnan(each) for each in (a, b)):
        return int(predicate >= 8)
    if predicate in (0, 7, 14, 15):
        return int(predicate in (7, 15))
    return _by(_ORDERS[predicate % 7 - 1])(site, a, b)


def _resize(site: Site, value: Element) -> Any:
    to_nearest = not site.op.attrs.get("roundingmode")
    return elements.converted(site.cx, value, site.target) if to_nearest else None


def _from_integer(view: Callable[[Site, Dim], Dim]) -> Meaning:
    def meaning(site: Site, value: Dim) -> Any:
        return elements.converted(site.cx, view(site, value), site.target)

    return meaning


def _to_integer(*, signed: bool) -> Meaning:
    def meaning(site: Site, value: Element) -> Any:
        if not isinstance(value, float):
            return elements.converted(site.cx, value, site.target) if site.target.bits > 1 else None
        low = -(1 << site.target.bits - 1) if signed else 0
        in_range = low <= int(value) < low + (1 << site.target.bits)
        return wrapped_exactly(int(value), site.target) if in_range else None

    return meaning


def _bitcast(site: Site, value: Element) -> Any:
    source, target = site.source.numpy_name, site.target.numpy_name
    if site.source is site.target:
        return value
    if dims.is_symbolic(value) or value != value or not (source and target):  # NaNs lose their bits
        return None
    return np.array(value, source).view(target).item()


def _is_normal(a: Any) -> Any:
    return np.isfinite(a) & (abs(a) >= np.finfo(a.dtype).smallest_normal)


def _flushed(a: Any) -> Any:
    return np.copysign(0 * a, a) if abs(a) < np.finfo(a.dtype).smallest_normal else a


_NUMPY_NAMES = {
    "acos": "arccos", "acosh": "arccosh", "asin": "arcsin", "asinh": "arcsinh", "atan": "arctan",
    "atanh": "arctanh", "atan2": "arctan2", "powf": "power",
    **{name: name for name in ("cbrt", "cos", "cosh", "exp", "exp2", "expm1", "log", "log10")},
    **{name: name for name in ("log1p", "log2", "sin", "sinh", "sqrt", "tan", "tanh", "copysign")},
}  # fmt: skip

MEANINGS: dict[str, Meaning | tuple[Meaning, ...]] = {
    "arith.addf": _by(elements.ADD),
    "arith.subf": _by(elements.SUB),
    "arith.mulf": _by(elements.MUL),
    "arith.divf": _by(elements.TRUE_DIV),
    "arith.remf": _by(elements.TRUNC_MOD),
    "arith.negf": _by(elements.NEG),
    "arith.maximumf": _extreme(elements.MAXIMUM, skips_nan=False),
    "arith.minimumf": _extreme(elements.MINIMUM, skips_nan=False),
    "arith.maxnumf arith.maximumnumf": _extreme(elements.MAXIMUM, skips_nan=True),
    "arith.minnumf arith.minimumnumf": _extreme(elements.MINIMUM, skips_nan=True),
    "arith.cmpf": _cmpf,
    "arith.extf arith.truncf arith.convertf": _resize,
    "arith.sitofp": _from_integer(integers.signed),
    "arith.uitofp": _from_integer(integers.unsigned),
    "arith.fptosi": _to_integer(signed=True),
    "arith.fptoui": _to_integer(signed=False),
    "arith.bitcast": _bitcast,
    "arith.flush_denormals": _by(Kernel(_flushed)),
    "arith.scaling_extf arith.scaling_truncf": lambda site, value, scale: None,  # not numpy's types
    **{f"math.{name}": _rounded_once(numpy) for name, numpy in _NUMPY_NAMES.items()},
    "math.sincos": (_rounded_once("sin"), _rounded_once("cos")),
    "math.rsqrt": _rounded_once(lambda a: 1 / np.sqrt(a)),
    "math.erf": _rounded_once(math.erf),
    "math.erfc": _rounded_once(math.erfc),
    "math.absf": _by(elements.ABS),
    "math.ceil": _by(elements.CEIL),
    "math.floor": _by(elements.FLOOR),
    "math.trunc": _by(elements.TRUNC),
    "math.roundeven": _by(elements.ROUND),
    "math.round": _by(Kernel(_round_away)),
    "math.fma": _fma,
    "math.fpowi": _fpowi,
    "math.clampf": _by(Kernel("clip")),
    "math.isfinite": _by(Kernel("isfinite")),
    "math.isinf": _by(Kernel("isinf")),
    "math.isnan": _by(Kernel("isnan")),
    "math.isnormal": _by(Kernel(_is_normal)),
}
