"""What the ops with regions share."""

from collections.abc import Sequence

from shapeinfer.dialects import Route
from shapeinfer.rules import FoldContext, Value

YIELDED = Route(yields=0, results=0)  # the results are what one of the regions yields


def inlined(cx: FoldContext, region: int, args: Sequence[Value] = ()) -> list[Value] | None:
    """Move a region's ops before the folded op, and return what it yields."""
    blocks = cx.op.regions[region].blocks
    if len(blocks) > 1:
        return None
    return cx.rewriter.inline(blocks[0], cx.op, args) if blocks else []
