"""Calls and returns."""

from shapeinfer.rules import Abstract, Context, ir, rule


@rule("func.return", terminator=True)
def return_(cx: Context) -> None:
    """The solver hands the operands to the caller."""


@rule("func.call", calls="callee")
def call(cx: Context, *args: Abstract, callee: ir.SymbolRef) -> tuple[Abstract, ...]:
    return cx.call(callee.name, args)
