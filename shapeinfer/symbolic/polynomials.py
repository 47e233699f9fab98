"""sympy's polynomial algorithms, with a size's atoms as the variables."""

from __future__ import annotations

from functools import lru_cache
from math import gcd, prod
from typing import TYPE_CHECKING, Any

from shapeinfer.lazy import LazyModule
from shapeinfer.symbolic.budget import budget
from shapeinfer.symbolic.nodes import Atom, Dim, Size, atoms_of, from_terms, remembered

if TYPE_CHECKING:
    import sympy
else:
    sympy = LazyModule("sympy")

# sympy's algorithms cannot be stopped, so they get only what is small as a dense polynomial.
MOST_TO_CANCEL = 4096  # coefficients
MOST_TO_FACTOR = 256
HIGHEST_DEGREE = 12
STEPS_PER_TERM = 30  # that they are reckoned to take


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
    # A product, or a linear sum: these spare most programs the import of all sympy.
    if len(size.terms) == 1:
        [(term, constant)] = size.terms.items()
        return constant, list(term)
    if max(map(len, size.terms)) == 1:
        constant = gcd(*size.terms.values()) * (1 if size.terms[parts[0],] > 0 else -1)
        return constant, [from_terms({term: n // constant for term, n in size.terms.items()})]
    if not _afford([size], parts, MOST_TO_FACTOR):
        return 1, [size]
    constant, found = _polynomial(size, parts).factor_list()
    return int(constant), [_size(factor, parts) for factor, power in found for _ in range(power)]
