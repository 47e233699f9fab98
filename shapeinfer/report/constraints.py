"""What a program needs of its inputs, without what follows from the rest."""

from __future__ import annotations

from dataclasses import dataclass

from shapeinfer.diagnostics import Analysis, Remark
from shapeinfer.symbolic import Fact, Scope, dims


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
    """The solver keeps only what is news. But a later fact may make an earlier one needless."""
    needed = [each for each in analysis.solution.constraints if _is_of_inputs(each.fact)]
    if not needed:
        return []
    from shapeinfer.symbolic.restating import restated

    parts = [(group, each) for each in needed for group in restated(each.fact)]
    scope, dropped = Scope(), set()
    always_first = sorted(range(len(parts)), key=lambda n: (parts[n][1].conditional, -n))
    for number in always_first:
        group, each = parts[number]
        if any(map(scope.decide, group)):
            dropped.add(number)
        elif len(group) == 1 and not each.conditional:
            scope.assume(group[0])
    found: dict[object, Constraint] = {}
    for number, (group, each) in enumerate(parts):
        key = tuple(group)
        if number not in dropped and key not in found:
            condition = " or ".join(map(analysis.names.fact, group))
            at = analysis.remark(each.op, each.what)
            found[key] = Constraint(**vars(at), condition=condition, conditional=each.conditional)
    return list(found.values())


def _is_of_inputs(fact: Fact) -> bool:
    return all(symbol.name is not None for symbol in dims.symbols_in(fact.size))
