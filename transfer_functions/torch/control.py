"""Branches, loops, assertions, and the regions in which torch-mlir computes shapes."""

from collections.abc import Sequence

from shapeinfer.dialects import Route
from shapeinfer.rules import Abstract, Context, Dim
from transfer_functions.torch import TORCH


@TORCH.rule(
    "prim.If.yield",
    "prim.Loop.condition",
    "operator_terminator",
    "shape.calculate.yield",
    "shape.calculate.yield.shapes",
    "dtype.calculate.yield",
    "dtype.calculate.yield.dtypes",
    terminator=True,
)
def terminator(cx: Context) -> None:
    """The solver hands the operands to the op around it."""


@TORCH.rule("prim.If", routes=Route(yields=0, results=0))
def if_(cx: Context, condition: Dim) -> tuple[Abstract, ...]:
    return cx.branch(condition, lambda: cx.run(0), lambda: cx.run(1))


@TORCH.rule("prim.Loop", routes=Route(operands=2, args=1, yields=1, results=0))
def loop(cx: Context, trips: Dim, start: Dim, *initial: Abstract) -> tuple[Abstract, ...]:
    def body(number: Dim, carried: Sequence[Abstract]) -> tuple[Dim, Sequence[Abstract]]:
        go_on, *after = cx.run(0, [number, *carried])
        return cx.flag(go_on), after

    return cx.loop(body, initial, trips=trips, start=start)[0]


@TORCH.rule("shape.calculate", "dtype.calculate", routes=Route(yields={0: 0}, results=0))
def calculate(cx: Context) -> tuple[Abstract, ...]:
    """The second region only restates what the first one's ops do."""
    cx.may_fail_on_contents()
    return tuple(cx.run(0))


@TORCH.rule("prim.RaiseException", effects=True)
def raise_exception(cx: Context) -> None:
    cx.unreachable()


@TORCH.rule("runtime.assert", effects=True)
def assert_(cx: Context, condition: Dim, *, message: str = "") -> None:
    cx.require(condition, f"the assertion must hold: {message}")


@TORCH.rule("prim.Print", "aten.warn", effects=True)
def print_(cx: Context) -> None:
    """Its operands are only read."""


@TORCH.rule("prim.Uninitialized")
def uninitialized(cx: Context) -> Abstract:
    return cx.unknown()
