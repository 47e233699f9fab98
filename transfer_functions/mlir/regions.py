"""Rewrites that the ops with regions share."""

from collections.abc import Sequence

from shapeinfer.rules import FoldContext, Op, Retyper, Value, ir


def exits(region: ir.Region) -> list[Op]:
    """The terminators that hand values back to the op around the region."""
    return [last for block in region.blocks for last in block.ops[-1:] if not last.successors]


def tie(rx: Retyper, values: Sequence[Value], uses: Sequence[tuple[Op, int]]) -> None:
    """As `Retyper.tie`, unless the program is so malformed that there is nothing to tie."""
    if all(index < len(op.operands) for op, index in uses):
        if all(isinstance(each.type, ir.TensorType) for each in values):
            rx.tie(values, uses)


def tie_to_yields(rx: Retyper, op: Op) -> None:
    """For an op whose results are what one of its regions yields."""
    yields = [last for region in op.regions for last in exits(region)]
    for index, result in enumerate(op.results):
        tie(rx, [result], [(last, index) for last in yields])


def inlined(cx: FoldContext, region: int, args: Sequence[Value] = ()) -> list[Value] | None:
    """Move a region's ops before the folded op, and return what it yields."""
    blocks = cx.op.regions[region].blocks
    if len(blocks) > 1:
        return None
    return cx.rewriter.inline(blocks[0], cx.op, args) if blocks else []
