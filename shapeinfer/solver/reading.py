"""Reads a value as it is now: mutable objects read out, and sizes as the facts make them.

A long list remembers its last reading, and the lists of which it was made. So an op that adds one
item does not go through all those that were read before.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from operator import is_
from typing import Any

from shapeinfer import limits
from shapeinfer.domain import (
    Abstract,
    Constant,
    Heap,
    Items,
    Maybe,
    Ref,
    Scalar,
    Tensor,
    Tuple,
    Unknown,
)
from shapeinfer.domain.values import Reading
from shapeinfer.symbolic import Dim, Ratio, Scope, dims

Sizes = dict[Dim, Dim]

_WHOLE = slice(None)
_SHORT = 8  # items, which cost less to read again than to remember
_MANY = 64  # different sizes, which are not looked at again for each new fact


class Reader:
    """The facts and the heap at one point of a run, and what they make of a value."""

    def __init__(self) -> None:
        self.scope, self.heap = Scope(), Heap()

    def contents(self, value: Abstract) -> Abstract:
        if not isinstance(value, Ref):
            return value
        if not value.escaped:
            return value.contents
        if isinstance(value.contents, Tensor):
            return Tensor(None, value.contents.dtype, None, value.escaped)
        return Unknown(value.escaped)

    def read(self, value: Abstract, room: int = limits.NESTED_ITEMS) -> Abstract:
        """The value as it is now: mutable objects read out, and sizes as the facts make them."""
        if isinstance(value, Tensor):
            if self.scope.facts and value.shape:
                shape = self.scope.simplify_shape(value.shape)
                if shape != value.shape:
                    return Tensor(shape, value.dtype, value.data, value.cause, value.bounds)
            return value
        if isinstance(value, Scalar):
            number: Any = value.value
            if (
                type(number) is not int
                and dims.is_symbolic(number)
                and not isinstance(number, Ratio)
            ):
                return Scalar(value.kind, self.scope.simplify(number), value.dtype, value.cause)
            return value
        if isinstance(value, Constant):
            return value
        if isinstance(value, Ref):
            value.watched |= room < limits.NESTED_ITEMS
            return self.read(self.contents(value), room)
        if isinstance(value, Items) and value.items and room == limits.NESTED_ITEMS:
            return _read_list(self, value)
        if isinstance(value, Items | Tuple) and value.items is not None:
            if not room:  # a list may hold itself, or one that holds another twice, and so on
                return Unknown()
            share = room // (len(value.items) + 1)
            items = tuple([self.read(item, share) for item in value.items])
            return Tuple(items) if isinstance(value, Tuple) else Items(items, value.length)
        if isinstance(value, Items):
            return replace(value, length=self.scope.simplify(value.length))
        if isinstance(value, Maybe):
            return Maybe(self.read(value.value, room))
        return value


def _read_list(reader: Reader, value: Items) -> Items:
    """The list tells its items apart."""
    items, notes = value.items or (), value.notes
    share = limits.NESTED_ITEMS // (len(items) + 1)
    sources = notes.parts or [(value, _WHOLE)]
    notes.parts = ()  # or each list would keep all its forerunners alive
    if len(items) <= _SHORT:
        return Items.of([reader.read(item, share) for item in items])
    if last := _still_true(reader, value):
        return last.result or value
    parts, readings = [], []
    for whole, part in sources:
        if not (reading := _still_true(reader, whole)):
            whole, part = Items.of((whole.items or ())[part]), _WHOLE
            reading = _read_each(reader, whole.items or (), share)
        parts.append((reading.result or whole, part))
        readings.append(reading)
    sizes: Sizes | None = {}
    for each in readings:
        sizes = _merged(sizes, each.sizes)
    rests_on_facts = any(each.rests_on_facts for each in readings)
    stamp, version = reader.scope.stamp, reader.heap.version
    result = Items.joined(*parts) if any(each.result for each in readings) else None
    notes.reading = Reading(stamp, version, sizes, rests_on_facts, result)
    if result:  # a rule may make the next list of this one
        simple = None if sizes is None else {size: size for size in sizes.values()}
        result.notes.parts = ()
        result.notes.reading = Reading(stamp, version, simple, rests_on_facts, None)
    return result or value


def _merged(a: Sizes | None, b: Sizes | None) -> Sizes | None:
    if a is None or b is None:
        return None
    both = a | b if a and b else a or b
    return both if len(both) <= _MANY else None


def _still_true(reader: Reader, value: Items) -> Reading | None:
    last, scope = value.notes.reading, reader.scope
    if last is None or last.version is not reader.heap.version:
        return None
    if last.stamp != scope.stamp:
        if last.sizes is None and last.rests_on_facts:
            return None
        if last.sizes and any(scope.simplify(a) != b for a, b in last.sizes.items()):
            return None
        last.stamp = scope.stamp
    return last


def _read_each(reader: Reader, items: Sequence[Abstract], room: int) -> Reading:
    found = [reader.read(item, room) for item in items]
    result = None if all(map(is_, found, items)) else Items.of(found)
    sizes = _sizes(reader, items)
    rests_on_facts = sizes is None or any(a != b for a, b in sizes.items())
    return Reading(reader.scope.stamp, reader.heap.version, sizes, rests_on_facts, result)


def _sizes(reader: Reader, items: Sequence[Abstract]) -> Sizes | None:
    numbers: list[Any] = []
    for item in map(reader.contents, items):
        if isinstance(item, Items | Tuple | Maybe):
            return None
        if isinstance(item, Tensor):
            numbers += item.shape or ()
        elif isinstance(item, Scalar) and not isinstance(item.value, Ratio):
            numbers.append(item.value)
    distinct = dict.fromkeys(filter(dims.is_symbolic, numbers))
    return {size: reader.scope.simplify(size) for size in distinct}
