"""Sizes as short Python expressions. `%`, `min` and `max` are found again in the normal form.

A sum has several spellings, each made of smaller sizes that have several in turn, and the shortest
wins. That search has a budget. Past it, a sum is spelled term by term, or as a `min` or `max` if
that has fewer symbols, so that no text is longer than the size's weight allows. Every text has the
size's value, but it need not be the shortest there is, nor the way the program computed it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from math import gcd
from typing import TYPE_CHECKING

from shapeinfer import limits
from shapeinfer.lazy import LazyModule
from shapeinfer.symbolic.nodes import (
    Atom,
    Broadcast,
    Dim,
    FloorDiv,
    IsZero,
    Mod,
    Ramp,
    Select,
    Size,
    Symbol,
    Test,
    atoms_of,
    from_terms,
    remembered,
    split,
    terms_of,
    weight_of,
)

if TYPE_CHECKING:
    from shapeinfer.symbolic import polynomials
else:
    polynomials = LazyModule("shapeinfer.symbolic.polynomials")

# How tightly a piece of text binds.
CHOICE, COMPARISON, SUM, QUOTIENT, PRODUCT, ATOM = range(6)
Text = tuple[str, int]
FEW_TERMS = 8  # of a sum that may be shorter with its terms on both sides of a `min` or `max`


def _within(piece: Text, needed: int) -> str:
    return piece[0] if piece[1] >= needed else f"({piece[0]})"


class Printer:
    """`name_of` names the symbols that no input gives."""

    def __init__(self, name_of: Callable[[Symbol], str] = lambda made: f"u{made.birth}") -> None:
        self.name_of = name_of
        self._memo: dict[Size, Text] = {}
        self._steps_left = 0

    @classmethod
    def in_full(cls, name_of: Callable[[Symbol], str] = str) -> Printer:
        """One that writes an abbreviation's definition in its place."""

        def spelled(symbol: Symbol) -> str:
            defined = symbol.definition
            return name_of(symbol) if defined is None else f"({printer.text(defined)})"

        printer = cls(spelled)
        return printer

    def text(self, dim: Dim) -> str:
        self._steps_left = limits.SPELLING_STEPS
        return self._text(dim)

    def call(self, size: Size, name: str) -> None:
        """From now on, write this name for the size."""
        self._memo[size] = name, ATOM

    def relation(self, dim: Dim, operator: str) -> str:
        """`dim >= 0`, `== 0` or `!= 0`, with each term on the side where it is positive."""
        self._steps_left = limits.SPELLING_STEPS
        return self._relation(dim, operator)

    def clause(self, facts: Iterable[tuple[str, Dim]]) -> str:
        return " or ".join(self.relation(size, relation) for relation, size in facts)

    def _text(self, dim: Dim) -> str:
        return self._piece(dim)[0]

    def _relation(self, dim: Dim, operator: str) -> str:
        if isinstance(dim, Size):
            for remainder, slope, rest in self._remainders(dim):
                if isinstance(rest, int) and abs(slope) == 1:
                    flipped = "<=" if operator == ">=" and slope < 0 else operator
                    return f"{remainder[0]} {flipped} {-rest * slope}"
            if product := self._as_product(dim):
                return f"{product[0]} {operator} {product[1]}"
        terms = terms_of(dim)
        left = from_terms({term: factor for term, factor in terms.items() if term and factor > 0})
        if left == 0:
            # Every varying term is negative: `5 - n >= 0` reads better as `n <= 5`.
            left = terms.get((), 0) - dim
            dim, operator = -dim, operator.replace(">", "<")
        sides = (_within(self._piece(side), SUM) for side in (left, left - dim))
        return f" {operator} ".join(sides)

    def _as_product(self, size: Size) -> tuple[str, int] | None:
        """`x*y + x + y - 35` is `(x + 1)*(y + 1)`, less 36."""
        lead, scale = next(iter(size.terms.items()))
        if len(lead) != 2 or scale != 1 or len(size.terms) < 3:
            return None
        x, y = lead
        sides = x + size.terms.get((y,), 0), y + size.terms.get((x,), 0)
        if not isinstance(rest := sides[0] * sides[1] - size, int):
            return None
        return self._sum([(1, [self._piece(side) for side in sides])])[0], rest

    def _piece(self, dim: Dim) -> Text:
        if not isinstance(dim, Size):
            return str(dim), ATOM if dim >= 0 else SUM
        if dim not in self._memo:
            forms = [self._atom(dim)] if isinstance(dim, Atom) else self._forms(dim)
            self._memo[dim] = min(forms, key=lambda form: len(form[0]))
        return self._memo[dim]

    def _atom(self, part: Atom) -> Text:
        if isinstance(part, Symbol):
            return part.name or self.name_of(part), ATOM
        if isinstance(part, Test):
            operator = "==" if isinstance(part, IsZero) else ">="
            return self._relation(part.operands[0], operator), COMPARISON
        if isinstance(part, FloorDiv | Mod):
            top, bottom = part.operands
            return self._division(top, bottom, "//" if isinstance(part, FloorDiv) else " % ")
        if isinstance(part, Ramp):
            return f"max({self._text(part.operands[0])}, 0)", ATOM
        operands = [self._piece(operand) for operand in part.operands]
        if isinstance(part, Select):
            flag, yes = (_within(piece, COMPARISON) for piece in operands[:2])
            return f"{yes} if {flag} else {operands[2][0]}", CHOICE
        assert isinstance(part, Broadcast)
        *first, last = (_within(piece, SUM) for piece in operands)
        return "".join(f"{size} if {size} != 1 else " for size in first) + last, CHOICE

    def _division(self, top: Dim, bottom: Dim, operator: str = "//") -> Text:
        left, right = _within(self._piece(top), PRODUCT), _within(self._piece(bottom), ATOM)
        return left + operator + right, QUOTIENT

    def _forms(self, size: Size) -> Iterator[Text]:
        self._steps_left -= len(size.terms)
        for remainder, times, rest in self._remainders(size):
            yield self._sum([(times, [remainder]), *self._terms(rest)])
        for part in atoms_of(size)[:2]:
            rest, slope = split(size, part)
            if isinstance(part, Ramp) and isinstance(slope, int) and rest != 0:
                sides = sorted((rest, rest + slope * part.operands[0]), key=_is_constant)
                is_lighter = sum(map(weight_of, sides)) < size.weight
                may_be_shorter = is_lighter or (len(size.terms) <= FEW_TERMS and self._may_try())
                if may_be_shorter and _is_made_of(size, *sides):
                    name = "max" if slope > 0 else "min"
                    yield f"{name}({self._text(sides[0])}, {self._text(sides[1])})", ATOM
                    if is_lighter and not self._may_try():
                        return
                if self._may_try():
                    yield from self._beside_extremum(size, part, slope)
            if isinstance(part, FloorDiv) and slope == 1 and isinstance(part.operands[1], int):
                if self._may_try():
                    top = part.operands[0] + rest * part.operands[1]
                    if _is_made_of(size, top):
                        yield self._division(top, part.operands[1])
        yield self._sum(self._terms(size))
        if len(size.terms) == 1 or not self._may_try():
            return
        if any(len(term) > 1 for term in size.terms):
            self._steps_left -= polynomials.STEPS_PER_TERM * len(size.terms)
            constant, factors = polynomials.factors(size)
            if len(factors) > 1 and _is_made_of(size, *factors):
                yield self._sum([(constant, [self._piece(factor) for factor in factors])])
        elif (shared := gcd(*size.terms.values())) > 1 and _is_made_of(size, size // shared):
            yield self._sum([(shared, [self._piece(size // shared)])])

    def _may_try(self) -> bool:
        return self._steps_left > 0

    def _beside_extremum(self, size: Size, part: Ramp, slope: int) -> Iterator[Text]:
        """`min(n, 3) + m`, and not `min(n + m, m + 3)`."""
        inner = terms_of(part.operands[0])
        for sign in (1, -1):
            # max(a - b, 0) is max(a, b) - b, and also a - min(a, b)
            side = from_terms({t: sign * f for t, f in inner.items() if sign * f > 0})
            extremum = part + side if sign < 0 else side - part
            rest = size + sign * slope * extremum
            other = side - sign * part.operands[0]
            is_shorter = side != 0 and len(terms_of(rest)) < len(size.terms) - 1
            if is_shorter and _is_made_of(size, rest, side, other):
                first, last = map(self._text, sorted((side, other), key=_is_constant))
                call = f"{'min' if sign > 0 else 'max'}({first}, {last})", ATOM
                yield self._sum([(-sign * slope, [call]), *self._terms(rest)])

    def _remainders(self, size: Size) -> Iterator[tuple[Text, int, Dim]]:
        """Each way to see the size as `slope*(a % b) + rest`, with fewer terms in the rest."""
        for part in atoms_of(size):
            if isinstance(part, FloorDiv) and isinstance(divisor := part.operands[1], int):
                factor, top = size.terms.get((part,), 0), part.operands[0]
                if factor and factor % divisor == 0 and self._may_try():
                    self._steps_left -= len(size.terms)
                    slope = -factor // divisor
                    rest = size - slope * (top - divisor * part)
                    if _varying_terms(rest) < _varying_terms(size) - 1 and _is_made_of(size, rest):
                        yield self._division(top, divisor, " % "), slope, rest

    def _terms(self, dim: Dim) -> list[tuple[int, list[Text]]]:
        return [(f, [self._piece(part) for part in term]) for term, f in terms_of(dim).items()]

    def _sum(self, terms: list[tuple[int, list[Text]]]) -> Text:
        first = next((term for term in terms if term[0] > 0), terms[0])
        text, binding = "", SUM
        for factor, pieces in [first, *(term for term in terms if term is not first)]:
            if abs(factor) != 1 or not pieces:
                pieces = [(str(abs(factor)), ATOM), *pieces]
            if len(pieces) == 1 and (text or factor > 0):
                body, binding = _within(pieces[0], QUOTIENT), max(pieces[0][1], QUOTIENT)
            else:
                body, binding = "*".join(_within(piece, PRODUCT) for piece in pieces), PRODUCT
            sign = "-" if factor < 0 else "+"
            text += f" {sign} {body}" if text else sign.strip("+") + body
        return text, binding if len(terms) == 1 and first[0] > 0 else SUM


def _is_constant(dim: Dim) -> bool:
    return isinstance(dim, int)


def _is_made_of(size: Size, *parts: Dim) -> bool:
    """Whether rearranging the size has brought in no new abbreviation."""
    return all(part.symbols <= size.symbols for part in parts if isinstance(part, Size))


def _varying_terms(dim: Dim) -> int:
    return sum(map(bool, terms_of(dim)))


@remembered
def text(size: Size) -> str:
    return Printer().text(size)
