"""Branches between blocks, and assertions."""

from collections.abc import Sequence
from functools import reduce
from itertools import accumulate, pairwise

from shapeinfer.dialects import Retyper, ir
from shapeinfer.rules import Abstract, Context, Dim, FoldContext, Op, Value, dims
from transfer_functions.common.overflow import wrapped_exactly
from transfer_functions.mlir import CF
from transfer_functions.mlir.bodies import is_at_each_point, is_of_inputs
from transfer_functions.mlir.op_parts import dtype_of, integers_in, segment_sizes
from transfer_functions.mlir.type_steps import static_sizes

_BRANCHES = ("cf.br", "cf.cond_br", "cf.switch")


@CF.rule("cf.assert", effects=True)
def assert_(cx: Context, arg: Dim, *, msg: str = "") -> None:
    """To assert the constant `false` is the way to abort on purpose."""
    source = cx.op.operands[0].op
    if arg == 0 and source and not source.operands and not source.regions:
        cx.unreachable()
    if is_at_each_point(cx.op) and not is_of_inputs(arg) and cx.decide(arg) is None:
        cx.may_fail_on_contents()  # the op around it checks the rest
        return
    cx.require(arg, f"the assertion must hold: {msg}")


@CF.fold("cf.assert")
def fold_assert(cx: FoldContext) -> list[Value] | None:
    return None if cx.may_fail else []


def _passed(op: Op) -> list[range]:
    """For each successor, the positions of the operands that become its arguments."""
    if op.name == "cf.br":
        return [range(len(op.operands))]
    counts = segment_sizes(op)
    if op.name == "cf.switch":
        counts = [*counts[:2], *integers_in(op.attrs.get("case_operand_segments"))]
    return [range(*ends) for ends in pairwise(accumulate(counts))]


def _conditions(op: Op, flag: Dim) -> list[Dim]:
    """For each successor, when it is taken."""
    if op.name != "cf.switch":
        return [flag, 1 - flag]
    dtype, cases = dtype_of(op.operands[0]), integers_in(op.attrs.get("case_values"))
    hits = [dims.equals(flag, wrapped_exactly(case, dtype) if dtype else case) for case in cases]
    return [1 - dims.any_of(*hits), *hits]


def _jump(cx: Context, operands: Sequence[Abstract], conditions: Sequence[Dim]) -> None:
    for successor, (positions, condition) in enumerate(zip(_passed(cx.op), conditions)):
        cx.jump(successor, operands[positions.start : positions.stop], condition)


@CF.rule("cf.br", terminator=True)
def branch(cx: Context, *operands: Abstract) -> None:
    _jump(cx, operands, [1])


@CF.rule("cf.cond_br", "cf.switch", terminator=True)
def choose(cx: Context, flag: Dim, *operands: Abstract) -> None:
    _jump(cx, [cx.current(cx.op.operands[0]), *operands], _conditions(cx.op, flag))


@CF.retype(*_BRANCHES)
def retype_blocks(rx: Retyper, op: Op) -> None:
    """The first branch of a region does it for all, since those that no run takes must fit too."""
    region = op.parent.region if op.parent else None
    if region is None or op.parent is not region.blocks[0]:
        return
    lasts = [last for block in region.blocks for last in block.ops[-1:] if last.successors]
    if any(last.name not in _BRANCHES for last in lasts):
        return
    sources: dict[Value, list[tuple[Op, int]]] = {}
    for last in lasts:
        for block, positions in zip(last.successors, _passed(last)):
            for arg, position in zip(block.args, positions):
                sources.setdefault(arg, []).append((last, position))
    for arg, uses in sources.items():
        if isinstance(best := rx.best(arg), ir.TensorType):
            # A cast stands before the branch, so it must hold whichever way a run then goes.
            steps = ((rx.rewriter.step(at), n) for at, n in uses)
            shapes = [static_sizes(step.operands[n], arg) for step, n in steps if step]
            type = reduce(ir.TensorType.join, map(best.with_shape, shapes), best)
            rx.give(arg, type)
            for last, position in uses:
                rx.demand(last, position, type)


@CF.fold("cf.cond_br", "cf.switch")
def fold_choice(cx: FoldContext, flag: int) -> Op | None:
    op, rewriter = cx.op, cx.rewriter
    region = op.parent.region if op.parent else None
    taken = _conditions(op, flag).index(1)
    if region is None or taken >= len(op.successors):
        return None
    args = [op.operands[position] for position in _passed(op)[taken]]
    rewriter.build(op, "cf.br", args, checks=False).successors = [op.successors[taken]]
    rewriter.erase(op)
    rewriter.prune(region)
    return op
