"""Integers as a type holds them. Every dialect's arithmetic wraps here."""

from shapeinfer.rules import Context, Dim, DType, dims

# A bound is worth stating only if ordinary inputs meet it: any one size large, the others small.
_LARGE, _SMALL = 1024, 16
WHOLE_DOUBLES = 2**53  # float64 holds each integer up to here
_WIDE = 32  # bits; a narrower integer is no size, and is meant to wrap


def wrapped_exactly(value: Dim, dtype: DType) -> Dim:
    low, high = dtype.limits
    least, most = dims.bounds(value)
    return value if low <= least and most <= high else (value - low) % (high - low + 1) + low


def wrapped(cx: Context, value: Dim, dtype: DType) -> Dim:
    """The integer in this dtype: itself where it fits, or else a remainder or a new symbol."""
    low, high = dtype.limits
    if isinstance(value, int):
        return wrapped_exactly(value, dtype)
    if cx.fits(value, low, high):
        return value
    is_of_inputs = all(symbol.name for symbol in dims.symbols_in(value))
    if dtype.bits < _WIDE or (is_of_inputs and not _is_ordinarily_within(value, low, high)):
        return wrapped_exactly(value, dtype)
    return value if provided_unwrapped(cx, value, dtype) else cx.overflowed(value, dtype)


def provided_within(cx: Context, value: Dim, low: int, high: int, reason: str) -> bool:
    """Whether an answer may rest on this range. A bound that is proved is not stated."""
    if cx.fits(value, low, high):
        return True
    if not _is_ordinarily_within(value, low, high):
        return False
    above = cx.fits(value, low, None) or cx.provided(dims.at_least(value, low), reason)
    return above and (cx.fits(value, None, high) or cx.provided(dims.at_least(high, value), reason))


def survives_doubles(cx: Context, dtype: DType, *values: Dim) -> bool:
    """Whether an answer may rest on these integers' passing through float64 into this dtype."""
    low, high = max(dtype.limits[0], -WHOLE_DOUBLES), min(dtype.limits[1], WHOLE_DOUBLES)
    reason = "an integer that is computed in float64 is small enough to be exact"
    return all(provided_within(cx, value, low, high, reason) for value in values)


def is_meant_to_fit(value: Dim, dtype: DType) -> bool:
    return dtype.bits >= _WIDE and _is_ordinarily_within(value, *dtype.limits)


def provided_unwrapped(cx: Context, value: Dim, dtype: DType) -> bool:
    reason = f"arithmetic on sizes does not overflow {dtype}"
    return provided_within(cx, value, *dtype.limits, reason)


def _is_ordinarily_within(value: Dim, low: int, high: int) -> bool:
    symbols = dims.symbols_in(value)
    for large in symbols:
        wishes = {each: _LARGE if each is large else _SMALL for each in symbols}
        sizes = {each: int(min(max(size, each.low), each.high)) for each, size in wishes.items()}
        try:
            least, most = dims.bounds(dims.substitute(value, sizes))
        except ZeroDivisionError:
            continue
        if least < low or most > high:
            return False
    return not isinstance(value, int)
