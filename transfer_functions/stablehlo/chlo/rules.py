"""The rules of `chlo`."""

from typing import Any

from shapeinfer.dialects import Retyper, ir
from shapeinfer.rules import Abstract, Context, Dim, Op, Ranked, Shape, Tensor, dims, dtypes
from transfer_functions.common.broadcasting import broadcast_shapes
from transfer_functions.common.reshaping import without_axes
from transfer_functions.stablehlo import CHLO, arithmetic
from transfer_functions.stablehlo.attributes import fields, integers, word
from transfer_functions.stablehlo.contraction import contracted, dot_numbers
from transfer_functions.stablehlo.operands import (
    declared_dtype,
    like,
    one_dtype,
    one_shape,
    require_axes,
    require_count,
)


def named(names: str, prefix: str = "") -> list[str]:
    return [f"chlo.{prefix}{name}" for name in names.split()]


UNARY = """_asin_acos_kernel acos acosh asin asinh atan atanh bessel_i1e conj cosh digamma erf
    erf_inv erfc lgamma sinh square tan"""
TESTS = "is_inf is_neg_inf is_pos_inf"
BINARY = "mulhi next_after polygamma zeta"
BROADCASTING = named(
    """add and atan2 compare complex divide maximum minimum multiply next_after or polygamma power
    remainder shift_left shift_right_arithmetic shift_right_logical subtract xor zeta""",
    "broadcast_",
)


@CHLO.rule(*named(UNARY))
def unary(cx: Context, x: Tensor) -> Tensor:
    return like(cx, x, x.shape)


@CHLO.rule(*named(TESTS))
def is_infinite(cx: Context, x: Tensor) -> Tensor:
    return x.with_dtype(dtypes.BOOL)


@CHLO.rule(*named(BINARY))
def binary(cx: Context, lhs: Ranked, rhs: Ranked) -> Tensor:
    return Tensor(one_shape(cx, (lhs, rhs)), one_dtype(cx, lhs, rhs))


def _aligned(cx: Context, shape: Shape | None, other: Shape | None) -> Shape | None:
    """The operand of lower rank has its axes where `broadcast_dimensions` says, or else last."""
    if shape is None or other is None or "broadcast_dimensions" not in cx.attrs:
        return shape
    if not 0 < len(shape) < len(other):
        return shape
    axes = integers(cx, "broadcast_dimensions")
    require_count(cx, axes, len(shape), "`broadcast_dimensions`")
    require_axes(cx, axes, len(other))
    sizes = dict(zip(axes, shape))
    return tuple(sizes.get(axis, 1) for axis in range(len(other)))


@CHLO.rule(*BROADCASTING)
def broadcasting(
    cx: Context, lhs: Tensor, rhs: Tensor, *, comparison_direction: Any = None
) -> Tensor:
    name, dtype = cx.op_name.removeprefix("chlo.broadcast_"), one_dtype(cx, lhs, rhs)
    shapes = _aligned(cx, lhs.shape, rhs.shape), _aligned(cx, rhs.shape, lhs.shape)
    if name == "compare":
        name, dtype = word(comparison_direction), dtypes.BOOL
    result = Tensor(
        broadcast_shapes(cx, *shapes), declared_dtype(cx) if name == "complex" else dtype
    )
    is_plain = all(each.shape in ((), result.shape) for each in (lhs, rhs))
    return arithmetic.computed(cx, name, result, lhs, rhs) if is_plain else result


@CHLO.rule("chlo.broadcast_select")
def broadcast_select(cx: Context, pred: Tensor, on_true: Tensor, on_false: Tensor) -> Tensor:
    shape = broadcast_shapes(cx, pred.shape, on_true.shape, on_false.shape)
    return Tensor(shape, one_dtype(cx, on_true, on_false))


@CHLO.rule("chlo.constant")
def constant(cx: Context, *, value: Tensor) -> Tensor:
    return value


CHLO.retype("chlo.constant")(Retyper.keep)


@CHLO.rule("chlo.constant_like")
def constant_like(cx: Context, x: Tensor) -> Tensor:
    return x.with_dtype(declared_dtype(cx))


