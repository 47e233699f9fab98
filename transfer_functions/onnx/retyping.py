"""Writes types back into imported MLIR, for the ops that have regions or make sequences."""

from dataclasses import replace
from functools import reduce

from shapeinfer.rules import Abstract, Items, Op, Retyper, Tensor, Value, ir, retype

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
    if all(user.carrier or user.name in takers for user, _ in uses):
        rx.give(value, type)
        for user, index in uses:
            rx.accept(user, index)
            if user.name == RETURN:
                rewriter.function.result_types[index] = type
                rewriter.program.signature_changed(rewriter.function)


def _static(like: ir.TensorType, tensor: Tensor) -> ir.TensorType:
    if tensor.shape is None:
        return like.with_shape(None)
    return like.with_shape(tuple(size if isinstance(size, int) else None for size in tensor.shape))


@retype(
    "onnx.Identity", "onnx.Scan", "onnx.SequenceConstruct", "onnx.SequenceErase",
    "onnx.SequenceInsert", "onnx.SequenceMap", "onnx.SplitToSequence",
)  # fmt: skip
def any_types(rx: Retyper, op: Op) -> None:
    if op.carrier:
        rx.accept(op)
        _refine(rx, *op.results)
        for block in (block for region in op.regions for block in region.blocks if block.ops):
            rx.accept(block.ops[-1])
            _refine(rx, *block.args)


def _is_tensor(*values: Value) -> bool:
    return all(isinstance(value.type, ir.TensorType) for value in values)


@retype("onnx.If")
def retype_if(rx: Retyper, op: Op) -> None:
    """torch-mlir makes a `prim.If` of it, whose branches must yield the results' types."""
    any_types(rx, op)
    if op.carrier and op not in rx.rewriter.solution.skipped:
        lasts = [block.ops[-1] for region in op.regions for block in region.blocks if block.ops]
        for index, result in enumerate(op.results):
            yields = [(last, index) for last in lasts if index < len(last.operands)]
            if _is_tensor(result, *(last.operands[index] for last, _ in yields)):
                rx.tie([result], yields)


@retype("onnx.Loop")
def retype_loop(rx: Retyper, op: Op) -> None:
    """Likewise, what a `prim.Loop` carries has one type all the way round."""
    any_types(rx, op)
    if op.carrier and op not in rx.rewriter.solution.skipped:
        body = op.regions[0].blocks[0]
        carried = zip(op.results, body.args[2:], op.operands[2:], body.ops[-1].operands[1:])
        for index, (result, arg, *uses) in enumerate(carried):
            if _is_tensor(result, arg, *uses):
                rx.tie([result, arg], [(op, index + 2), (body.ops[-1], index + 1)])
