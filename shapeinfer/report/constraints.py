"""What a program needs of its inputs, and what our answers do: each without what follows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from shapeinfer.diagnostics import Analysis, Remark
from shapeinfer.ir import Function
from shapeinfer.solver import Belief, solution
from shapeinfer.symbolic import Fact, Scope, dims

Part = tuple[tuple[Fact, ...], solution.Constraint]  # one of the facts must hold


@dataclass(frozen=True, kw_only=True)
class Constraint(Remark):
    """A `condition` such as `seq <= 512`, at the op that needs it. `message` says what for.

    One that is `conditional` is needed only by the runs that reach the op.
    """

    condition: str
    conditional: bool

    def __str__(self) -> str:
        return self.condition

    def to_json(self) -> dict[str, object]:
        return {"condition": self.condition, "conditional": self.conditional, **super().to_json()}


def constraints_of(analysis: Analysis) -> list[Constraint]:
    """In program order. They rest on no hint and no condition."""
    solved = analysis.solutions.best(Belief.NAMES)
    # A function whose callers are all known has had its say at each call.
    needed = (each for each in solved.constraints if each.entry not in solved.internal)
    return _stated(analysis, [each for each in needed if all(map(_is_of_inputs, each.facts))])


def conditions_of(
    analysis: Analysis, solved: solution.Solution | None = None, function: Function | None = None
) -> list[Constraint]:
    """What the answers rest on, or those for one function. The message of each says why."""
    solved = solved or analysis.solution
    sizes = solved.symbols.get(function, {}) if function else {}
    own = {symbol for size in sizes.values() for symbol in dims.symbols_in(size)}
    conditions = [
        each
        for each in solved.conditions.values()
        if function is None or dims.symbols_in(each.fact.size) <= own
    ]
    stated = [
        solution.Constraint((fact,), op, reason, (), None)
        for fact, op, reason in conditions
        if _is_of_inputs(fact)
    ]
    return list({each.condition: each for each in _stated(analysis, stated)}.values())


def assumptions_of(analysis: Analysis, conditions: Sequence[Constraint]) -> list[str]:
    """All that the answers rest on, in words."""
    reasons = (each.message for each in conditions)
    return list(dict.fromkeys([*analysis.solution.assumptions, *reasons]))


def _stated(analysis: Analysis, needed: Sequence[solution.Constraint]) -> list[Constraint]:
    """One may be made needless by those before it, or by those after it."""
    if not needed:
        return []
    from shapeinfer.symbolic.restating import restated_clause

    distinct = {(each.facts, each.conditional): each for each in needed[::-1]}
    firsts = (each for each in needed if distinct[each.facts, each.conditional] is each)
    parts = [(group, each) for each in firsts for group in restated_clause(each.facts)]
    found: dict[object, Constraint] = {}
    for group, each in _news(_news(parts)[::-1])[::-1]:
        condition = analysis.names.clause(group)
        at = analysis.remark(each.op, each.what.rstrip(","))
        made = Constraint(**vars(at), condition=condition, conditional=each.conditional)
        found.setdefault((analysis.function_of(each.op), condition), made)
    return list(found.values())


def _news(parts: list[Part]) -> list[Part]:
    """Those that do not follow from what every run needs before them."""
    scope, kept = Scope(), []
    for group, each in parts:
        if not any(map(scope.decide, group)):
            kept.append((group, each))
            if len(group) == 1 and not each.conditional:
                scope.learn(group[0])
    return kept


def _is_of_inputs(fact: Fact) -> bool:
    return all(symbol.name is not None for symbol in dims.symbols_in(fact.size))
