"""Long sums of sizes, and the greatest among many of them.

A cost has many more terms than a size may have. So these sums are never abbreviated.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations
from operator import add, ge

from shapeinfer.symbolic.dims import Fact
from shapeinfer.symbolic.nodes import (
    Atom,
    Dim,
    Monomial,
    Size,
    Symbol,
    Terms,
    abbreviations_in,
    terms_of,
    whole_sum,
)
from shapeinfer.symbolic.scope import Scope

MOST_TO_PROVE = 24  # sizes, of which each pair is put to the facts
MOST_TO_AVERAGE = 400
HIGHEST_DEGREE = 8  # of a term that is expanded around the least values of its atoms

Vector = tuple[int, ...]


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
    products = []
    for term, factor in size.terms.items():
        product: Dim = 1
        for part in term:
            product *= scope.simplify(part)
        products.append((product, factor))
    return total(products)


def greatest(sizes: Iterable[Dim], scope: Scope) -> list[Dim]:
    """A few of the sizes, whose maximum is that of all wherever the facts hold."""
    distinct = list(dict.fromkeys(sizes))
    by_vector = dict(zip(_vectors(distinct, scope), distinct))
    kept: list[Vector] = []
    for vector in sorted(by_vector, key=sum, reverse=True):
        if not any(all(map(ge, other, vector)) for other in kept):
            kept.append(vector)
    left = [by_vector[vector] for vector in _without_midpoints(kept)]
    if len(left) > MOST_TO_PROVE:
        return left
    return _without(left, lambda a, b: bool(scope.decide(Fact(">=", total([(a, 1), (b, -1)])))))


def _without(sizes: list[Dim], covers: Callable[[Dim, Dim], bool]) -> list[Dim]:
    for size in sizes[::-1]:
        if any(other is not size and covers(other, size) for other in sizes):
            sizes = [other for other in sizes if other is not size]
    return sizes


def _without_midpoints(vectors: list[Vector]) -> list[Vector]:
    """Where each layer trades one size for another, only the first and the last can be greatest."""
    if len(vectors) > MOST_TO_AVERAGE:
        return vectors
    sums = {tuple(map(add, a, b)) for a, b in combinations(vectors, 2)}
    return [vector for vector in vectors if tuple(map(add, vector, vector)) not in sums]


def _vectors(sizes: Sequence[Dim], scope: Scope) -> list[Vector]:
    """The coefficients of each, over terms that are never negative."""
    terms = dict.fromkeys(term for size in sizes for term in terms_of(size))
    lows = {part: scope.bounds(part)[0] for term in terms for part in term}
    columns: dict[object, int] = {}
    rows = {
        term: [(columns.setdefault(key, len(columns)), n) for key, n in _above(term, lows).items()]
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


def _above(term: Monomial, lows: dict[Atom, float]) -> dict[object, int]:
    """The term, written in what each atom has above its least value.

    So `2*n*m` covers `n + m` if neither is 0. A term of unknown sign counts both ways, so that
    one size covers another only if they have the same amount of it.
    """
    if any(isinstance(lows[part], float) for part in term):
        return {("+", term): 1, ("-", term): -1}
    if len(term) > HIGHEST_DEGREE:
        is_signed = any(lows[part] < 0 for part in term)
        return {("+", term): 1, ("-", term): -1 if is_signed else 0}
    expanded: Counter[Monomial] = Counter({(): 1})
    for part in term:
        grown: Counter[Monomial] = Counter()
        for key, count in expanded.items():
            grown[(*key, part)] += count
            grown[key] += count * int(lows[part])
        expanded = grown
    return {key: count for key, count in expanded.items() if count}
