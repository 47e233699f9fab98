"""Our own sympy nodes, and the sums of products that are their normal form.

sympy's `floor`, `Mod` and `Max` take milliseconds to build and are sometimes simplified wrongly,
so a size is a polynomial with integer coefficients over the atoms below. Equal sizes are the same
object, and a constant is a plain `int`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import count
from math import gcd, inf
from operator import attrgetter, index
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias, TypeVar
from weakref import WeakValueDictionary

from shapeinfer import limits
from shapeinfer.lazy import LazyModule, import_part
from shapeinfer.symbolic.clock import clock

if TYPE_CHECKING:
    from shapeinfer.symbolic import algebra, printing, ranges
    from shapeinfer.symbolic import plain as plain

    class Expr:
        """sympy ships no type annotations."""
else:
    Expr = import_part("sympy.core.expr").Expr
    algebra, plain, printing, ranges = (
        LazyModule(f"shapeinfer.symbolic.{name}")
        for name in ("algebra", "plain", "printing", "ranges")
    )

Dim: TypeAlias = "int | Size"
Monomial: TypeAlias = "tuple[Atom, ...]"
Terms: TypeAlias = "dict[Monomial, int]"
Bound: TypeAlias = int | float  # a float only for the infinities

MEMO = 1 << 16
_serials = count()
_interned: WeakValueDictionary[object, Any] = WeakValueDictionary()
by_age = attrgetter("serial")


def _operator(compute: Callable[[Any, Any], Dim]) -> Callable[[Size, Dim], Dim]:
    def method(self: Size, other: Dim) -> Dim:
        if not isinstance(other, Size):
            try:
                other = index(other)
            except TypeError:
                return NotImplemented  # type: ignore[no-any-return]
        return compute(self, other)

    return method


class Size(Expr):
    """A symbolic integer. `+ - * // %` keep it in normal form; `==` asks for the same form."""

    is_integer = True
    is_commutative = True

    terms: Terms
    symbols: frozenset[Symbol]
    weight: int

    __hash__ = object.__hash__
    __eq__ = object.__eq__
    __ne__ = object.__ne__
    __add__ = __radd__ = _operator(lambda a, b: add(a, b))  # type: ignore[has-type]
    __mul__ = __rmul__ = _operator(lambda a, b: multiply(a, b))  # type: ignore[has-type]
    __sub__ = _operator(lambda a, b: add(a, b, -1))  # type: ignore[has-type]
    __rsub__ = _operator(lambda a, b: add(b, a, -1))  # type: ignore[has-type]
    __floordiv__ = _operator(lambda a, b: algebra.floor_div(a, b))
    __rfloordiv__ = _operator(lambda a, b: algebra.floor_div(b, a))
    __mod__ = _operator(lambda a, b: algebra.modulo(a, b))
    __rmod__ = _operator(lambda a, b: algebra.modulo(b, a))

    def __neg__(self) -> Dim:
        return multiply(self, -1)

    def __abs__(self) -> Dim:
        return algebra.ramp(self) + algebra.ramp(-self)

    def __bool__(self) -> NoReturn:
        raise TypeError(f"`{self}` is symbolic: compare it with `cx.proves` or `cx.require`")

    if not TYPE_CHECKING:

        def _refuse(self, *_):
            self.__bool__()

        __lt__ = __le__ = __gt__ = __ge__ = __int__ = __float__ = __pow__ = _refuse
        __truediv__ = __rtruediv__ = lambda self, other: NotImplemented

    def __repr__(self) -> str:
        return printing.text(self)

    __str__ = __repr__

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    def _sympystr(self, printer: object) -> str:
        return str(self)

    def __deepcopy__(self, memo: object) -> Size:
        return self

    @property
    def free_symbols(self) -> set[Symbol]:
        return set(self.symbols)

    def doit(self, **hints: object) -> Any:
        """The same size in sympy's stock classes."""
        return plain.to_sympy(self)


N = TypeVar("N", bound=Size)


def _blank(kind: type[N]) -> N:
    return Expr.__new__(kind)


class Sum(Size):
    """Anything but a constant or a lone atom."""


class Atom(Size):
    """A factor that the polynomial does not look into."""

    serial: int
    operands: tuple[Dim, ...]


