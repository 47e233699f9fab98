"""Casts and constants of the builtin types, and the casts that a conversion has left behind."""

from shapeinfer.dialects import Retyper, Rewriter, ir
from shapeinfer.rules import Abstract, Context, FoldContext, Op, Scalar, Tensor, Value
from transfer_functions.mlir import BUILTIN


@BUILTIN.builds_casts
def build_cast(rewriter: Rewriter, before: Op | ir.Block, value: Value, type: ir.Type) -> Value:
    made = rewriter.build(before, "tensor.cast", [value], [type], hint="cast", checks=False)
    return made.results[0]


@BUILTIN.builds_constants
def build_constant(
    rewriter: Rewriter, before: Op | ir.Block, value: Abstract, type: ir.Type
) -> Value | None:
    """`arith.constant` takes only signless integers. A NaN's bits are not known."""
    if isinstance(value, Tensor) and isinstance(type, ir.TensorType):
        return _build_tensor(rewriter, before, value, type)
    if not (isinstance(value, Scalar) and isinstance(type, ir.ScalarType)):
        return None
    number = bool(value.value) if type.kind == "bool" else value.value
    if type.kind != value.kind or type.text.startswith(("si", "ui", "complex")) or number != number:
        return None
    hint = {"bool": str(number).lower(), "float": "cst"}.get(type.kind, f"c{number}")
    hint += f"_{type.text}" * (type.kind == "int" and type.text != "index")
    attrs = {"value": number}
    made = rewriter.build(before, "arith.constant", [], [type], attrs, hint=hint, checks=False)
    return made.results[0]


def _build_tensor(
    rewriter: Rewriter, before: Op | ir.Block, value: Tensor, type: ir.TensorType
) -> Value | None:
    array, dtype = value.array, value.dtype
    if array is None or array.dtype == object or dtype is None or dtype.kind == "uint":
        return None
    if type != ir.TensorType(ir.BUILTIN, array.shape, dtype):
        return None
    attrs = {"value": ir.Literal(type, lambda: array)}
    made = rewriter.build(before, "arith.constant", [], [type], attrs, hint="cst", checks=False)
    return made.results[0]


def _is_one_tensor(op: Op) -> bool:
    """Whether an unrealized cast only gives one tensor another dialect's type."""
    if len(op.operands) != 1 or len(op.results) != 1:
        return False
    source, target = op.operands[0].type, op.results[0].type
    if not (isinstance(source, ir.TensorType) and isinstance(target, ir.TensorType)):
        return False
    same_shape = source.is_compatible(ir.TensorType(source.family, target.shape, None))
    return same_shape and not (source.mutable or target.mutable)


@BUILTIN.rule("builtin.unrealized_conversion_cast")
def unrealized_cast(cx: Context, *operands: Abstract) -> tuple[Abstract, ...]:
    op = cx.op
    if len(operands) == len(op.results) == 1:
        value, type = cx.read(operands[0]), op.results[0].type
        if isinstance(value, Tensor) and isinstance(type, ir.TensorType) and _is_one_tensor(op):
            return (value if type.dtype in (None, value.dtype) else value.with_dtype(type.dtype),)
        if isinstance(value, Scalar) and isinstance(type, ir.ScalarType):
            widths = {each.bits if each else 64 for each in (value.dtype, type.dtype)}
            unsigned = any(each and each.kind == "uint" for each in (value.dtype, type.dtype))
            if value.kind == type.kind and (type.kind == "bool" or len(widths) == 1) > unsigned:
                return (value,)
    cx.escape(*operands)
    return tuple(cx.shared(cx.unknown(result.type)) for result in op.results[:1]) + tuple(
        cx.unknown(result.type) for result in op.results[1:]
    )


@BUILTIN.retype("builtin.unrealized_conversion_cast")
def retype_unrealized_cast(rx: Retyper, op: Op) -> None:
    if _is_one_tensor(op):
        rx.freely(op)


@BUILTIN.fold("builtin.unrealized_conversion_cast")
def fold_unrealized_cast(cx: FoldContext) -> list[Value] | None:
    """A cast to the same types, or one that undoes the cast before it."""
    types = [result.type for result in cx.op.results]
    inner = cx.operands[0].op if cx.operands else None
    undone = (
        inner.operands if inner and (inner.name, inner.results) == (cx.op.name, cx.operands) else []
    )
    for values in (cx.operands, undone):
        if values and [value.type for value in values] == types and not cx.may_fail:
            return list(values)
    return None
