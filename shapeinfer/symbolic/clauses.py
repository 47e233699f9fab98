"""Choices of facts, and the sizes at which they are tried."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from shapeinfer.symbolic import dims
from shapeinfer.symbolic.dims import COMPARISONS, Dim, Fact

if TYPE_CHECKING:
    from shapeinfer.symbolic.nodes import Symbol

Clause: TypeAlias = tuple[Fact, ...]  # one of which holds
Point: TypeAlias = "dict[Symbol, int]"


class UndecidedError(Exception):
    """The budget has run out before the answer was found."""


def negated(fact: Fact) -> Fact:
    relation, size = fact
    return (
        Fact(">=", -size - 1)
        if relation == ">="
        else Fact({"==": "!=", "!=": "=="}[relation], size)
    )


def conjunction(conditions: Iterable[str]) -> str:
    """One condition in Python's syntax, which holds where all these do."""
    texts = list(dict.fromkeys(conditions))
    return " and ".join(f"({text})" if " or " in text and texts[1:] else text for text in texts)


def unknowns_of(dim: Dim) -> set[Symbol]:
    """Its symbols, with those of a definition in the place of an abbreviation."""
    found: set[Symbol] = set()
    seen: set[Symbol] = set()
    pending = [dim]
    while pending:
        for symbol in dims.symbols_in(pending.pop()) - seen:
            seen.add(symbol)
            if symbol.definition is None:
                found.add(symbol)
            else:
                pending.append(symbol.definition)
    return found


def unknowns_in(clauses: Iterable[Clause]) -> list[Symbol]:
    """Oldest first."""
    found = {symbol for clause in clauses for fact in clause for symbol in unknowns_of(fact.size)}
    return sorted(found, key=lambda symbol: symbol.birth)


def is_of_inputs(clause: Clause) -> bool:
    return all(symbol.name is not None for symbol in unknowns_in([clause]))


def at_point(dim: Dim, point: Mapping[Any, int]) -> Dim:
    """The size, with numbers in the place of these symbols."""
    if isinstance(dim, int):
        return dim
    from shapeinfer.symbolic.algebra import evaluate

    return evaluate(dim, lambda symbol: point.get(symbol, symbol))


def evaluated(dim: Dim, point: Mapping[Any, int]) -> int:
    """The point must have a number for each of its symbols."""
    number = at_point(dim, point)
    assert isinstance(number, int)
    return number


def is_met(clause: Clause, point: Mapping[Any, int]) -> bool:
    """A fact that divides by 0 there is not."""

    def holds(fact: Fact) -> bool:
        try:
            return COMPARISONS[fact.relation](evaluated(fact.size, point), 0)
        except ZeroDivisionError:
            return False

    return any(map(holds, clause))
