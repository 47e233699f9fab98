"""Branches, loops, assertions, and the regions in which torch-mlir computes shapes."""

from collections.abc import Sequence
from functools import partial

from shapeinfer.rules import Abstract, Context, Dim, Op, Retyper, retype, rule


@rule(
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


@rule("prim.If")
def if_(cx: Context, condition: Dim) -> tuple[Abstract, ...]:
    run = partial(cx.run, yields=len(cx.op.results))
    return cx.branch(condition, lambda: run(0), lambda: run(1))


@rule("prim.Loop")
def loop(cx: Context, trips: Dim, start: Dim, *initial: Abstract) -> tuple[Abstract, ...]:
    def body(number: Dim, carried: Sequence[Abstract]) -> tuple[Dim, Sequence[Abstract]]:
        go_on, *after = cx.run(0, [number, *carried], yields=1 + len(initial))
        return cx.flag(go_on), after

    return cx.loop(body, initial, trips=trips, start=start)[0]


@rule("shape.calculate", "dtype.calculate")
def calculate(cx: Context) -> tuple[Abstract, ...]:
    """The second region only restates what the first one's ops do."""
    cx.may_fail()
    return tuple(cx.run(0))


@rule("prim.RaiseException", effects=True)
def raise_exception(cx: Context) -> None:
    cx.unreachable()


@rule("runtime.assert", effects=True)
def assert_(cx: Context, condition: Dim, *, message: str = "") -> None:
    cx.require(condition, f"the assertion must hold: {message}")


@rule("prim.Print", "aten.warn", effects=True)
def print_(cx: Context) -> None:
    """Its operands are only read."""


@rule("prim.Uninitialized")
def uninitialized(cx: Context) -> Abstract:
    return cx.unknown()


@retype("prim.If")
def retype_if(rx: Retyper, op: Op) -> None:
    yields = [region.blocks[-1].ops[-1] for region in op.regions if op.results]
    for index, result in enumerate(op.results):
        rx.tie([result], [(last, index) for last in yields])


@retype("prim.Loop")
def retype_loop(rx: Retyper, op: Op) -> None:
    body = op.regions[0].blocks[0]
    for index, (result, arg) in enumerate(zip(op.results, body.args[1:])):
        rx.tie([result, arg], [(op, index + 2), (body.ops[-1], index + 1)])


@retype("shape.calculate", "dtype.calculate")
def retype_calculate(rx: Retyper, op: Op) -> None:
    for index, result in enumerate(op.results):
        rx.tie([result], [(op.regions[0].blocks[0].ops[-1], index)])


@retype("prim.If.yield", "prim.Loop.condition")
def retype_terminator(rx: Retyper, op: Op) -> None:
    """The op around it has said which types it must have."""
