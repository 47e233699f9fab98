"""A side of an `If` that fails at the given sizes.

onnxruntime checks both sides when it loads a model, and would refuse the whole of it. So that side
becomes a few nodes which load, and which fail just as surely when they are run.
"""

from shapeinfer.dialects import ir
from shapeinfer.protobuf import DTYPES, FAMILY
from shapeinfer.rules import DType, FoldContext, Op, Tensor, Value, dtypes
from transfer_functions.common.libraries import np
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.node_inputs import in_mlir

FAILS = "fails_at_these_sizes"
_CODE_OF = {dtype: code for code, dtype in DTYPES.items()}


@ONNX.fold("onnx.If")
def failing_side(cx: FoldContext) -> Op | None:
    op, rewriter = cx.op, cx.rewriter
    results = [rewriter.known(result) for result in op.results]
    kinds = [each.dtype for each in results if isinstance(each, Tensor) and each.dtype in _CODE_OF]
    if in_mlir(rewriter) or not rewriter.function.public or len(kinds) < len(results):
        return None
    for block in (block for region in op.regions for block in region.blocks):
        *nodes, last = rewriter.ops_in(block)
        ends = [each for each in nodes if (step := rewriter.step(each)) and step.ends]
        if ends and not ends[0].results[0].name.startswith(FAILS):
            failure = _failure(cx, last)
            casts = [_cast(cx, last, failure, each) for each in kinds if each]
            rewriter.set_operands(last, casts)
            for node in nodes:
                rewriter.erase(node)
            return op
    return None


def _failure(cx: FoldContext, before: Op) -> Value:
    """An element of an empty table. Its index is the condition, so that no optimiser sees it."""
    empty = ir.Literal(ir.TensorType(ir.BUILTIN, (0,), dtypes.FLOAT32), lambda: np.zeros(0, "f"))
    table = _node(cx, before, "Constant", [], value=empty)
    table.type = ir.TensorType(FAMILY, (0,), dtypes.FLOAT32)
    index = _cast(cx, before, cx.operands[0], dtypes.INT64)
    return _typed(cx, _node(cx, before, "Gather", [table, index]), dtypes.FLOAT32)


def _cast(cx: FoldContext, before: Op, value: Value, dtype: DType) -> Value:
    return _typed(cx, _node(cx, before, "Cast", [value], to=_CODE_OF[dtype]), dtype)


def _typed(cx: FoldContext, value: Value, dtype: DType) -> Value:
    """It has the condition's shape. No run makes it, so that nothing else would give it a type."""
    condition = cx.rewriter.known(cx.operands[0])
    rank = condition.rank if isinstance(condition, Tensor) else None
    value.type = ir.TensorType(FAMILY, None if rank is None else (1,) * rank, dtype)
    return value


def _node(cx: FoldContext, before: Op, name: str, operands: list[Value], **attrs: object) -> Value:
    anything = ir.TensorType(FAMILY, None, None)
    made = cx.rewriter.build(before, f"onnx.{name}", operands, [anything], attrs, hint=FAILS)
    made.version, made.label, made.results[0].trust = cx.op.version, made.results[0].name, "hint"
    return made.results[0]
