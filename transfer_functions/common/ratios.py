"""Float arithmetic on sizes, as far as rounding cannot change the answer.

A ratio stands for a float only while this holds: whenever the ratio is a short binary fraction,
the float is that very number. Then both have one floor. `n / 3 + 1` keeps it, but `n / 49 * 49`
and `n * 0.6` do not, and are None.
"""

from collections.abc import Callable
from math import isfinite

from shapeinfer.rules import Dim, DType, Ratio, dims, dtypes, np

_LONGEST_FRACTION = 1 << 12  # the greatest denominator of a constant
_LARGEST = 1 << 24  # float32 holds each integer up to here
_PLAINEST_FRACTION = 100  # the greatest denominator of a constant that is rounded
_PRECISION: dict[DType | None, int] = {dtypes.FLOAT32: 24, dtypes.FLOAT64: 53}

Binary = Callable[[Ratio, Ratio], Ratio | Dim | None]


class _Near(Ratio):
    """A constant such as 0.7, which is so near its float that a product rounds the error away."""


def exactly(value: Dim | float | complex | Ratio, dtype: DType | None = None) -> Ratio | None:
    """None for a constant that is too far from any short fraction, in the dtype of the op."""
    if isinstance(value, complex):
        return None
    if isinstance(value, float):
        if not isfinite(value) or abs(value) > _LARGEST:
            return None
        if (value * _LONGEST_FRACTION) % 1:
            return _near(value, dtype)
    return Ratio.of(+value if isinstance(value, bool) else value)


def _near(value: float, dtype: DType | None) -> Ratio | None:
    from fractions import Fraction  # slow to import, and seldom needed

    if dtype not in _PRECISION:
        return None
    held = Fraction(float(np.float32(value)) if dtype is dtypes.FLOAT32 else value)
    meant = held.limit_denominator(_PLAINEST_FRACTION)
    if abs(held - meant) * 2 ** (_PRECISION[dtype] + 1) > abs(meant) or not meant:
        return None
    return _Near(meant.numerator, meant.denominator)


def _is_power_of_two(dim: Dim) -> bool:
    return isinstance(dim, int) and dim.bit_count() == 1


def _is_exact(a: Ratio) -> bool:
    return _is_power_of_two(a.bottom)


def _only_scales(a: Ratio) -> bool:
    return _is_exact(a) and _is_power_of_two(a.top)


def add(a: Ratio, b: Ratio) -> Ratio | None:
    return a + b if _is_exact(a) or _is_exact(b) else None


def multiply(a: Ratio, b: Ratio) -> Ratio | None:
    for x, y in ((a, b), (b, a)):
        if _only_scales(x) or (_is_exact(x) and (_is_exact(y) or isinstance(y, _Near))):
            return a * b
    return None


def divide(a: Ratio, b: Ratio) -> Ratio | None:
    return a / b if _is_exact(b) and b.top != 0 else None


def power(a: Ratio, b: Ratio) -> Ratio | None:
    return a if b == Ratio(1) else multiply(a, a) if b == Ratio(2) else None


def quotient(rounding: Callable[[Ratio], Dim]) -> Binary:
    def whole(a: Ratio, b: Ratio) -> Dim | None:
        exact = divide(a, b)
        return None if exact is None else rounding(exact)

    return whole


def remainder(rounding: Callable[[Ratio], Dim]) -> Binary:
    def rest(a: Ratio, b: Ratio) -> Ratio | None:
        exact = divide(a, b)
        return None if exact is None else a - b * rounding(exact)

    return rest


def rounded(a: Ratio) -> Dim:
    """To the nearest integer, and a half to the even one."""
    up = a + 0.5
    return up.floor() - dims.equals(up.top % (2 * up.bottom), up.bottom)


def compared(holds: Callable[[Dim, Dim], Dim], a: Ratio, b: Ratio) -> Dim | None:
    gap = add(a, -b)
    return None if gap is None else holds(gap.top * gap.bottom, 0)


def chosen(pick: Callable[[Dim, Dim], Dim]) -> Binary:
    def choose(a: Ratio, b: Ratio) -> Ratio | None:
        if not (isinstance(a.bottom, int) and isinstance(b.bottom, int)):
            return None
        if min(a.bottom, b.bottom) <= 0:
            return None
        return Ratio(pick(a.top * b.bottom, b.top * a.bottom), a.bottom * b.bottom)

    return choose


def select(condition: Ratio, yes: Ratio, no: Ratio) -> Ratio:
    flag = dims.differs(condition.top, 0)
    return Ratio(dims.select(flag, yes.top, no.top), dims.select(flag, yes.bottom, no.bottom))


def inverse(a: Ratio) -> Ratio | None:
    return divide(Ratio(1), a)
