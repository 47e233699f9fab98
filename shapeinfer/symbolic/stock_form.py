"""The stock form of a size: the same value in sympy's own `Add`, `floor`, `Max` and `Piecewise`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import sympy

from shapeinfer.symbolic.nodes import (
    Atom,
    Broadcast,
    Dim,
    FloorDiv,
    IsZero,
    Mod,
    NonNegative,
    Ramp,
    Select,
    Size,
    Symbol,
    Test,
)

MOST_EVALUATED = 24  # the weight up to which sympy may simplify a part of a size
_RELATIONS: dict[type, str] = {IsZero: "==", NonNegative: ">="}


class StockSymbol(sympy.Symbol):  # type: ignore[misc]
    """One of our symbols within a stock expression: equal to it, but with sympy's arithmetic."""

    original: Symbol

    def __new__(cls, original: Symbol) -> Any:
        made = sympy.Symbol.__xnew__(cls, str(original))
        made.original = original
        return made

    def __eq__(self, other: object) -> bool:
        return self.original is (other.original if isinstance(other, StockSymbol) else other)

    def __hash__(self) -> int:
        return hash(self.original)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return StockSymbol, (self.original,)

    def _hashable_content(self) -> tuple[Any, ...]:
        return self.original._hashable_content()

    def _eval_subs(self, old: Any, new: Any) -> Any:
        return with_own_symbols(new) if refers_to(old, self.original) else None


def refers_to(key: Any, symbol: Symbol) -> bool:
    """Whether `subs` means this symbol by the key: the symbol itself, or its name."""
    if isinstance(key, str) or type(key) is sympy.Symbol:
        return str(key) == str(symbol)
    return bool(key == symbol)


def with_own_symbols(value: Any) -> Any:
    """The stock form of a size, whose symbols are still equal to ours. All else stays as it is."""
    if not isinstance(value, Size):
        return value
    return _converted(value, lambda part: StockSymbol(part) if isinstance(part, Symbol) else None)


def to_sympy(dim: Dim, names: Mapping[Any, str] | None = None) -> Any:
    """The stock form over `sympy.Symbol`s, which are equal to a user's own of the same names.

    `names` has those of the symbols without one, and of the sizes that are too long to show.
    """
    given = names or {}

    def named(part: Size) -> Any:
        if isinstance(part, Symbol) and part.definition is not None and part not in given:
            return _converted(part.definition, named)
        if isinstance(part, Symbol):
            return sympy.Symbol(part.name or given.get(part, f"u{part.birth}"))
        return sympy.Symbol(given[part]) if part in given else None

    return _converted(dim, named)


def _converted(dim: Dim, leaf_for: Callable[[Size], Any]) -> Any:
    """`leaf_for` gives the sympy symbol for a part, or None for a part that is to be opened."""

    @cache
    def convert(part: Dim, may_be_unused: bool) -> Any:
        if not isinstance(part, Size):
            return sympy.Integer(part)
        if (leaf := leaf_for(part)) is not None:
            return leaf
        if isinstance(part, Select):
            return choice(part, may_be_unused)
        if isinstance(part, Atom):
            operands = [convert(each, may_be_unused) for each in part.operands]
            if may_be_unused and isinstance(part, FloorDiv | Mod) and not operands[1].is_number:
                operands[1] += sympy.KroneckerDelta(operands[1], 0, evaluate=False)
            return stock_atom(part, *operands)
        terms = (
            sympy.Mul(factor, *(convert(each, may_be_unused) for each in term))
            for term, factor in part.terms.items()
        )
        return sympy.Add(*terms)

    def choice(part: Select, may_be_unused: bool) -> Any:
        flag, *sides = part.operands
        relation = _RELATIONS.get(type(flag), "!=")
        tested = convert(flag.operands[0] if isinstance(flag, Test) else flag, may_be_unused)
        # Such a choice works out both sides, and the one that is not taken must not divide by 0.
        may_be_unused = may_be_unused or tested.has(sympy.Piecewise)
        yes, no = (convert(side, may_be_unused) for side in sides)
        return _choice(tested, relation, 0, yes, no, _is_small(part))

    return convert(dim, False)


def _is_small(part: Atom) -> bool:
    """sympy simplifies in time exponential in the nesting, so a large part is left as it is."""
    return part.weight <= MOST_EVALUATED


def stock_atom(part: Atom, a: Any, *others: Any) -> Any:
    """What the atom computes, on these stock operands."""
    evaluate = _is_small(part)
    match part:
        case FloorDiv():
            return sympy.floor(a / others[0], evaluate=evaluate)
        case Mod():  # not sympy's Mod, which simplifies wrongly
            return a - others[0] * sympy.floor(a / others[0], evaluate=evaluate)
        case Ramp():
            return sympy.Max(a, 0, evaluate=evaluate)
        case Test():
            return _choice(a, _RELATIONS[type(part)], 0, 1, 0, evaluate)
        case Select():
            return _choice(a, "!=", 0, others[0], others[1], evaluate)
    assert isinstance(part, Broadcast)
    *first, found = a, *others
    if not any(size.has(sympy.Piecewise) for size in first):
        cases = ((size, sympy.Ne(size, 1, evaluate=evaluate)) for size in first)
        return sympy.Piecewise(*cases, (found, True), evaluate=evaluate)
    for size in reversed(first):
        found = _choice(size, "!=", 1, size, found, evaluate)
    return found


def _choice(left: Any, relation: str, right: int, yes: Any, no: Any, evaluate: bool) -> Any:
    """`yes if left <relation> right else no`"""
    if not left.has(sympy.Piecewise):
        condition = sympy.Rel(left, right, relation, evaluate=evaluate)
        return sympy.Piecewise((yes, condition), (no, True), evaluate=evaluate)
    # `Piecewise` would multiply out the cases of its condition.
    if relation == ">=":
        flag = sympy.Heaviside(left - right, 1, evaluate=False)
    else:
        flag = sympy.KroneckerDelta(left, right, evaluate=False)
    yes, no = (no, yes) if relation == "!=" else (yes, no)
    return flag * yes + (1 - flag) * no


def greatest_in_sympy(sizes: Sequence[Dim], names: Mapping[Any, str]) -> Any:
    forms = [to_sympy(size, names) for size in sizes]
    return sympy.Max(*forms, evaluate=False) if forms[1:] else forms[0]
