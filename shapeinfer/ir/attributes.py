"""Attribute values other than Python's own numbers, strings, lists and dicts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn

from shapeinfer.ir.types import TensorType

if TYPE_CHECKING:
    from numpy.typing import NDArray


@dataclass(frozen=True, slots=True, eq=False)
class Literal:
    """A constant tensor. `load` decodes it, or gives None where its bytes are not to be had."""

    type: TensorType
    load: Callable[[], NDArray[Any] | None]
    is_splat: bool = False
    is_external: bool = False  # whether its bytes lie in a file of their own
    text_bytes: int | None = None  # of all its elements, if they are strings
    integers: Callable[[], Sequence[int] | None] | None = None  # a few, in order, without numpy


@dataclass(frozen=True, slots=True)
class SymbolRef:
    name: str


@dataclass(frozen=True, slots=True)
class Raw:
    """An attribute that is only its text to us."""

    text: str


class SharedAttributes(dict[str, Any]):
    """Those that many ops may have, so neither they nor their values are ever changed in place.

    `op.attrs |= {...}` and `op.attrs = dict(op.attrs)` give an op a dict of its own.
    """

    __slots__ = ()

    def _refuse(self, *args: object, **entries: object) -> NoReturn:
        raise TypeError("other ops share these attributes; give this one a new dict")

    __setitem__ = __delitem__ = clear = pop = popitem = setdefault = update = _refuse

    def __ior__(self, other: Any) -> dict[str, Any]:  # type: ignore[override, misc]
        return self | dict(other)

    def __reduce__(self) -> tuple[object, ...]:
        return SharedAttributes, (dict(self),)


class UnreadAttributes(SharedAttributes):
    """Those of an op whose text we cannot take apart: one that is missing here may be there.

    The first `operands` of the op are its own. The others are what its regions use.
    """

    def __init__(self, operands: int) -> None:
        self.operands = operands

    def __reduce__(self) -> tuple[object, ...]:
        return UnreadAttributes, (self.operands,)


# A constant, ("d", position), ("s", position), or (operator, left, right).
AffineExpr = int | tuple[Any, ...]


@dataclass(frozen=True, slots=True)
class AffineMap:
    dims: int
    symbols: int
    results: tuple[AffineExpr, ...]

    def apply(
        self, dims: Sequence[Any], symbols: Sequence[Any], held: Callable[[Any], Any] = lambda x: x
    ) -> list[Any]:
        """Evaluate the results on anything with integer arithmetic, symbolic sizes included.

        Each result, and each side of a division, is what `held` makes of it: it may wrap.
        """

        def value(expr: AffineExpr) -> Any:
            if isinstance(expr, int):
                return expr
            if len(expr) == 2:
                return (dims if expr[0] == "d" else symbols)[expr[1]]
            sides = value(expr[1]), value(expr[2])
            return _AFFINE_OPERATORS[expr[0]](*(sides if expr[0] in "+-*" else map(held, sides)))

        return [held(value(result)) for result in self.results]


_AFFINE_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
    "floordiv": lambda a, b: a // b,
    "ceildiv": lambda a, b: -(-a // b),
    "mod": lambda a, b: a % b,
}
