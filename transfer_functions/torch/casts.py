"""Ops that change a value's static type and nothing else, and which types the others may have."""

from dataclasses import replace

from shapeinfer.dialects import Retyper, Rewriter, ir
from shapeinfer.rules import NONE, Abstract, Context, Dim, Maybe, Op, Scalar, Tensor, Value
from transfer_functions.common.unchecked import UNRANKED
from transfer_functions.torch import TORCH
from transfer_functions.torch.promotion import category, dtype_of_code


@TORCH.rule("tensor_static_info_cast", casts=True)
def static_info_cast(cx: Context, operand: Abstract) -> Abstract:
    return operand


@TORCH.rule("derefine")
def derefine(cx: Context, operand: Abstract) -> Abstract:
    return operand


@TORCH.rule("prim.unchecked_cast")
def unchecked_cast(cx: Context, x: Abstract) -> Abstract:
    if x == NONE:
        return cx.unknown()
    return x.value if isinstance(x, Maybe) else x


@TORCH.rule("copy.to_tensor", "copy.to_vtensor")
def copy(cx: Context, operand: Tensor) -> Tensor:
    return operand


@TORCH.rule("overwrite.tensor.contents", writes="overwritten")
def overwrite(cx: Context, value: Tensor, overwritten: Tensor) -> None:
    if value.shape is None or overwritten.shape is None:
        cx.may_fail(UNRANKED)
    else:
        cx.require_same_shape(value.shape, overwritten.shape, "the value and what it overwrites")


@TORCH.rule("aten.can_cast")
def can_cast(cx: Context, from_: Dim, to: Dim) -> Scalar:
    """No write lowers the kind of a dtype: complex, float, integer, bool."""
    source, target = dtype_of_code(cx, from_), dtype_of_code(cx, to)
    if source is None or target is None or "quantized" in (source.kind, target.kind):
        return Scalar.flag(1 if from_ == to else cx.data_dependent(0, 1))
    return Scalar.flag(int(category(source) <= category(target)))


@TORCH.builds_casts
def build_cast(rewriter: Rewriter, before: Op | ir.Block, value: Value, type: ir.Type) -> Value:
    name = "tensor_static_info_cast" if isinstance(type, ir.TensorType) else "derefine"
    made = rewriter.build(before, f"torch.{name}", [value], [type], hint="cast", checks=False)
    return made.results[0]


# These verify with any types that are true, even where we have no rule for them.
_FREE = "aten.* prim.* prims.* quantized.* quantized_decomposed.* torchvision.* valsem.* operator"
TORCH.retype(*_FREE.split())(Retyper.freely)

# Their types are checked against a class, a container, a slot or an attribute.
_FIXED = "prim.CallMethod prim.GetAttr prim.SetAttr prim.DictConstruct slot vtensor.literal"
TORCH.retype(*_FIXED.split(), "global_slot.get", "global_slot.set")(Retyper.keep)
TORCH.retype("prim.If.yield", "prim.Loop.condition")(Retyper.keep)  # the op around them has a route


def with_mutability(type: ir.Type, mutable: bool) -> ir.Type:
    return replace(type, mutable=mutable) if isinstance(type, ir.TensorType) else type


@TORCH.retype("copy.to_tensor", "copy.to_vtensor")
def retype_copy(rx: Retyper, op: Op) -> None:
    rx.refine(*op.results)
    rx.demand(op, 0, with_mutability(op.results[0].type, op.name.endswith("vtensor")))


@TORCH.retype("overwrite.tensor.contents")
def retype_overwrite(rx: Retyper, op: Op) -> None:
    rx.accept(op, 1)
    rx.demand(op, 0, with_mutability(op.operands[1].type, False))
