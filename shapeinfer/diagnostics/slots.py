"""The places in an abstract value where a size, a number, a rank or a dtype can stand."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

from shapeinfer.domain import Abstract, Items, Maybe, Scalar, Tensor, Tuple
from shapeinfer.solver.transfer import SMALL_VECTOR
from shapeinfer.symbolic import Dim

Part = Literal["dim", "element", "value", "length", "rank", "dtype"]
NUMBERS = ("dim", "element", "value", "length")


class Slot(NamedTuple):
    """A `part` of the value that the indices `items` lead to, through lists and tuples."""

    part: Part
    at: int = 0
    items: tuple[int, ...] = ()

    def text(self, name: str) -> str:
        """Such as: dim 2 of item 0 of `%5`."""
        own = {"dim": f"dim {self.at} of ", "element": f"element {self.at} of ", "value": ""}
        inside = "".join(f"item {index} of " for index in reversed(self.items))
        return f"{own.get(self.part, f'the {self.part} of ')}{inside}`{name}`"


def shape_elements(tensor: Tensor) -> list[Dim] | None:
    """The elements of a tensor that may be a shape."""
    shape, dtype = tensor.static_shape, tensor.dtype
    if shape is None or len(shape) > 1 or sum(shape) > SMALL_VECTOR:
        return None
    return tensor.elements_at_hand if dtype and dtype.is_integer else None


def slots(value: Abstract, items: tuple[int, ...] = ()) -> Iterator[tuple[Slot, Any]]:
    """Each slot that is filled, with what it holds."""
    if isinstance(value, Tensor):
        yield from ((Slot("dim", n, items), size) for n, size in enumerate(value.shape or ()))
        elements = enumerate(shape_elements(value) or ())
        yield from ((Slot("element", n, items), element) for n, element in elements)
        if value.shape is not None:
            yield Slot("rank", 0, items), value.rank
        if value.dtype:
            yield Slot("dtype", 0, items), value.dtype
    elif isinstance(value, Scalar) and value.kind in ("int", "bool") and value.value is not None:
        yield Slot("value", 0, items), value.value
    elif isinstance(value, Items) and value.items is None:
        yield Slot("length", 0, items), value.length
    elif isinstance(value, Items | Tuple):
        for index, item in enumerate(value.items or ()):
            yield from slots(item, (*items, index))
    elif isinstance(value, Maybe):
        yield from slots(value.value, items)


def held(value: Abstract, slot: Slot) -> Any:
    """What stands in the slot, or None."""
    return next((found for each, found in slots(value) if each == slot), None)


def rank_at(value: Abstract, slot: Slot) -> int:
    """The rank of the tensor that the slot lies in."""
    return held(value, Slot("rank", 0, slot.items)) or 0


def refilled(
    value: Abstract, change: Callable[[Slot, Any], Any], items: tuple[int, ...] = ()
) -> Abstract:
    """The value with `change(slot, old)` for each of its sizes, integers and dtypes."""
    if isinstance(value, Tensor):
        dtype = change(Slot("dtype", 0, items), value.dtype)
        if dtype and (elements := shape_elements(value)):
            numbers = [change(Slot("element", n, items), x) for n, x in enumerate(elements)]
            return Tensor.of(numbers, dtype, value.static_shape)
        if value.shape is None:
            return Tensor(None, dtype)
        shape = tuple(change(Slot("dim", n, items), size) for n, size in enumerate(value.shape))
        return value if shape == value.shape and dtype is value.dtype else Tensor(shape, dtype)
    if isinstance(value, Scalar) and value.kind == "int" and value.value is not None:
        return Scalar("int", change(Slot("value", 0, items), value.value), value.dtype)
    if isinstance(value, Items | Tuple) and value.items is not None:
        inner = [refilled(item, change, (*items, n)) for n, item in enumerate(value.items)]
        return Items.of(inner) if isinstance(value, Items) else Tuple(tuple(inner))
    return value
