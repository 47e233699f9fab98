"""Abstract values: what is known of a value in every run that does not fail."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from math import prod
from typing import Any, Self, overload

from shapeinfer import limits
from shapeinfer.domain.bounds import CONTENTS, DEEPEST, FEW_ELEMENTS, Bounds, Span, picked
from shapeinfer.domain.data import Array, Data, Style, budget
from shapeinfer.ir import Cause, DType, Literal
from shapeinfer.ir.types import ScalarKind
from shapeinfer.symbolic import Dim, Ratio, Shape, dims


class Abstract:
    """Any abstract value. As a rule's type hint, it asks for the operand as it is."""

    __slots__ = ()
    cause: Cause | None = None

    @staticmethod
    def from_python(value: object) -> Abstract:
        """What a rule means by a number, a size, a list, a literal or None."""
        return abstract(value)


class Tensor(Abstract):
    """A dtype, a shape and elements, each None if unknown. An unknown size is a symbol."""

    __slots__ = ("bounds", "cause", "data", "dtype", "shape")
    shape: Shape | None
    dtype: DType | None
    data: Data | None
    bounds: Bounds | None  # of the elements, which need not be known for that

    def __new__(
        cls,
        shape: Iterable[Dim] | None = None,
        dtype: DType | None = None,
        data: Data | None = None,
        cause: Cause | None = None,
        bounds: Bounds | None = None,
    ) -> Tensor:
        self: Tensor = object.__new__(Tensor if shape is None else Ranked)
        self.shape = None if shape is None else tuple(shape)
        self.dtype, self.data, self.cause, self.bounds = dtype, data, cause, bounds
        return self

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tensor):
            return NotImplemented
        same_elements = self.data is other.data and self.bounds is other.bounds
        return same_elements and self.shape == other.shape and self.dtype is other.dtype

    def __hash__(self) -> int:
        return hash((self.shape, self.dtype))

    def __repr__(self) -> str:
        return self.text(str)

    def text(self, size: Callable[[Dim], str]) -> str:
        sizes = "*" if self.shape is None else ", ".join(map(size, self.shape))
        return f"{self.dtype.short if self.dtype else '?'}[{sizes}]"

    @property
    def rank(self) -> int | None:
        return None if self.shape is None else len(self.shape)

    @property
    def static_shape(self) -> tuple[int, ...] | None:
        """The shape, if all its sizes are numbers."""
        for size in self.shape or ():
            if type(size) is not int:
                return None
        return self.shape  # type: ignore[return-value]

    @overload
    def with_shape(self, shape: Iterable[Dim]) -> Ranked: ...
    @overload
    def with_shape(self, shape: Iterable[Dim] | None) -> Tensor: ...
    def with_shape(self, shape: Iterable[Dim] | None) -> Tensor:
        """A tensor of this dtype. Its elements are not known."""
        return Tensor(shape, self.dtype)

    def with_dtype(self, dtype: DType | None) -> Tensor:
        """A tensor of this shape. Its elements are not known."""
        return Tensor(self.shape, dtype)

    def without_data(self) -> Self:
        """With nothing known of its elements."""
        if self.data is None and self.bounds is None:
            return self
        return type(self)(self.shape, self.dtype, None, self.cause)

    # The range of the elements

    def with_bounds(self, bounds: Bounds | None) -> Self:
        if bounds is self.bounds:
            return self
        return type(self)(self.shape, self.dtype, self.data, self.cause, bounds)

    def between(self, low: Dim, high: Dim, *, attained: bool = False) -> Self:
        """These integers lie from `low` to `high`. If `attained`, both are among them."""
        return self.bounded(lambda *_: Span(low, high, attained, attained))

    def bounded(
        self, find: Callable[..., Span | None], *operands: Tensor, elementwise: bool = False
    ) -> Self:
        """This tensor, whose span is `find(survey, self, *operands)` if an op asks for it."""
        if not self._is_worth_bounding(operands):
            return self.with_bounds(None)
        bounds = Bounds(find, operands, elementwise)
        return self.with_bounds(bounds if bounds.depth <= DEEPEST else None)

    def _is_worth_bounding(self, operands: Sequence[Tensor]) -> bool:
        dtype, data = self.dtype, self.data
        if dtype is None or not operands:
            return dtype is not None
        if data and not data.unknown and prod(data.shape) <= FEW_ELEMENTS:
            return False  # a shape, most likely
        if dtype.is_integer:
            return True
        if dtype.kind == "bool":
            return any(each.bounds for each in operands)
        # Floats are followed only on their way from integers to integers.
        is_followed = (x.bounds and x.bounds.depth > CONTENTS.depth for x in operands)
        return dtype.is_float and any(is_followed) and all(x.bounds or x.data for x in operands)

    # Elements. Numbers are not computed until `array` or `elements` is read.

    @staticmethod
    def of(elements: Sequence[Any], dtype: DType, shape: Sequence[int] | None = None) -> Tensor:
        """A tensor of these numbers, sizes or ratios; of one axis, unless a shape is given."""
        shape = (len(elements),) if shape is None else tuple(shape)
        return Tensor(shape, dtype, Data.of(shape, dtype, elements))

    @staticmethod
    def from_literal(literal: Literal) -> Tensor:
        declared = literal.type
        if not declared.is_static:
            return Tensor(None, declared.dtype)
        shape: Any = declared.shape
        if declared.dtype is None or not (literal.is_splat or prod(shape) <= budget.get()):
            return Tensor(shape, declared.dtype)
        data = Data(shape, declared.dtype, literal.load)
        data.listing = literal.integers
        return Tensor(shape, declared.dtype, data)

    @property
    def array(self) -> Array | None:
        """The elements. The dtype is `object` if some are symbolic."""
        return self.data.get() if self.data else None

    @property
    def elements(self) -> list[Any] | None:
        """The elements in row-major order, as Python numbers, sizes and ratios."""
        if self.data and (listed := self.data.listed) is not None and len(listed) <= budget.get():
            return list(listed)
        array = self.array
        return None if array is None or array.size > budget.get() else array.ravel().tolist()

    @property
    def elements_at_hand(self) -> list[Any] | None:
        """As `elements`, where no shape depends on them: a missing data file is no error."""
        data = self.data
        is_at_hand = data and (data.listed is not None or data.at_hand() is not None)
        return self.elements if is_at_hand else None

    def computed(
        self,
        function: Callable[..., Any],
        *operands: Tensor,
        symbolic: Callable[..., Any] | None = None,
    ) -> Self:
        """This tensor, whose elements `function` computes from the operands' numpy arrays.

        `symbolic` does the same for arrays of objects. Either may return None for unknown.
        """
        return self._with_data(function, operands, "computes", symbolic)

    def moved(
        self,
        function: Callable[..., Any],
        *operands: Tensor,
        span: Callable[..., Span | None] = picked,
        sources: int | None = None,
    ) -> Self:
        """As `computed`, for a function that only picks elements: symbols and splats survive.

        So do their bounds, of which `span` may say more. If only the first so many operands are
        `sources`, the others say where to pick.
        """
        result = self._with_data(function, operands, "moves", None)
        return result.picked_from(*operands[:sources], span=span)

    def picked_from(self, *sources: Tensor, span: Callable[..., Span | None] = picked) -> Self:
        """This tensor, each of whose elements is one of theirs."""
        dtype = self.dtype
        if dtype is None or (dtype.is_float and not any(each.bounds for each in sources)):
            return self
        if not sources or any(each.dtype is not dtype for each in sources):
            return self
        if all(each.bounds is CONTENTS for each in sources):
            return self.with_bounds(CONTENTS)
        return self.bounded(span, *sources)

    def mapped(
        self,
        function: Callable[..., Any],
        *operands: Tensor,
        symbolic: Callable[..., Any] | None = None,
    ) -> Self:
        """As `computed`, for an elementwise function. `symbolic` takes one element of each."""
        return self._with_data(function, operands, "maps", symbolic)

    def _with_data(
        self,
        function: Callable[..., Any],
        operands: Sequence[Tensor],
        style: Style,
        symbolic: Callable[..., Any] | None,
    ) -> Self:
        sources = [operand.data for operand in operands if operand.data]
        if len(sources) < len(operands) or self.dtype is None:
            return self.without_data()
        shape = self.static_shape
        if shape is None or (not sources and style != "maps" and prod(shape) > budget.get()):
            return self.without_data()
        data = Data(shape, self.dtype, function, sources, style, symbolic)
        if symbolic and data.symbolic:
            if all(prod(each.shape) <= limits.SYMBOLIC_ELEMENTS for each in sources):
                data.at_hand()  # now, while the facts and the conditions are those of the op
        return type(self)(shape, self.dtype, data)

    def settled(self) -> Self:
        """With its elements computed now: for a function that brings symbols of its own."""
        if self.data:
            self.data.at_hand()
        return self


