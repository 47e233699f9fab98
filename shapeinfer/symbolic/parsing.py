"""Sizes and conditions from text, in the syntax in which we print them. Nothing is executed."""

from __future__ import annotations

import ast
import operator
import re
import threading
from collections.abc import Callable
from functools import reduce

from shapeinfer.symbolic import dims
from shapeinfer.symbolic.dims import Dim

LONGEST = 2000
_ALLOWED = "it may hold only integers, names, + - * // %, min, max and comparisons"
# Python warns of odd escapes in strings and of `1if`, and only the whole process can silence that.
_QUOTE = re.compile("['\"]")
_NUMBER_BEFORE_KEYWORD = re.compile(r"\b(\d[\w.]*?)(?=and|else|for|i[fns]|not|or)")
_parsing = threading.Lock()  # some releases of Python count the depth of all threads' trees as one

Binary = Callable[[Dim, Dim], Dim]
_OPERATORS: dict[type, Binary] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Eq: dims.equals,
    ast.NotEq: dims.differs,
    ast.GtE: dims.at_least,
    ast.LtE: lambda a, b: dims.at_least(b, a),
    ast.Lt: dims.less,
    ast.Gt: lambda a, b: dims.less(b, a),
}
_FUNCTIONS: dict[str, Binary] = {"min": dims.minimum, "max": dims.maximum}


class SizeSyntaxError(ValueError):
    """The text is not a size."""


def parse_size(text: str, symbol: Callable[[str], Dim]) -> Dim:
    """`symbol` gives the size that a name stands for. A condition comes back as a flag."""
    if len(text) > LONGEST:
        raise SizeSyntaxError(f"it is longer than {LONGEST} characters")
    if _QUOTE.search(text):
        raise SizeSyntaxError(_ALLOWED)
    try:
        with _parsing:
            tree = ast.parse(_NUMBER_BEFORE_KEYWORD.sub(r"\1 ", text.strip()), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        hint = "; `==` compares" if re.search(r"(?<![=!<>])=(?!=)", text) else ""
        raise SizeSyntaxError(f"it is not an expression{hint}") from error
    try:
        return _size(tree, symbol)
    except ZeroDivisionError as error:
        raise SizeSyntaxError("it divides by 0") from error
    except RecursionError as error:
        raise SizeSyntaxError("it is nested too deeply") from error


def _size(node: ast.expr, symbol: Callable[[str], Dim]) -> Dim:
    def flag(condition: ast.expr) -> Dim:
        return dims.differs(_size(condition, symbol), 0)

    match node:
        case ast.Constant(value=int(number)):
            return int(number)
        case ast.Name(id=name):
            return symbol(name)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_size(operand, symbol)
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return 1 - flag(operand)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_size(left, symbol), _size(right, symbol))
        case ast.Compare(left=left, ops=ops, comparators=others):
            if all(type(op) in _OPERATORS for op in ops):
                sides = [_size(side, symbol) for side in (left, *others)]
                pairs = zip(ops, sides, sides[1:])
                return dims.all_of(*(_OPERATORS[type(op)](a, b) for op, a, b in pairs))
        case ast.BoolOp(op=op, values=values):
            return (dims.all_of if isinstance(op, ast.And) else dims.any_of)(*map(flag, values))
        case ast.IfExp(test=test, body=yes, orelse=no):
            return dims.select(flag(test), _size(yes, symbol), _size(no, symbol))
        case ast.Call(func=ast.Name(id=name), args=args, keywords=[]):
            if name in _FUNCTIONS and args:
                return reduce(_FUNCTIONS[name], (_size(arg, symbol) for arg in args))
    raise SizeSyntaxError(_ALLOWED)
