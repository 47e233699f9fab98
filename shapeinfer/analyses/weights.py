"""The bytes of tensors, and of the constants that a file holds or refers to."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod
from typing import Any

from shapeinfer.analyses.amounts import UncountedError
from shapeinfer.domain import Tensor
from shapeinfer.ir import Cause, DType, Literal, Module, Op, TensorType, dtypes
from shapeinfer.ir.attributes import UnreadAttributes
from shapeinfer.solver import Solution
from shapeinfer.symbolic import Dim, dims


def bytes_of(count: Dim, dtype: DType, op: Op | None) -> Dim:
    """Of so many elements. A bool takes a byte, and other narrow types are packed."""
    if not dtype.bits:
        what = "a string" if dtype is dtypes.STRING else f"an element of `{dtype.name}`"
        raise UncountedError(Cause("unknown-operand", op, f"the bytes of {what} cannot be told"))
    bits = 8 if dtype is dtypes.BOOL else dtype.bits
    return count * (bits // 8) if bits % 8 == 0 else dims.ceil_div(count * bits, 8)


def weight_bytes(module: Module, solution: Solution) -> Dim:
    """Each constant counts as its type says, however it is stored, and whether or not it runs."""
    # Functions that differ only in their attributes are read from the same part of the file.
    stored = {
        (id(op.source or op), index, size): size
        for op in module.walk()
        if not op.operands and not op.isolated
        for index, size in enumerate(_held_by(op, solution))
    }
    defaults = (
        _of_literal(literal, function.op)
        for function in module.functions.values()
        for literal in function.defaults.values()
    )
    return sum(stored.values()) + sum(defaults)


def is_weight(op: Op, solution: Solution) -> bool:
    """Whether the op only hands out a constant."""
    return not op.operands and bool(op.results) and any(map(_is_stored, _contents(op, solution)))


def _is_stored(attribute: object) -> bool:
    return isinstance(attribute, Literal | int | float | str | list | tuple)


def _contents(op: Op, solution: Solution) -> list[Any]:
    """The attributes that hold the elements of the op's result."""
    literals = [each for each in op.attrs.values() if isinstance(each, Literal)]
    if literals or len(op.results) != 1 or len(op.attrs) != 1:
        return literals
    known = solution.values.get(op.results[0])
    is_listed = isinstance(known, Tensor) and known.rank in (0, 1)
    if isinstance(known, Tensor) and is_listed:
        if known.dtype is dtypes.STRING or (known.data and not known.data.unknown):
            return list(op.attrs.values())
    return []


def _held_by(op: Op, solution: Solution) -> Iterator[Dim]:
    if isinstance(op.attrs, UnreadAttributes) and not (op.results and op not in solution.skipped):
        raise UncountedError(Cause("unread", op, f"`{op.name}` is not read, and may hold weights"))
    contents = _contents(op, solution)
    for each in contents:
        if isinstance(each, Literal):
            yield _of_literal(each, op)
        elif _is_stored(each):
            items = each if isinstance(each, list | tuple) else [each]
            dtype = getattr(solution.values[op.results[0]], "dtype", None)
            if dtype is dtypes.STRING:
                yield sum(len(str(item).encode(errors="replace")) for item in items)
            elif dtype:
                yield bytes_of(len(items), dtype, op)


def _of_literal(literal: Literal, op: Op) -> Dim:
    return _of_type(literal.type, op) if literal.text_bytes is None else literal.text_bytes


def _of_type(type: TensorType, op: Op) -> Dim:
    if not type.is_static or type.dtype is None:
        raise UncountedError(Cause("unknown-operand", op, "the type of this constant is not known"))
    shape: Any = type.shape
    return bytes_of(prod(shape), type.dtype, op)
