"""Types as a file declares them. What we infer is richer: see `shapeinfer.domain`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from shapeinfer.ir.dtypes import DType

# A number, an expression over the function's symbols, or None for `?`.
DeclaredSize = int | str | None
DeclaredShape = tuple[DeclaredSize, ...] | None
ScalarKind = Literal["bool", "int", "float", "complex", "number"]


@dataclass(frozen=True, slots=True)
class TensorType:
    """`family` is `torch`, `builtin` or `onnx`: it decides the spelling, casts and constants."""

    family: str
    shape: DeclaredShape
    dtype: DType | None
    mutable: bool = False
    element: str | None = None  # how the file spells a dtype that has several spellings
    encoding: str | None = None

    def with_shape(self, shape: DeclaredShape) -> TensorType:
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
        if self.dtype is other.dtype:
            return replace(self, shape=shape)
        return replace(self, shape=shape, dtype=None, element=None)


@dataclass(frozen=True, slots=True)
class ScalarType:
    """`!torch.int` has no dtype; `i32` and `index` have one."""

    family: str
    kind: ScalarKind
    text: str
    dtype: DType | None = None


@dataclass(frozen=True, slots=True)
class ListType:
    family: str
    element: Type
    mutable: bool = True


@dataclass(frozen=True, slots=True)
class TupleType:
    family: str
    items: tuple[Type, ...]


@dataclass(frozen=True, slots=True)
class OptionalType:
    family: str
    element: Type


@dataclass(frozen=True, slots=True)
class FunctionType:
    family: str
    inputs: tuple[Type, ...]
    results: tuple[Type, ...]


@dataclass(frozen=True, slots=True)
class OtherType:
    """A type that is only its text to us, such as `!torch.Device`."""

    family: str
    text: str


Type = TensorType | ScalarType | ListType | TupleType | OptionalType | FunctionType | OtherType

NONE = OtherType("torch", "!torch.none")
UNSTATED = OtherType("", "")  # the file does not say
