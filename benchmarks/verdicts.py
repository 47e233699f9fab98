"""Holds claims against the shapes that real runs had."""

from __future__ import annotations

import ast
import math
import operator
from collections import Counter
from fractions import Fraction
from typing import Any

from benchmarks.claims import Claim, Claims, Size

_OPERATORS = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: Fraction,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: operator.pow,
    ast.USub: operator.neg, ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.GtE: operator.ge,
    ast.LtE: operator.le, ast.Gt: operator.gt, ast.Lt: operator.lt,
}  # fmt: skip
_FUNCTIONS = {
    "min": min, "max": max, "floor": math.floor, "ceiling": math.ceil, "mod": operator.mod,
    "abs": abs, "sign": lambda n: (n > 0) - (n < 0),
}  # fmt: skip


def _value(node: ast.expr, sizes: dict[str, int]) -> Any:
    """Python's syntax, with sympy's functions too, since the peers print those."""
    match node:
        case ast.Constant(value):
            return Fraction(value)
        case ast.Name(name):
            return sizes[name]
        case ast.UnaryOp(op, operand):
            return _OPERATORS[type(op)](_value(operand, sizes))
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
            return _OPERATORS[type(op)](_value(left, sizes), _value(right, sizes))
        case ast.IfExp(test, yes, no):
            return _value(yes if _value(test, sizes) else no, sizes)
        case ast.Call(ast.Name(name), args):
            return _FUNCTIONS[name.lower()](*(_value(arg, sizes) for arg in args))
    raise KeyError(node)


def _evaluated(size: Size, sizes: dict[str, int]) -> Any:
    if not isinstance(size, str) or size in sizes:
        return sizes.get(size) if isinstance(size, str) else size
    try:
        return _value(ast.parse(size, mode="eval").body, sizes)
    except (KeyError, SyntaxError, ZeroDivisionError, RecursionError):
        return None


def _verdict(claim: Claim, truth: dict[str, Any], runs: list[dict[str, int]]) -> str:
    shapes = truth["shapes"]
    if claim.dtype not in (None, truth["dtype"]):
        return "wrong"
    if claim.shape is None:
        return "open"
    if any(len(shape) != len(claim.shape) for shape in shapes):
        return "wrong"
    whole = claim.dtype is not None
    for shape, sizes in zip(shapes, runs):
        for size, real in zip(claim.shape, shape):
            found = _evaluated(size, sizes)
            if real is not None and found not in (None, real):
                return "wrong"
            whole &= real is None or found is not None
    return "exact" if whole else "open"


def verdicts(claims: Claims, truth: dict[str, Any]) -> Counter[str]:
    """How many values are `exact`, `open` and `wrong`."""
    count = max((len(each["shapes"]) for each in truth["values"].values()), default=0)
    runs: list[dict[str, int]] = [{} for _ in range(count)]
    for name, given in truth["inputs"].items():
        symbols = claims[name].shape or () if name in claims else ()
        for sizes, shape in zip(runs, given["shapes"]):
            sizes.update((a, b) for a, b in zip(symbols, shape) if isinstance(a, str))
    values = truth["values"].items()
    return Counter(_verdict(claims.get(name, Claim(None, None)), v, runs) for name, v in values)
