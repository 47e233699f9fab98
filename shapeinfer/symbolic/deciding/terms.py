"""A size or a clause, built again from another library's numbers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import reduce
from operator import add, mul
from typing import Any

from shapeinfer.symbolic.clauses import Clause
from shapeinfer.symbolic.dims import COMPARISONS
from shapeinfer.symbolic.nodes import (
    Atom,
    Dim,
    FloorDiv,
    IsZero,
    Mod,
    Monomial,
    Ramp,
    Select,
    Size,
    Symbol,
    Test,
)


class Terms(ABC):
    """The library's numbers must have Python's `+ - *` and comparisons."""

    def __init__(self) -> None:
        self._built: dict[Size, Any] = {}

    @abstractmethod
    def number(self, value: int) -> Any: ...
    @abstractmethod
    def symbol(self, symbol: Symbol) -> Any: ...
    @abstractmethod
    def choose(self, condition: Any, yes: Any, no: Any) -> Any: ...
    @abstractmethod
    def floor_div(self, top: Any, bottom: Any) -> Any: ...
    @abstractmethod
    def any_of(self, conditions: Iterable[Any]) -> Any: ...

    def holds(self, clause: Clause) -> Any:
        return self.any_of(COMPARISONS[relation](self.size(size), 0) for relation, size in clause)

    def size(self, dim: Dim) -> Any:
        if not isinstance(dim, Size):
            return self.number(dim)
        if dim not in self._built:
            if isinstance(dim, Atom):
                self._built[dim] = self._atom(dim)
            else:
                self._built[dim] = reduce(add, (self._term(*each) for each in dim.terms.items()))
        return self._built[dim]

    def _term(self, monomial: Monomial, factor: int) -> Any:
        """A flag chooses, and does not multiply, so that what is linear stays so."""
        parts = [self.size(part) for part in monomial if not isinstance(part, Test)]
        term = reduce(mul, parts if parts and factor == 1 else [self.number(factor), *parts])
        for test in (part for part in monomial if isinstance(part, Test)):
            term = self.choose(self._test(test), term, self.number(0))
        return term

    def _test(self, test: Test) -> Any:
        tested = self.size(test.operands[0])
        return tested == 0 if isinstance(test, IsZero) else tested >= 0

    def _atom(self, part: Atom) -> Any:
        if isinstance(part, Symbol):
            return self.symbol(part) if part.definition is None else self.size(part.definition)
        if isinstance(part, Test):
            return self._term((part,), 1)
        first, *others = map(self.size, part.operands)
        if isinstance(part, FloorDiv | Mod):
            quotient = self.floor_div(first, others[0])
            return quotient if isinstance(part, FloorDiv) else first - others[0] * quotient
        if isinstance(part, Ramp):
            return self.choose(first >= 0, first, self.number(0))
        if isinstance(part, Select):
            return self.choose(first != 0, *others)
        return reduce(lambda a, b: self.choose(a != 1, a, b), others, first)  # a broadcast
