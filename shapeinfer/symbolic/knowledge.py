"""What a set of facts says about sizes: equalities, ranges and remainders.

An equation that can be solved for an atom replaces that atom from then on. One that fixes a
remainder is kept as a residue. Any other fact narrows the range of its core, which is the size
without its scale and offset. A question is simplified by the equalities, and then decided by its
bounds, which draw on a few recent facts at a time. That is no decision procedure: what needs a long
chain of inequalities, or more than the budget, stays open, and facts that contradict one another
in such a way are all accepted. Of products, it knows only when they are 0 or 1, and their bounds.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice
from math import gcd, inf
from typing import Any

from shapeinfer.symbolic import algebra
from shapeinfer.symbolic.budget import budget, budgeted
from shapeinfer.symbolic.dims import Fact
from shapeinfer.symbolic.nodes import (
    Atom,
    Dim,
    FloorDiv,
    IsZero,
    Mod,
    NonNegative,
    Ramp,
    Size,
    Symbol,
    atom,
    atoms_of,
    by_age,
    common_factors,
    from_terms,
    primitive,
    split,
    without,
)
from shapeinfer.symbolic.ranges import DEPTH, EVERYTHING, FREE, Range, Ranges, both

RECENT = 8  # how many facts on one symbol a question consults
DEEPEST_CONSEQUENCE = 12  # of a fact, that is still learned
STEPS_PER_BOUND = 2  # which take about as long
_ABSENT = object()
Mark = tuple[int, dict[tuple[Size, int], Range], dict[Size, Dim]]


class ContradictionError(Exception):
    """No integers meet all the facts."""


class Knowledge(Ranges):
    """Every change goes through `_set`, so that `rewind` can take it back."""

    def __init__(self) -> None:
        super().__init__(definitions=0)
        self._equal: dict[Atom, Dim] = {}
        self._ranges: dict[Size, Range] = {}
        self._nonzero: dict[Size, bool] = {}
        self._residues: dict[Size, tuple[tuple[int, int], ...]] = {}  # (divisor, remainder)
        self._about: dict[Symbol, Any] = {}  # linked lists of facts, newest first
        self._simplified: dict[Size, Dim] = {}
        self._depth = 0
        self._asked, self._first_step = 0, budget.steps
        self.trail: list[tuple[dict[Any, Any], Any, Any]] = []

    @property
    def effort(self) -> int:
        """The bounds that have been asked for, and the steps that sizes have taken meanwhile."""
        return self._asked + (budget.steps - self._first_step) // STEPS_PER_BOUND

    def _set(self, table: dict[Any, Any], key: object, value: object) -> None:
        self.trail.append((table, key, table.get(key, _ABSENT)))
        table[key] = value
        self.memo, self._simplified = {}, {}

    def mark(self) -> Mark:
        return len(self.trail), self.memo, self._simplified

    def rewind(self, mark: Mark | None) -> None:
        """Go back to a mark, with the answers that had been found by then; or to the start."""
        length, self.memo, self._simplified = mark or (0, {}, {})
        while len(self.trail) > length:
            table, key, old = self.trail.pop()
            if old is _ABSENT:
                del table[key]
            else:
                table[key] = old

    def _facts_about(self, symbol: Symbol) -> Iterator[Fact]:
        link = self._about.get(symbol)
        while link:
            fact, link = link
            yield fact

    def _concerns(self, dim: Dim) -> bool:
        return isinstance(dim, Size) and not self._about.keys().isdisjoint(dim.symbols)

    # Questions

    def of(self, dim: Dim, depth: int = DEPTH) -> Range:
        self._asked += 1
        return super().of(dim, depth) if self._concerns(dim) else FREE.of(dim, depth)

    def learned(self, core: Size) -> Range:
        return self._ranges.get(core, EVERYTHING)

    def relations(self, core: Size) -> Iterator[Size]:
        for symbol in sorted(core.symbols, key=by_age)[-RECENT:]:
            for fact in islice(self._facts_about(symbol), RECENT):
                assert isinstance(fact.size, Size)
                related = primitive(fact.size)[1]
                if len(related.terms) > 1 and related is not core and related in self._ranges:
                    yield related

    def is_nonzero(self, dim: Dim) -> bool:
        if super().is_nonzero(dim):
            return True
        if not isinstance(dim, Size):
            return False
        if len(dim.terms) == 1 and not isinstance(dim, Atom):
            return all(self.is_nonzero(part) for part in atoms_of(dim))
        return _reduced(dim) in self._nonzero

    def simplify(self, dim: Dim) -> Dim:
        """The shortest form of the size that the facts allow; a number, if they fix it."""
        if not isinstance(dim, Size):
            return dim
        found = self._simplified.get(dim)
        if found is None:
            self._simplified[dim] = dim  # ends a circle of equalities
            self._simplified[dim] = found = self._shortest(dim)
        return found

    @budgeted
    def _shortest(self, size: Size) -> Dim:
        budget.steps += len(size.terms)
        found = self._rewritten(size) if self._concerns(size) else size
        low, high = self.of(found)
        return int(low) if low == high else found

    def _rewritten(self, size: Size) -> Dim:
        if isinstance(size, Atom) and size in self._equal:
            return self.simplify(self._equal[size])
        if isinstance(size, Symbol):
            return size
        try:
            new = algebra.rebuild(size, self.simplify, self)
        except ZeroDivisionError:  # no run gets here
            return size
        if budget.is_spent():
            return new
        if isinstance(new, Size) and new is size:
            new = self._exactly_divided(size)
        return new if new is size else self.simplify(new)

    def _exactly_divided(self, size: Size) -> Dim:
        """Where 8 divides n, `(n + 7)//8` is `n//8`, and `16*(n//8)` is `2*n`."""
        for term, factor in size.terms.items():
            for part in term:
                if isinstance(part, FloorDiv):
                    others = from_terms({without(term, part): factor})
                    new = self._exact_multiple(part, others, factor)
                    if new is not None:
                        return size - others * part + new
        return size

    def _exact_multiple(self, part: FloorDiv, others: Dim, factor: int) -> Dim | None:
        top, divisor = part.operands
        if isinstance(divisor, Size):
            whole = others // divisor
            divides = self.learned_zero(atom(Mod, top, divisor))
            return whole * top if divides and whole * divisor == others else None
        assert isinstance(top, Size)
        offset = top.terms.get((), 0)
        varying = top - offset
        assert isinstance(varying, Size)
        for modulus, remainder in self._residues.get(varying, ()):
            if modulus % divisor == 0:
                if spare := (remainder + offset) % divisor:
                    return others * ((top - spare) // divisor)
                if (shared := gcd(factor, divisor)) > 1:
                    return (others // shared) * (top // (divisor // shared))
        return None

    def learned_zero(self, dim: Dim) -> bool:
        return isinstance(dim, Atom) and (self._equal.get(dim) == 0 or self.of(dim) == (0, 0))

    def decide(self, fact: Fact) -> bool | None:
        size = self.simplify(fact.size)
        test = algebra.non_negative if fact.relation == ">=" else algebra.is_zero
        answer = test(size, self)
        if not isinstance(answer, int):
            return None
        return not answer if fact.relation == "!=" else bool(answer)

    # Learning

    @budgeted
    def learn(self, relation: str, dim: Dim) -> None:
        """Add `dim == 0`, `>= 0` or `!= 0`, with what plainly follows from it."""
        if self._depth and budget.is_spent():
            return
        size = self.simplify(dim)
        fact = Fact(relation, size)
        decided = self.decide(fact)
        if decided is False:
            raise ContradictionError
        if decided or self._depth > DEEPEST_CONSEQUENCE:
            return
        assert isinstance(size, Size)
        for symbol in size.symbols:
            self._set(self._about, symbol, (fact, self._about.get(symbol)))
        learners: dict[str, Callable[[Size], None]] = {
            "==": self._learn_zero,
            ">=": self._learn_non_negative,
            "!=": self._learn_nonzero,
        }
        self._depth += 1
        try:
            learners[relation](size)
        finally:
            self._depth -= 1

    def _learn_non_negative(self, size: Size) -> None:
        scale, core, offset = primitive(size)
        self._narrow(core, (-(offset // scale), inf) if scale > 0 else (-inf, offset // -scale))
        for relation, implied in self.consequences(size):
            self.learn(relation, implied)
        low, high = self.of(core)
        if low == high:
            self._solve(core - int(low))

    def consequences(self, size: Size) -> Iterator[tuple[str, Dim]]:
        """Simpler facts that together say what `size >= 0` says."""
        scale, core, offset = primitive(size)
        part = atoms_of(size)[0]
        rest, slope = split(size, part)
        if isinstance(part, FloorDiv) and slope in (1, -1) and isinstance(part.operands[1], int):
            top, divisor = part.operands
            yield ">=", divisor * rest + (top if slope == 1 else divisor - 1 - top)
        elif isinstance(part, Ramp) and isinstance(slope, int):
            sides = rest, rest + slope * part.operands[0]
            for side, other in (sides, sides[::-1]):
                if slope < 0 or self.of(other)[1] < 0:
                    yield ">=", side
        elif len(core.terms) == 1 and not isinstance(core, Atom) and -scale <= offset < 0:
            if self.of(core)[0] >= 0 and all(FREE.of(part)[0] >= 0 for part in atoms_of(core)):
                yield from (("!=", part) for part in atoms_of(core)[::-1])

    def _narrow(self, core: Size, bounds: Range) -> None:
        low, high = both(self.learned(core), bounds)
        if low > high:
            raise ContradictionError
        self._set(self._ranges, core, (low, high))

    def _learn_nonzero(self, size: Size) -> None:
        shared = common_factors(size)
        if shared and shared[0] is not size:  # neither factor of a product is 0
            self.learn("!=", shared[0])
            self.learn("!=", split(size, shared[0])[1])
        low, high = self.of(size)
        if low == 0 or high == 0:
            self.learn(">=", size - 1 if low == 0 else -size - 1)
        else:
            self._set(self._nonzero, _reduced(size), True)

    def _learn_zero(self, size: Size) -> None:
        for part in common_factors(size):
            if self.is_nonzero(part):
                self.learn("==", split(size, part)[1])
                return
        scale, core, offset = primitive(size)
        value = -offset // scale
        if len(core.terms) == 1 and value == 1 and not isinstance(core, Atom):
            parts = atoms_of(core)
            if all(self.of(part)[0] >= 0 for part in parts):
                for part in parts:
                    self.learn("==", part - 1)
                return
        if not self._learn_residue(core - value) and not self._solve(core - value):
            self._narrow(core, (value, value))

    def _learn_residue(self, dim: Dim) -> bool:
        assert isinstance(dim, Size)
        for part in atoms_of(dim):
            if isinstance(part, FloorDiv) and isinstance(divisor := part.operands[1], int):
                top = part.operands[0]
                assert isinstance(top, Size)
                for sign in (1, -1):
                    remainder = top - divisor * part - sign * dim
                    offset = top.terms.get((), 0)
                    varying = top - offset
                    if isinstance(remainder, int) and isinstance(varying, Size):
                        known = self._residues.get(varying, ())
                        new = (divisor, (remainder - offset) % divisor)
                        self._set(self._residues, varying, (*known, new))
                        return True
        return False

    def _solve(self, dim: Dim) -> bool:
        """Use `dim == 0` to replace one atom by the rest, if that makes sizes simpler."""
        if not isinstance(dim, Size):
            return True
        for part in sorted(atoms_of(dim), key=_keenness_to_go, reverse=True):
            rest, slope = split(dim, part)
            if slope not in (1, -1) or part in self._equal or _contains(rest, part):
                continue
            value = -rest * slope
            if isinstance(value, Size) and _is_named(part) and not _is_of_inputs(value):
                continue
            self._replace(part, value)
            return True
        return False

    def _replace(self, part: Atom, value: Dim) -> None:
        low, high = self.of(part)
        # Facts that name a replaced symbol would no longer be found.
        stale = self._facts_about(part) if isinstance(part, Symbol) else ()
        again = list(islice(stale, 4 * RECENT))
        self._set(self._equal, part, value)
        if isinstance(low, int):
            self.learn(">=", value - low)
        if isinstance(high, int):
            self.learn(">=", high - value)
        for fact in reversed(again):
            self.learn(fact.relation, fact.size)
        first = part.operands[0] if part.operands else 0
        if isinstance(part, Ramp):
            if self.is_nonzero(value - first):
                self.learn("==", value)
            self.learn("==" if self.is_nonzero(value) else ">=", value - first)
        elif isinstance(part, FloorDiv) and isinstance(divisor := part.operands[1], int):
            self.learn(">=", first - divisor * value)
            self.learn(">=", divisor * value + divisor - 1 - first)
        elif isinstance(part, IsZero) and isinstance(value, int):
            self.learn("==" if value else "!=", first)
        elif isinstance(part, NonNegative) and isinstance(value, int):
            self.learn(">=", first if value else -first - 1)


def _reduced(size: Size) -> Dim:
    """One form for all the multiples of a size."""
    scale, core, offset = primitive(size)
    return size if offset % scale else core + offset // scale


def _is_named(part: Atom) -> bool:
    return isinstance(part, Symbol) and part.name is not None


def _is_of_inputs(size: Size) -> bool:
    return all(map(_is_named, atoms_of(size)))


def _keenness_to_go(part: Atom) -> tuple[bool, bool, int, int]:
    """What no input gives goes first, then what is long, then the later of two inputs."""
    unnamed = any(symbol.name is None for symbol in part.symbols)
    return unnamed, unnamed and isinstance(part, Symbol), part.weight, part.serial


def _contains(dim: Dim, part: Atom) -> bool:
    if not isinstance(dim, Size):
        return False
    inner = dim.operands if isinstance(dim, Atom) else atoms_of(dim)
    return dim is part or any(_contains(piece, part) for piece in inner)
