"""The most general value of a type, and the most general item of a list."""

from __future__ import annotations

from math import inf

from shapeinfer import ir
from shapeinfer.domain.values import (
    NONE,
    Abstract,
    Items,
    Maybe,
    Scalar,
    Tensor,
    Tuple,
    Unknown,
    is_varying,
)
from shapeinfer.symbolic import Dim, dims


def any_of_type(type: ir.Type, cause: ir.Cause | None, *, listed: bool = False) -> Abstract:
    """All that is known of a value of this type. `listed` asks for the `element` of a list."""

    def number(low: float = 0, high: float = inf) -> Dim:
        return Items.varies() if listed else dims.symbol(None, low, high, cause)

    if isinstance(type, ir.TensorType):
        shape = None
        if type.shape is not None:
            shape = [size if isinstance(size, int) else number() for size in type.shape]
        return Tensor(shape, type.dtype, None, None if shape is not None and type.dtype else cause)
    if isinstance(type, ir.ScalarType):
        value = None
        if type.kind == "bool":
            value = number(0, 1)
        elif type.kind == "int":
            value = number(-inf)
        return Scalar(type.kind, value, type.dtype, cause)
    if isinstance(type, ir.ListType):
        return Items.alike(any_of_type(type.element, cause, listed=True), number())
    if isinstance(type, ir.TupleType):
        return Tuple(tuple(any_of_type(item, cause, listed=listed) for item in type.items))
    if isinstance(type, ir.OptionalType):
        return Maybe(any_of_type(type.element, cause, listed=listed))
    return NONE if isinstance(type, ir.NoneType) else Unknown(cause)


def any_item(element: Abstract, cause: ir.Cause | None) -> Abstract:
    """One item of a list that `element` describes: its own symbol for each size that varies."""

    def number(dim: Dim, low: float = 0, high: float = inf) -> Dim:
        return dims.symbol(None, low, high, cause) if is_varying(dim) else dim

    if isinstance(element, Tensor) and element.shape is not None:
        return Tensor(map(number, element.shape), element.dtype, None, element.cause)
    if isinstance(element, Scalar) and element.value is Items.varies():
        limits = (0, 1) if element.kind == "bool" else (-inf, inf)
        return Scalar(element.kind, number(Items.varies(), *limits), element.dtype)
    if isinstance(element, Items):
        if element.items is None:
            return Items(None, number(element.length), element.element)
        return Items.of(any_item(item, cause) for item in element.items)
    if isinstance(element, Tuple):
        return Tuple(tuple(any_item(item, cause) for item in element.items))
    if isinstance(element, Maybe):
        return Maybe(any_item(element.value, cause))
    return element
