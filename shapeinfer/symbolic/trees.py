"""Sizes as the trees that sympy walks: `args`, `func` and `subs`.

A tree that is rebuilt from integers and sizes is a size again, or a `sympy.Integer`. That keeps
clear of sympy's cache, which would keep our symbols alive. Any other part makes it a stock tree.
"""

from __future__ import annotations

from collections.abc import Mapping
from math import prod
from numbers import Integral
from typing import Any

import sympy

from shapeinfer.symbolic import algebra
from shapeinfer.symbolic.nodes import (
    Atom,
    Dim,
    Select,
    Size,
    Symbol,
    abbreviations_in,
    remembered,
    whole_sum,
)
from shapeinfer.symbolic.stock_form import StockSymbol, refers_to, stock_atom, with_own_symbols


def _as_dim(value: Any) -> Dim | None:
    if isinstance(value, StockSymbol):
        return value.original
    if isinstance(value, Integral):
        return int(value)
    return value if isinstance(value, Size) else None


def _as_expression(dim: Dim) -> Any:
    return dim if isinstance(dim, Size) else sympy.Integer(dim)


@remembered
def arguments(size: Size) -> tuple[Any, ...]:
    """An atom's operands, a sum's terms, or a product's factors."""
    parts: list[Dim]
    if isinstance(size, Atom):
        parts = list(size.operands)
    elif len(size.terms) > 1:
        parts = [whole_sum({term: factor}) for term, factor in size.terms.items()]
    else:
        [(term, factor)] = size.terms.items()
        parts = [*term] if factor == 1 else [factor, *term]
    return tuple(map(_as_expression, parts))


def with_arguments(size: Size, new: tuple[Any, ...]) -> Any:
    """The same operation on other arguments."""
    if new == arguments(size):
        return size
    dims = [dim for dim in map(_as_dim, new) if dim is not None]
    if len(dims) == len(new):
        return _as_expression(_built(size, dims))
    stock = [sympy.sympify(with_own_symbols(each), strict=True) for each in new]
    if isinstance(size, Atom):
        return stock_atom(size, *stock)
    return sympy.Add(*stock) if len(size.terms) > 1 else sympy.Mul(*stock)


def _built(like: Size, parts: list[Dim]) -> Dim:
    if isinstance(like, Select):  # whose first operand may no longer be a flag
        condition, yes, no = parts
        return algebra.select(1 - algebra.is_zero(condition), yes, no)
    if isinstance(like, Atom):
        return algebra.BUILDERS[type(like)](*parts)
    return sum(parts) if len(like.terms) > 1 else prod(parts)


def substituted(size: Size, changes: Any, *, simultaneous: bool) -> Any:
    """`size.subs(changes)`"""
    pairs = list(changes.items() if isinstance(changes, Mapping) else changes)
    steps = [pairs] if simultaneous else [[pair] for pair in pairs]
    found: Any = size
    for step in steps:
        if isinstance(found, Size) and (values := _values_of_symbols(found, step)) is not None:
            found = _as_expression(_evaluated(found, values))
        else:
            stock = [(with_own_symbols(old), with_own_symbols(new)) for old, new in step]
            found = with_own_symbols(found).subs(stock, simultaneous=simultaneous)
    return found


def _evaluated(size: Size, values: Mapping[Symbol, Dim]) -> Dim:
    return algebra.evaluate(size, lambda symbol: values.get(symbol, symbol))


def _values_of_symbols(size: Size, pairs: list[Any]) -> dict[Symbol, Dim] | None:
    """None unless each pair puts an integer or a size in the place of a symbol."""
    symbols = set(size.symbols)
    for abbreviation in abbreviations_in(size):
        assert abbreviation.definition is not None
        symbols |= abbreviation.definition.symbols
    values: dict[Symbol, Dim] = {}
    for old, new in pairs:
        value = _as_dim(new)
        if value is None or not isinstance(old, str | sympy.Symbol):
            return None
        values |= {symbol: value for symbol in symbols if refers_to(old, symbol)}
    return values
