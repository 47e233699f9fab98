"""Writes types back into imported MLIR, for the ops that have regions or make sequences."""

from dataclasses import replace
from functools import reduce

from shapeinfer.dialects import Retyper, ir
from shapeinfer.rules import Abstract, Items, Op, Tensor, Value
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.node_inputs import in_mlir, in_torch_mlir

TERMINATOR, RETURN = "torch.operator_terminator", "func.return"


def _refine(rx: Retyper, *values: Value) -> None:
    rx.refine(*values)
    for value in values:
        if value.trust == "doubt" and (mended := _mended(value.type, rx.rewriter.known(value))):
            _give_list(rx, value, mended)


def _mended(stated: ir.Type, known: Abstract) -> ir.Type | None:
    """The true type of a list whose stated one is false."""
    if not (isinstance(stated, ir.ListType) and isinstance(known, Items)):
        return None
    if not isinstance(element := stated.element, ir.TensorType):
        return None
    items = [known.element] if known.element else known.items or ()
    types = [_static(element, each) for each in items if isinstance(each, Tensor)]
    if all(element.join(each) == element for each in types):
        return None
    return replace(stated, element=reduce(ir.TensorType.join, types))


def _give_list(rx: Retyper, value: Value, type: ir.Type) -> None:
    """There is no cast between lists, so every user must take the new type."""
    rewriter, uses = rx.rewriter, rx.rewriter.uses(value)
    takers = (TERMINATOR, RETURN) if rewriter.owns_signature else (TERMINATOR,)
    if all(user.written_as or user.name in takers for user, _ in uses):
        rx.give(value, type)
        for user, index in uses:
            rx.accept(user, index)
            if user.name == RETURN:
                rewriter.function.result_types[index] = type
                rewriter.signature_changed()


def _static(like: ir.TensorType, tensor: Tensor) -> ir.TensorType:
    if tensor.shape is None:
        return like.with_shape(None)
    return like.with_shape(tuple(size if isinstance(size, int) else None for size in tensor.shape))


@ONNX.retype(
    "onnx.Identity", "onnx.If", "onnx.Loop", "onnx.Scan", "onnx.SequenceConstruct",
    "onnx.SequenceErase", "onnx.SequenceInsert", "onnx.SequenceMap", "onnx.SplitToSequence",
)  # fmt: skip
def any_types(rx: Retyper, op: Op) -> None:
    """torch-mlir makes its own branches and loops of these, so there a route has one type."""
    if in_mlir(rx.rewriter):
        _refine(rx, *op.results)
        for block in (block for region in op.regions for block in region.blocks if block.ops):
            rx.accept(block.ops[-1])
            _refine(rx, *block.args)
        (rx.freely if in_torch_mlir(op) else rx.accept)(op)
