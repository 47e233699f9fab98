"""Generalises what a loop carries until one more round changes nothing.

The first pass runs round 0, and guesses that each size keeps changing by as much as it did there:
`a + i * step` before round `i`. Later passes prove the guess by induction on `i`. A size that fails
gets a loose symbol of its own, whose bounds come from a short list (1, 0 or none below; 1 or none
above), so that the passes come to an end. Sizes that change alike share that symbol. Only growth by
the same step in each round is found: a size that doubles, or grows by `i`, is loose. Recursion and
cycles of blocks have no round number, so there each size that changes is loose.
"""

from __future__ import annotations

from math import inf
from typing import Any

from shapeinfer.domain import Abstract, Heap, Ref, Tuple, Unknown
from shapeinfer.domain.data import Data
from shapeinfer.domain.heap import refs_in
from shapeinfer.domain.join import Join, Summary
from shapeinfer.domain.mapping import map_sizes
from shapeinfer.ir import Cause
from shapeinfer.symbolic import Dim, Fact, Scope, dims
from shapeinfer.symbolic.clock import clock


def _holds_sizes(data: Data) -> bool:
    if data.listed is not None:
        return any(map(dims.is_symbolic, data.listed))
    return data.at_hand() is not None and not data.is_settled_constant


class Widening(Join):
    """Joins a guess at the state before round `i` (left) with the state after it (right)."""

    def __init__(self, cause: Cause, heap: Heap, scope: Scope, *, counted: bool) -> None:
        super().__init__(cause, heap)
        self._scope = scope
        self.mark = clock.now
        self.round: Any = dims.symbol(None, origin=cause) if counted else None
        self.guessing = counted
        self.merged: dict[Ref, None] = {}  # objects that stand for a different one in each round
        self._loose: set[Dim] = set()
        self._becomes: dict[Dim, Dim] = {}

    def start_pass(self) -> None:
        self.lost = False
        self._symbols, self._becomes = {}, {}

    def is_invariant(self, dim: Dim) -> bool:
        return all(symbol.birth <= self.mark for symbol in dims.symbols_in(dim))

    def sizes(self, a: Dim, b: Dim) -> Dim:
        scope = self._scope
        low, high = scope.bounds(b)
        least, most = dims.bounds(a)
        if a in self._loose:
            same_everywhere = self._becomes.setdefault(a, b) == b
            if same_everywhere and least <= low and high <= most:
                return a
        else:
            expected = a
            if self.round is not None:
                expected = dims.substitute(a, {self.round: self.round + 1})
            steady = self._loose.isdisjoint(dims.symbols_in(a))
            if steady and (expected == b or scope.decide(Fact("==", expected - b))):
                return a
            if self.guessing and self.is_invariant(step := b - a):
                self.lost = True
                guess: Dim = a + self.round * step
                if all(s is self.round or s.birth <= self.mark for s in dims.symbols_in(guess)):
                    return guess
            if self.round is not None:
                least, most = dims.bounds(dims.substitute(a, {self.round: 0}))
        self.lost = True
        if (a, b) not in self._symbols:
            # Bounds move in few steps, so that they come to rest.
            lowest, highest = min(least, low), max(most, high)
            floor = -inf
            if lowest >= 0:
                floor = 1 if lowest >= 1 else 0
            ceiling = 1 if highest <= 1 else inf
            made = dims.symbol(None, floor, ceiling, self.cause)
            self._symbols[a, b] = made
            self._loose.add(made)
        return self._symbols[a, b]

    def refs(self, a: Ref, b: Ref) -> Abstract:
        if a not in self.merged:
            merged = super().refs(a, b)
            if isinstance(merged, Ref) and merged is not a:
                self.merged[merged] = None
            return merged
        a.contents = self.contents(a, b)
        self.heap.changed(a)
        self.heap.link(a, b)
        return a

    def elements(self, a: Data, b: Data) -> Data | None:
        if a is b and (self.guessing or not _holds_sizes(a)):
            return a
        return self._each_element(a, b)

    def one_sided(self, value: Abstract) -> Abstract:
        # What is there only in some rounds has no size that follows from the round's number.
        if any(refs_in(value)):
            self.heap.escape(Tuple((value,)), self.cause)
            return Unknown(self.cause)
        return map_sizes(value, self._loosened)

    def _loosened(self, dim: Dim) -> Dim:
        if self.is_invariant(dim) or dim in self._loose:
            return dim
        self.lost = True
        made = dims.symbol(None, 0 if self._scope.bounds(dim)[0] >= 0 else -inf, inf, self.cause)
        self._loose.add(made)
        return made

    def summary(self) -> Summary:
        summary = super().summary()
        summary.since = self.mark
        return summary
