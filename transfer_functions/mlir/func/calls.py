"""Calls and returns."""

from shapeinfer.dialects import Retyper, ir
from shapeinfer.rules import Abstract, Context, Unknown
from transfer_functions.mlir import FUNC


@FUNC.rule("func.return", terminator=True)
def return_(cx: Context) -> None:
    """The solver hands the operands to the caller."""


@FUNC.rule("func.call", calls="callee")
def call(cx: Context, *args: Abstract, callee: ir.SymbolRef) -> tuple[Abstract, ...]:
    return cx.call(callee.name, args)


@FUNC.rule("func.constant")
def function_value(cx: Context) -> Abstract:
    return cx.unknown()


@FUNC.rule("func.call_indirect", effects=True)
def call_indirect(cx: Context, callee: Abstract, *args: Abstract) -> tuple[Abstract, ...]:
    """A function that is used as a value keeps its signature, which is all that we go by."""
    cx.escape(*args)
    return tuple(
        Unknown(cx.cause("data-dependent", "the callee is chosen at run time"))
        for _ in cx.result_types
    )


FUNC.retype("func.call_indirect")(Retyper.keep)
