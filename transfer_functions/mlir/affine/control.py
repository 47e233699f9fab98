"""Loops and branches."""

from collections.abc import Sequence
from functools import reduce
from itertools import accumulate, pairwise
from typing import NamedTuple

from shapeinfer.dialects import Retyper, Route
from shapeinfer.rules import Abstract, Context, Dim, FoldContext, Op, TensorType, Value, dims
from transfer_functions.mlir import AFFINE
from transfer_functions.mlir.affine.maps import applied, constraints_of
from transfer_functions.mlir.op_parts import integers_in, segments
from transfer_functions.mlir.regions import YIELDED, inlined
from transfer_functions.mlir.scf.parallel import sizes_of

Values = Sequence[Abstract]


class Range(NamedTuple):
    start: Dim
    step: int
    trips: Dim  # not positive, if it is empty

    @staticmethod
    def of(cx: Context, lower: Sequence[Dim], upper: Sequence[Dim], step: object) -> "Range":
        """From the greatest lower bound to the least upper one."""
        if not (lower and upper and isinstance(step, int) and step > 0):
            cx.fail("a loop needs both of its bounds, and a positive step")
        start, end = reduce(dims.maximum, lower), reduce(dims.minimum, upper)
        return Range(start, step, cx.simplify(dims.ceil_div(end - start, step)))

    @staticmethod
    def of_for(cx: Context, op: Op, lower: Sequence[Dim], upper: Sequence[Dim]) -> "Range":
        starts = applied(cx, op.attrs.get("lowerBoundMap"), lower)
        ends = applied(cx, op.attrs.get("upperBoundMap"), upper)
        return Range.of(cx, starts, ends, op.attrs.get("step"))

    def counter(self, round: Dim) -> Dim:
        return self.start + round * self.step


def _solve_any_round(cx: Context, ranges: Sequence[Range]) -> None:
    """One pass serves where no round hands anything on, however deep the loops are nested."""

    def run() -> None:
        cx.run(0, [each.counter(cx.data_dependent(0, each.trips - 1)) for each in ranges])

    cx.perhaps(dims.all_of(*(dims.less(0, each.trips) for each in ranges)), run)


def _uses_mutable_objects(op: Op) -> bool:
    return any(getattr(v.type, "mutable", False) for each in op.walk() for v in each.operands)


@AFFINE.rule("affine.for", routes=Route(args=1, yields=0, results=0))
def for_(cx: Context, *operands: Abstract) -> tuple[Abstract, ...]:
    lower, upper, initial = segments(cx, operands, 3)
    rounds = Range.of_for(cx, cx.op, sizes_of(cx, lower), sizes_of(cx, upper))
    if not (initial or _uses_mutable_objects(cx.op)):
        _solve_any_round(cx, [rounds])
        return ()

    def body(round: Dim, carried: Values) -> tuple[Dim, Values]:
        return 1, cx.run(0, [rounds.counter(round), *carried])

    return cx.loop(body, initial, trips=rounds.trips)[0]


@AFFINE.retype("affine.for")
def retype_for(rx: Retyper, op: Op) -> None:
    """The initial values follow a varying number of bounds, so no route can name them."""
    rx.freely(op)
    for at, result in enumerate(op.results, len(op.operands) - len(op.results)):
        if isinstance(result.type, TensorType):
            rx.demand(op, at, result.type)


@AFFINE.rule("affine.parallel")
def parallel(cx: Context, *operands: Dim) -> tuple[Abstract, ...]:
    attrs = cx.op.attrs
    lower = attrs.get("lowerBoundsMap")
    count = getattr(lower, "dims", 0) + getattr(lower, "symbols", 0)

    def bounds(side: str, given: Sequence[Dim]) -> list[Sequence[Dim]]:
        found = applied(cx, attrs.get(f"{side}BoundsMap"), given)
        ends = accumulate(integers_in(attrs.get(f"{side}BoundsGroups")), initial=0)
        return [found[start:end] for start, end in pairwise(ends)]

    starts, ends = bounds("lower", operands[:count]), bounds("upper", operands[count:])
    steps = integers_in(attrs.get("steps"))
    if not len(starts) == len(ends) == len(steps):
        cx.fail("each counter needs two bounds and a step")
    _solve_any_round(cx, [Range.of(cx, *each) for each in zip(starts, ends, steps)])
    return tuple(cx.unknown(result.type) for result in cx.op.results)


def _holds(values: Sequence[Dim], are_equalities: Sequence[bool]) -> Dim:
    pairs = zip(values, are_equalities)
    return dims.all_of(*((dims.equals if exact else dims.at_least)(v, 0) for v, exact in pairs))


@AFFINE.rule("affine.if", routes=YIELDED)
def if_(cx: Context, *operands: Dim) -> tuple[Abstract, ...]:
    found = constraints_of(cx.op.attrs.get("condition"))
    flag = _holds(applied(cx, found[0], operands), found[1]) if found else cx.data_dependent(0, 1)
    return cx.branch(flag, lambda: cx.run(0), lambda: cx.run(1))


@AFFINE.fold("affine.if")
def fold_if(cx: FoldContext, *operands: int) -> list[Value] | None:
    found = constraints_of(cx.op.attrs.get("condition"))
    if found is None or not cx.rewriter.is_solved(cx.op):
        return None
    map, sides = found[0], list[int]()

    def noted(value: int) -> int:
        sides.append(value)
        return value

    values = map.apply(operands[: map.dims], operands[map.dims :], noted)
    if any(abs(side) >= 2**31 for side in sides):  # a narrow target would wrap
        return None
    return inlined(cx, 0 if _holds(values, found[1]) else 1)


@AFFINE.rule("affine.yield", terminator=True)
def yield_(cx: Context) -> None:
    """The solver hands the operands to the op around it."""
