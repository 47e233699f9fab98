"""Signless integers. One is held as its signed value, but an `i1` as a flag."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from shapeinfer.rules import Context, Dim, DType, Op, dims, dtypes
from transfer_functions.common import elements


class Site(NamedTuple):
    """Where a meaning is applied."""

    cx: Context
    op: Op
    source: DType  # of the first operand
    target: DType  # of the result
    simplify: Callable[[Dim], Dim]  # by the facts that may be used

    def is_natural(self, value: Dim) -> bool:
        return self.simplify(dims.at_least(value, 0)) == 1


# From a site and one element of each operand to the result's. None is an unknown result.
Meaning = Callable[..., Any]


def signed(site: Site, value: Dim) -> Dim:
    return -value if site.source is dtypes.BOOL else value


def unsigned(site: Site, value: Dim) -> Dim:
    if site.source is dtypes.BOOL:
        return value
    return value + (1 << site.source.bits) * site.simplify(dims.less(value, 0))


def wrapped(value: Dim, dtype: DType) -> Dim:
    low, high = elements.limits_of(dtype)
    least, most = dims.bounds(value)
    return value if low <= least and most <= high else (value - low) % (high - low + 1) + low


def is_of_sizes(value: Dim) -> bool:
    return all(symbol.low >= 0 for symbol in dims.symbols_in(value))


def held(site: Site, value: Dim | None, *operands: Dim) -> Dim | None:
    """A result that may have overflowed. Sizes are taken not to, but data does, as in a hash."""
    target = site.target
    if value is None or isinstance(value, int) or target.bits < 32:
        return None if value is None else wrapped(value, target)
    if any(isinstance(each, int) and abs(each) >> target.bits // 2 for each in operands):
        return None
    if target is dtypes.INDEX or is_of_sizes(value):
        return elements.wrapped(site.cx, value, target)
    return None


def _growing(function: Callable[..., Dim | None]) -> Meaning:
    return lambda site, *values: held(site, function(*values), *values)


def _bounded(function: Callable[..., Dim | None]) -> Meaning:
    """For a function of signed values whose result is no larger than they are."""

    def meaning(site: Site, *values: Dim) -> Dim | None:
        found = function(*(signed(site, value) for value in values))
        if found is None or not (isinstance(found, int) or site.target is dtypes.BOOL):
            return found
        return wrapped(found, site.target)

    return meaning


def _unsigned_division(function: Callable[[Dim, Dim], Dim]) -> Meaning:
    def meaning(site: Site, a: Dim, b: Dim) -> Dim | None:
        if isinstance(a, int) and isinstance(b, int):
            return wrapped(function(unsigned(site, a), unsigned(site, b)), site.target)
        if not (site.is_natural(a) and site.is_natural(b)):
            if site.source is not dtypes.INDEX or not (is_of_sizes(a) and is_of_sizes(b)):
                return None
            if min(dims.bounds(a)[1], dims.bounds(b)[1]) < 0:
                return None
            site.cx.assume("a size that is divided as an unsigned number is not negative")
        return function(a, b)

    return meaning


def _trunc_div(site: Site, a: Dim, b: Dim) -> Dim | None:
    natural = site.is_natural(a) and site.is_natural(b)
    found: Dim | None = _bounded(operator.floordiv if natural else dims.trunc_div)(site, a, b)
    return found


def _trunc_mod(site: Site, a: Dim, b: Dim) -> Dim | None:
    natural = site.is_natural(a) and site.is_natural(b)
    found: Dim | None = _bounded(operator.mod if natural else dims.trunc_mod)(site, a, b)
    return found


def _unsigned_extreme(of_naturals: Callable[[Dim, Dim], Dim]) -> Meaning:
    def meaning(site: Site, a: Dim, b: Dim) -> Dim:
        if site.is_natural(a) and site.is_natural(b):
            return of_naturals(a, b)
        lesser, greater = (a, b) if of_naturals is dims.minimum else (b, a)
        return dims.select(dims.less(unsigned(site, a), unsigned(site, b)), lesser, greater)

    return meaning


def _shift(function: Callable[[Site, Dim, int], Dim | None]) -> Meaning:
    """A count that is not below the width gives poison."""

    def meaning(site: Site, a: Dim, count: Dim) -> Dim | None:
        if isinstance(count, int) and 0 <= count < site.source.bits:
            return function(site, a, 1 << count)
        return None

    return meaning


def _shift_right_unsigned(site: Site, a: Dim, scale: int) -> Dim:
    return a if scale == 1 else unsigned(site, a) // scale


def _bitwise(kernel: elements.Kernel) -> Meaning:
    return lambda site, a, b: kernel.whole and kernel.whole(a, b)


def _on_bits(function: Callable[[int, int], int]) -> Meaning:
    """For a function of the unsigned value and the width."""

    def meaning(site: Site, a: Dim) -> Dim | None:
        bits = site.source.bits
        return wrapped(function(a % (1 << bits), bits), site.target) if type(a) is int else None

    return meaning


def _power(site: Site, base: Dim, exponent: Dim) -> Dim | None:
    base, exponent = signed(site, base), signed(site, exponent)
    if isinstance(base, int) and isinstance(exponent, int):
        if exponent >= 0:
            return wrapped(pow(base, exponent, 1 << site.target.bits), site.target)
        return wrapped(base ** (exponent % 2) if abs(base) == 1 else 0 // base, site.target)
    return held(site, elements.POW.whole and elements.POW.whole(base, exponent))


def _resize(view: Callable[[Site, Dim], Dim]) -> Meaning:
    def meaning(site: Site, value: Dim) -> Dim | None:
        if site.target.bits > site.source.bits:
            return view(site, value)
        return value if site.target.bits == site.source.bits else held(site, value)

    return meaning


def _high_half(view: Callable[[Site, Dim], Dim], function: Callable[[Dim, Dim], Dim]) -> Meaning:
    def meaning(site: Site, a: Dim, b: Dim) -> Dim | None:
        whole = function(view(site, a), view(site, b))
        return wrapped(whole >> site.source.bits, site.target) if isinstance(whole, int) else None

    return meaning


def compare(site: Site, predicate: str, a: Dim, b: Dim) -> Dim:
    """`predicate` is `eq`, `ne`, or as in `slt` and `uge`."""
    if predicate in ("eq", "ne"):
        return dims.equals(a, b) if predicate == "eq" else dims.differs(a, b)
    view = signed if predicate[0] == "s" else unsigned
    small, large = (view(site, each) for each in ((a, b) if predicate[1] == "l" else (b, a)))
    return dims.less(small, large) if predicate[2] == "t" else dims.at_least(large, small)


_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")


def _cmpi(site: Site, a: Dim, b: Dim) -> Dim:
    return compare(site, _PREDICATES[site.op.attrs["predicate"]], a, b)


def _index_cmp(site: Site, a: Dim, b: Dim) -> Dim:
    return compare(site, site.op.attrs["pred"].text.strip("> ")[-3:].strip(" <"), a, b)


def _affine(pick: Callable[[Dim, Dim], Dim]) -> Meaning:
    def meaning(site: Site, *values: Dim) -> Dim:
        map = site.op.attrs["map"]
        found, *others = map.apply(values[: map.dims], values[map.dims :])
        for other in others:
            found = pick(found, other)
        return found if dims.is_symbolic(found) else wrapped(found, dtypes.INDEX)

    return meaning


_ADD, _SUB, _MUL = map(_growing, (operator.add, operator.sub, operator.mul))

MEANINGS: dict[str, Meaning | tuple[Meaning, ...]] = {
    "arith.addi index.add": _ADD,
    "arith.subi index.sub": _SUB,
    "arith.muli index.mul": _MUL,
    "arith.divsi index.divs": _trunc_div,
    "arith.remsi index.rems": _trunc_mod,
    "arith.floordivsi index.floordivs": _bounded(operator.floordiv),
    "arith.ceildivsi index.ceildivs": _bounded(dims.ceil_div),
    "arith.divui index.divu": _unsigned_division(operator.floordiv),
    "arith.remui index.remu": _unsigned_division(operator.mod),
    "arith.ceildivui index.ceildivu": _unsigned_division(dims.ceil_div),
    "arith.maxsi index.maxs": _bounded(dims.maximum),
    "arith.minsi index.mins": _bounded(dims.minimum),
    "arith.maxui index.maxu": _unsigned_extreme(dims.maximum),
    "arith.minui index.minu": _unsigned_extreme(dims.minimum),
    "arith.andi index.and": _bitwise(elements.BIT_AND),
    "arith.ori index.or": _bitwise(elements.BIT_OR),
    "arith.xori index.xor": _bitwise(elements.BIT_XOR),
    "arith.shli index.shl": _shift(_MUL),
    "arith.shrsi index.shrs": _shift(lambda site, a, scale: a // scale),
    "arith.shrui index.shru": _shift(_shift_right_unsigned),
    "arith.extsi arith.trunci arith.index_cast index.casts": _resize(signed),
    "arith.extui arith.index_castui index.castu": _resize(unsigned),
    "arith.cmpi": _cmpi,
    "index.cmp": _index_cmp,
    "arith.addui_extended": (_ADD, _high_half(unsigned, operator.add)),
    "arith.subui_extended": (_SUB, _high_half(unsigned, operator.sub)),
    "arith.mulsi_extended": (_MUL, _high_half(signed, operator.mul)),
    "arith.mului_extended": (_MUL, _high_half(unsigned, operator.mul)),
    "math.absi": _bounded(lambda a: dims.maximum(a, -a)),
    "math.ipowi": _power,
    "math.ctpop": _on_bits(lambda a, bits: a.bit_count()),
    "math.ctlz": _on_bits(lambda a, bits: bits - a.bit_length()),
    "math.cttz": _on_bits(lambda a, bits: (a & -a).bit_length() - 1 if a else bits),
    "affine.apply affine.min": _affine(dims.minimum),
    "affine.max": _affine(dims.maximum),
    "index.sizeof": lambda site: None,  # the target decides it
}
