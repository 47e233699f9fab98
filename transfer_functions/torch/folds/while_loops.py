"""torch-mlir takes a `prim.Loop` that starts on a literal `true` for a counted one, and drops its
exit. So a loop that may end early must not come to start on one, nor on what folds into one there.
"""

from shapeinfer.dialects import Rewriter, ir
from shapeinfer.rules import Dim, FoldContext, Op, Scalar, Value, dtypes
from transfer_functions.common.libraries import np
from transfer_functions.torch import TORCH, known
from transfer_functions.torch.building import Builder
from transfer_functions.torch.types import BOOL

_START = 1  # the position of the first condition


def _is_literal(condition: Value) -> bool:
    return known.made_by(condition, "constant.bool") is not None


@TORCH.rewrites
def pin_first_conditions(rewriter: Rewriter) -> bool:
    for op in rewriter.body.walk():
        if op.name == "torch.prim.Loop" and op.operands[_START:]:
            if not _is_literal(op.operands[_START]):
                rewriter.pinned.add((op, _START))
        elif op.name == "func.call":  # which may be inlined, and start a loop on its argument
            read = (known.made_by(operand, "aten.Bool.Tensor") for operand in op.operands)
            rewriter.pinned.update((op, at) for at, made in enumerate(read) if made)
    return False


def _opaque_true(cx: FoldContext) -> Value:
    """A bool that is read from a tensor, as in an exported loop. torch-mlir does not fold that."""
    value = ir.Literal(ir.TensorType(ir.BUILTIN, (), dtypes.BOOL), lambda: np.array(True))
    type = ir.TensorType(TORCH, (), dtypes.BOOL)
    held = cx.build("torch.vtensor.literal", [], type, {"value": value}, hint="cst")
    return cx.build("torch.aten.Bool.Tensor", [held], BOOL, hint="enter")


@TORCH.fold("prim.Loop")
def first_condition(cx: FoldContext, trips: Dim, start: Dim) -> Op | None:
    op, rewriter, first = cx.op, cx.rewriter, cx.operands[_START]
    lasts = [last for region in op.regions for block in region.blocks for last in block.ops[-1:]]
    if (op, _START) not in rewriter.pinned or not (lasts and lasts[0].operands):
        return None
    if start != 1 and rewriter.known(first) != Scalar("bool", 1):
        return None
    again = lasts[0].operands[0]
    if _is_literal(again) and rewriter.known(again) == Scalar("bool", 1):
        rewriter.pinned.remove((op, _START))
        rewriter.set_operand(op, _START, Builder(rewriter, op).value(True))
    elif not known.made_by(first, "aten.Bool.Tensor"):
        rewriter.set_operand(op, _START, _opaque_true(cx))
    else:
        return None
    return op
