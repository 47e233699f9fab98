"""The types after the last `:` of an op that is kept as text, where they are plainly its results'.

In `acme.f %x : T`, T may be the type of `%x`, of the result, or of both. So a type counts only if
it is left over once the operands have theirs, and only where no user of the result says otherwise.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from shapeinfer import ir
from shapeinfer.ir import Op


def settle_results(op: Op, listed: Sequence[ir.Type]) -> None:
    """Called in program order, once all users have been read."""
    assert op.unread
    spare = _left_over(op, listed)
    if len(spare) == len(op.results):
        pairs = list(zip(op.results, spare))
        if all(result.type in (ir.UNSTATED, type) for result, type in pairs):
            for result, type in pairs:
                result.type = type
    # A custom form must say enough for a parser to work out the types of its results.
    names_tensors = any(isinstance(type, ir.TensorType) for type in op.unread.types)
    if not (names_tensors or op.unread.has_code or any(v.may_be_tensor for v in op.operands)):
        op.unread = replace(op.unread, may_give_tensors=False)


def _left_over(op: Op, listed: Sequence[ir.Type]) -> list[ir.Type]:
    spare, given = list(listed), [operand.type for operand in op.operands]
    if any(type not in listed and not isinstance(type, ir.ScalarType) for type in given):
        return []
    for type in given:
        if type in spare:
            spare.remove(type)
    # The type of a number may also be a parameter, as in `acme.sizeof : f32`, or an element's.
    of_elements = any(isinstance(type, ir.TensorType) for type in given)
    for type in (type for type in spare if isinstance(type, ir.ScalarType)):
        if len(spare) == len(listed) or (of_elements and type != ir.INDEX):
            return []
    return spare
