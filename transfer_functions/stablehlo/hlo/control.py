"""Branches, loops and composites."""

from collections.abc import Sequence

from shapeinfer.dialects import Retyper, Route, ir
from shapeinfer.rules import Abstract, Context, Dim, Op, Tensor, dims
from transfer_functions.stablehlo import HLO
from transfer_functions.stablehlo.bodies import run_bodies
from transfer_functions.stablehlo.hlo.counted_loops import Counter

Values = Sequence[Abstract]
_BRANCHES = Route(yields=0, results=0)


@HLO.rule("stablehlo.return", terminator=True)
def return_(cx: Context) -> None:
    """The operands go to the op around the region, or to the caller."""


@HLO.rule("stablehlo.if", routes=_BRANCHES)
def if_(cx: Context, pred: Abstract) -> tuple[Abstract, ...]:
    return cx.branch(cx.flag(pred), lambda: cx.run(0), lambda: cx.run(1))


@HLO.rule("stablehlo.case", routes=_BRANCHES)
def case(cx: Context, index: Dim) -> tuple[Abstract, ...]:
    """An index that is out of range takes the last branch.

    Unless it is a number, all are solved: one that is left out could neither go nor get its types.
    """

    def onward(at: int) -> Values:
        if at >= len(cx.op.regions) - 1:
            return cx.run(at)
        flag = dims.equals(index, at)
        if not isinstance(index, int) and cx.decide(flag) is not None:
            flag = cx.data_dependent(0, 1)
        return cx.branch(flag, lambda: cx.run(at), lambda: onward(at + 1))

    return tuple(onward(0))


@HLO.rule("stablehlo.while", routes=Route(operands=0, args=0, yields={1: 0}, results=0))
def while_(cx: Context, *initial: Abstract) -> tuple[Abstract, ...]:
    def goes_on(carried: Values) -> Dim:
        [flag, *_] = cx.run(0, carried) or cx.fail("the condition must give a value")
        return cx.flag(flag)

    def test_and_step(_: Dim, carried: Values) -> tuple[Dim, Values]:
        flag = goes_on(carried)
        return flag, cx.branch(flag, lambda: cx.run(1, carried), lambda: carried)

    if counter := Counter.of(cx.op):
        if (results := counter.run(cx, initial)) is not None:
            return results
    return cx.loop(test_and_step, initial)[0]


@HLO.rule("stablehlo.composite", calls="decomposition")
def composite(cx: Context, *args: Abstract, decomposition: ir.SymbolRef) -> tuple[Abstract, ...]:
    run_bodies(cx)
    return cx.call(decomposition.name, args)


@HLO.rule("stablehlo.optimization_barrier", effects=True)
def optimization_barrier(cx: Context, *operands: Abstract) -> tuple[Abstract, ...]:
    """Elements do not pass: the op is there to keep them from being folded."""
    return tuple(each.without_data() if isinstance(each, Tensor) else each for each in operands)


@HLO.retype("stablehlo.optimization_barrier")
def pairwise(retyper: Retyper, op: Op) -> None:
    for at, result in enumerate(op.results[: len(op.operands)]):
        retyper.tie([result], [(op, at)])
