"""Lists of sizes that are known, and become constants."""

from dataclasses import replace

from shapeinfer.dialects import ir
from shapeinfer.rules import Abstract, FoldContext, Value
from transfer_functions.common.constants import known_vector

MOST_SIZES = 64  # an integer vector up to this length is folded into a constant


def known_sizes(known: Abstract) -> ir.Literal | None:
    dtype = getattr(known, "dtype", None)
    return known_vector(known, MOST_SIZES) if dtype and dtype.kind == "int" else None


def fold_sizes(cx: FoldContext) -> Value | None:
    """Only lists of sizes become constants. A destination is better left to be filled in place."""
    op = cx.op
    if len(op.results) != 1 or not (op.operands or op.regions) or cx.may_fail:
        return None
    [result] = op.results
    type = result.type
    if not isinstance(type, ir.TensorType) or type.encoding or not cx.rewriter.is_used(result):
        return None
    if op.name in ("linalg.fill", "tensor.cast") or (sizes := known_sizes(cx.result)) is None:
        return None
    value = replace(sizes, type=type.with_shape(sizes.type.shape))
    return cx.build("arith.constant", [], value.type, {"value": value}, hint="cst")
