"""What goes once sizes are known: branches not taken, loops never entered, and size arithmetic."""

from collections.abc import Iterable

from shapeinfer.dialects import Rewriter, ir
from shapeinfer.rules import FoldContext, Op, Value
from transfer_functions.stablehlo import HLO, contents

MOST_FOLDED = 16  # elements; a longer constant says less than the op that makes it


def _is_entered(rewriter: Rewriter, region: ir.Region) -> bool:
    """Casts that have been put there since it was solved do not count."""
    return any(op.source and rewriter.step(op) for op in region.walk())


@HLO.fold("stablehlo.case", "stablehlo.if")
def taken_branch(cx: FoldContext) -> list[Value] | None:
    """The others were never solved, and so would keep their dynamic types."""
    op, rewriter = cx.op, cx.rewriter
    step = rewriter.step(op)
    if not rewriter.is_solved(op) or step is None or step.ends:
        return None
    match [region.blocks for region in op.regions if _is_entered(rewriter, region)]:
        case [[block]]:
            return rewriter.inline(block, op)
    return None


def _is_harmless(rewriter: Rewriter, ops: Iterable[Op], within: tuple[str, ...] = ()) -> bool:
    """Whether they have no effect and come to an end, also in the functions that they call."""
    for op in ops:
        rule = rewriter.rule(op)
        if (
            rule is None
            or rule.effects
            or rule.writes
            or op.name.endswith(".while")
            or op.successors
        ):
            return False
        if rule.calls:
            name = getattr(op.attrs.get(rule.calls), "name", "")
            callee = rewriter.module.functions.get(name)
            if not (callee and callee.body) or name in within:
                return False
            if not _is_harmless(rewriter, callee.body.walk(), (*within, name)):
                return False
    return True


@HLO.fold("stablehlo.while")
def never_entered(cx: FoldContext) -> list[Value] | None:
    op, rewriter = cx.op, cx.rewriter
    if cx.may_fail or not rewriter.is_solved(op) or len(op.regions) != 2:
        return None
    cond, body = op.regions
    if _is_entered(rewriter, body) or not _is_harmless(rewriter, cond.walk()):
        return None
    return list(op.operands)


def _to_constant(rewriter: Rewriter, value: Value, before: Op) -> bool:
    known = rewriter.known(value)
    elements = contents.numbers(known) if rewriter.is_used(value) else None
    if elements is None or len(elements) > MOST_FOLDED:
        return False
    steps = (rewriter.step(user) for user, _ in rewriter.uses(value))
    if any(step and step.ends for step in steps):  # it might no longer verify
        return False
    constant = rewriter.constant(before, known, value.type)
    if constant:
        rewriter.replace(value, constant, before=before)
    return constant is not None


def _has_gone(rewriter: Rewriter, op: Op) -> bool:
    step = rewriter.step(op)
    if step is None or step.checks or any(map(rewriter.is_used, op.results)):
        return False
    if goes := _is_harmless(rewriter, op.walk()):
        rewriter.erase(op)
    return goes


@HLO.tidies
def known_numbers(rewriter: Rewriter) -> int:
    """Small integers that are known become constants. Users come first, so that few are made."""
    count, lost_a_user = 0, set[Op | None]()
    for op in reversed(list(rewriter.body.walk())):
        is_ours = op.name.startswith("stablehlo.") or op.name == "func.call"
        if not (is_ours and op.parent and op.operands):
            continue
        folded = sum(_to_constant(rewriter, result, op) for result in op.results)
        makers = [each.op for each in op.operands]
        is_spent_call = op.name == "func.call" and _gives_numbers(rewriter, op)
        gone = bool(folded or is_spent_call or op in lost_a_user) and _has_gone(rewriter, op)
        lost_a_user.update(makers if gone else ())
        count += bool(folded or gone)
    entry = rewriter.body.blocks[0]
    for arg in rewriter.function.args:
        if arg in rewriter.function.size_arguments:
            count += _to_constant(rewriter, arg, next(rewriter.ops_in(entry)))
    return count


def _gives_numbers(rewriter: Rewriter, op: Op) -> bool:
    found = (contents.numbers(rewriter.known(result)) for result in op.results)
    return bool(op.results) and all(each is not None for each in found)
