"""An op whose results no input can change becomes constants, unless the file would swell."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

from shapeinfer.dialects import ir
from shapeinfer.rules import (
    NONE,
    FoldContext,
    Op,
    Tensor,
    Value,
    dims,
)
from transfer_functions.common.constants import LONGEST_LIST, most_in_text, numbers_in
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.folds.building import (
    can_hold,
    constant,
    is_written_back,
)
from transfer_functions.onnx.folds.evaluating import (
    EXACT,
    ROUNDED,
    evaluated,
)
from transfer_functions.onnx.folds.rounding import depends_on_the_runtime
from transfer_functions.onnx.node_inputs import in_mlir

# Without them, a model would no longer be quantised.
QUANTIZING = frozenset(["QuantizeLinear", "DequantizeLinear", "DynamicQuantizeLinear"])


def is_quantizing(op: Op) -> bool:
    return op.name.rpartition(".")[2] in QUANTIZING


@ONNX.fold("onnx.*")
def to_constants(cx: FoldContext) -> list[Value] | None:
    op, rewriter = cx.op, cx.rewriter
    if not (op.operands and op.results) or op.regions:
        return None
    is_closed = all(
        each.op and not each.op.operands and not each.op.regions for each in op.operands
    )
    if not is_closed and (cx.may_fail or not getattr(cx.result, "data", None)):
        return None
    rule, results = rewriter.rule(op), [rewriter.known(each) for each in op.results]
    tensors = [each for each in results if isinstance(each, Tensor) and each.dtype]
    if not (rule and rule.is_pure and is_written_back(cx)) or len(tensors) < len(results):
        return None
    if is_quantizing(op) or _starts_a_loop(cx) or not all(_is_storable(cx, t) for t in tensors):
        return None
    arrays = [None if cx.may_fail else numbers_in(each) for each in tensors]
    is_news = any(array is None for array in arrays)
    if is_news and not (is_closed and (arrays := _evaluated(cx, tensors))):
        return None
    if _rounding_matters(cx, arrays):
        return None
    if is_news and any(_may_bear_on_shapes(*pair) for pair in zip(tensors, arrays)):
        rewriter.solve_again()
    return [constant(cx, array, result) for array, result in zip(arrays, op.results)]


def _starts_a_loop(cx: FoldContext) -> bool:
    """torch-mlir drops the exit of a loop that starts on a literal."""
    uses = (use for result in cx.op.results for use in cx.rewriter.uses(result))
    return bool(cx.op.written_as) and any((user.name, n) == ("onnx.Loop", 1) for user, n in uses)


def _is_storable(cx: FoldContext, result: Tensor) -> bool:
    """Within the budget, or else no larger than the weights that it replaces."""
    dtype = result.dtype
    if dtype is None or dtype.numpy_name is None or not can_hold(cx, dtype):
        return False
    if (shape := result.static_shape) is None:
        return cx.op.name == "onnx.NonZero" and _count(cx.operands[0]) <= cx.budget // 8
    count, weights = prod(shape), [each for each in cx.operands if _count(each) > LONGEST_LIST]
    widens_a_weight = cx.op.name == "onnx.Cast" and any(_is_narrow(each, dtype) for each in weights)
    if count <= (most_in_text(cx) if in_mlir(cx.rewriter) else cx.budget):
        return not widens_a_weight
    if in_mlir(cx.rewriter):
        return False
    freed = (each for each in weights if len(cx.rewriter.uses(each)) == 1)
    return count * dtype.bits * len(cx.op.results) <= sum(map(_bits_in_the_model, freed))


def _literal(value: Value) -> ir.Literal | None:
    found = value.op.attrs.get("value") if value.op and not value.op.operands else None
    return found if isinstance(found, ir.Literal) else None


def _count(value: Value) -> int:
    literal = _literal(value)
    return prod(dims.numbers(literal.type.shape or ()) or ()) if literal else 0


def _bits_in_the_model(value: Value) -> int:
    literal = _literal(value)
    if literal is None or literal.is_external or literal.type.dtype is None:
        return 0
    return _count(value) * literal.type.dtype.bits


def _is_narrow(weight: Value, wanted: ir.DType) -> bool:
    """Whether it has been stored in fewer bits on purpose."""
    literal = _literal(weight)
    dtype = literal.type.dtype if literal else None
    return bool(
        dtype and wanted.is_float and 8 <= dtype.bits < wanted.bits and dtype.kind != "bool"
    )


def _operands(cx: FoldContext) -> list[Any]:
    return [_elements(cx, each) for each in cx.operands]


def _elements(cx: FoldContext, value: Value) -> Any:
    """Past the budget, a weight is read only from the model itself, where it is at hand anyway."""
    literal = _literal(value)
    if literal is None:
        return numbers_in(cx.rewriter.known(value))
    if _count(value) > cx.budget and _bits_in_the_model(value) and not in_mlir(cx.rewriter):
        return literal.load()
    return numbers_in(Tensor.from_literal(literal))


def _evaluated(cx: FoldContext, wanted: Sequence[Tensor]) -> list[Any]:
    """The results, if they have the types that the op's rule has inferred."""
    if cx.op.name not in EXACT and cx.op.name not in ROUNDED:
        return []
    arrays, known = _operands(cx), cx.rewriter.operands_at(cx.op)
    if any(array is None and each != NONE for array, each in zip(arrays, known)):
        return []
    found = evaluated(cx.op, arrays) or []
    fits = len(found) == len(wanted) and all(map(_has_type, found, wanted))
    return found if fits else []


def _has_type(array: Any, tensor: Tensor) -> bool:
    is_alike = tensor.dtype is not None and array.dtype.name == tensor.dtype.numpy_name
    return is_alike and tensor.static_shape in (None, array.shape)


def _rounding_matters(cx: FoldContext, arrays: Sequence[Any]) -> bool:
    if cx.op.name in EXACT and cx.op.name not in ("onnx.Cast", "onnx.CastLike"):
        return False
    if len(arrays) > 1:
        return any(array.dtype.kind in "fc" for array in arrays)
    return depends_on_the_runtime(cx.rewriter, cx.op, _operands(cx), arrays[0])


def _may_bear_on_shapes(known: Tensor, array: Any) -> bool:
    """Whether the solver, which did not know these elements, might do more with them."""
    is_list = array.ndim <= 1 and array.size <= 8
    return known.static_shape is None or array.dtype.kind != "f" or is_list
