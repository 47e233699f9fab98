"""The bytes of the constants that a file holds or refers to."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

from shapeinfer.analyses.amounts import UncountedError
from shapeinfer.analyses.sizing import bytes_of
from shapeinfer.domain import Tensor
from shapeinfer.ir import Cause, DType, Literal, Module, Op, ScalarType, UnreadAttributes, dtypes
from shapeinfer.solver import Solution
from shapeinfer.symbolic import Dim


def weight_bytes(module: Module, solution: Solution) -> Dim:
    """Each constant counts as its type says, however it is stored, and whether or not it runs."""
    # Functions that differ only in their attributes are read from the same part of the file.
    stored: dict[tuple[int, int, Dim], Dim] = {}
    for op in module.walk():
        is_unread = isinstance(op.attrs, UnreadAttributes) and op in solution.skipped
        if op.unread or (is_unread and not op.operands):
            raise UncountedError(Cause("unread", op, f"`{op.name}` may hold weights, unread"))
        if not (op.operands or op.isolated or _is_scalar(op)):
            size = _held_by(op, solution)
            stored[id(op.source or op), op.start, size] = size
    defaults = (
        _of_literal(literal, function.op)
        for function in module.functions.values()
        for literal in function.defaults.values()
    )
    return sum(stored.values()) + sum(defaults)


def is_weight(op: Op, solution: Solution) -> bool:
    """Whether an op without operands only hands out a constant."""
    return bool(_literals(op)) or _listed(op, solution) is not None


def _is_scalar(op: Op) -> bool:
    return bool(op.results) and isinstance(op.results[0].type, ScalarType)


def _literals(op: Op) -> list[Literal]:
    return [each for each in op.attrs.values() if isinstance(each, Literal)]


def _listed(op: Op, solution: Solution) -> tuple[Sequence[object], DType] | None:
    """The elements of a constant whose one attribute is a plain number or text, or a list."""
    known = solution.values.get(op.results[0]) if len(op.results) == len(op.attrs) == 1 else None
    if not isinstance(known, Tensor) or known.dtype is None:
        return None
    [held] = op.attrs.values()
    items = held if isinstance(held, list | tuple) else [held]
    is_constant = known.dtype is dtypes.STRING or (known.data and not known.data.unknown)
    is_listed = known.shape in ((), (len(items),)) and not isinstance(held, Literal)
    return (items, known.dtype) if is_constant and is_listed else None


def _held_by(op: Op, solution: Solution) -> Dim:
    if (listed := _listed(op, solution)) is None:
        return sum([_of_literal(each, op) for each in _literals(op)])
    items, dtype = listed
    if dtype is dtypes.STRING:
        return sum(len(str(item).encode(errors="replace")) for item in items)
    return bytes_of(len(items), dtype, op)


def _of_literal(literal: Literal, op: Op) -> Dim:
    if literal.text_bytes is not None:
        return literal.text_bytes
    shape: Any = literal.type.shape
    if not literal.type.is_static or literal.type.dtype is None:
        raise UncountedError(Cause("unknown-operand", op, "the type of this constant is not known"))
    return bytes_of(prod(shape), literal.type.dtype, op)
