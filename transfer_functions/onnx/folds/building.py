"""The nodes that folds put in the place of others."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from shapeinfer.dialects import Rewriter, ir
from shapeinfer.protobuf import FAMILY
from shapeinfer.rules import (
    Abstract,
    FoldContext,
    Tensor,
    Value,
    dtypes,
)
from transfer_functions.common.constants import literal_of
from transfer_functions.common.libraries import np
from transfer_functions.onnx.node_inputs import in_mlir, in_torch_mlir

ANY_CONSTANT = 9  # the first opset whose Constant holds more than floats


def is_written_back(cx: FoldContext) -> bool:
    """A function of a .onnx model is solved for each call, but has one text for them all."""
    return in_mlir(cx.rewriter) or may_edit_graph(cx.rewriter)


def may_edit_graph(rewriter: Rewriter) -> bool:
    return rewriter.function.public and not rewriter.names_its_values


def new_op(
    cx: FoldContext, name: str, operands: list[Value], like: Value, **attrs: object
) -> Value:
    """It is written as the folded op is. In a .onnx model it takes the name of `like`."""
    made = cx.build(name, operands, like.type, attrs)
    assert made.op
    made.op.written_as = cx.op.written_as if in_torch_mlir(cx.op) else None
    made.op.label, made.trust = cx.op.label, like.trust
    if not in_mlir(cx.rewriter):
        made.name = like.name
    return made


def is_output(rewriter: Rewriter, value: Value) -> bool:
    return "onnx.return" in [user.name for user, _ in rewriter.uses(value)]


def can_hold(cx: FoldContext, dtype: ir.DType) -> bool:
    """An old subgraph would have to take an initializer as an input."""
    is_inner = cx.op.enclosing is not cx.rewriter.function.op
    return not is_inner or dtype.is_float or in_mlir(cx.rewriter) or cx.op.version >= ANY_CONSTANT


def constant(cx: FoldContext, array: Any, like: Value) -> Value:
    literal = literal_of(array, signed=in_torch_mlir(cx.op))
    return _holding(cx, literal, Tensor.from_literal(literal), like)


def _holding(cx: FoldContext, literal: ir.Literal, known: Tensor, like: Value) -> Value:
    if in_mlir(cx.rewriter) and not in_torch_mlir(cx.op):  # its type must be that of its value
        like = Value(like.name, literal.type, cx.op)
    made = new_op(cx, "onnx.Constant", [], like, value=literal)
    cx.rewriter.describe(made, known)
    return made


class _Lists(dict[tuple[bool, tuple[int, ...]], tuple[ir.Literal, Tensor]]):
    """Each list of integers is made once, so that the ops which take it stay alike."""

    def __missing__(self, key: tuple[bool, tuple[int, ...]]) -> tuple[ir.Literal, Tensor]:
        signed, numbers = key
        literal = literal_of(np.array(numbers, "int64"), signed=signed)
        return self.setdefault(key, (literal, Tensor.from_literal(literal)))


def integers(cx: FoldContext, numbers: Sequence[int], role: str) -> Value:
    """A new operand for the folded op, or for what replaces it."""
    name = cx.rewriter.fresh_name(f"{cx.op.results[0].name.lstrip('%')}_{role}")
    family = cx.op.operands[0].type.family
    type = ir.TensorType(family, (len(numbers),), dtypes.INT64)
    literal, known = cx.rewriter.notes(_Lists)[in_torch_mlir(cx.op), tuple(numbers)]
    return _holding(cx, literal, known, Value(name, type, cx.op, "hint"))


def operation(
    cx: FoldContext, name: str, operands: list[Value], results: Sequence[Abstract], **attrs: object
) -> list[Value]:
    """A node of a .onnx model, whose results are described. It fails where the folded op does."""
    types = [ir.TensorType(FAMILY, None, None)] * len(results)
    hint = cx.op.results[0].name
    op = cx.rewriter.build(cx.op, name, operands, types, attrs, hint=hint, checks=cx.may_fail)
    op.label = cx.op.label
    for value, known in zip(op.results, results):
        value.trust = "hint"
        cx.rewriter.describe(value, known)
    return op.results
