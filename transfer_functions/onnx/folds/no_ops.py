"""Ops, and operands, that change nothing."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.rules import (
    Abstract,
    Dim,
    FoldContext,
    Op,
    Ranked,
    Tensor,
    Value,
)
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.folds.building import (
    is_output,
    is_written_back,
    new_op,
)
from transfer_functions.onnx.node_inputs import in_mlir


def _unchanged(cx: FoldContext, data: Tensor) -> Value | None:
    """The first operand, if the result has its type. Each caller knows that no element moves."""
    result = cx.result
    if cx.may_fail or not isinstance(result, Tensor):
        return None
    if data.shape != result.shape or data.dtype is not result.dtype or not is_written_back(cx):
        return None
    if is_output(cx.rewriter, cx.op.results[0]):  # whose name must stay
        return new_op(cx, "onnx.Identity", cx.operands[:1], cx.op.results[0])
    return cx.operands[0]


@ONNX.fold("onnx.Identity")
def identity(cx: FoldContext, input: Tensor) -> Value | None:
    return None if is_output(cx.rewriter, cx.op.results[0]) else _unchanged(cx, input)


@ONNX.fold("onnx.Reshape", "onnx.Expand", "onnx.Flatten", "onnx.Squeeze", "onnx.Tile")
def same_shape(cx: FoldContext, data: Ranked) -> Value | None:
    return _unchanged(cx, data)


@ONNX.fold("onnx.Cast", "onnx.CastLike")
def same_dtype(cx: FoldContext, input: Tensor) -> Value | None:
    """A cast to a float of 8 bits or fewer saturates even then."""
    dtype = input.dtype
    return _unchanged(cx, input) if dtype and not (dtype.is_float and dtype.bits <= 8) else None


@ONNX.fold("onnx.Concat")
def one_operand(cx: FoldContext, data: Ranked, *others: Abstract) -> Value | None:
    return None if others else _unchanged(cx, data)


@ONNX.fold("onnx.Split")
def one_piece(cx: FoldContext, data: Ranked) -> Value | None:
    return _unchanged(cx, data) if len(cx.results) == 1 else None


@ONNX.fold("onnx.Slice")
def whole_slice(
    cx: FoldContext,
    data: Ranked,
    starts: Sequence[Dim],
    ends: Sequence[Dim],
    axes: Sequence[int] = (),
    steps: Sequence[int] = (),
) -> Value | None:
    return _unchanged(cx, data) if all(step > 0 for step in steps) else None


@ONNX.fold("onnx.Pad")
def no_padding(cx: FoldContext, data: Ranked, pads: Sequence[int]) -> Value | None:
    return None if any(pads) else _unchanged(cx, data)


@ONNX.fold("onnx.Transpose")
def same_order(cx: FoldContext, data: Ranked, *, perm: Sequence[int] = ()) -> Value | None:
    order = list(perm or range(data.rank)[::-1])
    return _unchanged(cx, data) if order == sorted(order) else None


@ONNX.fold("onnx.Concat")
def empty_operands(cx: FoldContext, *inputs: Ranked, axis: int) -> Op | None:
    """If all are empty the first gives the other sizes, so one that goes must have the same."""
    if not isinstance(cx.result, Ranked) or not any(0 in each.shape for each in inputs):
        return None
    if not is_written_back(cx) or in_mlir(cx.rewriter):
        return None
    wanted = list(cx.result.shape)
    wanted[axis] = 0
    kept = [value for value, each in zip(cx.operands, inputs) if list(each.shape) != wanted]
    others = (each for each in inputs if list(each.shape) != wanted)
    if not 0 < len(kept) < len(inputs) or any(_differs(each, wanted, axis) for each in others):
        return None
    cx.rewriter.set_operands(cx.op, kept)
    return cx.op


def _differs(tensor: Ranked, sizes: list[Dim], axis: int) -> bool:
    if tensor.rank != len(sizes):
        return True
    return any(tensor.shape[at] != sizes[at] for at in range(len(sizes)) if at != axis % len(sizes))
