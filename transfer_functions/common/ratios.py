"""Float arithmetic on sizes, as far as rounding cannot change the answer.

A ratio stands for a float only while this holds: whenever the ratio is a short binary fraction,
the float is that very number; and otherwise it is nearer to the ratio than any integer is. Then
both have one floor. `n / 3 + 1` keeps that, but `n / 49 * 49` and `n * 0.6` do not, and are None.

It holds only up to some size. So each step adds what it needs, that its numerator fits the float's
digits, and adds up its rounding error. Nothing is asked of the sizes until the float becomes an
integer or a bool again: most never do.
"""

from collections.abc import Callable
from dataclasses import replace
from math import isfinite

from shapeinfer.rules import Context, Dim, DType, Ratio, dims, dtypes
from transfer_functions.common.libraries import np
from transfer_functions.common.overflow import provided_within

IS_EXACT = "a size is small enough for float arithmetic on it to round as exact arithmetic does"

_LONGEST_FRACTION = 1 << 12  # the greatest denominator of a constant
_LARGEST = 1 << 24  # float32 holds each integer up to here
_PLAINEST_FRACTION = 100  # the greatest denominator of a constant that is rounded
_PRECISION: dict[DType | None, int] = {dtypes.FLOAT32: 24, dtypes.FLOAT64: 53}
_MOST_SCALE = 1 << 60  # well within the exponents of float32
_MOST_BOTTOM = 1 << 120  # beyond it, a quotient may underflow
# A quarter of the gap between a ratio and the next integer, in the unit of `Ratio.error`. That
# leaves room for rounding to the nearest, and for the errors of errors.
_MOST_ERROR = 1 << 51

Binary = Callable[[Ratio, Ratio], Ratio | Dim | None]


class _Near(Ratio):
    """A constant such as 0.7, which is so near its float that a product rounds the error away."""


def is_short_fraction(value: float) -> bool:
    return (value * _LONGEST_FRACTION) % 1 == 0


def exactly(value: Dim | float | complex | Ratio, dtype: DType | None = None) -> Ratio | None:
    """None for a constant that is too far from any short fraction, in the dtype of the op."""
    if isinstance(value, complex):
        return None
    if isinstance(value, float):
        if not isfinite(value) or abs(value) > _LARGEST:
            return None
        if not is_short_fraction(value):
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
    error = abs(meant.numerator) << 53 - _PRECISION[dtype]
    return _Near(meant.numerator, meant.denominator, (), error, _PRECISION[dtype])


def _is_power_of_two(dim: Dim) -> bool:
    return isinstance(dim, int) and dim.bit_count() == 1


def _is_exact(a: Ratio) -> bool:
    return _is_power_of_two(a.bottom)


def _only_scales(a: Ratio) -> bool:
    return _is_exact(a) and _is_power_of_two(a.top)


def _magnitude(dim: Dim) -> Dim:
    """At least `abs(dim)`, and simpler where it can be."""
    least, most = dims.bounds(dim)
    if most <= 0:
        return -dim
    return dim - 2 * min(least, 0) if isinstance(least, int) else dims.maximum(dim, -dim)


def _needing(a: Ratio, *needs: tuple[Dim, int, int]) -> Ratio:
    new = (need for need in needs if not _is_met(*need))
    return replace(a, needs=tuple(dict.fromkeys([*a.needs, *new])))


def _is_met(size: Dim, low: int, high: int) -> bool:
    least, most = dims.bounds(size)
    return low <= least and most <= high


