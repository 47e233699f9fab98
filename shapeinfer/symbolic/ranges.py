"""The least and greatest value of a size.

Interval arithmetic gives a first answer. It is sharpened by opening the newest atom, which puts
what the atom means in its place so that terms cancel, and by subtracting sizes that facts bound.
Both branch, so they stop at a fixed depth, or when the budget is spent. The bounds are always true
but need not be tight: a quotient by a size is not opened, and one by what may be negative has none.
"""

from __future__ import annotations

from collections.abc import Iterator
from math import inf
from typing import Any

from shapeinfer.symbolic.budget import budget, budgeted
from shapeinfer.symbolic.nodes import (
    Atom,
    Bound,
    Broadcast,
    Dim,
    FloorDiv,
    Mod,
    Ramp,
    Select,
    Size,
    Symbol,
    atoms_of,
    primitive,
    split,
    weight_of,
)

Range = tuple[Bound, Bound]
EVERYTHING: Range = (-inf, inf)
DEPTH = 5  # how many atoms one question may open
HASTY = -1  # in place of a depth: intervals alone, all the way down
HUGE = 1 << 128


def plus(a: Range, b: Range) -> Range:
    # An int too large for a float cannot be added to an infinity.
    low = -inf if -inf in (a[0], b[0]) else a[0] + b[0]
    return low, inf if inf in (a[1], b[1]) else a[1] + b[1]


def times(a: Range, b: Range) -> Range:
    if b == (1, 1) or a == (1, 1):
        return a if b == (1, 1) else b
    corners = [_product(x, y) for x in a for y in b]
    return min(corners), max(corners)


def _product(a: Bound, b: Bound) -> Bound:
    if a == 0 or b == 0:
        return 0
    if isinstance(a, float) or isinstance(b, float):
        return inf if (a > 0) == (b > 0) else -inf
    return a * b


def floor_by(bound: Bound, divisor: int) -> Bound:
    return bound if isinstance(bound, float) else bound // divisor


def ceil_by(bound: Bound, divisor: int) -> Bound:
    return -floor_by(-bound, divisor)


def _quotient(top: Range, divisor: Range) -> Range:
    """Of `top // divisor`, for a divisor that is not negative. A run that divides by 0 fails."""
    least, most = max(divisor[0], 1), max(divisor[1], 1)

    def by_most(bound: Bound) -> Bound:
        if most == inf:
            return 0 if bound >= 0 else -1
        return floor_by(bound, int(most))

    low, high = top
    return (
        floor_by(low, int(least)) if low < 0 else by_most(low),
        floor_by(high, int(least)) if high >= 0 else by_most(high),
    )


def both(a: Range, b: Range) -> Range:
    return max(a[0], b[0]), min(a[1], b[1])


def either(*parts: Range) -> Range:
    return min(low for low, _ in parts), max(high for _, high in parts)


