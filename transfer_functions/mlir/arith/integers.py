"""Signless integers. One is held as its signed value, but an `i1` as a flag."""

import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple

from shapeinfer.rules import Context, Dim, DType, Op, dims, dtypes
from transfer_functions.common import elements
from transfer_functions.common.overflow import provided_within, wrapped, wrapped_exactly


class Site(NamedTuple):
    """Where a meaning is applied."""

    cx: Context
    op: Op
    source: DType  # of the first operand
    target: DType  # of the result

    def is_natural(self, value: Dim) -> bool:
        return self.cx.proves(dims.at_least(value, 0))


# From a site and one element of each operand to the result's. None is an unknown result.
Meaning = Callable[..., Any]


def signed(site: Site, value: Dim) -> Dim:
    return -value if site.source is dtypes.BOOL else value


def unsigned(site: Site, value: Dim) -> Dim:
    if site.source is dtypes.BOOL:
        return value
    return value + (1 << site.source.bits) * site.cx.simplify(dims.less(value, 0))


def _held(site: Site, value: Dim | None) -> Dim | None:
    return None if value is None else wrapped(site.cx, value, site.target)


def _wrapping(function: Callable[..., Dim | None]) -> Meaning:
    def meaning(site: Site, *values: Dim) -> Dim | None:
        return _held(site, function(*(signed(site, value) for value in values)))

    return meaning


def _unsigned_division(function: Callable[[Dim, Dim], Dim]) -> Meaning:
    def meaning(site: Site, a: Dim, b: Dim) -> Dim | None:
        if isinstance(a, int) and isinstance(b, int):
            return _held(site, function(unsigned(site, a), unsigned(site, b)))
        reason = "a size that is divided as an unsigned number is not negative"
        most = site.source.limits[1]
        natural = all(provided_within(site.cx, each, 0, most, reason) for each in (a, b))
        return function(a, b) if natural else None

    return meaning


def _trunc_div(site: Site, a: Dim, b: Dim) -> Dim | None:
    natural = site.is_natural(a) and site.is_natural(b)
    found: Dim | None = _wrapping(operator.floordiv if natural else dims.trunc_div)(site, a, b)
    return found


def _trunc_mod(site: Site, a: Dim, b: Dim) -> Dim | None:
    natural = site.is_natural(a) and site.is_natural(b)
    found: Dim | None = _wrapping(operator.mod if natural else dims.trunc_mod)(site, a, b)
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
        return (
            wrapped_exactly(function(a % (1 << bits), bits), site.target)
            if type(a) is int
            else None
        )

    return meaning


def _power(site: Site, base: Dim, exponent: Dim) -> Dim | None:
    base, exponent = signed(site, base), signed(site, exponent)
    if isinstance(base, int) and isinstance(exponent, int):
        if exponent >= 0:
            return wrapped_exactly(pow(base, exponent, 1 << site.target.bits), site.target)
        return wrapped_exactly(base ** (exponent % 2) if abs(base) == 1 else 0 // base, site.target)
    return _held(site, elements.POW.whole and elements.POW.whole(base, exponent))


def _resize(view: Callable[[Site, Dim], Dim]) -> Meaning:
    def meaning(site: Site, value: Dim) -> Dim | None:
        if site.target.bits > site.source.bits:
            return view(site, value)
        return value if site.target.bits == site.source.bits else _held(site, value)

    return meaning


def _high_half(view: Callable[[Site, Dim], Dim], function: Callable[[Dim, Dim], Dim]) -> Meaning:
    def meaning(site: Site, a: Dim, b: Dim) -> Dim | None:
        whole = function(view(site, a), view(site, b))
        return (
            wrapped_exactly(whole >> site.source.bits, site.target)
            if isinstance(whole, int)
            else None
        )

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
        held = partial(wrapped, site.cx, dtype=dtypes.INDEX)
        results: list[Dim] = map.apply(values[: map.dims], values[map.dims :], held)
        return reduce(pick, results)

    return meaning


_ADD, _SUB, _MUL = map(_wrapping, (operator.add, operator.sub, operator.mul))

MEANINGS: dict[str, Meaning | tuple[Meaning, ...]] = {
    "arith.addi index.add": _ADD,
    "arith.subi index.sub": _SUB,
    "arith.muli index.mul": _MUL,
    "arith.divsi index.divs": _trunc_div,
    "arith.remsi index.rems": _trunc_mod,
    "arith.floordivsi index.floordivs": _wrapping(operator.floordiv),
    "arith.ceildivsi index.ceildivs": _wrapping(dims.ceil_div),
    "arith.divui index.divu": _unsigned_division(operator.floordiv),
    "arith.remui index.remu": _unsigned_division(operator.mod),
    "arith.ceildivui index.ceildivu": _unsigned_division(dims.ceil_div),
    "arith.maxsi index.maxs": _wrapping(dims.maximum),
    "arith.minsi index.mins": _wrapping(dims.minimum),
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
    "math.absi": _wrapping(lambda a: dims.maximum(a, -a)),
    "math.ipowi": _power,
    "math.ctpop": _on_bits(lambda a, bits: a.bit_count()),
    "math.ctlz": _on_bits(lambda a, bits: bits - a.bit_length()),
    "math.cttz": _on_bits(lambda a, bits: (a & -a).bit_length() - 1 if a else bits),
    "affine.apply affine.min": _affine(dims.minimum),
    "affine.max": _affine(dims.maximum),
    "index.sizeof": lambda site: None,  # the target decides it
}