@CHLO.rule("chlo.top_k")
def top_k(cx: Context, x: Ranked, *, k: int) -> tuple[Tensor, Tensor]:
    cx.require_at_least(x.rank, 1, "the rank of the operand")
    cx.require_at_least(k, 0, "`k`")
    cx.require_at_least(x.shape[-1], k, "the last size of the operand")
    shape = (*x.shape[:-1], k)
    return like(cx, x, shape), Tensor(shape, dtypes.INT32)


@CHLO.rule("chlo.ragged_dot")
def ragged_dot(
    cx: Context,
    lhs: Ranked,
    rhs: Ranked,
    group_sizes: Ranked,
    *,
    ragged_dot_dimension_numbers: ir.Raw,
) -> Tensor:
    """The groups cut one axis of `lhs`. If that is contracted, each has a result of its own."""
    numbers = dot_numbers(ragged_dot_dimension_numbers)
    names = "lhs_ragged_dimensions rhs_group_dimensions"
    ragged, grouped = fields(ragged_dot_dimension_numbers, names)
    require_count(cx, ragged, 1, "`lhs_ragged_dimensions`")
    require_axes(cx, ragged, lhs.rank)
    cx.require_at_least(group_sizes.rank, 1, "the rank of the group sizes")
    shape, groups = contracted(cx, lhs.shape, rhs.shape, numbers, grouped), group_sizes.shape[-1]
    for axis in grouped:
        cx.require_equal(rhs.shape[axis], groups, "the number of groups")
    batch, _, inner, _ = numbers
    free = [axis for axis in range(lhs.rank) if axis not in (*batch, *inner)]
    outer = [*batch, *(inner if ragged[0] in inner else free)]
    if group_sizes.rank > 1:  # they differ along the axes before the ragged one
        wanted = tuple(lhs.shape[axis] for axis in outer[: outer.index(ragged[0])])
        cx.require_same_shape(group_sizes.shape[:-1], wanted, "the group sizes and their batch")
    return Tensor(
        (groups, *shape) if ragged[0] in inner else shape, declared_dtype(cx) or lhs.dtype
    )


@CHLO.rule("chlo.scan")
def scan(
    cx: Context, *operands: Ranked, dimension: int, scan_dim_size: int | None = None
) -> tuple[Abstract, ...]:
    """The body takes a slice of each input and the carries, and gives slices and carries."""
    [count, *_] = integers(cx, "operandSegmentSizes") or [0]
    inputs, inits = operands[:count], operands[count:]
    for x in inputs:
        require_axes(cx, [dimension], x.rank)
    lengths = [x.shape[dimension] for x in inputs] + [scan_dim_size] * (scan_dim_size is not None)
    length, *others = [n for n in lengths if n is not None] or [cx.unknown_size()]
    for other in others:
        length = cx.require_equal(length, other, "the length of the scan")
    args = [x.with_shape(without_axes(x.shape, [dimension])) for x in inputs]
    args += [x.without_data() for x in inits]
    outputs = len(cx.result_types) - len(inits)

    def stacked() -> list[Abstract]:
        found = [cx.read(each) for each in cx.run(0, args, counts=False)]
        require_count(cx, found, len(cx.result_types), "what the body returns")
        for init, carry in zip(inits, found[outputs:]):
            if isinstance(carry, Ranked):
                cx.require_same_shape(init.shape, carry.shape, "a carry and its initial value")
        return [_stacked(cx, each, dimension, length) for each in found[:outputs]]

    def empty() -> list[Abstract]:
        pieces = (
            each.type for region in cx.op.regions for op in region.exits for each in op.operands
        )
        return [_stacked(cx, cx.unknown(type), dimension, length) for type in pieces][:outputs]

    results = cx.branch(dims.at_least(length, 1), stacked, empty)
    cx.loop(lambda *_: (1, cx.run(0, args)[:0]), [], trips=length)  # for the cost
    return (*results, *args[count:])


def _stacked(cx: Context, piece: Abstract, axis: int, length: Dim) -> Abstract:
    if not isinstance(piece, Ranked):
        return piece
    require_axes(cx, [axis], piece.rank + 1)
    return piece.with_shape((*piece.shape[:axis], length, *piece.shape[axis:]))


@CHLO.retype("chlo.scan")
def retype_scan(retyper: Retyper, op: Op) -> None:
    retyper.accept(op)
    retyper.refine(*op.results)
    for region in op.regions:
        retyper.refine(*(arg for block in region.blocks[:1] for arg in block.args))
        for last in region.exits:
            retyper.accept(last)