class Ranges:
    """Bounds that follow from the symbols' own ranges. A scope adds what it has learned."""

    def __init__(self, definitions: int = 4) -> None:
        """It looks through this many abbreviations, one inside the other."""
        self.definitions_left = definitions
        self.memo: dict[tuple[Size, int], Range] = {}

    def learned(self, core: Size) -> Range:
        """What facts say of exactly this size."""
        return EVERYTHING

    def relations(self, core: Size) -> Iterator[Size]:
        """Sizes of several terms that facts bound, and that may say something of this one."""
        return iter(())

    def is_nonzero(self, dim: Dim) -> bool:
        low, high = self.of(dim)
        return low > 0 or high < 0

    def of(self, dim: Dim, depth: int = DEPTH) -> Range:
        if not isinstance(dim, Size):
            return dim, dim
        memo: dict[Any, Range] = dim.memo if self is FREE else self.memo
        found = memo.get((dim, depth))
        if found is None:
            if depth != HASTY and budget.is_spent():
                return self.of(dim, HASTY)
            found = self._sought(dim, depth)
            if depth == HASTY or not budget.is_spent():  # or asking again may do better
                memo[dim, depth] = found
        return found

    @budgeted
    def _sought(self, size: Size, depth: int) -> Range:
        budget.steps += len(size.terms)
        scale, core, offset = primitive(size)
        if core is size:
            return self._of_core(core, depth)
        return plus(times(self.of(core, depth), (scale, scale)), (offset, offset))

    def interval(self, size: Size) -> Range:
        """The bounds that hold if no atom has anything to do with another."""
        total: Range = (0, 0)
        for monomial, factor in size.terms.items():
            term: Range = (factor, factor)
            for part in monomial:
                term = times(term, self.of(part, 0))
            total = plus(total, term)
        return total

    def _of_core(self, core: Size, depth: int) -> Range:
        alone = self._of_atom(core) if isinstance(core, Atom) else self.interval(core)
        found = both(alone, self.learned(core))
        if depth > 0 and len(core.terms) > 1:
            found = both(found, self._opened(core, depth - 1))
            found = both(found, self._of_clamp(core, depth - 1))
        if depth >= DEPTH - 1:  # only near the top, or facts would lead round in circles
            for related in self.relations(core):
                if budget.is_spent():
                    break
                shared = next((term for term in related.terms if term in core.terms), None)
                if shared and core.terms[shared] % related.terms[shared] == 0:
                    scale = core.terms[shared] // related.terms[shared]
                    known = times(self.learned(related), (scale, scale))
                    found = both(found, plus(known, self.of(core - scale * related, depth - 1)))
        return found

    def _of_clamp(self, size: Size, depth: int) -> Range:
        """`max(a, 0) - max(b, 0)`, the form of a clamp, lies between 0 and `a - b`."""
        sides = {factor: term for term, factor in size.terms.items() if len(term) == 1}
        if len(size.terms) == 2 and sides.keys() == {1, -1}:
            [added], [taken] = sides[1], sides[-1]
            if isinstance(added, Ramp) and isinstance(taken, Ramp):
                return either((0, 0), self.of(added.operands[0] - taken.operands[0], depth))
        return EVERYTHING

    def _of_defined(self, symbol: Symbol) -> Range:
        if symbol.definition is None or not self.definitions_left or budget.is_spent():
            return EVERYTHING
        self.definitions_left -= 1
        found = self._of_long(symbol.definition)
        self.definitions_left += 1
        return found

    def _of_long(self, size: Size) -> Range:
        """Of a size that is too long to keep, whose core would only be abbreviated again."""
        budget.steps += len(size.terms)
        return both(self._of_core(size, 0), self._opened(size, 1))

    def _of_atom(self, part: Atom) -> Range:
        if isinstance(part, Symbol):
            return both((part.low, part.high), self._of_defined(part))
        operands = [self.of(operand, DEPTH - 2) for operand in part.operands]
        if isinstance(part, Ramp):
            return max(operands[0][0], 0), max(operands[0][1], 0)
        if isinstance(part, Select):
            return either(*operands[1:])
        if isinstance(part, Broadcast):
            return max(either(*operands)[0], 0), max(either(*operands)[1], 0)
        if not isinstance(part, FloorDiv | Mod):
            return 0, 1
        (low, high), (least, most) = operands
        if least < 0:
            return EVERYTHING
        if isinstance(part, Mod):
            return 0, max(min(most - 1, high if low >= 0 else inf), 0)
        return _quotient((low, high), (least, most))

    def _opened(self, size: Size, depth: int) -> Range:
        """Bounds from what one atom means, which see that `n - n//2` is never negative."""
        if budget.is_spent():
            return EVERYTHING
        parts = atoms_of(size)
        for part in parts:
            if isinstance(part, Ramp | Select | FloorDiv | Broadcast):
                found = self._through(part, size, depth)
                if found is not None:
                    return found
        for part in parts:
            if sum(part in term for term in size.terms) > 1:
                return self._at_ends(part, *split(size, part), depth)
        return EVERYTHING

    def _through(self, part: Atom, size: Size, depth: int) -> Range | None:
        rest, slope = split(size, part)
        if isinstance(part, Select | Broadcast):
            choices = part.operands[1:] if isinstance(part, Select) else part.operands
            return either(*(self.of(rest + slope * choice, depth) for choice in choices))
        slopes = self.of(slope, depth)
        if isinstance(part, Ramp):
            sides = rest, rest + slope * part.operands[0]
            if sum(map(weight_of, sides)) < size.weight:  # taking a `min` apart does not branch
                depth = max(depth, 1)
            flat, rising = self.of(sides[0], depth), self.of(sides[1], depth)
            if slopes[0] < 0 < slopes[1]:
                return either(flat, rising)
            pick = max if slopes[0] >= 0 else min
            return pick(flat[0], rising[0]), pick(flat[1], rising[1])
        top, divisor = part.operands
        if isinstance(divisor, Size):
            return None
        # divisor*(top // divisor) is top, less a remainder
        exact = self.of(divisor * rest + slope * top, depth)
        low, high = plus(exact, times(slopes, (1 - divisor, 0)))
        return ceil_by(low, divisor), floor_by(high, divisor)

    def _at_ends(self, part: Atom, rest: Dim, slope: Dim, depth: int) -> Range:
        """`rest + slope*part` moves one way with `part` if the slope keeps its sign."""
        least, most = self.of(slope, depth)
        if least < 0 < most:
            return EVERYTHING
        low, high = self.of(part, 0)
        first, last = (low, high) if least >= 0 else (high, low)
        return (
            self.of(rest + slope * first, depth)[0] if isinstance(first, int) else -inf,
            self.of(rest + slope * last, depth)[1] if isinstance(last, int) else inf,
        )


FREE = Ranges(definitions=0)  # an abbreviation has been given these bounds already


@budgeted
def of_definition(size: Size) -> Range:
    """The bounds that an abbreviation is given. Huge ones would grow with each product."""
    low, high = FREE._of_long(size)
    return -inf if low < -HUGE else min(low, HUGE), inf if high > HUGE else max(high, -HUGE)
