"""Tells contents that only a run can know from constants that were too large to compute."""

from __future__ import annotations

from dataclasses import dataclass
from math import prod

from shapeinfer import limits
from shapeinfer.diagnostics.analysis import Analysis
from shapeinfer.domain import Abstract, Constant, Scalar, Tensor
from shapeinfer.ir import Cause, Op, Value

REACH = 500  # values that are looked at, behind one op


@dataclass(frozen=True, slots=True, eq=False)
class OverBudget(Cause):
    elements: int = 0


def over_budget(analysis: Analysis, op: Op, needed: Value | None = None) -> Cause | None:
    """The largest tensor that was not computed, if the op reads nothing but constants.

    If only one operand is `needed`, the others do not count.
    """
    pending = [needed] if needed else list(op.operands)
    seen = set(pending)
    largest, most = None, analysis.options.budget
    too_symbolic = None
    while pending:
        value = pending.pop()
        known = analysis.known(value)
        if value.type.family.buffers:  # no budget would make its elements known
            return None
        if _is_computed(known):
            continue
        if isinstance(known, Tensor) and known.data and known.data.too_symbolic:
            message = f"`{value.name}` takes more than {limits.SYMBOLIC_ELEMENTS} expressions"
            too_symbolic = Cause("limit", value.op, message)
            continue
        rule = value.op and analysis.options.registry.rule(value.op)
        if not (value.op and rule and rule.is_pure) or value.op.regions or len(seen) > REACH:
            return None
        if isinstance(known, Tensor) and (elements := prod(known.static_shape or ())) > most:
            largest, most = value, elements
        pending += [operand for operand in value.op.operands if operand not in seen]
        seen.update(value.op.operands)
    if largest is None:
        return too_symbolic
    budget = analysis.options.budget
    message = f"`{largest.name}` has {most:,} elements, and the budget allows {budget:,} to be read"
    return OverBudget("limit", largest.op, message, elements=most)


def _is_computed(known: Abstract) -> bool:
    if isinstance(known, Tensor):
        return known.data is not None and not (known.data.unknown or known.data.has_failed)
    return isinstance(known, Constant) or (isinstance(known, Scalar) and known.is_constant)
