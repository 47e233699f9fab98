"""Loops whose rounds follow one another."""

from collections.abc import Sequence

from shapeinfer.dialects import Route
from shapeinfer.rules import Abstract, Context, Dim, FoldContext, Op, Value, dims, dtypes
from transfer_functions.mlir import SCF
from transfer_functions.mlir.op_parts import dtype_of, number
from transfer_functions.mlir.regions import inlined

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


@SCF.rule("scf.for", routes=Route(operands=3, args=1, yields=0, results=0))
def for_(cx: Context, start: Dim, end: Dim, step: Dim, *initial: Abstract) -> tuple[Abstract, ...]:
    signed = _is_signed(cx.op, *(cx.bounds(each)[0] for each in (start, end, step)))
    trips = trip_count(cx, start, end, step) if signed else None

    def body(round: Dim, carried: Values) -> tuple[Dim, Values]:
        counter = start + round * step if signed else cx.unknown(cx.op.operands[0].type)
        after = cx.run(0, [counter, *carried])
        return cx.data_dependent(0, 1) if trips is None else 1, after

    starts = cx.data_dependent(0, 1) if trips is None else 1
    return cx.loop(body, initial, trips=trips, start=starts)[0]


@SCF.fold("scf.for")
def fold_for(cx: FoldContext, start: int, end: int, step: int) -> list[Value] | None:
    """A loop of no round, or of one."""
    first, _, _, *initial = cx.operands
    if not _is_signed(cx.op, start, end, step):
        return None
    if start >= end:
        return initial
    return inlined(cx, 0, [first, *initial]) if start + step >= end else None


_TO_THE_TEST = Route(operands=0, args={0: 0}, yields={1: 0})
_FROM_THE_TEST = Route(yields={0: 1}, args={1: 0}, results=0)


@SCF.rule("scf.while", routes=[_TO_THE_TEST, _FROM_THE_TEST])
def while_(cx: Context, *initial: Abstract) -> tuple[Abstract, ...]:
    """The loop is left between its two regions, so what the first hands on is carried as well."""
    count = len(initial)

    def body(round: Dim, carried: Values) -> tuple[Dim, Values]:
        state = list(carried[:count])
        condition, *handed = cx.run(0, state)

        def go_on() -> None:
            state[:] = cx.run(1, handed)

        flag = cx.flag(condition)
        cx.perhaps(flag, go_on)
        return flag, [*state, *handed]

    cx.may_fail_on_contents()  # it may never end
    _, *first = cx.run(0, initial, counts=False)
    return cx.loop(body, [*initial, *first])[0][count:]


@SCF.fold("scf.while")
def fold_while(cx: FoldContext) -> list[Value] | None:
    """A loop whose condition fails at once."""
    steps = (cx.rewriter.step(last) for last in cx.op.regions[0].exits)
    if [step and number(step.operands[0]) for step in steps] != [0]:
        return None
    handed = inlined(cx, 0, cx.operands)
    return handed and handed[1:]
