"""A short sequence of known length becomes its items, which few backends would take in one."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.rules import (
    Abstract,
    FoldContext,
    Items,
    Op,
    Ranked,
    Tensor,
    Value,
    dims,
    dtypes,
)
from transfer_functions.common.constants import numbers_in
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.folds.building import (
    integers,
    is_written_back,
    new_op,
    operation,
)
from transfer_functions.onnx.node_inputs import in_mlir, onnx

LONGEST = 64
AXES_AS_INPUT = 13  # the opset from which the axes of a Squeeze and the sizes of a Split are inputs
READERS = frozenset(onnx("SequenceAt SequenceLength ConcatFromSequence"))
EDITS = frozenset(onnx("SequenceInsert SequenceErase"))


def _applies(cx: FoldContext) -> bool:
    return is_written_back(cx) and not in_mlir(cx.rewriter) and cx.rewriter.is_solved(cx.op)


def _items(cx: FoldContext, sequence: Value, edits: int = LONGEST) -> list[Value] | None:
    """The values that were put into it, if it is made in plain sight."""
    op = sequence.op
    step = cx.rewriter.step(op) if op else None
    if op is None or step is None:
        return None
    if op.name in ("onnx.SequenceConstruct", "onnx.SequenceEmpty"):
        return list(op.operands)
    if op.name not in EDITS or step.checks or not edits:
        return None
    if (items := _items(cx, op.operands[0], edits - 1)) is None:
        return None
    inserts = op.name == "onnx.SequenceInsert"
    given = [each for each in step.operands[1 + inserts :] if isinstance(each, Tensor)]
    position = (given[0].elements or [None])[0] if given else len(items) if inserts else -1
    if not isinstance(position, int):
        return None
    if inserts:
        items.insert(position, op.operands[1])
    else:
        del items[position]
    return items


@ONNX.fold("onnx.SequenceAt")
def item(cx: FoldContext, sequence: Items, position: int) -> Value | None:
    items = _items(cx, cx.operands[0]) if _applies(cx) and not cx.may_fail else None
    if items is None:
        return None
    return new_op(cx, "onnx.Identity", [items[position]], cx.op.results[0])


@ONNX.fold("onnx.ConcatFromSequence")
def joined(cx: FoldContext, sequence: Items, *, axis: int, new_axis: bool = False) -> Value | None:
    items = _items(cx, cx.operands[0]) if _applies(cx) else None
    if not items or not isinstance(result := cx.result, Ranked):
        return None
    axis %= result.rank
    if new_axis:
        known = [cx.rewriter.known(each) for each in items]
        if not all(isinstance(each, Ranked) for each in known):
            return None
        items = [_with_unit_axis(cx, each, axis) for each in items]
    [whole] = operation(cx, "onnx.Concat", items, [result], axis=axis)
    whole.name, whole.type = cx.op.results[0].name, cx.op.results[0].type
    return whole


def _with_unit_axis(cx: FoldContext, value: Value, axis: int) -> Value:
    known = cx.rewriter.known(value)
    assert isinstance(known, Ranked)
    raised = known.with_shape([*known.shape[:axis], 1, *known.shape[axis:]])
    return _with_list(cx, "onnx.Unsqueeze", value, [raised], "axes", [axis])[0]


def _with_list(
    cx: FoldContext,
    name: str,
    value: Value,
    results: Sequence[Abstract],
    role: str,
    numbers: list[int],
    **attrs: object,
) -> list[Value]:
    if cx.op.version < AXES_AS_INPUT:
        return operation(cx, name, [value], results, **attrs, **{role: numbers})
    return operation(cx, name, [value, integers(cx, numbers, role)], results, **attrs)


def _is_taken_apart(cx: FoldContext, user: Op) -> bool:
    position = cx.rewriter.operands_at(user)[1:]
    return user.name in READERS and all(numbers_in(each) is not None for each in position)


@ONNX.fold("onnx.SplitToSequence")
def split(cx: FoldContext, input: Ranked, *, axis: int = 0) -> Value | None:
    """It becomes a `Split`, and a sequence of its results that the folds above then see through."""
    pieces = cx.result.items if isinstance(cx.result, Items) and _applies(cx) else None
    users = [user for user, _ in cx.rewriter.uses(cx.op.results[0])]
    if not (pieces and users and len(pieces) <= LONGEST):
        return None
    ranked = [each for each in pieces if isinstance(each, Ranked)]
    if len(ranked) < len(pieces) or not all(_is_taken_apart(cx, user) for user in users):
        return None
    axis %= input.rank
    keeps_axis = ranked[0].rank == input.rank
    sizes = dims.numbers([each.shape[axis] if keeps_axis else 1 for each in ranked])
    slabs = [input.with_shape([*input.shape[:axis], 1, *input.shape[axis + 1 :]])] * len(ranked)
    source, listed = cx.operands[0], cx.rewriter.operands_at(cx.op)[1:]
    if sizes is not None:
        parts = _with_list(
            cx, "onnx.Split", source, ranked if keeps_axis else slabs, "split", sizes, axis=axis
        )
    elif cx.op.version >= AXES_AS_INPUT and listed and _is_list_of_sizes(listed[0]):
        parts = operation(cx, "onnx.Split", list(cx.operands), ranked, axis=axis)
    else:
        return None
    if not keeps_axis:
        pairs = zip(parts, ranked)
        parts = [_with_list(cx, "onnx.Squeeze", a, [b], "axes", [axis])[0] for a, b in pairs]
    return new_op(cx, "onnx.SequenceConstruct", parts, cx.op.results[0])


def _is_list_of_sizes(known: Abstract) -> bool:
    return isinstance(known, Ranked) and known.rank == 1 and known.dtype is dtypes.INT64