class Ranked(Tensor):
    """A tensor whose rank is known. `Tensor(shape)` makes one whenever it is given a shape."""

    __slots__ = ()
    shape: Shape

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def numel(self) -> Dim:
        return dims.product(self.shape)


class Scalar(Abstract):
    """A number outside any tensor.

    An int is always a size, and a bool a flag. Other kinds have the value None if it is unknown.
    """

    __slots__ = ("cause", "dtype", "kind", "value")

    def __init__(
        self,
        kind: ScalarKind,
        value: Dim | float | complex | Ratio | None,
        dtype: DType | None = None,
        cause: Cause | None = None,
    ) -> None:
        self.kind, self.value, self.dtype, self.cause = kind, value, dtype, cause

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Scalar):
            return NotImplemented
        if isinstance(self.value, float):  # 0.0 is not -0.0, and a NaN is itself
            return self.kind == other.kind and repr(self.value) == repr(other.value)
        return self.kind == other.kind and self.value == other.value

    def __hash__(self) -> int:
        return hash(self.kind)

    def __repr__(self) -> str:
        return self.kind if self.value is None else f"{self.kind} {self.value}"

    @staticmethod
    def flag(value: Dim | bool) -> Scalar:
        return Scalar("bool", int(value) if isinstance(value, bool) else value)

    @property
    def is_constant(self) -> bool:
        return isinstance(self.value, int | float | complex)


