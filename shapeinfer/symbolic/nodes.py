"""Our own sympy nodes, and the sums of products that are their normal form.

sympy's `floor`, `Mod` and `Max` take milliseconds to build and are sometimes simplified wrongly,
so a size is a polynomial with integer coefficients over the atoms below. Equal sizes are the same
object, and a constant is a plain `int`.

No table belongs to the process. Each size is interned, and all that is worked out about it is
remembered, in the `memo` of its newest symbol. So a symbol keeps no later one alive, and the sizes
of an analysis go when it does, with the program that their origins point into.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Container, Iterable
from functools import wraps
from itertools import count
from math import gcd, inf
from operator import attrgetter, index
from typing import Any, TypeAlias, TypeVar

from shapeinfer import limits
from shapeinfer.symbolic.budget import budget
from shapeinfer.symbolic.clock import clock
from shapeinfer.symbolic.expression import Expr, Expression, Operations, SympySymbol

Dim: TypeAlias = "int | Size"
Monomial: TypeAlias = "tuple[Atom, ...]"
Terms: TypeAlias = "dict[Monomial, int]"
Bound: TypeAlias = int | float  # a float only for the infinities

T = TypeVar("T")

_serials = count()
by_age = attrgetter("serial")
_by_era = attrgetter("era")
_nesting = attrgetter("nesting")


def _operator(
    compute: Callable[[Size, Dim], Dim], stock: Callable[[Any, Any], Any]
) -> Callable[[Size, Dim], Dim]:
    """A method that remembers its results. With a stock expression, it gives a stock one."""

    def method(self: Size, other: Dim) -> Dim:
        memo = self.memo
        if not isinstance(other, Size):
            try:
                other = index(other)
            except TypeError:
                return self.mixed(stock, other)  # type: ignore[no-any-return]
        elif other.era > self.era:
            memo = other.memo
        found: Dim | None = memo.get((compute, self, other))
        if found is None:
            found = memo[compute, self, other] = compute(self, other)
        return found

    return method


def remembered(compute: Callable[[Size], T]) -> Callable[[Size], T]:
    """Keep the answers of a function of one size for as long as that size lives."""

    @wraps(compute)
    def recall(size: Size) -> T:
        found: T | None = size.memo.get((compute, size))
        if found is None:
            found = size.memo[compute, size] = compute(size)
        return found

    return recall


class Size(Expression):
    """A symbolic integer. `+ - * // %` keep it in normal form; `==` asks for the same form."""

    terms: Terms
    symbols: frozenset[Symbol]
    weight: int  # how many symbols and operations it has when it is written out
    nesting: int
    era: int  # the birth of its newest symbol
    memo: dict[object, Any]  # that symbol's

    __hash__ = object.__hash__
    __eq__ = object.__eq__
    __ne__ = object.__ne__
    __add__ = __radd__ = _operator(lambda a, b: add(a, b), operator.add)
    __mul__ = __rmul__ = _operator(lambda a, b: multiply(a, b), operator.mul)
    __sub__ = _operator(lambda a, b: add(a, b, -1), operator.sub)
    __rsub__ = _operator(lambda a, b: add(b, a, -1), lambda a, b: b - a)
    __floordiv__ = _operator(lambda a, b: a.operations.floor_div(a, b), operator.floordiv)
    __rfloordiv__ = _operator(lambda a, b: a.operations.floor_div(b, a), lambda a, b: b // a)
    __mod__ = _operator(lambda a, b: a.operations.modulo(a, b), lambda a, b: a - b * (a // b))
    __rmod__ = _operator(lambda a, b: a.operations.modulo(b, a), lambda a, b: b - a * (b // a))

    def __divmod__(self, other: Dim) -> tuple[Dim, Dim]:
        return self // other, self % other

    def __rdivmod__(self, other: Dim) -> tuple[Dim, Dim]:
        return other // self, other % self

    def __neg__(self) -> Dim:
        return self * -1

    def __abs__(self) -> Dim:
        magnitude: Dim = self.operations.ramp(self) + self.operations.ramp(-self)
        return magnitude

    @property
    def free_symbols(self) -> set[Symbol]:
        return set(self.symbols)


N = TypeVar("N", bound=Size)


def _blank(kind: type[N]) -> N:
    return Expr.__new__(kind)


class Polynomial(Size):
    """Anything but a constant or a lone atom."""


class Atom(Size):
    """A factor that the polynomial does not look into."""

    serial: int
    operands: tuple[Dim, ...]


class Symbol(Atom, SympySymbol):
    """An integer between `low` and `high`. Two symbols are never equal, whatever their names."""

    name: str | None  # None where no input gives the value
    low: Bound
    high: Bound
    origin: Any  # a `Cause`
    birth: int
    definition: Size | None = None  # the size that it abbreviates
    at_most: Size | None = None  # a bound in other symbols, for reports
    key: object = None  # by which it is known in a pickle

    @property
    def assumptions0(self) -> dict[str, bool]:
        return {"integer": True}

    def _hashable_content(self) -> tuple[Any, ...]:
        return str(self), ("birth", self.birth)


class Placeholder(Symbol):
    """Stands for one thing, such as an item's index, in every analysis. It is older than all."""


