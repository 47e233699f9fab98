"""Branches, loops, variables, and ops that a backend defines."""

from collections.abc import Sequence

from shapeinfer.dialects import Route
from shapeinfer.rules import Abstract, Context, Dim
from transfer_functions.mlir import TOSA


@TOSA.rule("tosa.yield", terminator=True)
def yield_(cx: Context) -> None:
    """The solver hands the operands to the op around it."""


@TOSA.rule("tosa.cond_if", routes=[Route(operands=1, args=0), Route(yields=0, results=0)])
def cond_if(cx: Context, condition: Abstract, *inputs: Abstract) -> tuple[Abstract, ...]:
    return cx.branch(cx.flag(condition), lambda: cx.run(0, inputs), lambda: cx.run(1, inputs))


@TOSA.rule("tosa.while_loop", routes=Route(operands=0, args=0, yields={1: 0}, results=0))
def while_loop(cx: Context, *inputs: Abstract) -> tuple[Abstract, ...]:
    def round(number: Dim, carried: Sequence[Abstract]) -> tuple[Dim, Sequence[Abstract]]:
        go_on = cx.flag(cx.run(0, carried)[0])
        return go_on, cx.branch(go_on, lambda: cx.run(1, carried), lambda: carried)

    return cx.loop(round, inputs)[0]


@TOSA.rule("tosa.variable_read", "tosa.variable_write", effects=True)
def variable(cx: Context) -> tuple[Abstract, ...]:
    return tuple(cx.unknown(result.type) for result in cx.op.results)
