"""One rule serves all these ops: they differ only in what they make of single elements."""

from collections.abc import Sequence
from typing import Any

from shapeinfer.dialects import Retyper, ir
from shapeinfer.rules import Abstract, Context, FoldContext, Op, Scalar, Shape, Tensor, Value
from transfer_functions.common.unchecked import UNRANKED
from transfer_functions.mlir import ARITH
from transfer_functions.mlir.arith.evaluation import MEANINGS, deferred, elementwise, evaluated
from transfer_functions.mlir.op_parts import dtype_of
from transfer_functions.mlir.size_lists import fold_sizes
from transfer_functions.mlir.type_steps import one_shape, seen, static_sizes

# The ops whose operands, or whose result, may have other element types than the first operand.
_MIXING = ("arith.select", "arith.scaling_extf", "arith.scaling_truncf", "math.fpowi")
_CONVERTING = ("ext", "trunc", "cast", "to", "convertf", "cmp", "math.is")


def as_value(cx: Context, element: Any, type: ir.Type) -> Abstract:
    if element is None or not isinstance(type, ir.ScalarType):
        return cx.unknown(type)
    return Scalar(type.kind, element, type.dtype)


def common_shape(cx: Context, tensors: Sequence[Tensor]) -> Shape | None:
    shapes = [tensor.shape for tensor in tensors if tensor.shape is not None]
    if len(tensors) > max(len(shapes), 1):
        cx.may_fail(UNRANKED)
    for shape in shapes[1:]:
        shapes[0] = cx.require_same_shape(shapes[0], shape, f"the operands of `{cx.op.name}`")
    return shapes[0] if shapes else None


def _check_dtypes(cx: Context) -> None:
    op = cx.op
    typed = op.operands[1:] if op.name == "arith.select" else op.operands
    if op.name == "arith.select" or not any(part in op.name for part in _CONVERTING):
        typed = [*typed, *op.results[:1]]
    if op.name not in _MIXING[1:]:
        cx.require_same_dtype(*map(dtype_of, typed), what=f"the values of `{op.name}`")


@ARITH.rule(*MEANINGS)
def arithmetic(cx: Context, *operands: Abstract) -> tuple[Abstract, ...]:
    op, seen = cx.op, [cx.read(operand) for operand in operands]
    _check_dtypes(cx)
    if isinstance(literal := op.attrs.get("value"), ir.Literal):
        is_tensor = isinstance(op.results[0].type, ir.TensorType)  # and not a vector
        return (Tensor.from_literal(literal) if is_tensor else cx.unknown(),)
    if op.name == "arith.select" and isinstance(seen[0], Scalar) and seen[0].value is not None:
        if not isinstance(seen[1], Scalar):
            return (cx.either(cx.flag(seen[0]), *operands[1:]),)
    if tensors := [each for each in seen if isinstance(each, Tensor)]:
        return _on_tensors(cx, tensors)
    values = [each.value if isinstance(each, Scalar) else None for each in seen]
    found = evaluated(cx, op, values)
    return tuple(as_value(cx, element, result.type) for element, result in zip(found, op.results))


def _on_tensors(cx: Context, tensors: list[Tensor]) -> tuple[Tensor, ...]:
    op, shape, results = cx.op, common_shape(cx, tensors), []
    for index, result in enumerate(op.results):
        found = Tensor(shape, dtype_of(result))
        if len(tensors) == len(op.operands) and tensors[0].dtype and found.dtype:
            function = deferred(cx, op.name, tensors[0].dtype, found.dtype, op, index)
            found = elementwise(found, function, *tensors)
        results.append(found)
    return tuple(results)


ARITH.retype(*(MEANINGS.keys() - {"arith.constant", "arith.select"}))(one_shape)
ARITH.retype("arith.constant")(Retyper.keep)


@ARITH.retype("arith.select")
def retype_select(rx: Retyper, op: Op) -> None:
    """A single condition chooses between tensors whose sizes may differ."""
    type = op.results[0].type
    if isinstance(op.operands[0].type, ir.TensorType):
        one_shape(rx, op)
    elif isinstance(type, ir.TensorType):
        yes, no = (type.with_shape(static_sizes(each, op.results[0])) for each in seen(rx, op)[1:])
        rx.give(op.results[0], yes.join(no))
        for index in (1, 2):
            rx.demand(op, index, yes.join(no))


@ARITH.fold("arith.select")
def fold_select(cx: FoldContext, condition: Scalar) -> Value | None:
    return cx.operands[1 if condition.value else 2] if condition.is_constant else None


ARITH.fold("arith.*", "math.*")(fold_sizes)
