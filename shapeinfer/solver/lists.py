"""Reads a list under the facts, without going through the items that were read before."""

from __future__ import annotations

from collections.abc import Sequence
from operator import is_
from typing import TYPE_CHECKING, Any

from shapeinfer import limits
from shapeinfer.domain import Abstract, Items, Maybe, Scalar, Tensor, Tuple
from shapeinfer.domain.values import Reading
from shapeinfer.symbolic import Dim, Ratio, dims

if TYPE_CHECKING:
    from shapeinfer.solver.solver import Solver

Sizes = dict[Dim, Dim]

_WHOLE = slice(None)
_SHORT = 8  # items, which cost less to read again than to remember
_MANY = 64  # different sizes, which are not looked at again for each new fact


def read_list(solver: Solver, value: Items) -> Items:
    """The list tells its items apart."""
    items, notes = value.items or (), value.notes
    share = limits.NESTED_ITEMS // (len(items) + 1)
    sources, notes.parts = notes.parts or [(value, _WHOLE)], ()
    if len(items) <= _SHORT:
        return Items.of([solver.read(item, share) for item in items])
    if last := _still_true(solver, value):
        return last.result or value
    parts, readings = [], []
    for whole, part in sources:
        if not (reading := _still_true(solver, whole)):
            whole, part = Items.of((whole.items or ())[part]), _WHOLE
            reading = _read_each(solver, whole.items or (), share)
        parts.append((reading.result or whole, part))
        readings.append(reading)
    sizes: Sizes | None = {}
    for each in readings:
        sizes = _merged(sizes, each.sizes)
    rests_on_facts = any(each.rests_on_facts for each in readings)
    stamp, version = solver.scope.stamp, solver.heap.version
    result = Items.joined(*parts) if any(each.result for each in readings) else None
    notes.reading = Reading(stamp, version, sizes, rests_on_facts, result)
    if result:  # a rule may make the next list of this one
        simple = sizes and dict(zip(sizes.values(), sizes.values()))
        result.notes.parts = ()
        result.notes.reading = Reading(stamp, version, simple, rests_on_facts, None)
    return result or value


def _merged(a: Sizes | None, b: Sizes | None) -> Sizes | None:
    if a is None or b is None:
        return None
    both = a | b if a and b else a or b
    return both if len(both) <= _MANY else None


def _still_true(solver: Solver, value: Items) -> Reading | None:
    last, scope = value.notes.reading, solver.scope
    if last is None or last.version is not solver.heap.version:
        return None
    if last.stamp != scope.stamp:
        if last.sizes is None and last.rests_on_facts:
            return None
        if last.sizes and any(scope.simplify(a) != b for a, b in last.sizes.items()):
            return None
        last.stamp = scope.stamp
    return last


def _read_each(solver: Solver, items: Sequence[Abstract], room: int) -> Reading:
    found = [solver.read(item, room) for item in items]
    result = None if all(map(is_, found, items)) else Items.of(found)
    sizes = _sizes(solver, items)
    rests_on_facts = sizes is None or any(a != b for a, b in sizes.items())
    return Reading(solver.scope.stamp, solver.heap.version, sizes, rests_on_facts, result)


def _sizes(solver: Solver, items: Sequence[Abstract]) -> Sizes | None:
    numbers: list[Any] = []
    for item in map(solver.contents, items):
        if isinstance(item, Items | Tuple | Maybe):
            return None
        if isinstance(item, Tensor):
            numbers += item.shape or ()
        elif isinstance(item, Scalar) and not isinstance(item.value, Ratio):
            numbers.append(item.value)
    distinct = dict.fromkeys(filter(dims.is_symbolic, numbers))
    return {size: solver.scope.simplify(size) for size in distinct}
