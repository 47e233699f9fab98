"""Constants and literals."""

from dataclasses import replace
from typing import Any

from shapeinfer.dialects import Rewriter, ir
from shapeinfer.rules import NONE, Abstract, Context, Items, Op, Scalar, Tensor, Value
from transfer_functions.torch import TORCH
from transfer_functions.torch.types import NONE_TYPE


@TORCH.rule("constant.int", "constant.bool", "constant.number", "constant.str", "constant.device")
def constant(cx: Context, *, value: Any) -> Any:
    return value


@TORCH.rule("constant.float")
def constant_float(cx: Context, *, value: float) -> float:
    return value


@TORCH.rule("constant.none")
def constant_none(cx: Context) -> None:
    return None


@TORCH.rule("vtensor.literal", "tensor.literal")
def literal(cx: Context, *, value: Tensor) -> Tensor:
    """The attribute's builtin type can only say how the elements are stored."""
    declared = cx.result_types[0]
    dtype = declared.dtype if isinstance(declared, ir.TensorType) else None
    return value if dtype in (None, value.dtype) else value.with_dtype(dtype)


@TORCH.builds_constants
def build_constant(
    rewriter: Rewriter, before: Op | ir.Block, value: Abstract, type: ir.Type
) -> Value | None:
    if isinstance(value, Tensor) and isinstance(type, ir.TensorType):
        return _build_tensor(rewriter, before, value, type)
    if isinstance(value, Items) and isinstance(type, ir.ListType):
        return _build_list(rewriter, before, value, type)
    if value == NONE and isinstance(type, ir.OptionalType):
        none = rewriter.constant(before, NONE, NONE_TYPE)
        return none and rewriter.cast(before, none, type)
    attrs: dict[str, Any] = {}
    if value == NONE and type == NONE_TYPE:
        kind = hint = "none"
    elif isinstance(value, Scalar) and isinstance(type, ir.ScalarType) and type.kind == value.kind:
        kind = value.kind
        attrs["value"] = number = bool(value.value) if kind == "bool" else value.value
        if kind == "number" or (isinstance(number, int) and not -(2**63) <= number < 2**63):
            return None
        hint = {"int": f"int{number}", "bool": str(number).lower()}.get(kind, kind)
    else:
        return None
    name = f"torch.constant.{kind}"
    return rewriter.build(before, name, [], [type], attrs, hint=hint, checks=False).results[0]


def _build_tensor(
    rewriter: Rewriter, before: Op | ir.Block, value: Tensor, type: ir.TensorType
) -> Value | None:
    array, dtype = value.array, value.dtype
    if array is None or array.dtype == object or (type.shape, type.dtype) != (array.shape, dtype):
        return None
    element = f"si{dtype.bits}" if dtype and dtype.kind == "int" else None
    literal = ir.Literal(
        ir.TensorType(ir.BUILTIN, type.shape, dtype, element=element), lambda: array
    )
    types, attrs = [replace(type, mutable=False)], {"value": literal}
    op = rewriter.build(before, "torch.vtensor.literal", [], types, attrs, hint="cst", checks=False)
    if type.mutable:
        op = rewriter.build(before, "torch.copy.to_tensor", op.results, [type], checks=False)
    return op.results[0]


def _build_list(
    rewriter: Rewriter, before: Op | ir.Block, value: Items, type: ir.ListType
) -> Value | None:
    items = [rewriter.constant(before, each, type.element) for each in value.items or ()]
    if value.items is None or None in items:
        return None
    name, operands = "torch.prim.ListConstruct", list(filter(None, items))
    return rewriter.build(before, name, operands, [type], hint="list", checks=False).results[0]
