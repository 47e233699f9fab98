"""Types as a file declares them. What we infer is richer: see `shapeinfer.domain`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from shapeinfer.ir.dtypes import BOOL, DType
from shapeinfer.ir.dtypes import INDEX as INDEX_DTYPE

# A number, an expression over the function's symbols, or None for `?`.
DeclaredSize = int | str | None
DeclaredShape = tuple[DeclaredSize, ...] | None
Highest = tuple[int | None, ...]  # for each axis its greatest size, if it has one
ScalarKind = Literal["bool", "int", "float", "complex", "number"]


class Family:
    """The types of one dialect or format. It spells them, and builds their casts and constants."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.spell: Callable[[Type], str] | None = None  # if not as MLIR's own types are
        # Whether its tensors are memory: their sizes never change, and their elements at any time.
        self.buffers = False

    def __repr__(self) -> str:
        return self.name


BUILTIN = Family("builtin")  # MLIR's own
FOREIGN = Family("")  # of no dialect that we know


class Bounds(str):
    """An encoding that gives the greatest size of dynamic axes. `spell` makes the text of it.

    A negative number bounds nothing, and is kept only for its spelling.
    """

    highest: Highest
    _spell: Callable[[Highest], str]

    def __new__(cls, highest: Highest, spell: Callable[[Highest], str]) -> Bounds:
        self = super().__new__(cls, spell(highest))
        self.highest, self._spell = highest, spell
        return self

    def __reduce__(self) -> tuple[object, ...]:
        return Bounds, (self.highest, self._spell)

    def left_by(self, shape: DeclaredShape) -> Bounds | None:
        """An axis whose size is a number has no bound."""
        if shape is None or len(shape) != len(self.highest):
            return None
        left = tuple(None if type(size) is int else n for size, n in zip(shape, self.highest))
        return Bounds(left, self._spell) if set(left) - {None} else None


@dataclass(frozen=True, slots=True)
class TensorType:
    family: Family
    shape: DeclaredShape
    dtype: DType | None
    mutable: bool = False
    element: str | None = None  # how the file spells a dtype that has several spellings
    encoding: str | None = None

    def with_shape(self, shape: DeclaredShape) -> TensorType:
        if isinstance(self.encoding, Bounds) and shape != self.shape:
            return replace(self, shape=shape, encoding=self.encoding.left_by(shape))
        return replace(self, shape=shape)

    @property
    def is_static(self) -> bool:
        return self.shape is not None and all(type(size) is int for size in self.shape)

    def is_compatible(self, other: TensorType) -> bool:
        """Whether one tensor could have both types."""
        if self.dtype and other.dtype and self.dtype is not other.dtype:
            return False
        if self.shape is None or other.shape is None:
            return True
        return len(self.shape) == len(other.shape) and all(
            a == b or type(a) is not int or type(b) is not int
            for a, b in zip(self.shape, other.shape)
        )

    def join(self, other: TensorType) -> TensorType:
        """What both types say."""
        shape = None
        if self.shape is not None and other.shape is not None:
            pairs = zip(self.shape, other.shape)
            same_rank = len(self.shape) == len(other.shape)
            shape = tuple(a if a == b else None for a, b in pairs) if same_rank else None
        joined = self.with_shape(shape)
        if isinstance(joined.encoding, Bounds) and self.encoding != other.encoding:
            joined = replace(joined, encoding=None)
        return joined if self.dtype is other.dtype else replace(joined, dtype=None, element=None)


@dataclass(frozen=True, slots=True)
class ScalarType:
    """`i32` and `index` have a dtype. An int without one has 64 bits."""

    family: Family
    kind: ScalarKind
    text: str
    dtype: DType | None = None


@dataclass(frozen=True, slots=True)
class ListType:
    family: Family
    element: Type
    mutable: bool = True


@dataclass(frozen=True, slots=True)
class TupleType:
    family: Family
    items: tuple[Type, ...]


@dataclass(frozen=True, slots=True)
class OptionalType:
    family: Family
    element: Type


@dataclass(frozen=True, slots=True)
class FunctionType:
    family: Family
    inputs: tuple[Type, ...]
    results: tuple[Type, ...]


@dataclass(frozen=True, slots=True)
class OtherType:
    """A type that is only its text to us. `dtype` is what it means as a tensor's element."""

    family: Family
    text: str
    dtype: DType | None = None


@dataclass(frozen=True, slots=True)
class NoneType(OtherType):
    """The type of None, and of an operand that is left out."""


Type = TensorType | ScalarType | ListType | TupleType | OptionalType | FunctionType | OtherType

UNSTATED = OtherType(FOREIGN, "")  # the file does not say
INDEX = ScalarType(BUILTIN, "int", "index", INDEX_DTYPE)
I1 = ScalarType(BUILTIN, "bool", "i1", BOOL)
