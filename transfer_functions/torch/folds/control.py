"""Branches on known conditions, loops that never run, and assertions that are proved."""

from collections.abc import Sequence

from shapeinfer.rules import Dim, FoldContext, Op, Value
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import aten


@TORCH.fold(
    "runtime.assert",
    *aten("""
    _assert_scalar _assert_async _assert_async.msg sym_constrain_range sym_constrain_range_for_size
    """),
)
def proved_assertion(cx: FoldContext) -> Sequence[Value] | None:
    return None if cx.may_fail or cx.op.results else []


def _is_never_reached(cx: FoldContext, op: Op) -> bool:
    """An op that raises is not among the solver's steps either, though runs do reach it."""
    rule = cx.rewriter.rule(op)
    cannot_raise = rule and (rule.is_pure or rule.terminator) and not op.regions
    return bool(cannot_raise) and not cx.rewriter.step(op)


def _first_witness(cx: FoldContext, side: Sequence[Op]) -> Op:
    """A cast may have been put there after solving, and so says nothing of what is reached."""
    return next(op for op in side if not ((rule := cx.rewriter.rule(op)) and rule.casts))


@TORCH.fold("prim.If")
def known_branch(cx: FoldContext, condition: Dim) -> Sequence[Value] | None:
    op, rewriter = cx.op, cx.rewriter
    blocks = [block for region in op.regions for block in region.blocks]
    sides = [list(rewriter.ops_in(block)) for block in blocks]
    yields = [ops[-1] for ops in sides if ops and ops[-1].name == "torch.prim.If.yield"]
    if [len(last.operands) for last in yields] != [len(op.results)] * 2 or len(blocks) != 2:
        return None
    if isinstance(condition, int):
        return rewriter.inline(blocks[condition == 0], op)
    firsts = [_first_witness(cx, side) for side in sides]
    for dead, taken in ((0, 1), (1, 0)):
        if _is_never_reached(cx, firsts[dead]) and rewriter.step(firsts[taken]):
            return rewriter.inline(blocks[taken], op)
    is_empty = all(len(ops) == 1 for ops in sides)
    return yields[0].operands if is_empty and yields[0].operands == yields[1].operands else None


@TORCH.fold("prim.Loop")
def no_rounds(cx: FoldContext, trips: Dim, start: Dim) -> Sequence[Value] | None:
    never = start == 0 or (isinstance(trips, int) and trips <= 0)
    return cx.operands[2:] if never and len(cx.operands) == len(cx.op.results) + 2 else None
