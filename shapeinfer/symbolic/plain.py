"""Work that stock sympy does for us: its polynomial algorithms, and the form that users get."""

from __future__ import annotations

from functools import lru_cache
from math import prod
from typing import Any

import sympy

from shapeinfer.symbolic.nodes import (
    MEMO,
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
    atoms_of,
)


@lru_cache(64)
def _ring(variables: int) -> Any:
    return sympy.ring([f"x{i}" for i in range(variables)], sympy.ZZ)[0]


def _polynomial(size: Size, parts: list[Atom]) -> Any:
    powers = {tuple(map(term.count, parts)): factor for term, factor in size.terms.items()}
    return _ring(len(parts)).from_dict(powers)


def _size(polynomial: Any, parts: list[Atom]) -> Dim:
    total: Dim = 0
    for powers, factor in polynomial.items():
        factors: list[Dim] = [part for part, power in zip(parts, powers) for _ in range(power)]
        total += prod(factors, start=int(factor))
    return total


@lru_cache(MEMO)
def cancel(top: Size, bottom: Size) -> tuple[Dim, Dim]:
    """Divide both by their greatest common divisor."""
    parts = list(dict.fromkeys(atoms_of(top) + atoms_of(bottom)))
    if len(parts) > 12:
        return top, bottom
    _, left, right = _polynomial(top, parts).cofactors(_polynomial(bottom, parts))
    return _size(left, parts), _size(right, parts)


@lru_cache(MEMO)
def factors(size: Size) -> tuple[int, list[Dim]]:
    """A constant and the irreducible factors, with repeats."""
    parts = atoms_of(size)[::-1]
    if len(parts) > 8:  # factoring takes time exponential in the number of variables
        return 1, [size]
    constant, found = _polynomial(size, parts).factor_list()
    return int(constant), [_size(factor, parts) for factor, power in found for _ in range(power)]


def to_sympy(dim: Dim, names: dict[Symbol, str] | None = None) -> Any:
    """The size over plain `sympy.Symbol`s, so that it mixes with a user's own expressions."""
    if not isinstance(dim, Size):
        return sympy.Integer(dim)
    if isinstance(dim, Symbol):
        return sympy.Symbol(dim.name or (names or {}).get(dim, f"u{dim.birth}"))
    if not isinstance(dim, Atom):
        terms = dim.terms.items()
        return sympy.Add(*(sympy.Mul(f, *(to_sympy(p, names) for p in t)) for t, f in terms))
    a, *others = (to_sympy(operand, names) for operand in dim.operands)
    match dim:
        case FloorDiv():
            return sympy.floor(a / others[0])
        case Mod():  # not sympy's Mod, which simplifies wrongly
            return a - others[0] * sympy.floor(a / others[0])
        case Ramp():
            return sympy.Max(a, 0)
        case IsZero():
            return sympy.Piecewise((1, sympy.Eq(a, 0)), (0, True))
        case NonNegative():
            return sympy.Piecewise((1, a >= 0), (0, True))
        case Select():
            return sympy.Piecewise((others[0], sympy.Ne(a, 0)), (others[1], True))
    assert isinstance(dim, Broadcast)
    *first, last = a, *others
    return sympy.Piecewise(*((size, sympy.Ne(size, 1)) for size in first), (last, True))