class FloorDiv(Atom):
    """`a // b`. A remainder by a constant is written with it: `a - b*(a // b)`."""


class Mod(Atom):
    """`a % b`, for a symbolic `b`."""


class Ramp(Atom):
    """`max(a, 0)`. Every minimum and maximum is written with it, so that they cancel."""


class Test(Atom):
    """A condition, as 0 or 1."""


class IsZero(Test):
    """`a == 0`"""


class NonNegative(Test):
    """`a >= 0`"""


class Select(Atom):
    """`b if a else c`"""


class Broadcast(Atom):
    """The size to which the operands broadcast: whichever of them is not 1."""


def symbol(
    operations: Operations, name: str | None, low: Bound, high: Bound, origin: object = None
) -> Symbol:
    return _symbol(Symbol, operations, name, (low, high), origin, clock.tick())


def _symbol(
    kind: type[Symbol],
    operations: Operations,
    name: str | None,
    bounds: tuple[Bound, Bound],
    origin: object,
    birth: int,
) -> Symbol:
    made = _blank(kind)
    made.name, made.origin, made.birth = name, origin, birth
    made.low, made.high = bounds
    made.serial, made.operands, made.weight, made.nesting = next(_serials), (), 1, 0
    made.terms, made.symbols = {(made,): 1}, frozenset([made])
    made.era, made.memo, made.operations = birth, {}, operations
    return made


_placeholders: dict[str, Symbol] = {}


def placeholder(operations: Operations, role: str) -> Symbol:
    if role not in _placeholders:
        made = _symbol(Placeholder, operations, None, (0, inf), None, birth=-1 - next(_serials))
        made.key, made.serial = role, made.birth
        _placeholders.setdefault(role, made)
    return _placeholders[role]


def atom(kind: type[Atom], *operands: Dim) -> Dim:
    """The node itself, with no simplification."""
    return _capped(whole_atom(kind, operands))


def whole_atom(kind: type[Atom], operands: tuple[Dim, ...]) -> Atom:
    """However long it is."""
    sizes = [operand for operand in operands if isinstance(operand, Size)]
    newest = max(sizes, key=_by_era)
    made: Atom | None = newest.memo.get((kind, operands))
    if made is None:
        made = _blank(kind)
        made.serial, made.operands, made.terms = next(_serials), operands, {(made,): 1}
        numbers = [operand for operand in operands if not isinstance(operand, Size)]
        made.nesting = 1 + max(map(_nesting, sizes))
        made.weight = 1 + _weight(sizes + _written_twice(kind, sizes), numbers)
        made = _interned(made, (kind, operands), sizes, newest)
    return made


def _written_twice(kind: type[Atom], operands: list[Size]) -> list[Size]:
    """The operands that the stock form repeats: `a - b*floor(a/b)`, and a choice's flag."""
    if kind is Mod:
        return operands
    return operands[:1] if kind is Select else []


def from_terms(terms: Terms) -> Dim:
    made = whole_sum(terms)
    return _capped(made) if isinstance(made, Size) else made


def whole_sum(terms: Terms) -> Dim:
    """However long it is."""
    budget.steps += len(terms)
    terms = {monomial: factor for monomial, factor in terms.items() if factor}
    if len(terms) <= 1:
        monomial, factor = next(iter(terms.items()), ((), 0))
        if not monomial:
            return factor
        if factor == 1 and len(monomial) == 1:
            return monomial[0]
    key, parts = frozenset(terms.items()), [part for term in terms for part in term]
    newest = max(parts, key=_by_era)
    made: Polynomial | None = newest.memo.get(key)
    if made is None:
        made = _blank(Polynomial)
        made.terms = dict(sorted(terms.items(), key=_term_order))
        made.weight, made.nesting = _weight(parts, terms.values()), max(map(_nesting, parts))
        made = _interned(made, key, parts, newest)
    return made


