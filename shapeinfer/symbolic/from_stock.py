"""The way back from the stock form, for a rule that has put a size through a sympy function."""

from __future__ import annotations

from functools import reduce
from math import prod
from typing import Any

import sympy

from shapeinfer.symbolic import algebra
from shapeinfer.symbolic.nodes import Dim, Size
from shapeinfer.symbolic.stock_form import StockSymbol


def size_of(stock: Any) -> Dim:
    """The size with this value. What need not be an integer, such as `n/2`, is a TypeError."""
    match stock:
        case Size():
            return stock
        case StockSymbol():
            return stock.original
        case sympy.Integer():
            return int(stock)
        case sympy.Add():
            return sum(map(size_of, stock.args))
        case sympy.Mul():
            return prod(map(size_of, stock.args))
        case sympy.Pow() if stock.exp.is_Integer and stock.exp > 0:
            return prod([size_of(stock.base)] * int(stock.exp))
        case sympy.floor():
            return _floor(stock.args[0])
        case sympy.ceiling():
            return -_floor(-stock.args[0])
        case sympy.Mod():
            return size_of(stock.args[0]) % size_of(stock.args[1])
        case sympy.Abs():
            return abs(size_of(stock.args[0]))
        case sympy.Max():
            return reduce(lambda a, b: b + algebra.ramp(a - b), map(size_of, stock.args))
        case sympy.Min():
            return reduce(lambda a, b: a - algebra.ramp(a - b), map(size_of, stock.args))
        case sympy.Piecewise() if stock.args[-1].cond is sympy.true:
            found = size_of(stock.args[-1].expr)
            for value, condition in reversed(stock.args[:-1]):
                found = algebra.select(_flag(condition), size_of(value), found)
            return found
    raise TypeError(f"`{stock}` is no size: it must be an integer, made of the program's sizes")


def _floor(fraction: Any) -> Dim:
    top, bottom = fraction.as_numer_denom()
    return size_of(top) // size_of(bottom)


def _flag(condition: Any) -> Dim:
    match condition:
        case sympy.And():
            return prod(map(_flag, condition.args))
        case sympy.Or():
            return 1 - prod(1 - _flag(each) for each in condition.args)
        case sympy.Not():
            return 1 - _flag(condition.args[0])
        case sympy.Eq() | sympy.Ne():
            is_equal = algebra.is_zero(size_of(condition.lhs) - size_of(condition.rhs))
            return is_equal if isinstance(condition, sympy.Eq) else 1 - is_equal
        case sympy.Ge() | sympy.Le():
            return algebra.non_negative(size_of(condition.gts) - size_of(condition.lts))
        case sympy.Gt() | sympy.Lt():
            return algebra.non_negative(size_of(condition.gts) - size_of(condition.lts) - 1)
    raise TypeError(f"`{condition}` is no condition on sizes")