class Symbol(Atom):
    """An integer between `low` and `high`. Two symbols are never equal, whatever their names."""

    name: str | None  # None where no input gives the value
    low: Bound
    high: Bound
    origin: Any  # a `Cause`
    birth: int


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


def symbol(name: str | None, low: Bound = 0, high: Bound = inf, origin: object = None) -> Symbol:
    made = _blank(Symbol)
    made.name, made.low, made.high, made.origin, made.birth = name, low, high, origin, clock.tick()
    made.serial, made.operands, made.weight = next(_serials), (), 1
    made.terms, made.symbols = {(made,): 1}, frozenset([made])
    return made


def atom(kind: type[Atom], *operands: Dim) -> Dim:
    """The node itself, with no simplification."""
    made: Atom | None = _interned.get((kind, operands))
    if made is None:
        sizes = [operand for operand in operands if isinstance(operand, Size)]
        made = _interned[kind, operands] = _blank(kind)
        made.serial, made.operands, made.terms = next(_serials), operands, {(made,): 1}
        made.symbols = frozenset().union(*(size.symbols for size in sizes))
        made.weight = 1 + sum(size.weight for size in sizes)
    return _capped(made)


def from_terms(terms: Terms) -> Dim:
    terms = {monomial: factor for monomial, factor in terms.items() if factor}
    if len(terms) <= 1:
        monomial, factor = next(iter(terms.items()), ((), 0))
        if not monomial:
            return factor
        if factor == 1 and len(monomial) == 1:
            return monomial[0]
    key = frozenset(terms.items())
    made: Sum | None = _interned.get(key)
    if made is None:
        made = _interned[key] = _blank(Sum)
        made.terms = dict(sorted(terms.items(), key=_term_order))
        made.symbols = frozenset().union(*(part.symbols for term in terms for part in term))
        made.weight = sum(part.weight for term in terms for part in term)
    return _capped(made)


def _term_order(term: tuple[Monomial, int]) -> tuple[int, list[int]]:
    return -len(term[0]), [part.serial for part in term[0]]


def _capped(size: Size) -> Dim:
    """Products of sums grow without end, so a size that is too long becomes a symbol."""
    return size if size.weight <= limits.EXPRESSION_SIZE else _abbreviation(size)


@lru_cache(MEMO)
def _abbreviation(size: Size) -> Symbol:
    return symbol(None, *ranges.FREE.interval(size))


def terms_of(dim: Dim) -> Terms:
    return dim.terms if isinstance(dim, Size) else {(): dim} if dim else {}


@lru_cache(MEMO)
def add(a: Dim, b: Dim, times: int = 1) -> Dim:
    """`a + times*b`"""
    terms = dict(terms_of(a))
    for monomial, factor in terms_of(b).items():
        terms[monomial] = terms.get(monomial, 0) + times * factor
    return from_terms(terms)


@lru_cache(MEMO)
def multiply(a: Dim, b: Dim) -> Dim:
    terms: Terms = {}
    for left, left_factor in terms_of(a).items():
        for right, right_factor in terms_of(b).items():
            monomial = _monomial(left + right) if left and right else left or right
            terms[monomial] = terms.get(monomial, 0) + left_factor * right_factor
    return from_terms(terms)


def _monomial(parts: Iterable[Atom]) -> Monomial:
    kept: list[Atom] = []
    for part in sorted(parts, key=by_age):
        if not (kept and kept[-1] is part and isinstance(part, Test)):  # 0 and 1 are their squares
            kept.append(part)
    return tuple(kept)


def atoms_of(size: Size) -> list[Atom]:
    """The atoms at the top level, newest first: an atom is newer than those inside it."""
    return sorted({part for term in size.terms for part in term}, key=by_age, reverse=True)


def without(monomial: Monomial, part: Atom) -> Monomial:
    at = monomial.index(part)
    return monomial[:at] + monomial[at + 1 :]


@lru_cache(MEMO)
def split(size: Size, part: Atom) -> tuple[Dim, Dim]:
    """`(rest, slope)` such that `size == rest + slope*part`."""
    rest = {term: factor for term, factor in size.terms.items() if part not in term}
    slope = {without(term, part): factor for term, factor in size.terms.items() if part in term}
    return from_terms(rest), from_terms(slope)


@lru_cache(MEMO)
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
