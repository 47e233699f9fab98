"""The bridges between torch's types and the builtin ones."""

from shapeinfer.dialects import Retyper
from shapeinfer.rules import Abstract, Context, Op, Scalar, Tensor
from transfer_functions.mlir import TORCH_C
from transfer_functions.mlir.op_parts import result_dtype
from transfer_functions.mlir.type_steps import one_shape


@TORCH_C.rule("torch_c.to_builtin_tensor", "torch_c.from_builtin_tensor")
def convert_tensor(cx: Context, operand: Tensor) -> Tensor:
    """A builtin integer has no sign and no quantization, so only the widths must agree."""
    source, target = operand.dtype, result_dtype(cx)
    if source and target and source is not target:
        stored = all(each.kind in ("int", "uint", "quantized") for each in (source, target))
        if (stored and source.bits == target.bits) or "other" in (source.kind, target.kind):
            return operand.with_dtype(target)
    return operand


@TORCH_C.rule(*(f"torch_c.{way}_{type}" for way in ("to", "from") for type in ("i1", "i64", "f64")))
def convert_number(cx: Context, operand: Scalar) -> Scalar:
    return operand


@TORCH_C.rule(
    "torch_c.generator_to_i64", "torch_c.i64_to_generator", "torch_c.get_next_seed", effects=True
)
def seed(cx: Context) -> Abstract:
    return cx.unknown()


@TORCH_C.retype("torch_c.to_builtin_tensor", "torch_c.from_builtin_tensor")
def retype_conversion(rx: Retyper, op: Op) -> None:
    one_shape(rx, op)