def _weight(parts: Iterable[Size], numbers: Iterable[int]) -> int:
    """A number that no run could hold counts by its length, which squaring would double."""
    digits = sum([bits // 16 for bits in map(int.bit_length, numbers) if bits > 128])
    return digits + sum([part.weight for part in parts])


def _interned(made: N, key: object, parts: Iterable[Size], newest: Size) -> N:
    made.symbols = frozenset().union(*[part.symbols for part in parts])
    made.era, made.memo, made.operations = newest.era, newest.memo, newest.operations
    first: N = made.memo.setdefault(key, made)  # another thread may share a placeholder
    return first


def _term_order(term: tuple[Monomial, int]) -> tuple[int, list[int]]:
    return -len(term[0]), [part.serial for part in term[0]]


def _capped(size: Size) -> Size:
    """Products of sums grow without end, so a size that is too long becomes a symbol."""
    fits = size.weight <= limits.EXPRESSION_SIZE and size.nesting <= limits.EXPRESSION_NESTING
    return size if fits else abbreviated(size)


def abbreviated(size: Size) -> Size:
    """A symbol that is defined as the size. Reasoning sees only the bounds of that."""
    found: Size | None = size.memo.get((Symbol, size))
    if found is not None:
        return found
    if any(isinstance(each, Placeholder) for each in size.symbols):  # which must stay in sight
        return size
    made = size.memo[Symbol, size] = symbol(size.operations, None, -inf, inf)
    made.definition = size
    made.low, made.high = size.operations.bounds_of_definition(size)
    return made


def weight_of(dim: Dim) -> int:
    return dim.weight if isinstance(dim, Size) else 0


def terms_of(dim: Dim) -> Terms:
    return dim.terms if isinstance(dim, Size) else {(): dim} if dim else {}


def add(a: Dim, b: Dim, times: int = 1) -> Dim:
    """`a + times*b`"""
    terms = dict(terms_of(a))
    for monomial, factor in terms_of(b).items():
        terms[monomial] = terms.get(monomial, 0) + times * factor
    return from_terms(terms)


def multiply(a: Size, b: Dim) -> Dim:
    if isinstance(b, Size):
        if a.weight * len(b.terms) + b.weight * len(a.terms) > 2 * limits.EXPRESSION_SIZE:
            light, heavy = sorted((a, b), key=attrgetter("weight"))
            if (short := abbreviated(heavy)) is not heavy:
                return short * (short if light is heavy else light)
    terms: Terms = {}
    for left, left_factor in terms_of(a).items():
        for right, right_factor in terms_of(b).items():
            monomial = _monomial(left + right) if left and right else left or right
            terms[monomial] = terms.get(monomial, 0) + left_factor * right_factor
    return from_terms(terms)


def _monomial(parts: Iterable[Atom]) -> Monomial:
    kept: list[Atom] = []
    for part in sorted(parts, key=by_age):
        is_repeated_test = kept and kept[-1] is part and isinstance(part, Test)
        if not is_repeated_test:  # 0 and 1 are their own squares
            kept.append(part)
    return tuple(kept)


def atoms_of(size: Size) -> list[Atom]:
    """The atoms at the top level, newest first: an atom is newer than those inside it."""
    return sorted({part for term in size.terms for part in term}, key=by_age, reverse=True)


def without(monomial: Monomial, part: Atom) -> Monomial:
    at = monomial.index(part)
    return monomial[:at] + monomial[at + 1 :]


def split(size: Size, part: Atom) -> tuple[Dim, Dim]:
    """`(rest, slope)` such that `size == rest + slope*part`. The part is one of the size's own."""
    found: tuple[Dim, Dim] | None = size.memo.get((size, part))
    if found is None:
        rest = {term: factor for term, factor in size.terms.items() if part not in term}
        slope = {without(t, part): factor for t, factor in size.terms.items() if part in t}
        found = size.memo[size, part] = from_terms(rest), from_terms(slope)
    return found


@remembered
def primitive(size: Size) -> tuple[int, Size, int]:
    """`(scale, core, offset)` with `size == scale*core + offset`; a core starts positive."""
    varying = {term: factor for term, factor in size.terms.items() if term}
    scale = gcd(*varying.values()) * (1 if next(iter(varying.values())) > 0 else -1)
    core = from_terms({term: factor // scale for term, factor in varying.items()})
    assert isinstance(core, Size)
    return scale, core, size.terms.get((), 0)


def common_factors(*dims: Dim) -> list[Atom]:
    """The atoms that divide every term of all the sizes, repeats included."""
    first, *others = [list(term) for dim in dims for term in terms_of(dim)]
    shared = []
    for part in first:
        if all(part in other for other in others):
            shared.append(part)
            for other in others:
                other.remove(part)
    return shared


def abbreviations_in(size: Size, known: Container[Size] = ()) -> list[Symbol]:
    """Those that it needs, at any depth, each after its own. Known ones are not looked into."""
    found: set[Symbol] = set()
    pending = [size]
    while pending:
        for each in pending.pop().symbols:
            if each.definition is not None and each not in known and each not in found:
                found.add(each)
                pending.append(each.definition)
    return sorted(found, key=by_age)
