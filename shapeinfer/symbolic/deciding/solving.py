"""Many raw requirements as a few short conditions, which hold at exactly the same sizes.

Each step swaps some clauses for others, and only once it is proved that all together mean the same.
So a question that z3 leaves open costs a longer answer, and never a false one. Mere bounds, which
are all that most programs need, never get as far as z3.

1. Each clause is simplified by the bounds, and by the clauses before it.
2. One that ties several sizes goes if the rest imply it. If it only joins conditions on single
   sizes, as `(h//4)*(w//4) == 9*(h//12)*(w//12)` does, it is split into those.
3. All that is asked of one size becomes a range and a pattern.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple

from shapeinfer.symbolic.clauses import (
    Clause,
    UndecidedError,
    at_point,
    is_met,
    negated,
    unknowns_in,
)
from shapeinfer.symbolic.deciding.patterns import Part, pattern_of
from shapeinfer.symbolic.dims import Fact
from shapeinfer.symbolic.nodes import (
    Atom,
    Broadcast,
    Dim,
    IsZero,
    NonNegative,
    Ramp,
    Size,
    Symbol,
    atoms_of,
    primitive,
)
from shapeinfer.symbolic.printing import Printer
from shapeinfer.symbolic.restating import restated_clause
from shapeinfer.symbolic.scope import Scope

if TYPE_CHECKING:
    from shapeinfer.symbolic.deciding.prover import Prover

Range = tuple[float, float]


class Need(NamedTuple):
    clause: Clause
    source: Any  # whatever needs it


class Condition(NamedTuple):
    text: str
    clauses: tuple[Clause, ...]  # all of which hold
    source: Any


class _ImpossibleError(Exception):
    def __init__(self, need: Need) -> None:
        self.need = need


class Solved:
    """Where `given` holds, `conditions` hold just where all the needs do.

    With `may_fill`, a size is taken to be 1 or more if that spares a clause its `or size == 0`,
    or lets it be split.
    Those sizes are `filled`. `ranges` has the least and the greatest value of the sizes that have
    a condition of their own, and `scope` knows the conditions.
    """

    def __init__(self, needs: Iterable[Need], given: Sequence[Fact], *, may_fill: bool) -> None:
        self.filled: list[Symbol] = []
        self.ranges: dict[Symbol, Range] = {}
        self.given: list[Clause] = [(fact,) for fact in given]
        self._printer = Printer.in_full()
        self._single: dict[Symbol, list[Need]] = {}  # those of one size
        self._joint: list[Need] = []
        self.is_possible = True
        try:
            self._sort(list(needs), may_fill)
            self._shorten_joint(may_fill)
            own = [self._of_one_size(*each) for each in self._single.items()]
            self.conditions = [*chain.from_iterable(own), *map(self._as_it_is, self._joint)]
        except _ImpossibleError as error:
            self.conditions, self.is_possible = (
                [Condition("False", ((),), error.need.source)],
                False,
            )

    @cached_property
    def prover(self) -> Prover:
        from shapeinfer.symbolic.deciding.prover import Prover

        return Prover()

    @cached_property
    def clauses(self) -> list[Clause]:
        """All that holds of accepted sizes."""
        return [*self.given, *(clause for each in self.conditions for clause in each.clauses)]

    @cached_property
    def scope(self) -> Scope:
        return _scope_of(self.clauses)

    def shortened(self, dim: Dim) -> Dim:
        """The size, as the conditions let it be written."""
        if not isinstance(dim, Size) or not self.is_possible:
            return dim
        dim = self.scope.simplify(dim)
        is_beyond_scope = any(not _is_bound(clause) for clause in self.clauses)
        return self._sharpened(dim, self.clauses, self.scope) if is_beyond_scope else dim

    def implies(self, clause: Clause) -> bool:
        if any(map(self.scope.decide, clause)):
            return True
        return self.prover.implies(self.clauses, [clause])

    # 1. Sorting

    def _sort(self, needs: list[Need], may_fill: bool) -> None:
        needs = list(_simplified(needs, _scope_of(self.given), learn=False))
        bounds = [need for need in needs if _is_bound(need.clause)]
        others = [need for need in needs if not _is_bound(need.clause)]
        if may_fill:
            scope = _scope_of([*self.given, *(need.clause for need in bounds)])
            zeros = (symbol for need in others for symbol in _zeros(need.clause))
            self.filled = [s for s in dict.fromkeys(zeros) if scope.bounds(s)[0] <= 0]
            self.given += [(Fact(">=", symbol - 1),) for symbol in self.filled]
        for need in _simplified(bounds + others, _scope_of(self.given), learn=True):
            self._add(need)

    def _add(self, need: Need) -> None:
        symbol, *others = unknowns_in([need.clause])
        (self._joint if others else self._single.setdefault(symbol, [])).append(need)

    def _all_but(self, need: Need | None) -> list[Clause]:
        needs = chain(*self._single.values(), self._joint)
        return [*self.given, *(each.clause for each in needs if each is not need)]

    # 2. Clauses of several sizes

    def _shorten_joint(self, may_fill: bool) -> None:
        for need in self._joint[::-1]:
            rest, at = self._all_but(need), self._joint.index(need)
            if self.prover.implies(rest, [need.clause]):
                del self._joint[at]
                continue
            parts = self._split(need, rest)
            if parts is None and may_fill:
                parts = self._split_if_filled(need, rest)
            if parts is not None:
                del self._joint[at]
                for part in parts:
                    self._add(part)
            else:
                self._joint[at] = need._replace(clause=self._tidied(need.clause, rest))

    def _split(self, need: Need, rest: list[Clause]) -> list[Need] | None:
        """What the clause asks of each size while the others stand still, if that is all of it."""
        try:
            point = self.prover.example([*rest, need.clause])
        except UndecidedError:
            return None
        if point is None:
            raise _ImpossibleError(need)
        slices = []
        for symbol in unknowns_in([need.clause]):
            others = {each: value for each, value in point.items() if each is not symbol}
            with suppress(ZeroDivisionError):
                facts = (Fact(f.relation, at_point(f.size, others)) for f in need.clause)
                slices.append(Need(tuple(facts), need.source))
        parts = list(_simplified(slices, Scope(), learn=False))
        clauses = [part.clause for part in parts]
        if self.prover.implies([*rest, need.clause], clauses):
            return parts if self.prover.implies([*rest, *clauses], [need.clause]) else None
        return None

    def _split_if_filled(self, need: Need, rest: list[Clause]) -> list[Need] | None:
        """An equation of products holds wherever one size is 0, whatever the others are."""
        symbols, scope = unknowns_in([need.clause]), _scope_of(filter(_is_bound, rest))
        empty = [symbol for symbol in symbols if scope.bounds(symbol)[0] == 0]
        if not empty or any(fact.relation != "==" for fact in need.clause):
            return None
        filled: list[Clause] = [(Fact(">=", symbol - 1),) for symbol in empty]
        with suppress(_ImpossibleError):
            if (parts := self._split(need, rest + filled)) is not None:
                self.filled += empty
                self.given += filled
                return parts
        return None

    def _tidied(self, clause: Clause, rest: list[Clause]) -> Clause:
        """Without the choices that add nothing, and the cases that cannot arise."""
        scope = _scope_of(each for each in rest if _is_bound(each))
        facts = [Fact(relation, self._sharpened(size, rest, scope)) for relation, size in clause]
        for fact in facts[::-1]:
            others = tuple(each for each in facts if each is not fact)
            if others and self.prover.implies([*rest, (fact,)], [others]):
                facts = list(others)
        groups = restated_clause(tuple(facts))
        return groups[0] if len(groups) == 1 else tuple(facts)

    def _sharpened(self, dim: Dim, known: list[Clause], scope: Scope) -> Dim:
        """Each `min`, `max` and choice that the clauses decide gives way to its side."""
        for fact in _open_cases(dim):
            for case in (fact, negated(fact)):
                if scope.decide(case) is None and self.prover.implies(known, [(case,)]):
                    scope.learn(case)
        return scope.simplify(dim)

    # 3. One size

    def _of_one_size(self, symbol: Symbol, needs: list[Need]) -> list[Condition]:
        raw = [need.clause for need in needs]
        given = [clause for clause in self.given if unknowns_in([clause]) == [symbol]]
        outer = _scope_of(given).bounds(symbol)
        if all(map(_is_bound, raw)):
            self.ranges[symbol] = _scope_of(given + raw).bounds(symbol)
            return self._stated(symbol, needs, outer, [])
        as_they_are = [self._as_it_is(need) for need in self._essential(needs, given)]
        with suppress(UndecidedError):
            if isinstance(floor := outer[0], int):
                if (found := self.prover.least(symbol, given + raw, floor=floor)) is None:
                    raise _ImpossibleError(needs[-1])
                low, high = found[symbol], self.prover.greatest(symbol, given + raw, found[symbol])
                self.ranges[symbol] = low, high
                if (parts := pattern_of(symbol, given + raw, low, high)) is not None:
                    guess = self._stated(symbol, needs, outer, parts)
                    if self._is_better(guess, as_they_are, given):
                        return guess
        return as_they_are

    def _essential(self, needs: list[Need], given: list[Clause]) -> list[Need]:
        for need in needs[:] if len(needs) > 1 else ():
            others = [each for each in needs if each is not need]
            if self.prover.implies([*given, *(each.clause for each in others)], [need.clause]):
                needs = others
        return needs

    def _is_better(self, new: list[Condition], old: list[Condition], given: list[Clause]) -> bool:
        """A pattern is easier to read than a formula, even if it is somewhat longer."""
        if sum(len(each.text) for each in new) > 40 + sum(len(each.text) for each in old):
            return False
        a, b = ([clause for each in side for clause in each.clauses] for side in (new, old))
        return self.prover.implies(given + a, b) and self.prover.implies(given + b, a)

    def _stated(
        self, symbol: Symbol, needs: list[Need], outer: Range, parts: list[Part]
    ) -> list[Condition]:
        """The pattern and the range, each with the first need that fails just outside it."""

        def blamed(*values: float) -> Any:
            points = [{symbol: int(value)} for value in values if outer[0] <= value <= outer[1]]
            failing = (need for at in points for need in needs if not is_met(need.clause, at))
            return next(failing, needs[-1]).source

        found = [Condition(part.text, (part.clause,), blamed(part.broken_at)) for part in parts]
        (low, high), ends = self.ranges[symbol], []
        step = max((part.period for part in parts), default=1)
        if low > outer[0]:
            least = (Fact(">=", symbol - int(low)),)
            ends.append(
                Condition(
                    f"{symbol} >= {low}",
                    (least,),
                    blamed(low - step if low > step else low - 1, low - 1),
                )
            )
        if high < inf and not self._is_given(given := (Fact(">=", int(high) - symbol),), parts):
            ends.append(Condition(f"{symbol} <= {high}", (given,), blamed(high + step, high + 1)))
        if ends and (low == high or (len(ends) == 2 and ends[0].source is ends[1].source)):
            text = f"{symbol} == {low}" if low == high else f"{low} <= {symbol} <= {high}"
            ends = [Condition(text, sum((each.clauses for each in ends), ()), ends[-1].source)]
        return found + ends

    def _is_given(self, bound: Clause, parts: list[Part]) -> bool:
        """The last multiple of 8 below a bound that is given says nothing new."""
        if _scope_of(self.given).decide(bound[0]):
            return True
        return bool(parts) and self.prover.implies(
            [*self.given, *(p.clause for p in parts)], [bound]
        )

    def _as_it_is(self, need: Need) -> Condition:
        return Condition(self._printer.clause(need.clause), (need.clause,), need.source)


def _scope_of(clauses: Iterable[Clause]) -> Scope:
    return Scope(clause[0] for clause in clauses if len(clause) == 1)


def _simplified(needs: Iterable[Need], scope: Scope, *, learn: bool) -> Iterator[Need]:
    """Without those that are plainly met, and without repeats."""
    asked: set[Clause] = set()
    found: set[Clause] = set()
    for need in needs:
        if need.clause in asked:
            continue
        asked.add(need.clause)
        simple = tuple(Fact(relation, scope.simplify(size)) for relation, size in need.clause)
        for group in restated_clause(simple):
            decided = list(map(scope.decide, group))
            clause = tuple(fact for fact, holds in zip(group, decided) if holds is None)
            if True in decided or clause in found:
                continue
            if not clause or (learn and len(clause) == 1 and not scope.learn(clause[0])):
                raise _ImpossibleError(need)
            found.add(clause)
            yield Need(clause, need.source)


def _is_bound(clause: Clause) -> bool:
    """Whether it only compares a symbol with a number."""
    if len(clause) != 1 or clause[0].relation == "!=" or not isinstance(clause[0].size, Size):
        return False
    core = primitive(clause[0].size)[1]
    return isinstance(core, Symbol) and core.definition is None


def _zeros(clause: Clause) -> Iterator[Symbol]:
    """The sizes that meet the clause by being 0, where that is one way among others."""
    for symbol in unknowns_in([clause]) if len(clause) > 1 else ():
        if symbol.low == 0 and not {Fact("==", symbol), Fact(">=", -symbol)}.isdisjoint(clause):
            yield symbol


def _open_cases(dim: Dim) -> Iterator[Fact]:
    """What decides the `min`s, `max`es and choices of a size, the innermost first."""
    parts: list[Atom] = atoms_of(dim) if isinstance(dim, Size) else []
    for part in parts:
        for operand in part.operands:
            yield from _open_cases(operand)
        if isinstance(part, Ramp):
            yield from (Fact(">=", part.operands[0]), Fact(">=", -part.operands[0]))
        elif isinstance(part, IsZero | NonNegative):
            yield Fact("==" if isinstance(part, IsZero) else ">=", part.operands[0])
        elif isinstance(part, Broadcast):
            first, *others = part.operands
            yield from (Fact("==", first - other) for other in others)
            yield from (Fact("==", each - 1) for each in part.operands)
