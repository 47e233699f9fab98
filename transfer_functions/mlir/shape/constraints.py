"""Witnesses. A constraint that does not hold ends the run, as an assertion does."""

from collections.abc import Sequence

from shapeinfer.rules import Abstract, Constant, Context, Dim, FoldContext, Value
from transfer_functions.common.broadcasting import broadcast_shapes
from transfer_functions.mlir import SHAPE
from transfer_functions.mlir.regions import YIELDED, inlined

WITNESS = Constant("witness")  # it only orders ops: all that it stands for has become a fact


@SHAPE.rule("shape.const_witness", "shape.assuming_all")
def witness(cx: Context) -> Abstract:
    return WITNESS


@SHAPE.rule("shape.cstr_require", otherwise=witness)
def cstr_require(cx: Context, pred: Dim, *, msg: str = "") -> Abstract:
    cx.require(pred, f"the constraint must hold: {msg}")
    return WITNESS


@SHAPE.rule("shape.cstr_eq", otherwise=witness)
def cstr_eq(cx: Context, *shapes: Sequence[Dim]) -> Abstract:
    for shape in shapes[1:]:
        cx.require_same_shape(tuple(shapes[0]), tuple(shape), "the operands of `shape.cstr_eq`")
    return WITNESS


@SHAPE.rule("shape.cstr_broadcastable", otherwise=witness)
def cstr_broadcastable(cx: Context, *shapes: Sequence[Dim]) -> Abstract:
    broadcast_shapes(cx, *map(tuple, shapes))
    return WITNESS


@SHAPE.rule("shape.assuming", routes=YIELDED)
def assuming(cx: Context) -> tuple[Abstract, ...]:
    if not _passes(cx.op.operands[0]):
        cx.may_fail("its witness is not known to hold")
    return tuple(cx.run(0))


@SHAPE.rule("shape.assuming_yield", "shape.yield", terminator=True)
def terminator(cx: Context) -> None:
    """The solver hands the operands to the op around it."""


def _passes(witness: Value) -> bool:
    return bool(
        witness.op and witness.op.name == "shape.const_witness" and witness.op.attrs["passing"]
    )


def _passing(cx: FoldContext) -> Value:
    return cx.build(
        "shape.const_witness", [], cx.op.results[0].type, {"passing": True}, hint="witness"
    )


@SHAPE.fold("shape.cstr_require", "shape.cstr_eq", "shape.cstr_broadcastable")
def fold_constraint(cx: FoldContext) -> Value | None:
    return None if cx.may_fail else _passing(cx)


@SHAPE.fold("shape.assuming_all")
def fold_assuming_all(cx: FoldContext) -> Value | None:
    left = [each for each in cx.operands if not _passes(each)]
    return None if len(left) > 1 else left[0] if left else _passing(cx)


@SHAPE.fold("shape.assuming")
def fold_assuming(cx: FoldContext) -> list[Value] | None:
    return inlined(cx, 0) if _passes(cx.operands[0]) else None
