"""Calls and returns."""

from shapeinfer.dialects import ir
from shapeinfer.rules import Abstract, Context
from transfer_functions.iree import UTIL

# Not `cf.assert`, which IREE drops inside dispatches, and elsewhere too if it is asked to.
ENFORCED = frozenset(["util.assume.int", "hal.tensor.import", "hal.buffer_view.assert"])


@UTIL.links
def note_unchecked_sizes(module: ir.Module) -> None:
    """IREE compiles no check for what an op needs of sizes, and goes on with those that it has."""
    for function in module.functions.values():
        if function.op.name.startswith("util."):
            function.enforced = ENFORCED


@UTIL.rule("util.return", terminator=True)
def return_(cx: Context) -> None:
    """The solver hands the operands to the caller."""


@UTIL.rule("util.call", calls="callee")
def call(cx: Context, *args: Abstract, callee: ir.SymbolRef) -> tuple[Abstract, ...]:
    return cx.call(callee.name, args)


@UTIL.rule("util.unreachable", "util.scf.unreachable", effects=True)
def unreachable(cx: Context) -> None:
    cx.unreachable()
