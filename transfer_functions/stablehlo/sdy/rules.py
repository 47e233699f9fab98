"""The rules of `sdy`. A tensor has its global shape, except in the body of a manual computation."""

import re
from collections.abc import Sequence
from math import prod

from shapeinfer.dialects import Retyper, Route, ir
from shapeinfer.rules import Abstract, Context, Op, Ranked, Tensor
from transfer_functions.stablehlo import SDY
from transfer_functions.stablehlo.meshes import axes_of
from transfer_functions.stablehlo.operands import require_count

_RESHARDINGS = """sharding_constraint reshard propagation_barrier data_flow_edge func_data_flow_edge
    all_gather all_slice all_to_all all_reduce reduce_scatter collective_permute
    replicated_to_unreduced sharded_to_unreduced"""
RESHARDINGS = [f"sdy.{name}" for name in _RESHARDINGS.split()]

_SHARDING = re.compile(r'<\s*(@[\w$.-]+|@"[^"]*"|mesh<[^<>]*>)\s*,\s*\[([^\]]*)\]')
_DIM = re.compile(r"\{([^}]*)\}")
_AXIS = re.compile(r'"([^"]*)"(?:\s*:\s*\(\d+\)(\d{1,18}))?')


@SDY.rule(*RESHARDINGS, effects=True)
def resharding(cx: Context, x: Tensor) -> Tensor:
    return x.without_data()


@SDY.retype(*RESHARDINGS)
def one_type(retyper: Retyper, op: Op) -> None:
    retyper.tie(op.results, [(op, 0)])


@SDY.rule("sdy.mesh", "sdy.sharding_group", effects=True)
def declaration(cx: Context) -> None:
    """It gives no value."""


@SDY.rule("sdy.constant")
def constant(cx: Context, *, value: Tensor) -> Tensor:
    return value


SDY.retype("sdy.constant")(Retyper.keep)


@SDY.rule("sdy.return", terminator=True)
def return_(cx: Context) -> None:
    """The operands go to the op around the region."""


@SDY.rule("sdy.named_computation", routes=[Route(operands=0, args=0), Route(yields=0, results=0)])
def named_computation(cx: Context, *operands: Abstract) -> tuple[Abstract, ...]:
    return tuple(cx.run(0, operands))


def _shards(module: ir.Module, op: Op, name: str) -> list[list[int]] | None:
    """For each tensor and axis, into how many pieces the manual axes of the mesh cut it."""
    shardings, axes = op.attrs.get(name), op.attrs.get("manual_axes")
    if not (isinstance(shardings, ir.Raw) and isinstance(axes, ir.Raw)):
        return None
    manual, found = {axis for axis, _ in _AXIS.findall(axes.text)}, []
    for mesh, listed in _SHARDING.findall(shardings.text):
        sizes = axes_of(module, mesh)
        if not all(map(sizes.get, manual)):
            return None
        used = (_AXIS.findall(dim) for dim in _DIM.findall(listed))
        found.append([prod(int(n or sizes[a]) for a, n in dim if a in manual) for dim in used])
    return found


@SDY.rule("sdy.manual_computation")
def manual_computation(cx: Context, *operands: Abstract) -> tuple[Abstract, ...]:
    """The body sees one device's piece of each operand, and gives one of each result."""
    taken, given = (_shards(cx.module, cx.op, name) for name in ("in_shardings", "out_shardings"))
    if taken is None or given is None:
        cx.give_up("the mesh or the shardings cannot be read")
    require_count(cx, taken, len(operands), "`in_shardings`")
    args = [_piece(cx, cx.read(each), counts) for each, counts in zip(operands, taken)]
    pieces = cx.run(0, args)
    require_count(cx, given, len(pieces), "`out_shardings`")
    return tuple(_whole(cx, cx.read(each), counts) for each, counts in zip(pieces, given))


def _piece(cx: Context, whole: Abstract, counts: Sequence[int]) -> Abstract:
    if not isinstance(whole, Ranked) or not (counts or whole.rank):
        return whole
    require_count(cx, counts, whole.rank, "a sharding")
    sizes = zip(whole.shape, counts)
    return whole.with_shape(
        [cx.require_divisible(n, count, "a sharded size") for n, count in sizes]
    )


def _whole(cx: Context, piece: Abstract, counts: Sequence[int]) -> Abstract:
    if not isinstance(piece, Ranked):
        return piece
    require_count(cx, counts, piece.rank, "a sharding")
    return piece.with_shape([size * count for size, count in zip(piece.shape, counts)])


@SDY.retype("sdy.manual_computation")
def retype_manual_computation(retyper: Retyper, op: Op) -> None:
    """A size is a number on both sides of the boundary, or on neither."""
    module, [region] = retyper.rewriter.module, op.regions
    args = region.blocks[0].args if region.blocks else []
    retyper.refine(*args, *op.results)
    for at, (arg, counts) in enumerate(zip(args, _shards(module, op, "in_shardings") or ())):
        if isinstance(type := arg.type, ir.TensorType) and type.shape is not None:
            sizes = (n * c if isinstance(n, int) else None for n, c in zip(type.shape, counts))
            retyper.demand(op, at, type.with_shape(tuple(sizes)))
    given = _shards(module, op, "out_shardings") or ()
    for at, (result, counts) in enumerate(zip(op.results, given)):
        if isinstance(type := result.type, ir.TensorType) and type.shape is not None:
            shape = tuple(
                n // c if isinstance(n, int) else None for n, c in zip(type.shape, counts)
            )
            for last in region.exits:
                retyper.demand(last, at, type.with_shape(shape))
