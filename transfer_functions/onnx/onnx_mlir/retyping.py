"""Writes constants, and writes types back with as few casts as can be.

onnx-mlir's ops take any types that are true, whatever their neighbours have.
"""

from dataclasses import replace

from shapeinfer.dialects import Retyper, Rewriter, ir
from shapeinfer.rules import Abstract, Op, Value
from transfer_functions.common.constants import numbers_in
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.node_inputs import CUSTOM


@ONNX.builds_constants
def build_constant(
    rewriter: Rewriter, before: Op | ir.Block, known: Abstract, type: ir.Type
) -> Value | None:
    if not (isinstance(type, ir.TensorType) and type.family is ir.BUILTIN):
        return None
    if (array := numbers_in(known)) is None or array.shape != type.shape:
        return None
    attrs = {"value": ir.Literal(type, lambda: array)}
    made = rewriter.build(before, "onnx.Constant", [], [type], attrs, hint="cst", checks=False)
    return made.results[0]


@ONNX.retype(CUSTOM)
def outside_op(rx: Retyper, op: Op) -> None:
    rx.freely(op)


@ONNX.retype("onnx.Return")
def at_least_as_exact(rx: Retyper, op: Op) -> None:
    """An operand may say more than the signature. Where it says less, so does the signature."""
    rewriter = rx.rewriter
    types = rewriter.function.result_types
    for index, (value, wanted) in enumerate(zip(op.operands, types)):
        if isinstance(wanted, ir.TensorType) and isinstance(value.type, ir.TensorType):
            common = wanted.join(value.type)
            if common != wanted and rewriter.owns_signature and wanted.is_compatible(value.type):
                types[index] = common
                rewriter.signature_changed()
            if common == types[index]:
                rx.accept(op, index)


@ONNX.retype("onnx.LayoutTransform")
def with_its_layout(rx: Retyper, op: Op) -> None:
    """Only a ranked type can hold the layout, so it comes with the rank."""
    rx.freely(op)
    layout = op.attrs.get("target_layout")
    for result in op.results if isinstance(layout, ir.Raw) else ():
        type = result.type
        if isinstance(type, ir.TensorType) and type.shape is not None and not type.encoding:
            rx.give(result, replace(type, encoding=op.attrs["target_layout"].text))
