"""Division, minima, conditions and broadcasts, each brought to normal form as it is built.

Every function takes the ranges that it may rely on: by default, those of the symbols alone.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from math import gcd
from typing import TYPE_CHECKING

from shapeinfer import limits
from shapeinfer.lazy import LazyModule
from shapeinfer.symbolic.budget import budget, budgeted
from shapeinfer.symbolic.nodes import (
    Atom,
    Broadcast,
    Dim,
    FloorDiv,
    IsZero,
    Mod,
    NonNegative,
    Ramp,
    Select,
    Size,
    Symbol,
    Test,
    abbreviated,
    abbreviations_in,
    atom,
    atoms_of,
    common_factors,
    from_terms,
    primitive,
    split,
    terms_of,
)
from shapeinfer.symbolic.ranges import FREE, Ranges, floor_by

if TYPE_CHECKING:
    from shapeinfer.symbolic import polynomials
else:
    polynomials = LazyModule("shapeinfer.symbolic.polynomials")


@budgeted
def floor_div(a: Dim, b: Dim, known: Ranges = FREE) -> Dim:
    if isinstance(b, Size):
        return _by_size(a, b, known)
    if b == 0:
        raise ZeroDivisionError("integer division or modulo by zero")
    if not isinstance(a, Size):
        return a // b
    if b < 0:
        return floor_div(-a, -b, known)
    low, high = known.of(a)
    if floor_by(low, b) == floor_by(high, b):
        return int(low) // b
    # Whole multiples of the divisor move out: (4*n + m + 9)//4 is n + 2 + (m + 1)//4.
    whole = _whole_multiples(a, b)
    rest = a - b * whole
    if not isinstance(rest, Size):
        return whole + rest // b
    if isinstance(rest, Symbol) and rest.name is None:
        return whole + atom(FloorDiv, rest, b)
    if whole != 0:  # the bounds of the rest may settle it
        return whole + floor_div(rest, b, known)
    scale, core, offset = primitive(rest)
    if scale < 0:  # -n // b == -((n + b - 1) // b)
        return whole - floor_div(b - 1 - rest, b, known)
    if (shared := gcd(scale, b)) > 1:
        return whole + floor_div(scale // shared * core + offset // shared, b // shared, known)
    for part in atoms_of(rest):
        if isinstance(part, FloorDiv) and isinstance(inner := part.operands[1], int):
            others, slope = split(rest, part)
            if slope == 1:  # (n//c + m) // b == (n + c*m) // (c*b)
                return whole + floor_div(part.operands[0] + inner * others, inner * b, known)
    return whole + atom(FloorDiv, rest, b)


def _whole_multiples(size: Size, divisor: int) -> Dim:
    """Each coefficient divided toward zero, and the constant divided down."""
    terms = {}
    for term, factor in size.terms.items():
        rounds_up = term and factor < 0
        terms[term] = -(-factor // divisor) if rounds_up else factor // divisor
    return from_terms(terms)


def _cancelled(a: Dim, b: Dim) -> tuple[Dim, Dim]:
    """The fraction without its common factors. They are not 0, or the division would fail."""
    for part in common_factors(a, b):
        assert isinstance(a, Size) and isinstance(b, Size)
        a, b = split(a, part)[1], split(b, part)[1]
    shared = gcd(*terms_of(a).values(), *terms_of(b).values())
    a, b = floor_div(a, shared), floor_div(b, shared)
    if isinstance(a, Size) and isinstance(b, Size) and len(b.terms) > 1 and len(a.terms) > 1:
        return polynomials.cancel(a, b)
    return a, b


def _by_size(a: Dim, b: Size, known: Ranges) -> Dim:
    if a == 0:
        return 0
    top, bottom = _cancelled(a, b)
    if not isinstance(bottom, Size):
        return floor_div(top, bottom, known)
    lead, factor = next(iter(bottom.terms.items()))
    if factor < 0:
        return floor_div(-top, -bottom, known)
    whole = int(terms_of(top).get(lead, 0) / factor)
    rest = top - whole * bottom
    if known.of(rest)[0] >= 0 and known.of(bottom - rest)[0] > 0:
        return whole
    if known.of(rest)[1] < 0 and known.of(bottom + rest)[0] >= 0:
        return whole - 1
    return atom(FloorDiv, top, bottom)


def modulo(a: Dim, b: Dim, known: Ranges = FREE) -> Dim:
    quotient = floor_div(a, b, known)
    if isinstance(b, Size) and isinstance(quotient, Size) and a - b * quotient != 0:
        return atom(Mod, a, b)
    return a - b * quotient


@budgeted
def ramp(a: Dim, known: Ranges = FREE) -> Dim:
    """`max(a, 0)`"""
    low, high = known.of(a)
    if low >= 0 or high <= 0:
        return a if low >= 0 else 0
    assert isinstance(a, Size)
    for part in atoms_of(a):
        if budget.is_spent():
            break
        if isinstance(part, Ramp) and (flat := _unnested(a, part, known)) is not None:
            return flat
    scale, core, offset = primitive(a)
    if scale < 0:  # max(-n, 0) == max(n, 0) - n
        return ramp(-a, known) + a
    shared = gcd(scale, offset)
    return shared * atom(Ramp, scale // shared * core + offset // shared)


def _unnested(size: Size, inner: Ramp, known: Ranges) -> Dim | None:
    """A ramp of a maximum or minimum of two sizes is simpler if one has a known sign."""
    rest, slope = split(size, inner)
    if not isinstance(slope, int):
        return None
    sides = rest, rest + slope * inner.operands[0]
    for settled, other in (sides, sides[::-1]):
        if slope > 0 and known.of(settled)[1] <= 0:  # max(0, settled, other)
            return ramp(other, known)
        if slope < 0 and known.of(settled)[0] >= 0:  # max(0, min(settled, other))
            return ramp(other, known) - ramp(other - settled, known)
        if slope > 0 and known.of(other - settled)[0] >= 0:
            return ramp(other, known)
    return None


def non_negative(a: Dim, known: Ranges = FREE) -> Dim:
    low, high = known.of(a)
    if low >= 0 or high < 0:
        return int(low >= 0)
    assert isinstance(a, Size)
    scale, core, offset = primitive(a)
    if scale < 0:
        return 1 - non_negative(-a - 1, known)
    if isinstance(core, Test):
        return core
    return atom(NonNegative, core + offset // scale)


def is_zero(a: Dim, known: Ranges = FREE) -> Dim:
    if not isinstance(a, Size):
        return int(a == 0)
    scale, core, offset = primitive(a)
    if offset % scale or known.is_nonzero(a):
        return 0
    if known.of(a) == (0, 0):
        return 1
    if is_flag(core, known):
        return core if offset else 1 - core
    if is_flag(-core, known):  # such as `p*q - p`, which is `p and not q` with the other sign
        return -core if offset else 1 + core
    return atom(IsZero, core + offset // scale)


def is_flag(a: Dim, known: Ranges = FREE) -> bool:
    low, high = known.of(a)
    return low >= 0 and high <= 1


def select(flag: Dim, yes: Dim, no: Dim, known: Ranges = FREE) -> Dim:
    if not isinstance(flag, Size):
        return yes if flag else no
    gap = yes - no
    if gap == 0:
        return yes
    if primitive(flag)[0] < 0:
        return select(1 - flag, no, yes, known)
    if (yes, no) in ((1, 0), (0, 1)):
        return no + gap * flag
    if isinstance(flag, Test) and isinstance(gap, Size) and isinstance(flag.operands[0], Size):
        tested = flag.operands[0]
        scale, core, _ = primitive(gap)
        if core is primitive(tested)[1]:  # the two sides meet where the test turns
            if isinstance(flag, IsZero) and gap == scale * tested:
                return no
            if isinstance(flag, NonNegative) and gap in (scale * tested, scale * (tested + 1)):
                return no + scale * ramp(floor_div(gap, scale), known)
    return atom(Select, flag, yes, no)


@budgeted
def broadcast(*sizes: Dim, known: Ranges = FREE) -> Dim:
    """Right in every run in which the sizes do broadcast."""
    parts: dict[Size, None] = {}
    for size in sizes:
        if size == 1:
            continue
        if not isinstance(size, Size):
            return size
        for part in size.operands if isinstance(size, Broadcast) else [size]:
            assert isinstance(part, Size)
            parts[part] = None
    ordered = sorted(parts, key=lambda part: (part.weight, _age(part)))
    for part in ordered:
        if len(ordered) == 1 or known.is_nonzero(part - 1):
            return part
    made = atom(Broadcast, *ordered) if ordered else 1
    # Each question goes through all the operands, and a sum of many inputs adds one at a time.
    is_wide = isinstance(made, Broadcast) and len(ordered) > limits.BROADCAST_OPERANDS
    return abbreviated(made) if is_wide else made  # type: ignore[arg-type]


def _age(size: Size) -> list[tuple[list[int], int]]:
    return [([part.serial for part in term], factor) for term, factor in size.terms.items()]


BUILDERS: dict[type[Atom], Callable[..., Dim]] = {
    FloorDiv: floor_div,
    Mod: modulo,
    Ramp: ramp,
    IsZero: is_zero,
    NonNegative: non_negative,
    Broadcast: broadcast,
}


def rebuild(size: Size, change: Callable[[Dim], Dim], known: Ranges = FREE) -> Dim:
    """The size built again from its changed parts: an atom's operands, or a sum's atoms."""
    if isinstance(size, Select):
        flag, yes, no = size.operands
        flag = change(flag)
        if isinstance(flag, int):  # the other side may divide by 0
            return change(yes if flag else no)
        try:
            return select(flag, change(yes), change(no), known)
        except ZeroDivisionError:
            return select(flag, _unless_failing(change, yes, no), _unless_failing(change, no, yes))
    if isinstance(size, Atom):
        return BUILDERS[type(size)](*map(change, size.operands), known=known)
    changed = {part: change(part) for part in atoms_of(size)}
    if all(new is old for old, new in changed.items()):
        return size
    terms: dict[tuple[Atom, ...], int] = {}
    for monomial, factor in size.terms.items():
        term: Dim = factor
        for part in monomial:
            term *= changed[part]
        for piece, amount in terms_of(term).items():
            terms[piece] = terms.get(piece, 0) + amount
    return from_terms(terms)


def _unless_failing(change: Callable[[Dim], Dim], side: Dim, other: Dim) -> Dim:
    try:
        return change(side)
    except ZeroDivisionError:
        return change(other)


@budgeted
def substitute(dim: Dim, values: Mapping[Symbol, Dim]) -> Dim:
    memo: dict[Size, Dim] = {}

    def change(part: Dim) -> Dim:
        if not isinstance(part, Size) or values.keys().isdisjoint(part.symbols):
            return part
        if part not in memo:
            memo[part] = values[part] if isinstance(part, Symbol) else rebuild(part, change)
        return memo[part]

    return change(dim)


def evaluate(size: Size, value_of: Callable[[Symbol], Dim]) -> Dim:
    """Put each symbol's value in its place, inside the definitions of abbreviations too."""
    defined: dict[Symbol, Dim] = {}

    def changed(whole: Size) -> Dim:
        values = {each: defined.get(each, value_of(each)) for each in whole.symbols}
        return substitute(whole, {each: new for each, new in values.items() if new is not each})

    for each in abbreviations_in(size):
        assert each.definition is not None
        if (new := changed(each.definition)) is not each.definition:
            defined[each] = new
    return changed(size)
