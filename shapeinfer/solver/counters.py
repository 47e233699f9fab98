"""What every round of a counted loop needs of its number, as a need of the count."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shapeinfer.solver.solution import Constraint
from shapeinfer.symbolic import Dim, Fact, Scope, dims
from shapeinfer.symbolic.clauses import unknowns_in, unknowns_of

if TYPE_CHECKING:
    from shapeinfer.symbolic.nodes import Symbol


def at_ends(needed: Constraint, number: Symbol, last: Dim) -> list[Constraint]:
    """What is linear in the round's number holds in all rounds if it does in the first and last.

    Any other constraint stays as it is, and so does one that an end is sure to break.
    """
    if needed.guard is None or number in unknowns_in([needed.guard]):
        return [needed]
    if number not in unknowns_in([needed.facts]):
        return [needed]
    from shapeinfer.symbolic.restating import restated_clause

    clauses = restated_clause(needed.facts)
    if not all(len(clause) == 1 and _is_linear(clause[0], number) for clause in clauses):
        return [needed]
    ends = dict.fromkeys(
        Fact(relation, dims.substitute(size, {number: end}))
        for [(relation, size)] in clauses
        for end in (0, last)
    )
    decided = list(map(Scope().decide, ends))
    if False in decided:
        return [needed]
    return [needed._replace(facts=(fact,)) for fact, holds in zip(ends, decided) if not holds]


def _is_linear(fact: Fact, number: Symbol) -> bool:
    """With nothing else in it that a round makes anew."""
    size = fact.size
    if fact.relation == "!=" or any(each.birth > number.birth for each in dims.symbols_in(size)):
        return False
    is_of_inputs = all(each.name or each is number for each in unknowns_of(size))
    step = dims.substitute(size, {number: number + 1}) - size
    return is_of_inputs and number not in unknowns_of(step)
