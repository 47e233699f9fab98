"""Regions, and the blocks in them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shapeinfer.domain import Abstract, Tuple, Unknown
from shapeinfer.ir import Cause, Region

if TYPE_CHECKING:
    from shapeinfer.solver.solver import Solver


def run_region(solver: Solver, region: Region, args: list[Abstract]) -> list[Abstract]:
    """Solve a region, and return what it hands back to its op."""
    if not region.blocks:
        return []
    results = solver.run_block(region.blocks[0], args)
    if len(region.blocks) == 1:
        return results
    cause = Cause("limit", region.op, "blocks after the first are not followed")
    used = (operand for op in region.walk() for operand in op.operands if operand in solver.env)
    solver.heap.escape(Tuple(tuple(solver.env[operand] for operand in used)), cause)
    return [Unknown(cause)] * max(
        len(block.ops[-1].operands) for block in region.blocks if block.ops
    )
