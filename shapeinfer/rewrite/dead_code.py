"""Removes the ops that our edits have left without a use. What was dead before is the user's."""

from __future__ import annotations

from shapeinfer.ir import Op
from shapeinfer.rewrite.rewriter import Rewriter


def is_removable(rewriter: Rewriter, op: Op) -> bool:
    """Whether the op has no effect and cannot fail."""
    for each in rewriter.ops_within(op):
        rule, step = rewriter.rule(each), rewriter.solution.steps.get(each)
        if step is None and each is not op:
            continue  # no run reaches it
        if rule is None or step is None or step.checks:
            return False
        if not (each is not op if rule.terminator else rule.is_pure and not each.fills_buffers):
            return False
    return True


def remove_dead_code(rewriter: Rewriter) -> None:
    while rewriter.orphans:
        op = rewriter.orphans.pop()
        if op.parent and not any(map(rewriter.is_used, op.results)) and is_removable(rewriter, op):
            rewriter.erase(op)
