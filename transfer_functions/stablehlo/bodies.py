"""Regions that compute on single elements: reducers, comparators and the like."""

import re
from functools import partial

from shapeinfer.dialects import Retyper, ir
from shapeinfer.rules import Context, Op

_READS_SIZES = re.compile(r"call|composite|dynamic|dimension")


def _has_only_numbers(region: ir.Region) -> bool:
    """Then it requires nothing of any size."""
    for op in region.walk():
        if _READS_SIZES.search(op.name):
            return False
        types = (each.type for each in op.operands)
        if not all(isinstance(type, ir.TensorType) and type.is_static for type in types):
            return False
    return True


def run_bodies(cx: Context) -> None:
    """Solve each region for any elements. It runs any number of times, or never."""
    for region in cx.op.regions:
        args = [cx.unknown(arg.type) for block in region.blocks[:1] for arg in block.args]
        if _has_only_numbers(region):
            cx.run(region, args)
        else:
            cx.perhaps(cx.data_dependent(0, 1), partial(cx.run, region, args))


def keep_bodies(retyper: Retyper, op: Op) -> None:
    """The op takes new types, and the arguments and results of its regions keep theirs."""
    retyper.accept(op)
    retyper.refine(*op.results)
