"""One rule serves `linalg.generic` and the named ops: each is loops with indexing maps."""

from collections.abc import Sequence

from shapeinfer.dialects import Retyper
from shapeinfer.rules import (
    Abstract,
    Context,
    Dim,
    FoldContext,
    Op,
    Ranked,
    Scalar,
    Shape,
    Tensor,
    Value,
    dims,
)
from transfer_functions.mlir import LINALG
from transfer_functions.mlir.bodies import is_nonempty, solve_body
from transfer_functions.mlir.linalg.contents import SCALAR_OPS, with_contents
from transfer_functions.mlir.linalg.maps import NAMES, Maps, indexing_maps, is_windowed, loop_of
from transfer_functions.mlir.linalg.products import products_at_each_point
from transfer_functions.mlir.linalg.ranges import with_ranges
from transfer_functions.mlir.op_parts import dtype_of
from transfer_functions.mlir.size_lists import fold_sizes
from transfer_functions.mlir.type_steps import best_sizes, give_shape, seen


def _loop_counts(cx: Context, maps: Maps, shapes: Sequence[Shape]) -> list[Dim]:
    """A loop runs over each dim that it alone indexes. A size of 1 is not stretched."""
    counts: dict[int, Dim] = {}
    for map, shape, operand in zip(maps, shapes, cx.op.operands):
        if len(shape) != len(map.results):
            cx.fail(f"`{operand.name}` must have rank {len(map.results)}, but has {len(shape)}")
        for axis, (index, size) in enumerate(zip(map.results, shape)):
            loop = loop_of(index)
            if loop is not None and counts.setdefault(loop, size) != size:
                what = f"the length of the loop over dim {axis} of `{operand.name}`"
                counts[loop] = cx.require_equal(counts[loop], size, what)
    if sorted(counts) != list(range(maps[0].dims)):
        cx.fail("each loop needs an operand with a dim that gives its length")
    return [counts[loop] for loop in sorted(counts)]


def _check_reach(cx: Context, maps: Maps, shapes: Sequence[Shape], counts: Sequence[Dim]) -> None:
    """An operand may be longer than the loops need, but not shorter."""
    for map, shape, operand in zip(maps, shapes, cx.op.operands):
        if None not in [loop_of(index) for index in map.results] or 0 in counts:
            continue
        runs = dims.all_of(*(dims.less(0, count) for count in counts))
        for corner in ([0] * len(counts), [count - 1 for count in counts]):
            for axis, (at, size) in enumerate(zip(map.apply(corner, ()), shape)):
                inside = dims.at_least(at, 0), dims.less(at, size)
                if any(cx.decide(x) is False for x in inside) and is_nonempty(cx, counts):
                    where = f"dim {axis} of `{operand.name}`, whose size is {size}"
                    cx.fail(f"the loops reach index {at} in {where}", at, size)
                for flag in inside:
                    if not (cx.proves(flag) or cx.implies(runs, flag)):
                        cx.may_fail(f"its loops may reach outside `{operand.name}`", unless=flag)


def _check_dtypes(cx: Context) -> None:
    op = cx.op
    if op.name in SCALAR_OPS or op.name in ("linalg.transpose", "linalg.broadcast"):
        cx.require_same_dtype(*map(dtype_of, op.operands), what=f"the operands of `{op.name}`")
    for block in (block for region in op.regions for block in region.blocks if block.ops):
        pairs = [*zip(op.operands, block.args), *zip(op.results, block.ops[-1].operands)]
        for tensor, element in pairs:
            what = f"`{tensor.name}` and its element `{element.name}`"
            cx.require_same_dtype(dtype_of(tensor), dtype_of(element), what=what)


@LINALG.rule(*NAMES)
def structured(cx: Context, *operands: Abstract) -> tuple[Tensor, ...]:
    known, maps = [cx.read(operand) for operand in operands], indexing_maps(cx.op)
    if maps is None or not all(isinstance(each, Ranked | Scalar) for each in known):
        cx.give_up("the operands are not all ranked tensors with indexing maps")
    shapes = [each.shape if isinstance(each, Ranked) else () for each in known]
    counts = _loop_counts(cx, maps, shapes)
    _check_reach(cx, maps, shapes, counts)
    _check_dtypes(cx)
    if products := products_at_each_point(cx.op, maps):
        cx.multiply_adds(products, *counts)
    solve_body(cx, counts, [each if isinstance(each, Scalar) else None for each in known])
    first = len(known) - len(cx.op.results)
    results = [
        Tensor(shape, dtype_of(operand))
        for shape, operand in zip(shapes[first:], cx.op.operands[first:])
    ]
    return with_ranges(cx, with_contents(cx, results, known, maps, counts), known, maps, counts)


@LINALG.rule("linalg.index")
def index(cx: Context) -> Dim:
    return cx.data_dependent()


@LINALG.rule("linalg.yield", "tm_tensor.yield", terminator=True)
def yield_(cx: Context) -> None:
    """The solver hands the operands to the op around it."""


def retype_outs(rx: Retyper, op: Op) -> None:
    """The inputs may have any true type, but each result must have that of its `outs`."""
    rx.accept(op)
    for at, result in enumerate(op.results, len(op.operands) - len(op.results)):
        give_shape(rx, result, best_sizes(rx, result))
        rx.demand(op, at, result.type)


@LINALG.retype(*NAMES)
def retype_structured(rx: Retyper, op: Op) -> None:
    """The verifier computes the last index of an empty loop, and refuses it if it is negative."""
    maps = indexing_maps(op)
    if maps is None or not rx.rewriter.is_solved(op):
        return
    is_empty = any(0 in each.shape for each in seen(rx, op) if isinstance(each, Ranked))
    if not (is_empty and is_windowed(maps)):
        retype_outs(rx, op)


@LINALG.fold("linalg.generic", "linalg.transpose", "linalg.broadcast")
def fold_copy(cx: FoldContext) -> Value | None:
    """An op that hands on each element of one input, in its place."""
    op, maps = cx.op, indexing_maps(cx.op)
    if maps is None or cx.may_fail or len(op.results) != 1:
        return None
    at = 0
    if op.name == "linalg.generic":
        block = op.regions[0].blocks[0]
        if len(block.ops) != 1 or block.ops[0].operands[0] not in block.args[:-1]:
            return None
        at = block.args.index(block.ops[0].operands[0])
    loops = [loop_of(index) for index in maps[at].results]
    in_place = maps[at] == maps[-1] and None not in loops and len(set(loops)) == maps[at].dims
    types = op.operands[at].type, op.results[0].type
    plain = all(getattr(type, "encoding", "") is None for type in types)
    return op.operands[at] if in_place and plain else None


LINALG.fold("linalg.*")(fold_sizes)
