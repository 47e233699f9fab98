"""Integers, what is assumed of them, and values that the compiler is not to look through."""

import re
from collections.abc import Sequence
from functools import reduce
from typing import Any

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


def _conditions(cx: Context, value: Dim, dtype: DType, assumption: ir.Raw) -> list[Dim]:
    """It speaks of the value without its sign. What memory's size implies is left out."""
    bounds = {name: int(number) for name, number in _BOUND.findall(assumption.text)}
    least, most, divisor = bounds.get("umin", 0), bounds.get("umax"), bounds.get("udiv", 1)
    found = []
    if most is not None and most <= dtype.limits[1]:
        found.append(dims.at_least(value, least))
    else:
        value += (1 << dtype.bits) * cx.simplify(dims.less(value, 0))
        found += [dims.at_least(value, least)] if least else []
    if most is not None and not cx.fits(value, None, most):
        found.append(dims.at_least(most, value))
    return found + ([dims.equals(value % divisor, 0)] if divisor > 1 else [])


@UTIL.rule("util.assume.int", effects=True)
def assume(cx: Context, *values: Dim, assumptions: Any) -> tuple[Dim, ...]:
    """Each operand has a list of assumptions. Those at one place in the lists hold together."""
    cx.require_exactly(len(assumptions), len(values), "the number of lists of assumptions")
    cases: list[list[Dim]] = [[] for _ in range(max(map(len, assumptions), default=0))]
    for operand, value, listed in zip(cx.op.operands, values, assumptions):
        dtype = dtype_of(operand) or dtypes.INDEX
        for case, assumption in zip(cases, listed * len(cases) if len(listed) == 1 else listed):
            case += _conditions(cx, value, dtype, assumption)
    names = ", ".join(f"`{operand.name}`" for operand in cx.op.operands)
    what = f"what is assumed of {names} must hold"
    for shared in (flag for flag in cases[0] if all(flag in c for c in cases)) if cases else ():
        cx.require(shared, what)
    if len(cases) > 1:
        cx.require_one_of(*(dims.all_of(*case) for case in cases), what=what)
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
