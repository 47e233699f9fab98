"""Long sums of sizes, and the greatest among many of them.

A cost has many more terms than a size may have. So these sums are never abbreviated.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations, pairwise, product
from math import gcd, inf, lcm, prod
from operator import add, ge, itemgetter

from shapeinfer.symbolic.dims import Fact, is_always_defined, substitute
from shapeinfer.symbolic.nodes import (
    Atom,
    Dim,
    FloorDiv,
    Monomial,
    Size,
    Symbol,
    Terms,
    abbreviations_in,
    by_age,
    terms_of,
    whole_atom,
    whole_sum,
)
from shapeinfer.symbolic.scope import Scope

MOST_TO_AVERAGE = 400  # sizes, of which each pair is tried
MOST_TERMS = 1024  # into which one term is expanded
LARGE = 1 << 30  # a size at which rounding hides no ratio

Vector = tuple[int, ...]
Forms = dict[Atom, Terms]  # in which an atom stands for a rest that is never negative


def total(counted: Iterable[tuple[Dim, int]]) -> Dim:
    """The sum of each size times its count."""
    terms: Terms = {}
    for size, count in counted:
        for term, factor in terms_of(size).items():
            terms[term] = terms.get(term, 0) + count * factor
    return whole_sum(terms)


def leaves(size: Size) -> list[Symbol]:
    """The symbols on which it rests, behind any abbreviations, oldest first."""
    definitions = (each.definition for each in abbreviations_in(size))
    symbols = size.symbols.union(*(each.symbols for each in definitions if each is not None))
    return sorted((each for each in symbols if each.definition is None), key=lambda s: s.birth)


def simplified(size: Size, scope: Scope) -> Dim:
    """Term by term, which is quick, and which a long sum survives."""
    return total((prod(map(scope.simplify, term)), factor) for term, factor in size.terms.items())


def over_one_divisor(size: Size, scope: Scope) -> Dim:
    """Where 4 divides h and w, `h*w + 3*(h//4)*(w//4)` is `19*h*w//16`."""

    def fraction(part: Atom) -> tuple[Dim, int]:
        if isinstance(part, FloorDiv) and isinstance(by := part.operands[1], int):
            if scope.decide(Fact("==", part.operands[0] % by)):
                return part.operands[0], by
        return part, 1

    products = []
    for term, factor in size.terms.items():
        fractions = list(map(fraction, term))
        products.append((prod(top for top, _ in fractions), factor, prod(n for _, n in fractions)))
    divisor = lcm(*(by for _, _, by in products))
    whole = total((top, factor * divisor // by) for top, factor, by in products)
    shared = gcd(divisor, *terms_of(whole).values())
    reduced = whole_sum({term: factor // shared for term, factor in terms_of(whole).items()})
    if divisor == shared or not isinstance(reduced, Size):
        return reduced // (divisor // shared) if isinstance(reduced, int) else reduced
    return whole_atom(FloorDiv, (reduced, divisor // shared))


def greatest(sizes: Iterable[Dim], scope: Scope) -> list[Dim]:
    """A few of the sizes, whose maximum is that of all wherever the facts hold.

    Each atom is written as a sum of quantities that are never negative. A size then covers another
    if none of its coefficients is less. So `2*n*m` covers `n + m` if neither is 0.
    """
    left = list(dict.fromkeys(sizes))
    for forms_of in (_above_least, _above_next):
        if len(left) > 1:
            terms = list(dict.fromkeys(term for size in left for term in terms_of(size)))
            forms = forms_of(list(dict.fromkeys(part for term in terms for part in term)), scope)
            by_vector = dict(zip(_vectors(left, terms, forms), left))
            left = [by_vector[vector] for vector in _without_midpoints(_uncovered(by_vector))]
    return left


def _uncovered(vectors: Iterable[Vector]) -> list[Vector]:
    kept: list[Vector] = []
    for vector in sorted(vectors, key=sum, reverse=True):
        if not any(all(map(ge, other, vector)) for other in kept):
            kept.append(vector)
    return kept


def _without_midpoints(vectors: list[Vector]) -> list[Vector]:
    """Where each layer trades one size for another, only the first and the last can be greatest."""
    if len(vectors) > MOST_TO_AVERAGE:
        return vectors
    sums = {tuple(map(add, a, b)) for a, b in combinations(vectors, 2)}
    return [vector for vector in vectors if tuple(map(add, vector, vector)) not in sums]


def _above_least(parts: Sequence[Atom], scope: Scope) -> Forms:
    """Each atom that has a least value, as that and the rest."""
    lows = {part: scope.bounds(part)[0] for part in parts}
    return {part: {(): low, (part,): 1} for part, low in lows.items() if isinstance(low, int)}


def _above_next(parts: Sequence[Atom], scope: Scope) -> Forms:
    """As a multiple of the next smaller one, where a network halves a size again and again."""
    forms, chains = _above_least(parts, scope), defaultdict(list)
    for part in forms:
        if len(part.symbols) == 1 and is_always_defined(part):
            value = substitute(part, dict.fromkeys(part.symbols, LARGE))
            if isinstance(value, int) and value > 0:
                chains[part.symbols].append((value, part))
    for chain in chains.values():
        for (small, lower), (large, upper) in pairwise(sorted(chain, key=itemgetter(0))):
            for times in (round(large / small), large // small):
                if isinstance(gap := scope.bounds(upper - times * lower)[0], int):
                    form = {key: times * count for key, count in forms[lower].items()}
                    forms[upper] = form | {(): form[()] + gap, (upper,): 1}
                    break
    return forms


def _vectors(sizes: Sequence[Dim], terms: Sequence[Monomial], forms: Forms) -> list[Vector]:
    columns: dict[object, int] = {}
    rows = {
        term: [(columns.setdefault(key, len(columns)), n) for key, n in _expanded(term, forms)]
        for term in terms
    }
    vectors = []
    for size in sizes:
        vector = [0] * len(columns)
        for term, factor in terms_of(size).items():
            for column, count in rows[term]:
                vector[column] += count * factor
        vectors.append(tuple(vector))
    return vectors


def _expanded(term: Monomial, forms: Forms) -> list[tuple[object, int]]:
    """A term of unknown sign counts both ways: only a size with as much of it can be covered."""
    if prod(len(forms[part]) if part in forms else inf for part in term) > MOST_TERMS:
        return [(("+", term), 1), (("-", term), -1)]
    expanded: Terms = {(): 1}
    for part in term:
        grown: Counter[Monomial] = Counter()
        for (left, a), (right, b) in product(expanded.items(), forms[part].items()):
            grown[tuple(sorted(left + right, key=by_age))] += a * b
        expanded = grown
    return [(key, count) for key, count in expanded.items() if count]
