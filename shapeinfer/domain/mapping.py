"""Changing every size inside an abstract value."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from shapeinfer.domain.bounds import CONTENTS
from shapeinfer.domain.data import Data
from shapeinfer.domain.values import Abstract, Items, Maybe, Scalar, Tensor, Tuple
from shapeinfer.symbolic import Dim, Ratio, dims


def map_sizes(value: Abstract, change: Callable[[Dim], Dim]) -> Abstract:
    """`change` is given each symbolic size. Mutable objects are not entered."""

    def number(element: Any) -> Any:
        if isinstance(element, Ratio):
            return element.with_sizes(number)
        return change(element) if dims.is_symbolic(element) else element

    if isinstance(value, Tensor):
        data = value.data
        if data and not data.is_settled_constant:
            data = Data(data.shape, data.dtype, lambda array: array, [data], "maps", number)
        shape = None if value.shape is None else map(number, value.shape)
        return Tensor(shape, value.dtype, data, value.cause)
    if isinstance(value, Scalar):
        return Scalar(value.kind, number(value.value), value.dtype, value.cause)
    if isinstance(value, Items):
        if value.items is not None:
            return Items.of(map_sizes(item, change) for item in value.items)
        assert value.element
        totals = value.totals and tuple(map(number, value.totals))
        return Items(None, number(value.length), map_sizes(value.element, change), None, totals)
    if isinstance(value, Tuple):
        return Tuple(tuple(map_sizes(item, change) for item in value.items))
    if isinstance(value, Maybe):
        return Maybe(map_sizes(value.value, change))
    return value


def has_own_bounds(value: Abstract) -> bool:
    """Such bounds stand for a tensor's very elements: no tensor with others may share them."""
    if isinstance(value, Items | Tuple):
        return any(map(has_own_bounds, value.items or ()))
    return isinstance(value, Tensor) and value.bounds not in (None, CONTENTS)


def unbounded(value: Abstract) -> Abstract:
    """A tensor without its bounds, which would make it unlike every other of its type."""
    return value.with_bounds(None) if isinstance(value, Tensor) else value


class Renaming:
    """Gives the symbols made since `mark` new ones: none may stand for two rounds or calls."""

    def __init__(self, mark: int, fixed: dict[Any, Dim] | None = None) -> None:
        self._mark, self._new = mark, dict(fixed or {})

    def __call__(self, dim: Dim) -> Dim:
        for old in sorted(dims.symbols_in(dim), key=lambda symbol: symbol.birth):
            if old.birth > self._mark and old not in self._new and old is not Items.varies():
                self._new[old] = dims.symbol(None, old.low, old.high, old.origin)
        return dims.substitute(dim, self._new)