def _rounded(a: Ratio) -> Ratio:
    """After the one rounding of an op. Powers of two go into the exponent, and cost no digits."""
    digits = a.top
    for _ in range(_MOST_SCALE.bit_length()):
        if digits == 0 or 2 * (digits // 2) != digits:
            break
        digits //= 2
    error = 0 if _is_exact(a) else _magnitude(a.top) * (1 << 53 - a.precision)
    most = 1 << a.precision
    return _needing(replace(a, error=a.error + error), (digits, -most, most))


def held_in(a: Ratio, dtype: DType) -> Ratio | None:
    if dtype not in _PRECISION:
        return None
    held = Ratio(a.top, a.bottom, a.needs, a.error, min(a.precision, _PRECISION[dtype]))
    return _needing(_rounded(held), (a.bottom, -_MOST_BOTTOM, _MOST_BOTTOM))


def held_as_well(a: Ratio, dtype: DType) -> Ratio | None:
    """An exact value, where it would come through this narrower dtype unchanged."""
    narrow = held_in(a, dtype)
    return narrow and replace(narrow, precision=a.precision)


def derived(found: Ratio | Dim | None, *sources: Ratio) -> Ratio | None:
    """A result, with all that its sources need. An integer rests on their being near enough."""
    if found is None:
        return None
    if not isinstance(found, Ratio):
        found = _needing(Ratio(found), *((each.error, 0, _MOST_ERROR) for each in sources))
    precision = min(each.precision for each in (found, *sources))
    needs = (need for each in sources for need in each.needs)
    return _needing(Ratio(found.top, found.bottom, found.needs, found.error, precision), *needs)


def within(a: Ratio, limit: int) -> Ratio:
    """The same, where it is less than `limit` from 0. A `bottom` is at least 1, or -1."""
    return _needing(a, (a.top, -limit // 2, limit // 2))


def is_reliable(cx: Context, a: Ratio) -> bool:
    """Whether an answer may take the float's floor to be the ratio's."""
    needs = _needing(a, (a.error, 0, _MOST_ERROR)).needs
    return all(provided_within(cx, *need, IS_EXACT) for need in needs)


def _crosswise_error(a: Ratio, b: Ratio) -> Dim:
    return a.error * _magnitude(b.bottom) + b.error * _magnitude(a.bottom)


def add(a: Ratio, b: Ratio) -> Ratio | None:
    return replace(a + b, error=_crosswise_error(a, b)) if _is_exact(a) or _is_exact(b) else None


def multiply(a: Ratio, b: Ratio) -> Ratio | None:
    for x, y in ((a, b), (b, a)):
        if _only_scales(x) or (_is_exact(x) and (_is_exact(y) or isinstance(y, _Near))):
            return replace(a * b, error=y.error * _magnitude(x.top))
    return None


def divide(a: Ratio, b: Ratio) -> Ratio | None:
    """A float that is divided by 0 does not fail, so a divisor must be said not to be 0."""
    if not _is_exact(b) or b.top == 0:
        return None
    quotient = replace(a / b, error=a.error * _magnitude(b.bottom))
    return _needing(quotient, (dims.differs(b.top, 0), 1, 1))


def absolute(a: Ratio) -> Ratio:
    top, bottom = (dims.maximum(each, -each) for each in (a.top, a.bottom))
    return Ratio(top, bottom, (), a.error)


def power(a: Ratio, b: Ratio) -> Ratio | None:
    if b.bottom != 1:
        return None
    return a if b.top == 1 else multiply(a, a) if b.top == 2 else None


def quotient(rounding: Callable[[Ratio], Dim]) -> Callable[[Ratio, Ratio], Ratio | None]:
    def whole(a: Ratio, b: Ratio) -> Ratio | None:
        exact = derived(divide(a, b), a, b)
        return exact and derived(rounding(exact), _rounded(exact))

    return whole


def remainder(rounding: Callable[[Ratio], Dim]) -> Binary:
    def rest(a: Ratio, b: Ratio) -> Ratio | None:
        times = quotient(rounding)(a, b)
        taken = times and derived(b * times, times, b)
        return taken and derived(add(a, -taken), _rounded(taken))

    return rest


def rounded(a: Ratio) -> Dim:
    """To the nearest integer, and a half to the even one."""
    up = a + 0.5
    return up.floor() - dims.equals(up.top % (2 * up.bottom), up.bottom)


def compared(holds: Callable[[Dim, Dim], Dim], a: Ratio, b: Ratio) -> Ratio | None:
    gap = add(a, -b)
    return gap and derived(holds(gap.top * gap.bottom, 0), gap)


def chosen(pick: Callable[[Dim, Dim], Dim]) -> Binary:
    def choose(a: Ratio, b: Ratio) -> Ratio | None:
        if not (isinstance(a.bottom, int) and isinstance(b.bottom, int)):
            return None
        if min(a.bottom, b.bottom) <= 0:
            return None
        top = pick(a.top * b.bottom, b.top * a.bottom)
        return Ratio(top, a.bottom * b.bottom, (), _crosswise_error(a, b))

    return choose


def select(condition: Ratio, yes: Ratio, no: Ratio) -> Ratio:
    flag = dims.differs(condition.top, 0)
    top, bottom = dims.select(flag, yes.top, no.top), dims.select(flag, yes.bottom, no.bottom)
    chosen = Ratio(top, bottom, (), yes.error + no.error)
    return _needing(chosen, (condition.error, 0, _MOST_ERROR))


def inverse(a: Ratio) -> Ratio | None:
    return divide(Ratio(1), a)
