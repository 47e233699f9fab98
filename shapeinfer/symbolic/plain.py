"""Work that stock sympy does for us: its polynomial algorithms, and the form that users get."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache
from math import prod
from typing import Any

import sympy

from shapeinfer.symbolic import algebra
from shapeinfer.symbolic.budget import budget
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
    atoms_of,
    remembered,
)

# sympy's algorithms cannot be stopped, so they get only what is small as a dense polynomial.
MOST_TO_CANCEL = 4096  # coefficients
MOST_TO_FACTOR = 256
HIGHEST_DEGREE = 12
STEPS_PER_TERM = 30  # that they are reckoned to take
MOST_EVALUATED = 24  # the weight up to which sympy may simplify a part of a size
_RELATIONS: dict[type, str] = {IsZero: "==", NonNegative: ">="}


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


def _afford(sizes: list[Size], parts: list[Atom], most: int) -> bool:
    """Pay for a polynomial algorithm, unless it could take long."""
    terms = [term for size in sizes for term in size.terms]
    longest = max(factor.bit_length() for size in sizes for factor in size.terms.values())
    if budget.is_spent() or max(map(len, terms)) > HIGHEST_DEGREE or longest > 128:
        return False
    if prod(1 + max(term.count(part) for term in terms) for part in parts) > most:
        return False
    budget.steps += STEPS_PER_TERM * len(terms)
    return True


def cancel(top: Size, bottom: Size) -> tuple[Dim, Dim]:
    """Divide both by their greatest common divisor."""
    memo, key = (top if top.era > bottom.era else bottom).memo, (cancel, top, bottom)
    if key not in memo:
        parts = list(dict.fromkeys(atoms_of(top) + atoms_of(bottom)))
        if not _afford([top, bottom], parts, MOST_TO_CANCEL):
            return top, bottom
        _, left, right = _polynomial(top, parts).cofactors(_polynomial(bottom, parts))
        memo[key] = _size(left, parts), _size(right, parts)
    cancelled: tuple[Dim, Dim] = memo[key]
    return cancelled


@remembered
def factors(size: Size) -> tuple[int, list[Dim]]:
    """A constant and the factors, with repeats. Those of a small size are irreducible."""
    parts = atoms_of(size)[::-1]
    if not _afford([size], parts, MOST_TO_FACTOR):
        return 1, [size]
    constant, found = _polynomial(size, parts).factor_list()
    return int(constant), [_size(factor, parts) for factor, power in found for _ in range(power)]


def substituted(size: Size, changes: Any, options: Mapping[str, Any]) -> Any:
    """`size.subs(changes)`. It stays clear of sympy's cache, which would keep our symbols alive."""
    pairs: Iterable[Any] = changes.items() if isinstance(changes, Mapping) else changes
    pairs = list(pairs)
    if not all(isinstance(old, Symbol) and isinstance(new, int | Size) for old, new in pairs):
        stock = [[to_sympy(x) if isinstance(x, Size) else x for x in pair] for pair in pairs]
        return to_sympy(size).subs(stock, **options)
    found: Dim = size
    for values in [dict(pairs)] if options.get("simultaneous") else [dict([p]) for p in pairs]:
        if isinstance(found, Size):
            found = algebra.evaluate(found, lambda each: values.get(each, each))  # noqa: B023
    return sympy.Integer(found) if isinstance(found, int) else found


def to_sympy(dim: Dim, names: Mapping[Any, str] | None = None) -> Any:
    """The size over plain `sympy.Symbol`s, so that it mixes with a user's own expressions.

    `names` has those of the symbols without one, and of the sizes that are too long to show.
    """
    given, done = names or {}, dict[Size, Any]()

    def convert(size: Dim) -> Any:
        if not isinstance(size, Size):
            return sympy.Integer(size)
        if isinstance(size, Symbol):
            return sympy.Symbol(size.name or given.get(size, f"u{size.birth}"))
        if size in given:
            return sympy.Symbol(given[size])
        if size not in done:
            if isinstance(size, Select) and isinstance(flag := size.operands[0], Test):
                tested, yes, no = map(convert, (*flag.operands, *size.operands[1:]))
                done[size] = _choice(tested, _RELATIONS[type(flag)], 0, yes, no, _is_small(size))
            elif isinstance(size, Atom):
                done[size] = _stock_atom(size, *map(convert, size.operands))
            else:
                terms = (sympy.Mul(f, *map(convert, term)) for term, f in size.terms.items())
                done[size] = sympy.Add(*terms)
        return done[size]

    return convert(dim)


def _is_small(part: Atom) -> bool:
    """sympy simplifies in time exponential in the nesting, so a large part is left as it is."""
    return part.weight <= MOST_EVALUATED


def _stock_atom(part: Atom, a: Any, *others: Any) -> Any:
    evaluate = _is_small(part)
    match part:
        case FloorDiv():
            return sympy.floor(a / others[0], evaluate=evaluate)
        case Mod():  # not sympy's Mod, which simplifies wrongly
            return a - others[0] * sympy.floor(a / others[0], evaluate=evaluate)
        case Ramp():
            return sympy.Max(a, 0, evaluate=evaluate)
        case Test():
            return _choice(a, _RELATIONS[type(part)], 0, 1, 0, evaluate)
        case Select():
            return _choice(a, "!=", 0, others[0], others[1], evaluate)
    assert isinstance(part, Broadcast)
    *first, found = a, *others
    if not any(size.has(sympy.Piecewise) for size in first):
        cases = ((size, sympy.Ne(size, 1, evaluate=evaluate)) for size in first)
        return sympy.Piecewise(*cases, (found, True), evaluate=evaluate)
    for size in reversed(first):
        found = _choice(size, "!=", 1, size, found, evaluate)
    return found


def _choice(left: Any, relation: str, right: int, yes: Any, no: Any, evaluate: bool) -> Any:
    """`yes if left <relation> right else no`"""
    if not left.has(sympy.Piecewise):
        condition = sympy.Rel(left, right, relation, evaluate=evaluate)
        return sympy.Piecewise((yes, condition), (no, True), evaluate=evaluate)
    # `Piecewise` would multiply out the cases of its condition.
    if relation == ">=":
        flag = sympy.Heaviside(left - right, 1, evaluate=False)
    else:
        flag = sympy.KroneckerDelta(left, right, evaluate=False)
    yes, no = (no, yes) if relation == "!=" else (yes, no)
    return flag * yes + (1 - flag) * no
