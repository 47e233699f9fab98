"""Shapes that are constants, or that another value already holds."""

from shapeinfer.dialects import Retyper, Rewriter, ir
from shapeinfer.rules import Abstract, FoldContext, Op, Scalar, Tensor, Value
from transfer_functions.mlir import SHAPE
from transfer_functions.mlir.op_parts import dtype_of, shape_of
from transfer_functions.mlir.size_lists import known_sizes

_SHAPES = """shape_of from_extents value_as_shape from_extent_tensor to_extent_tensor broadcast any
    concat split_at max min meet"""


@SHAPE.builds_constants
def build_size(
    rewriter: Rewriter, before: Op | ir.Block, value: Abstract, type: ir.Type
) -> Value | None:
    if not (isinstance(value, Scalar) and type == ir.OtherType(SHAPE, "!shape.size")):
        return None
    attrs, hint = {"value": value.value}, f"size{value.value}"
    return rewriter.build(
        before, "shape.const_size", [], [type], attrs, hint=hint, checks=False
    ).results[0]


@SHAPE.fold(*(f"shape.{name}" for name in _SHAPES.split()))
def fold_to_constants(cx: FoldContext) -> list[Value] | None:
    """`shape.const_shape` must state its length, so a cast follows it where a `?` is needed."""
    results = cx.op.results
    lists = [known_sizes(cx.rewriter.known(result)) for result in results]
    if cx.may_fail or None in lists or not any(map(cx.rewriter.is_used, results)):
        return None
    made = []
    for result in results:
        type, sizes = result.type, getattr(cx.rewriter.known(result), "elements", [])
        type = type.with_shape((len(sizes),)) if isinstance(type, ir.TensorType) else type
        made.append(cx.build("shape.const_shape", [], type, {"shape": sizes}, hint="shape"))
    return made


@SHAPE.fold("shape.broadcast", "shape.any", "shape.to_extent_tensor")
def fold_to_operand(cx: FoldContext, *shapes: Tensor) -> Value | None:
    result, known = cx.op.results[0], cx.result
    if cx.may_fail or not isinstance(known, Tensor) or known.elements is None:
        return None
    alike = (
        operand
        for operand, shape in zip(cx.operands, shapes)
        if dtype_of(operand) is dtype_of(result) and shape.elements == known.elements
    )
    return next(alike, None)


@SHAPE.retype("shape.shape_of")
def retype_shape_of(rx: Retyper, op: Op) -> None:
    """Where no user takes new types, a cast would follow, only to be folded in again."""
    rx.accept(op)
    users = (user for user, _ in rx.rewriter.uses(op.results[0]))
    if any(map(rx.takes_new_types, users)) or not rx.rewriter.is_used(op.results[0]):
        rx.refine(*op.results)


@SHAPE.fold("tensor.cast")
def fold_cast_of_shape(cx: FoldContext) -> Value | None:
    """Not for an operand without a rank: the cast asserts the rank, and `shape_of` does not."""
    source, wanted = cx.operands[0], cx.op.results[0]
    inner = source.op
    if not inner or inner.name != "shape.shape_of" or shape_of(inner.operands[0]) is None:
        return None
    if shape_of(wanted) is None or cx.may_fail:
        return None
    if len(cx.rewriter.uses(source)) > 1:
        return cx.build("shape.shape_of", inner.operands, wanted.type, hint="shape")
    cx.rewriter.set_type(source, wanted.type)
    return source
