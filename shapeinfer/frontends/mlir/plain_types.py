"""What the types after the last `:` of an op that is kept as text say of its results.

In `acme.f %x : T`, T may be the type of `%x`, of the result, or of both. Even a type that is left
over once the operands have theirs may be a mere parameter, as in `acme.sizeof : T`. So only the B
of `A to B` becomes a result's type. Any other is a guess, on which no size or dtype rests.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from shapeinfer import ir
from shapeinfer.frontends.mlir.unread import Kept
from shapeinfer.ir import Op, Value


def settle_results(ops: Iterable[Op]) -> None:
    """They come in program order, and all their users have been read."""
    guessed: dict[Value, ir.Type] = {}
    for op in ops:
        assert op.unread
        kept: Kept = op.source.extra
        given = [guessed.get(operand, operand.type) for operand in op.operands]
        spare = _left_over(given, [*kept.listed, *kept.targets])
        pairs = list(zip(op.results, spare))
        fits = len(spare) == len(op.results) and all(v.type in (ir.UNSTATED, t) for v, t in pairs)
        for result, type in pairs if fits else ():
            if spare == kept.targets or isinstance(type, ir.OtherType):  # which claims nothing
                result.type = type
            else:
                guessed[result] = type
        # A custom form must say enough for a parser to work out the types of its results.
        meets_tensors = any(isinstance(type, ir.TensorType) for type in (*given, *op.unread.types))
        is_open = meets_tensors or op.unread.has_code or any(v.may_be_tensor for v in op.operands)
        if fits or not is_open:  # a guess is among the types that a contract judges in the text
            op.unread = replace(op.unread, may_give_tensors=False)


def _left_over(given: Sequence[ir.Type], listed: Sequence[ir.Type]) -> list[ir.Type]:
    spare = list(listed)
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
