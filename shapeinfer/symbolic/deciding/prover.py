"""Questions to z3. Its budget counts steps, so that every machine gets the same answers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import inf
from typing import Any

import z3

from shapeinfer import limits
from shapeinfer.symbolic.clauses import Clause, Point, UndecidedError, evaluated, unknowns_in
from shapeinfer.symbolic.deciding.terms import Terms
from shapeinfer.symbolic.dims import Fact
from shapeinfer.symbolic.nodes import Dim, Symbol

ENDLESS = 2**48  # no tensor has a longer axis


class _Z3Terms(Terms):
    def __init__(self) -> None:
        super().__init__()
        self.context = z3.Context()  # the default one may not be shared between threads

    def number(self, value: int) -> Any:
        return z3.IntVal(value, self.context)

    def symbol(self, symbol: Symbol) -> Any:
        return z3.FreshInt(ctx=self.context)

    def choose(self, condition: Any, yes: Any, no: Any) -> Any:
        return z3.If(condition, yes, no)

    def floor_div(self, top: Any, bottom: Any) -> Any:
        """z3 leaves a remainder that is never negative, which is Python's way above 0 alone."""
        if z3.is_int_value(bottom) and bottom.as_long() > 0:
            return top / bottom
        return z3.If(bottom > 0, top / bottom, -top / -bottom)

    def any_of(self, conditions: Iterable[Any]) -> Any:
        return z3.Or(*conditions, self.context)


class Prover:
    """Each question raises `UndecidedError` if it, or all of them together, take too many steps."""

    def __init__(self) -> None:
        self._terms = _Z3Terms()
        self._formulas: dict[Clause, Any] = {}
        self._questions_left, self._failures_left = limits.PROVER_QUESTIONS, limits.PROVER_FAILURES

    def _formula(self, clause: Clause) -> Any:
        if clause not in self._formulas:
            self._formulas[clause] = self._terms.holds(clause)
        return self._formulas[clause]

    def example(self, holding: Sequence[Clause], broken: Sequence[Clause] = ()) -> Point | None:
        """Sizes that meet all of `holding`, and not all of `broken`; None if there are none."""
        self._questions_left -= 1
        if min(self._questions_left, self._failures_left) < 0:
            raise UndecidedError
        context, symbols = self._terms.context, unknowns_in([*holding, *broken])
        solver = z3.SimpleSolver(context)
        solver.set(rlimit=limits.PROVER_STEPS, timeout=limits.PROVER_MILLISECONDS, ctrl_c=False)
        solver.add(*map(self._formula, [*_ranges(symbols), *holding]))
        if broken:
            solver.add(z3.Not(z3.And(*map(self._formula, broken))))
        answer = solver.check()
        if answer == z3.unknown:
            self._failures_left -= 1
            raise UndecidedError
        if answer == z3.unsat:
            return None
        model = solver.model()
        return {each: model.eval(self._terms.size(each), True).as_long() for each in symbols}

    def implies(self, given: Sequence[Clause], then: Sequence[Clause]) -> bool:
        """False if it is not proved."""
        try:
            return not then or self.example(given, then) is None
        except UndecidedError:
            return False

    def least(
        self, size: Dim, holding: Sequence[Clause], broken: Sequence[Clause] = (), floor: int = 0
    ) -> Point | None:
        """The example at which the size is least. It is known to be `floor` or more."""
        best, step = self.example([*holding, (Fact(">=", size - floor),)], broken), 1
        while best is not None and floor < (value := evaluated(size, best)):
            limit = min(floor + step - 1, (floor + value) // 2)
            if (better := self.example([*holding, (Fact(">=", limit - size),)], broken)) is None:
                floor, step = limit + 1, 4 * step
            else:
                best = better
        return best

    def greatest(self, symbol: Symbol, holding: Sequence[Clause], reached: int) -> float:
        """The greatest value of the symbol, which is known to reach this one."""

        def beyond(value: int) -> Point | None:
            return self.example([*holding, (Fact(">=", symbol - value - 1),)])

        if beyond(ENDLESS) is not None:
            return inf
        ceiling, step = ENDLESS, 1
        while reached < ceiling:
            limit = min(reached + step - 1, (reached + ceiling) // 2)
            if (found := beyond(limit)) is None:
                ceiling = limit
            else:
                reached, step = found[symbol], 16 * step
        return reached


def _ranges(symbols: Iterable[Symbol]) -> Iterable[Clause]:
    for symbol in symbols:
        if isinstance(symbol.low, int):
            yield (Fact(">=", symbol - symbol.low),)
        if isinstance(symbol.high, int):
            yield (Fact(">=", symbol.high - symbol),)
