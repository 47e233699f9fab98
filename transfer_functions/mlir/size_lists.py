"""Lists of sizes, positions and masks that are known, and become constants."""

from dataclasses import replace

from shapeinfer.dialects import ir
from shapeinfer.rules import Abstract, FoldContext, Ranked, Value
from transfer_functions.common.constants import known_literal, most_in_text

MOST_SIZES = 64  # an integer vector up to this length is folded into a constant


def known_sizes(known: Abstract) -> ir.Literal | None:
    is_list = isinstance(known, Ranked) and known.rank <= 1
    dtype = getattr(known, "dtype", None)
    return known_literal(known, MOST_SIZES) if is_list and dtype and dtype.kind == "int" else None


def _known_table(cx: FoldContext) -> ir.Literal | None:
    """Positions or a mask. One number throughout is cheaper to fill in than to store."""
    dtype = getattr(cx.result, "dtype", None)
    if dtype is None or dtype.kind not in ("int", "bool"):
        return None
    table = known_literal(cx.result, most_in_text(cx))
    array = table.load() if table else None
    return table if array is not None and array.size and array.min() != array.max() else None


def fold_sizes(cx: FoldContext) -> Value | None:
    """A destination is better left to be filled in place."""
    op = cx.op
    if len(op.results) != 1 or not (op.operands or op.regions) or cx.may_fail:
        return None
    [result] = op.results
    type = result.type
    if not isinstance(type, ir.TensorType) or type.encoding or not cx.rewriter.is_used(result):
        return None
    if op.name in ("linalg.fill", "tensor.cast") or type.family.buffers:
        return None
    if (sizes := known_sizes(cx.result) or _known_table(cx)) is None:
        return None
    value = replace(sizes, type=type.with_shape(sizes.type.shape))
    return cx.build("arith.constant", [], value.type, {"value": value}, hint="cst")
