"""Sizes and conditions as data, so that the page can work them out without running any text."""

from __future__ import annotations

import ast
from typing import Any

# A name, or the digits of a number; or an operator and its operands.
Tree = str | list[Any]


def tree_of(text: str) -> Tree | None:
    """None if the text is no expression over sizes."""
    try:
        return _tree(ast.parse(text, mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _tree(node: ast.expr) -> Tree:
    match node:
        case ast.Constant(value=int(number)):
            return str(int(number))
        case ast.Name(id=name):
            return name
        case ast.BinOp(op=operator, left=left, right=right):
            return [_name(operator), _tree(left), _tree(right)]
        case ast.UnaryOp(op=sign, operand=operand):
            return [_name(sign), _tree(operand)]
        case ast.BoolOp(op=junction, values=operands):
            return [_name(junction), *map(_tree, operands)]
        case ast.IfExp(test=test, body=yes, orelse=no):
            return ["If", *map(_tree, (test, yes, no))]
        case ast.Call(func=ast.Name(id="min" | "max" | "abs" | "int" as function), args=operands):
            return [function, *map(_tree, operands)]
        case ast.Compare(left=left, ops=relations, comparators=others):
            links = map(_comparison, relations, [left, *others], others)
            return ["And", *links] if others[1:] else next(links)
    raise ValueError(ast.dump(node))


def _comparison(relation: ast.cmpop, left: ast.expr, right: ast.expr) -> Tree:
    others = right.elts if isinstance(right, ast.Tuple) else [right]
    return [_name(relation), _tree(left), *map(_tree, others)]


def _name(operator: ast.AST) -> str:
    return type(operator).__name__