@dataclass(frozen=True, slots=True)
class Constant(Abstract):
    """None, a string, or anything else that is only ever equal or not."""

    value: object


NONE = Constant(None)


@dataclass(slots=True)
class Reading:
    """A list as it was read under some facts, and at some version of the heap."""

    stamp: int
    version: object
    sizes: dict[Dim, Dim] | None  # what the facts made of each; None if they are many, or deep
    rests_on_facts: bool
    result: Items | None  # None if no item changed


@dataclass(slots=True)
class ListNotes:
    """What spares each op on a long list a pass over its items."""

    kinds: frozenset[type] | None = None
    parts: Sequence[tuple[Items, slice]] = ()  # of other lists, of which it is made
    reading: Reading | None = None  # the last
    distinct: Sequence[Abstract] | None = None


@dataclass(frozen=True, slots=True)
class Items(Abstract):
    """What a list holds: each item, or else a length and an `element` that describes them all.

    A size of `element` is `varies()` where the items differ. Read one with `cx.any_item`.
    `indexed` may say more: it is the item at `position()`, in terms of that symbol.
    `totals` may too: for each axis, the sum of the items' sizes.
    """

    items: tuple[Abstract, ...] | None
    length: Dim
    element: Abstract | None = None
    indexed: Tensor | None = None
    totals: Shape | None = None
    notes: ListNotes = field(default_factory=ListNotes, init=False, compare=False, repr=False)

    @staticmethod
    def of(items: Iterable[Abstract]) -> Items:
        known = tuple(items)
        return Items(known, len(known))

    @staticmethod
    def joined(*parts: tuple[Items, slice]) -> Items:
        """These slices, one after another, of lists that tell their items apart."""
        made = Items.of(sum(((whole.items or ())[part] for whole, part in parts), ()))
        made.notes.kinds = frozenset[type]().union(*(whole.kinds for whole, _ in parts))
        made.notes.parts = parts
        return made

    @property
    def kinds(self) -> frozenset[type]:
        """The class of each item is among these."""
        if self.notes.kinds is None:
            self.notes.kinds = frozenset(map(type, self.items or ()))
        return self.notes.kinds

    @property
    def distinct(self) -> Sequence[Abstract]:
        """The items, without the tensors that repeat an earlier one."""
        if self.notes.distinct is None:
            keys = (
                (each.shape, each.dtype, each.data, each.bounds)
                if isinstance(each, Ranked)
                else id(each)
                for each in self.items or ()
            )
            self.notes.distinct = list(dict(zip(keys, self.items or ())).values())
        return self.notes.distinct

    @staticmethod
    def alike(element: Abstract, length: Dim) -> Items:
        return Items(None, length, element)

    @staticmethod
    def varies() -> Dim:
        """In an `element`, a size that differs from item to item."""
        return dims.placeholder("varies")

    @staticmethod
    def position() -> Dim:
        """In `indexed`, the index of the item."""
        return dims.placeholder("position")

    def total(self, axis: int) -> Dim | None:
        """The sum of the sizes along an axis of `element`, if it is known."""
        assert isinstance(self.element, Ranked)
        size = self.element.shape[axis]
        if not is_varying(size):
            return size * self.length
        return self.totals[axis] if self.totals else None


@dataclass(frozen=True, slots=True)
class Tuple(Abstract):
    items: tuple[Abstract, ...]


@dataclass(frozen=True, slots=True)
class Maybe(Abstract):
    """None, or this value."""

    value: Abstract


@dataclass(frozen=True, slots=True)
class Unknown(Abstract):
    cause: Cause | None = None


def is_varying(size: Dim) -> bool:
    return not isinstance(size, int) and Items.varies() in size.symbols


def abstract(value: object) -> Abstract:
    """What a rule means by a Python value."""
    if isinstance(value, Abstract):
        return value
    if isinstance(value, bool):
        return Scalar("bool", int(value))
    if isinstance(value, float | Ratio):
        return Scalar("float", value)
    if isinstance(value, int) or dims.is_symbolic(value):
        return Scalar("int", value)  # type: ignore[arg-type]
    if hasattr(value, "free_symbols"):  # what sympy's functions make of a size
        return Scalar("int", dims.as_size(value))
    if isinstance(value, complex):
        return Scalar("complex", value)
    if isinstance(value, list | tuple):
        return Items.of(map(abstract, value))
    if isinstance(value, Literal):
        return Tensor.from_literal(value)
    return NONE if value is None else Constant(value)
