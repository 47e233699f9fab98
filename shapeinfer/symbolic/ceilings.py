"""How large a size can get, for asking whether arithmetic on it overflows.

Symbols have no upper bound of their own, which keeps every other question quick. But a number that
the program holds lies within its type, and a tensor has at most `LARGEST` elements. So `n + 1` and
`batch*seq` fit 64 bits if there is a tensor of `[n]` or `[batch, seq]`, and `n*n` need not.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from math import inf, prod

from shapeinfer.symbolic.dims import Shape, product
from shapeinfer.symbolic.nodes import Dim, Size, from_terms, primitive
from shapeinfer.symbolic.ranges import (
    EVERYTHING,
    Range,
    Ranges,
    both,
    ceil_by,
    floor_by,
    plus,
    times,
)

LARGEST = 2**48  # the address space of a 64-bit machine. An empty axis counts as 1
MOST_FACTORS = 5  # dynamic sizes of one tensor, of which all products are listed

# A tensor's shape; or a number, with the range of its type.
Witness = tuple[Shape, tuple[int, int] | None]


class WitnessIndex:
    """For each core of a size, the witnesses that bound it."""

    def __init__(self) -> None:
        self._seen: set[Witness] = set()
        self.about: dict[Size, list[tuple[Witness, Range]]] = {}

    def add(self, witnesses: Iterable[Witness]) -> None:
        for witness in witnesses:
            if witness not in self._seen:
                self._seen.add(witness)
                for size, (low, high) in _bounded_by(witness):
                    if isinstance(size, Size):
                        scale, core, offset = primitive(size)
                        ends = (low - offset, high - offset)
                        least, most = ends if scale > 0 else (-ends[1], -ends[0])
                        bounds = ceil_by(least, abs(scale)), floor_by(most, abs(scale))
                        self.about.setdefault(core, []).append((witness, bounds))


def _bounded_by(witness: Witness) -> Iterator[tuple[Dim, Range]]:
    sizes, held_in = witness
    if held_in:
        yield sizes[0], held_in
        return
    room = LARGEST // prod(size for size in sizes if isinstance(size, int) and size)
    dynamic = [size for size in sizes if isinstance(size, Size)]
    for count in range(1, len(dynamic) + 1 if len(dynamic) <= MOST_FACTORS else 2):
        for factors in combinations(dynamic, count):
            yield product(factors), (-inf, max(room, 1))


class Ceilings(Ranges):
    """The ranges that facts give, narrowed by the witnesses that are in scope."""

    def __init__(self, facts: Ranges, index: WitnessIndex, present: Mapping[Witness, None]) -> None:
        super().__init__()
        self._facts, self._index, self._present = facts, index, present

    def learned(self, core: Size) -> Range:
        found = self._facts.learned(core)
        for witness, bounds in self._index.about.get(core, ()):
            if witness in self._present:
                found = both(found, bounds)
        return found

    def relations(self, core: Size) -> Iterator[Size]:
        return self._facts.relations(core)

    def interval(self, size: Size) -> Range:
        total: Range = (0, 0)
        for monomial, factor in size.terms.items():
            term: Range = (1, 1)
            for part in monomial:
                term = times(term, self.of(part, 0))
            whole = from_terms({monomial: 1})
            term = both(term, self.learned(whole) if isinstance(whole, Size) else EVERYTHING)
            total = plus(total, times(term, (factor, factor)))
        return total
