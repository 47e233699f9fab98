"""Branches on known conditions, loops that never run, and assertions that are proved."""

from collections.abc import Sequence

from shapeinfer.rules import Dim, FoldContext, Value, fold, ir
from transfer_functions.torch.arguments import aten


@fold(
    "runtime.assert",
    *aten("""
    _assert_scalar _assert_async _assert_async.msg sym_constrain_range sym_constrain_range_for_size
    """),
)
def proved_assertion(cx: FoldContext) -> Sequence[Value] | None:
    return None if cx.may_fail or cx.op.results else []


def _is_never_entered(cx: FoldContext, block: ir.Block) -> bool:
    """An op that raises is not among the solver's steps either, though runs do reach it."""
    first = block.ops[0]
    rule = cx.rewriter.rule(first)
    cannot_raise = rule and (rule.is_pure or rule.terminator) and not first.regions
    return bool(cannot_raise) and first not in cx.rewriter.solution.steps


@fold("prim.If")
def known_branch(cx: FoldContext, condition: Dim) -> Sequence[Value] | None:
    op, rewriter = cx.op, cx.rewriter
    rewriter.flush()
    blocks = [block for region in op.regions for block in region.blocks if block.ops]
    yields = [block.ops[-1] for block in blocks if block.ops[-1].name == "torch.prim.If.yield"]
    if [len(last.operands) for last in yields] != [len(op.results)] * 2 or len(blocks) != 2:
        return None
    if isinstance(condition, int):
        return rewriter.inline(blocks[condition == 0], op)
    for dead, taken in (blocks, blocks[::-1]):
        if _is_never_entered(cx, dead) and taken.ops[0] in rewriter.solution.steps:
            return rewriter.inline(taken, op)
    is_empty = all(len(block.ops) == 1 for block in blocks)
    return yields[0].operands if is_empty and yields[0].operands == yields[1].operands else None


@fold("prim.Loop")
def no_rounds(cx: FoldContext, trips: Dim, start: Dim) -> Sequence[Value] | None:
    never = start == 0 or (isinstance(trips, int) and trips <= 0)
    return cx.operands[2:] if never and len(cx.operands) == len(cx.op.results) + 2 else None
