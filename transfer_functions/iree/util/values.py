"""Integers, what is assumed of them, and values that the compiler is not to look through."""

import re
from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

from shapeinfer.dialects import Retyper, ir
from shapeinfer.rules import (
    Abstract,
    Context,
    Dim,
    DType,
    FoldContext,
    Op,
    Scalar,
    Tensor,
    Value,
    dims,
    dtypes,
)
from transfer_functions.common.overflow import wrapped
from transfer_functions.iree import UTIL
from transfer_functions.iree.shaped import as_it_comes
from transfer_functions.iree.util.globals import constant
from transfer_functions.mlir.op_parts import dtype_of, result_dtype

_BOUND = re.compile(r"(umin|umax|udiv)\s*=\s*(\d+)")


class _Assumed(NamedTuple):
    """One assumption. It speaks of the number without its sign, which is `value`."""

    value: Dim
    least: int
    most: int | None
    divisor: int

    @staticmethod
    def of(cx: Context, value: Dim, dtype: DType, assumption: ir.Raw) -> "_Assumed":
        """A bound that the size of memory implies is left out."""
        bounds = {name: int(number) for name, number in _BOUND.findall(assumption.text)}
        most = bounds.get("umax")
        if most is None or most > dtype.limits[1]:  # or else it is just not negative
            value += (1 << dtype.bits) * cx.simplify(dims.less(value, 0))
        is_implied = most is not None and cx.fits(value, None, most)
        divisor = bounds.get("udiv") or 1
        return _Assumed(value, bounds.get("umin", 0), None if is_implied else most, divisor)

    def require(self, cx: Context, what: str) -> None:
        cx.require_at_least(self.value, self.least, what)
        if self.most is not None:
            cx.require_at_most(self.value, self.most, what)
        cx.require_divisible(self.value, self.divisor, what)

    def holds(self) -> Dim:
        below = 1 if self.most is None else dims.at_least(self.most, self.value)
        divides = dims.equals(self.value % self.divisor, 0)
        return dims.all_of(dims.at_least(self.value, self.least), below, divides)


@UTIL.rule("util.assume.int", effects=True)
def assume(cx: Context, *values: Dim, assumptions: Any) -> tuple[Dim, ...]:
    """Each operand has one assumption, or a list. Those at one place in the lists hold together."""
    cx.require_exactly(len(assumptions), len(values), "the number of lists of assumptions")
    choices = []
    for operand, value, listed in zip(cx.op.operands, values, assumptions):
        assumed = [_Assumed.of(cx, value, dtype_of(operand) or dtypes.INDEX, e) for e in listed]
        if len(assumed) == 1:
            assumed[0].require(cx, f"`{operand.name}`, as it is assumed,")
        elif assumed:
            choices.append([each.holds() for each in assumed])
    if choices:
        cases = (dims.all_of(*case) for case in zip(*choices))
        cx.require_one_of(*cases, what="one of the sets of assumptions must hold")
    return tuple(map(cx.simplify, values))


@UTIL.fold("util.assume.int")
def fold_assume(cx: FoldContext, *values: int) -> list[Value] | None:
    """Of anything but a constant, it may tell the compiler what only we can prove."""
    return None if cx.may_fail else list(cx.operands)


def _are_natural(cx: Context, values: Sequence[Dim]) -> bool:
    return all(cx.proves(dims.at_least(value, 0)) for value in values)


@UTIL.rule("util.align")
def align(cx: Context, value: Dim, alignment: Dim) -> Abstract | Dim:
    """It is computed with a mask, which rounds up only to a power of two."""
    if not (isinstance(alignment, int) and alignment > 0 and alignment.bit_count() == 1):
        return cx.unknown()
    rounded = dims.ceil_div(value, alignment) * alignment
    return wrapped(cx, rounded, result_dtype(cx) or dtypes.INDEX)


@UTIL.rule("util.range.min", "util.range.max")
def extreme(cx: Context, *values: Dim) -> Abstract | Dim:
    if not (values and _are_natural(cx, values)):
        return cx.unknown()
    return reduce(dims.minimum if cx.op.name.endswith("min") else dims.maximum, values)


@UTIL.rule("util.switch")
def switch(cx: Context, index: Dim, default: Abstract, *cases: Abstract) -> Abstract:
    found = default
    for at, case in enumerate(cases):
        found = cx.either(dims.equals(index, at), case, found)
    return found


def _hidden(cx: Context, value: Abstract) -> Abstract:
    """Sizes are still known, but nothing is to be computed ahead of time from elements."""
    if isinstance(value, Scalar) and value.kind != "int":
        return Scalar(value.kind, cx.data_dependent(0, 1) if value.kind == "bool" else None)
    return value.without_data() if isinstance(value, Tensor) else value


@UTIL.rule("util.optimization_barrier", "util.numeric.optional_narrow", effects=True)
def barrier(cx: Context, *operands: Abstract) -> tuple[Abstract, ...]:
    return tuple(_hidden(cx, cx.read(operand)) for operand in operands)


@UTIL.retype("util.optimization_barrier", "util.numeric.optional_narrow")
def retype_in_pairs(rx: Retyper, op: Op) -> None:
    """Each result has the type of the operand at its place."""
    for index, (operand, result) in enumerate(zip(op.operands, op.results)):
        if isinstance(type := as_it_comes(rx, operand), ir.TensorType):
            rx.demand(op, index, type)
            rx.give(result, type)


@UTIL.rule("util.unfoldable_constant", effects=True)
def unfoldable_constant(cx: Context, *, value: Any) -> Abstract:
    return _hidden(cx, constant(cx, value))


UTIL.retype("util.unfoldable_constant")(Retyper.keep)


@UTIL.rule(
    *(f"util.{name}" for name in ("null", "cast", "cmp.eq", "cmp.ne", "sizeof", "buffer.constant"))
)
def of_handles(cx: Context) -> Abstract:
    """Or of the target: neither is known before the program runs."""
    return cx.unknown()


@UTIL.rule("util.status.check_ok", effects=True)
def check_status(cx: Context) -> None:
    cx.may_fail_on_contents()
