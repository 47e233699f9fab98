"""Loops whose rounds follow one another."""

from collections.abc import Sequence

from shapeinfer.rules import (
    Abstract,
    Context,
    Dim,
    FoldContext,
    Op,
    Retyper,
    Value,
    dims,
    dtypes,
    fold,
    retype,
    rule,
)
from transfer_functions.mlir.operands import dtype_of, number
from transfer_functions.mlir.regions import exits, inlined, tie

Values = Sequence[Abstract]


def trip_count(cx: Context, start: Dim, end: Dim, step: Dim) -> Dim | None:
    """None unless the step is surely positive: an empty range runs well with a step of 0."""
    if cx.proves(dims.at_least(start, end)):
        return 0
    return dims.ceil_div(end - start, step) if cx.proves(dims.less(0, step)) else None


def _is_signed(op: Op, *bounds: float) -> bool:
    """Whether the loop counts as it would with the signed values that we hold."""
    return dtype_of(op.operands[0]) is not dtypes.BOOL and (
        "unsignedCmp" not in op.attrs or min(bounds) >= 0
    )


@rule("scf.for")
def for_(cx: Context, start: Dim, end: Dim, step: Dim, *initial: Abstract) -> tuple[Abstract, ...]:
    signed = _is_signed(cx.op, *(cx.bounds(each)[0] for each in (start, end, step)))
    trips = trip_count(cx, start, end, step) if signed else None

    def body(round: Dim, carried: Values) -> tuple[Dim, Values]:
        counter = start + round * step if signed else cx.unknown(cx.op.operands[0].type)
        after = cx.run(0, [counter, *carried], yields=len(initial))
        return cx.data_dependent(0, 1) if trips is None else 1, after

    starts = cx.data_dependent(0, 1) if trips is None else 1
    return cx.loop(body, initial, trips=trips, start=starts)[0]


@retype("scf.for")
def retype_for(rx: Retyper, op: Op) -> None:
    body = op.regions[0]
    for index, (result, arg) in enumerate(zip(op.results, body.blocks[0].args[1:])):
        tie(rx, [result, arg], [(op, index + 3), *((last, index) for last in exits(body))])


@fold("scf.for")
def fold_for(cx: FoldContext, start: int, end: int, step: int) -> list[Value] | None:
    """A loop of no round, or of one."""
    first, _, _, *initial = cx.operands
    if not _is_signed(cx.op, start, end, step):
        return None
    if start >= end:
        return initial
    return inlined(cx, 0, [first, *initial]) if start + step >= end else None


@rule("scf.while")
def while_(cx: Context, *initial: Abstract) -> tuple[Abstract, ...]:
    """The loop is left between its two regions, so what the first hands on is carried as well."""
    count = len(initial)

    def body(round: Dim, carried: Values) -> tuple[Dim, Values]:
        state = list(carried[:count])
        condition, *handed = cx.run(0, state)

        def go_on() -> None:
            state[:] = cx.run(1, handed, yields=count)

        flag = cx.flag(condition)
        cx.perhaps(flag, go_on)
        return flag, [*state, *handed]

    cx.may_fail()  # it may never end
    _, *first = cx.run(0, initial, yields=1 + len(cx.op.results))
    return cx.loop(body, [*initial, *first])[0][count:]


@retype("scf.while")
def retype_while(rx: Retyper, op: Op) -> None:
    before, after = op.regions
    for index, arg in enumerate(before.blocks[0].args):
        tie(rx, [arg], [(op, index), *((last, index) for last in exits(after))])
    for index, (result, arg) in enumerate(zip(op.results, after.blocks[0].args)):
        tie(rx, [result, arg], [(last, index + 1) for last in exits(before)])


@fold("scf.while")
def fold_while(cx: FoldContext) -> list[Value] | None:
    """A loop whose condition fails at once."""
    steps = (cx.rewriter.solution.steps.get(last) for last in exits(cx.op.regions[0]))
    if [step and number(step.operands[0]) for step in steps] != [0]:
        return None
    handed = inlined(cx, 0, cx.operands)
    return handed and handed[1:]
