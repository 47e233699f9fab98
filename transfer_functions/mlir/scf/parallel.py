"""Loops whose rounds may run at once."""

from collections.abc import Sequence

from shapeinfer.dialects import Retyper, ir
from shapeinfer.rules import Abstract, Context, Dim, Op, Scalar, Tensor, Value
from transfer_functions.mlir import SCF
from transfer_functions.mlir.bodies import run_perhaps
from transfer_functions.mlir.op_parts import mixed, number, segment_sizes, segments
from transfer_functions.mlir.scf.loops import trip_count
from transfer_functions.mlir.tensor.slices import fits_as_written
from transfer_functions.mlir.type_steps import best_sizes, seen

_BOUNDS = ("staticLowerBound", "staticUpperBound", "staticStep")


def sizes_of(cx: Context, operands: Sequence[Abstract]) -> list[Dim]:
    values = (each.value if isinstance(each, Scalar) else None for each in map(cx.read, operands))
    return [cx.unknown_int() if value is None else value for value in values]  # type: ignore[misc]


def _solve_body(cx: Context, bounds: Sequence[Sequence[Dim]], shared: Sequence[Abstract]) -> None:
    ranges = [(start, step, trip_count(cx, start, end, step)) for start, end, step in zip(*bounds)]

    def run() -> Sequence[Abstract]:
        counters = [
            start + step * cx.data_dependent(0, None if trips is None else trips - 1)
            for start, step, trips in ranges
        ]
        return cx.run(0, [*counters, *shared])

    run_perhaps(cx, [trips for _, _, trips in ranges], run)


@SCF.rule("scf.forall")
def forall(cx: Context, *operands: Abstract) -> tuple[Abstract, ...]:
    *groups, outs = segments(cx, operands, 4)
    bounds = [
        mixed(cx, cx.attrs[name], iter(sizes_of(cx, group))) for name, group in zip(_BOUNDS, groups)
    ]
    shared = [out.without_data() if isinstance(out, Tensor) else out for out in map(cx.read, outs)]
    _solve_body(cx, bounds, shared)
    return tuple(shared)


@SCF.retype("scf.forall")
def retype_forall(rx: Retyper, op: Op) -> None:
    """No cast may stand among the insertions, so each must be one that takes the new type."""
    if not op.results:
        return
    body, count = op.regions[0].blocks[0], len(op.results)
    inserts = [each for last in body.ops[-1:] for each in last.walk() if each is not last]

    def takes(insert: Op, arg: Value) -> bool:
        solved = rx.rewriter.is_solved(insert)
        if not solved or insert.name != "tensor.parallel_insert_slice":
            return False
        return insert.operands[1] is not arg or fits_as_written(insert, best_sizes(rx, arg) or ())

    for index, (result, arg) in enumerate(zip(op.results, body.args[-count:])):
        if isinstance(arg.type, ir.TensorType) and all(takes(each, arg) for each in inserts):
            rx.tie([result, arg], [(op, len(op.operands) - count + index)])


@SCF.rule("scf.parallel")
def parallel(cx: Context, *operands: Abstract) -> tuple[Abstract, ...]:
    *groups, _ = segments(cx, operands, 4)
    _solve_body(cx, [sizes_of(cx, group) for group in groups], ())
    return tuple(cx.unknown(result.type) for result in cx.op.results)


@SCF.retype("scf.parallel")
def retype_parallel(rx: Retyper, op: Op) -> None:
    """An empty loop may have a step of 0, but the verifier refuses that as a constant."""
    count = sum(segment_sizes(op)[:1])
    for at, step in enumerate(map(number, seen(rx, op)[2 * count : 3 * count]), 2 * count):
        if step is not None and step <= 0:
            rx.rewriter.pinned.add((op, at))


@SCF.rule("scf.forall.in_parallel", "scf.reduce", effects=True)
def combine(cx: Context) -> None:
    """Each ends a block, but has regions of its own to solve."""
    for region in cx.op.regions:
        args = region.blocks[0].args if region.blocks else []
        cx.run(region, [cx.unknown(arg.type) for arg in args])
