"""Gives a place on the heap to what the type of a value says is mutable."""

from __future__ import annotations

from shapeinfer import ir
from shapeinfer.domain.heap import Heap, Ref
from shapeinfer.domain.values import NONE, Abstract, Items, Maybe, Tensor, Tuple


def is_immutable(type: ir.Type) -> bool:
    """Whether it is a number, or a tensor that never changes."""
    return isinstance(type, ir.ScalarType) or (isinstance(type, ir.TensorType) and not type.mutable)


def allocated(heap: Heap, value: Abstract, type: ir.Type, *, may_alias: bool) -> Abstract:
    """The value with a place on the heap for each new mutable object in it.

    With `may_alias`, each may be an object that we already know by another way.
    """
    if isinstance(type, ir.TensorType):
        if type.mutable and isinstance(value, Tensor):
            return heap.allocate(value, may_alias=may_alias)
    elif isinstance(type, ir.ListType) and isinstance(value, Items):
        if value.items and not (value.kinds == {Ref} or is_immutable(type.element)):
            items = (allocated(heap, x, type.element, may_alias=may_alias) for x in value.items)
            value = Items.of(items)
        return heap.allocate(value, may_alias=may_alias) if type.mutable else value
    elif isinstance(type, ir.TupleType) and isinstance(value, Tuple):
        if len(type.items) == len(value.items):
            pairs = zip(value.items, type.items)
            return Tuple(tuple(allocated(heap, *pair, may_alias=may_alias) for pair in pairs))
    elif isinstance(type, ir.OptionalType) and value != NONE:
        if isinstance(value, Maybe):
            return Maybe(allocated(heap, value.value, type.element, may_alias=may_alias))
        return allocated(heap, value, type.element, may_alias=may_alias)
    return value
