"""An `If` whose condition is decided."""

from __future__ import annotations

from shapeinfer.dialects import ir
from shapeinfer.rules import (
    FoldContext,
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

ANY_IDENTITY = 16  # the first opset whose Identity takes sequences and optionals alike


def _was_entered(cx: FoldContext, block: ir.Block) -> bool:
    """Retyping may have put casts in a block that the solver never saw."""
    rewriter = cx.rewriter
    rules = (rewriter.rule(op) for op in rewriter.ops_in(block) if rewriter.step(op))
    return any(not (rule and rule.casts) for rule in rules)


@ONNX.fold("onnx.If")
def known_branch(cx: FoldContext) -> list[Value] | None:
    """The solver enters only the branches that can run."""
    op = cx.op
    entered = [block for region in op.regions for block in region.blocks if _was_entered(cx, block)]
    if len(entered) != 1 or not cx.rewriter.is_solved(op) or not is_written_back(cx):
        return None
    renamed = (cx.rewriter.known(result) for result in op.results if is_output(cx.rewriter, result))
    if 0 < op.version < ANY_IDENTITY and not all(isinstance(each, Tensor) for each in renamed):
        return None
    outputs = cx.rewriter.inline(entered[0], op)
    return [
        value if _can_stand_for(cx, value, result) else new_op(cx, "onnx.Identity", [value], result)
        for value, result in zip(outputs, op.results)
    ]


def _can_stand_for(cx: FoldContext, value: Value, result: Value) -> bool:
    """An output keeps its name. In MLIR a sequence keeps its type, as no cast changes a list's."""
    if in_mlir(cx.rewriter):
        return value.type == result.type or isinstance(result.type, ir.TensorType)
    return not is_output(cx.rewriter, result)
