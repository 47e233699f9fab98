"""Division that rounds down, which JAX spells as `divide` or `remainder` and a correction.

Followed op by op, the correction's test gives sizes that nothing can simplify. Said in the terms in
which the quotient is, it cancels, and leaves `a // b` or `a % b`.
"""

from functools import partial

from shapeinfer.rules import Context, Tensor, Value
from transfer_functions.stablehlo import arithmetic, contents
from transfer_functions.stablehlo.attributes import word


def _operands(value: Value, name: str, count: int, direction: str = "") -> list[Value]:
    """Those of the op that makes the value, if it is this one."""
    op = value.op
    is_named = op and op.name == f"stablehlo.{name}" and len(op.operands) == count
    is_match = op and is_named and word(op.attrs.get("comparison_direction")) == direction
    return op.operands if op and is_match else []


def _against_zero(cx: Context, value: Value, direction: str) -> list[Value]:
    """The `x` of a comparison of `x` with 0."""
    operands = _operands(value, "compare", 2, direction)
    return operands[:1] if operands and contents.numbers(cx.current(operands[1])) == [0] else []


def correction(cx: Context, result: Tensor) -> Tensor | None:
    """The `and` of "the signs differ" and "there is a remainder", if this op is that."""
    signs, inexact = cx.op.operands
    for rest in _against_zero(cx, inexact, "NE"):
        sides, divided = _operands(signs, "compare", 2, "NE"), _operands(rest, "remainder", 2)
        if not (sides and divided):
            return None
        by_sign = [each for side in sides for each in _operands(side, "sign", 1)]
        by_test = [each for side in sides for each in _against_zero(cx, side, "LT")]
        a, b = map(cx.current, divided)
        if by_sign == divided or by_test == [rest, divided[1]]:
            if isinstance(a, Tensor) and isinstance(b, Tensor):
                found = contents.mapped(result, partial(arithmetic.rounded_up, cx), a, b)
                return found if found.data else None
    return None
