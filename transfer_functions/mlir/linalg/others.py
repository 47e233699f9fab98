"""The ops that write into `outs`, but have no indexing maps."""

from collections.abc import Sequence

from shapeinfer.dialects import Retyper
from shapeinfer.rules import Abstract, Context, Op, Ranked, Shape, Tensor, dims
from transfer_functions.common.costs import UNRANKED, count_attention
from transfer_functions.common.unchecked import OTHER_OPERANDS
from transfer_functions.mlir import LINALG
from transfer_functions.mlir.bodies import solve_body
from transfer_functions.mlir.linalg import winograd
from transfer_functions.mlir.linalg.structured import retype_outs
from transfer_functions.mlir.linalg.tied_axes import tied_axes
from transfer_functions.mlir.op_parts import DYNAMIC, mixed
from transfer_functions.mlir.type_steps import (
    MixedLists,
    Sizes,
    demand_shape,
    give_shape,
    merged,
    seen,
    static_sizes,
)

_PACKING = ("linalg.pack", "linalg.unpack")
_WHOLE = (
    *(f"linalg.winograd_{part}_transform" for part in ("filter", "input", "output")),
    *(f"tm_tensor.{name}" for name in ("attention", "scan", "scatter", "sort", "topk")),
)


@LINALG.rule(*_WHOLE)
def like_outs(cx: Context, *operands: Tensor) -> tuple[Tensor, ...]:
    cx.may_fail(OTHER_OPERANDS)
    solve_body(cx, ())
    if cx.op_name == "tm_tensor.attention":
        _count_attention(cx, *(each.shape for each in operands[:3]))
    return tuple(each.without_data() for each in operands[len(operands) - len(cx.result_types) :])


def _count_attention(cx: Context, *shapes: Shape | None) -> None:
    ranked = [shape for shape in shapes if shape and len(shape) >= 2]
    if len(ranked) < 3:
        cx.multiply_adds_unknown(UNRANKED)
    else:
        query, key, value = ranked
        count_attention(cx, query[:-1], key[-2], query[-1], value[-1])


def _static_shapes(rx: Retyper, op: Op) -> dict[int, Sequence[int]] | None:
    """Those of all the tensor operands, or None."""
    tensors = {at: each for at, each in enumerate(seen(rx, op)) if isinstance(each, Tensor)}
    found = {at: shape for at, each in tensors.items() if (shape := each.static_shape) is not None}
    return dict(found) if rx.rewriter.is_solved(op) and len(found) == len(tensors) else None


@LINALG.retype(*_WHOLE)
def retype_whole(rx: Retyper, op: Op) -> None:
    """Their verifiers compare sizes as they are written, so tied axes change together."""
    shapes = _static_shapes(rx, op)
    if shapes and "winograd" in op.name and not winograd.verifies(op, shapes[0], shapes.get(1, ())):
        return
    if shapes:
        retype_outs(rx, op)
        for at, shape in shapes.items():
            demand_shape(rx, op, at, shape)
    elif rx.rewriter.is_solved(op):
        _retype_tied(rx, op)


def _retype_tied(rx: Retyper, op: Op) -> None:
    """A group of axes takes a number if each of them is known to have it."""
    known = list(map(static_sizes, seen(rx, op), op.operands))
    written = [getattr(rx.before(each), "shape", None) for each in op.operands]
    if any(a is None or b is None or len(a) != len(b) for a, b in zip(known, written)):
        return
    shapes = [list(each or ()) for each in written]
    for group in tied_axes(op, list(map(len, shapes))):
        sizes = {(known[at] or ())[axis] for at, axis in group}
        for at, axis in group if len(sizes) == 1 else ():
            shapes[at][axis] = next(iter(sizes))
    for at, shape in enumerate(shapes):
        demand_shape(rx, op, at, shape)
    for result, shape in zip(op.results[::-1], shapes[::-1]):
        give_shape(rx, result, shape)


@LINALG.rule(*_PACKING, dtype_from="dest")
def pack(
    cx: Context,
    source: Ranked,
    dest: Ranked,
    *others: Abstract,
    inner_dims_pos: Sequence[int],
    static_inner_tiles: Sequence[int],
    outer_dims_perm: Sequence[int] = (),
) -> Tensor:
    """The packed tensor has the number of tiles along each dim, and then the tile's own dims."""
    plain, packed = (source, dest) if cx.op_name == "linalg.pack" else (dest, source)
    dynamic = cx.op.operands[len(cx.op.operands) - static_inner_tiles.count(DYNAMIC) :]
    sizes = (getattr(cx.current(operand), "value", None) for operand in dynamic)
    tiles = mixed(cx, static_inner_tiles, (cx.unknown_size() if n is None else n for n in sizes))
    cx.require_exactly(len(inner_dims_pos), len(tiles), "the number of tiled dims")
    cx.require_same_dtype(source.dtype, dest.dtype, what="the source and the destination")
    cx.require_same_shape(packed.shape[plain.rank :], tuple(tiles), "the inner dims and the tiles")
    has_padding = cx.op_name == "linalg.unpack" or len(others) > len(dynamic)
    counts = list(plain.shape)
    for axis, tile in zip(cx.normalize_axes(inner_dims_pos, plain.rank), tiles):
        cx.require_at_least(tile, 1, "the size of a tile")
        if not has_padding and cx.proves(dims.differs(counts[axis] % tile, 0)):
            message = f"tiles of {tile} do not divide dim {axis}, and there is no `padding_value`"
            cx.fail(message, counts[axis], tile)
        counts[axis] = dims.ceil_div(counts[axis], tile)
    order = cx.normalize_axes(outer_dims_perm or range(plain.rank), plain.rank)
    for axis, (size, at) in enumerate(zip(packed.shape, order)):
        cx.require_at_least(size, counts[at], f"dim {axis} of the packed tensor")
    return dest.without_data()


@LINALG.retype(*_PACKING)
def retype_pack(rx: Retyper, op: Op) -> None:
    """The verifier holds each number against the others, and an inner size against its tile."""
    if not (op.results and rx.rewriter.is_solved(op)):
        return
    is_pack = op.name == "linalg.pack"
    source, dest = map(static_sizes, seen(rx, op)[:2], op.operands)
    if source is None or dest is None:
        return
    plain, packed = (source, dest) if is_pack else (dest, source)
    first = len(op.operands) - op.attrs["static_inner_tiles"].count(DYNAMIC)
    listed = MixedLists(rx, op, first, "static_inner_tiles")
    outer, tiles = packed[: len(plain)], merged(listed.numbers[0], packed[len(plain) :])
    if not _tiles_fit(op, plain, outer, tiles, is_padded=not is_pack or first > 2):
        return
    listed.make_static(tiles)
    source, dest = (plain, (*outer, *tiles)) if is_pack else ((*outer, *tiles), plain)
    demand_shape(rx, op, 0, source)
    demand_shape(rx, op, 1, dest)
    give_shape(rx, op.results[0], dest)


def _tiles_fit(op: Op, plain: Sizes, outer: Sizes, tiles: Sizes, *, is_padded: bool) -> bool:
    """Spare tiles, and tiles that need a padding which the op lacks, verify only as `?`."""
    tile_of = dict(zip(op.attrs["inner_dims_pos"], tiles))
    for count, axis in zip(outer, op.attrs.get("outer_dims_perm") or range(len(plain))):
        size, tile = plain[axis], tile_of.get(axis, 1)
        if size is None:
            continue
        if tile and count is not None and count != -(-size // tile):
            return False
        if (step := tile or count) is not None and not is_padded and (not step or size % step):
            return False
    return True
