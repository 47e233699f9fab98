"""Types, elements and attributes as the page writes them. Each size stays a piece of its own."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from math import prod
from typing import Any

from shapeinfer.diagnostics import Analysis, printable
from shapeinfer.diagnostics.slots import Slot, shape_elements
from shapeinfer.domain import Abstract, Items, Scalar, Tensor, Tuple, Unknown
from shapeinfer.ir import AffineMap, Literal, Op, OtherType, Raw, SymbolRef, TensorType, Value
from shapeinfer.report.page.tables import Table
from shapeinfer.symbolic import Dim, Ratio, dims

ELEMENTS = 32  # of a tensor that are written; more would copy a model's weights into its page
ITEMS = 256  # of a list
TEXT = 2000  # characters of an attribute or a line, which may hold megabytes

# Plain text; or a slot, and the number of the size that stands in it.
Piece = str | tuple[str, int]
Pieces = tuple[Piece, ...]


def key_of(slot: Slot) -> str:
    """`dim1`, or `2.dim1` in item 2 of a list."""
    return ".".join([*map(str, slot.items), f"{slot.part}{slot.at}"])


def cut(text: str) -> str:
    more = len(text) - TEXT
    return printable(text[:TEXT]) + f" … ({more:,} more characters in the file)" * (more > 0)


class Spelling:
    def __init__(self, analysis: Analysis) -> None:
        self._names = analysis.names
        self.sizes: Table[str] = Table()
        self.types: Table[Pieces] = Table()

    def size(self, text: object) -> int:
        return self.sizes.number(str(text))

    def type(self, known: Abstract) -> int:
        return self.types.number(tuple(self._type(known, ())))

    def type_of(self, value: Value, known: Abstract) -> int:
        """A handle or a token has no shape to be unknown, and goes by its declared type."""
        if isinstance(known, Unknown) and isinstance(value.type, OtherType) and value.type.text:
            return self.types.number((cut(value.type.text),))
        return self.type(known)

    def elements(self, known: Abstract) -> int | None:
        """Of a small tensor, if they are known."""
        if not (isinstance(known, Tensor) and known.data) or prod(known.data.shape) > ELEMENTS:
            return None
        if not (elements := known.elements_at_hand):
            return None
        is_shape = shape_elements(known) is not None
        pieces = (
            [self._slot(Slot("element", at), each) if is_shape else self._element(each)]
            for at, each in enumerate(elements)
        )
        return self.types.number(tuple(_listed(pieces, "[]" if known.rank else ("", ""))))

    def _element(self, element: Any) -> str:
        if isinstance(element, float):
            return f"{element:.7g}"
        if isinstance(element, Ratio):
            top, bottom = map(self._names.text, (element.top, element.bottom))
            return top if bottom == "1" else f"({top})/({bottom})"
        return self._names.text(element) if dims.is_symbolic(element) else cut(repr(element))

    def _slot(self, slot: Slot, size: Dim) -> Piece:
        return key_of(slot), self.size(self._names.text(size))

    def _type(self, known: Abstract, items: tuple[int, ...]) -> Iterator[Piece]:
        if isinstance(known, Tensor) and known.shape is not None:
            yield known.dtype.short if known.dtype else "?"
            sizes = enumerate(known.shape)
            yield from _listed(([self._slot(Slot("dim", n, items), x)] for n, x in sizes), "[]")
        elif isinstance(known, Items | Tuple) and known.items is not None:
            inner = [self._type(x, (*items, n)) for n, x in enumerate(known.items[:ITEMS])]
            more = [[f"and {len(known.items) - ITEMS:,} more"]] * (len(known.items) > ITEMS)
            yield from _listed([*inner, *more], "[]" if isinstance(known, Items) else "()")
        elif (text := self._names.value(known)).startswith("int ") and isinstance(known, Scalar):
            yield from ("int ", (key_of(Slot("value", 0, items)), self.size(text[4:])))
        else:
            yield cut(text)


def _listed(entries: Iterable[Iterable[Piece]], brackets: str | tuple[str, str]) -> Iterator[Piece]:
    yield brackets[0]
    for at, entry in enumerate(entries):
        yield from (", ", *entry) if at else entry
    yield brackets[1]


def attributes_of(op: Op) -> tuple[tuple[str, str], ...]:
    return tuple((printable(name), cut(_attribute(each))) for name, each in op.attrs.items())


def _attribute(value: object) -> str:
    match value:
        case list() | tuple():
            return f"[{', '.join(map(_attribute, value))}]"
        case dict():
            return f"{{{', '.join(f'{key} = {_attribute(x)}' for key, x in value.items())}}}"
        case Literal(type=declared):
            return f"a constant {_attribute(declared)}"
        case TensorType(shape=shape, dtype=dtype):
            sizes = ", ".join("?" if x is None else str(x) for x in shape or ())
            return f"{dtype.short if dtype else '?'}[{'*' if shape is None else sizes}]"
        case AffineMap(dims=count, results=results):
            inputs = ", ".join(f"d{at}" for at in range(count))
            return f"({inputs}) -> ({', '.join(map(_affine, results))})"
        case SymbolRef(name=name):
            return f"@{name}"
        case Raw(text=text):
            return text
        case float():
            return f"{value:.7g}"
    return str(getattr(value, "text", value))


def _affine(expression: Any) -> str:
    if isinstance(expression, int):
        return str(expression)
    if len(expression) == 2:
        return f"{expression[0]}{expression[1]}"
    return f"({_affine(expression[1])} {expression[0]} {_affine(expression[2])})"
