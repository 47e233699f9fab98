"""Makes equal types and equal attributes one object.

That saves memory, and lets the solver tell by `id` that it has seen an op's like before.
"""

from __future__ import annotations

import struct
from typing import Any, TypeVar, get_args

from shapeinfer import ir

T = TypeVar("T")

_MANY = 16  # items from which a list of numbers or strings is compared as a whole
_BY_VALUE = (int, str, type(None), ir.Raw, ir.SymbolRef, ir.Literal, *get_args(ir.Type))
FIXED = (*_BY_VALUE, float, ir.AffineMap, ir.SharedAttributes)  # what never changes


class _MayChangeError(Exception):
    """A dialect has put an object of its own among the attributes."""


class Pool:
    def __init__(self) -> None:
        self._first: dict[object, Any] = {}  # which keeps alive all that a key knows by `id`

    def first(self, key: object, value: T) -> T:
        """The first value that came with this key."""
        found: T = self._first.setdefault(key, value)
        return found

    def type(self, type: ir.Type) -> ir.Type:
        return self.first((type.__class__, type), type)

    def attributes(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if isinstance(attrs, ir.SharedAttributes):
            return attrs
        try:
            values = [self._value(each) for each in attrs.values()]
        except (_MayChangeError, RecursionError):
            return attrs
        key = ir.SharedAttributes, *attrs, *map(id, values)
        return self.first(key, ir.SharedAttributes(zip(attrs, values)))

    def _value(self, value: Any) -> Any:
        kind = type(value)
        if isinstance(value, _BY_VALUE):
            return self.first((kind, value), value)  # 1 is not True
        if kind is float:
            return self.first(struct.pack("d", value), value)  # nor is 0.0 the same as -0.0
        if kind is ir.AffineMap:
            parts = self._value((value.dims, value.symbols, value.results))
            return self.first((kind, id(parts)), value)
        if kind is dict:
            values = [self._value(each) for each in value.values()]
            return self.first((kind, *value, *map(id, values)), dict(zip(value, values)))
        if kind not in (list, tuple):
            raise _MayChangeError
        kinds = set(map(type, value)) if len(value) > _MANY else None
        if kinds in ({int}, {str}):
            return self.first((kind, tuple(value)), value)
        if kinds == {float}:
            return self.first((kind, struct.pack(f"{len(value)}d", *value)), value)
        items = [self._value(each) for each in value]
        return self.first((kind, *map(id, items)), kind(items))
