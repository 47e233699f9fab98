"""An op whose results no input can change becomes constants, unless the file would swell."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from shapeinfer.rules import (
    NONE,
    Abstract,
    FoldContext,
    Op,
    Tensor,
    Value,
)
from transfer_functions.common.constants import numbers_in
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.folds.building import (
    constant,
    is_written_back,
)
from transfer_functions.onnx.folds.evaluating import (
    EXACT,
    ROUNDED,
    evaluated,
)
from transfer_functions.onnx.folds.rounding import depends_on_the_runtime, may_differ
from transfer_functions.onnx.folds.swelling import (
    bits_in_the_model,
    count_of,
    is_storable,
    note_stored,
    stored_in,
)
from transfer_functions.onnx.node_inputs import in_mlir, in_torch_mlir

# Without them, a model would no longer be quantised.
QUANTIZING = frozenset(["QuantizeLinear", "DequantizeLinear", "DynamicQuantizeLinear"])


def is_quantizing(op: Op) -> bool:
    return op.name.rpartition(".")[2] in QUANTIZING


@ONNX.fold("onnx.*")
def to_constants(cx: FoldContext, *operands: Abstract) -> list[Value] | None:
    results = cx.results
    if not (operands and results):
        return None
    if _holds_sizes(results[0]) and not all(map(_holds_numbers, operands)):
        return None
    is_known = not cx.may_fail and getattr(results[0], "data", None)
    if not is_known and any(isinstance(x, Tensor) and x.static_shape is None for x in operands):
        return None
    op, rewriter = cx.op, cx.rewriter
    is_closed = all(map(_is_leaf, op.operands))
    if op.regions or not (is_closed or is_known):
        return None
    rule = rewriter.rule(op)
    tensors = [each for each in results if isinstance(each, Tensor) and each.dtype]
    if not (rule and rule.is_pure and is_written_back(cx)) or len(tensors) < len(results):
        return None
    if is_quantizing(op) or _starts_a_loop(cx) or not all(is_storable(cx, t) for t in tensors):
        return None
    arrays = [None if cx.may_fail else numbers_in(each) for each in tensors]
    is_news = any(array is None for array in arrays)
    if is_news and not (is_closed and (arrays := _evaluated(cx, tensors))):
        return None
    if _rounding_matters(cx, arrays):
        return None
    if is_news and any(_may_bear_on_shapes(*pair) for pair in zip(tensors, arrays)):
        rewriter.solve_again()
    constants = [constant(cx, array, result) for array, result in zip(arrays, op.results)]
    note_stored(cx, constants)
    return constants


def _holds_sizes(known: Abstract) -> bool:
    data = known.data if isinstance(known, Tensor) else None
    return bool(data and data.symbolic and not data.unknown) and numbers_in(known) is None


def _holds_numbers(known: Abstract) -> bool:
    """A rule may make a symbol even of these, as of an infinity that is cast to an integer."""
    return known == NONE or (isinstance(known, Tensor) and numbers_in(known) is not None)


def _is_leaf(value: Value) -> bool:
    maker = value.op
    return maker is not None and not (maker.operands or maker.regions)


def _starts_a_loop(cx: FoldContext) -> bool:
    """torch-mlir drops the exit of a loop that starts on a literal."""
    uses = (use for result in cx.op.results for use in cx.rewriter.uses(result))
    return in_torch_mlir(cx.op) and any((user.name, n) == ("onnx.Loop", 1) for user, n in uses)


def _operands(cx: FoldContext) -> list[Any]:
    return [_elements(cx, each) for each in cx.operands]


def _elements(cx: FoldContext, value: Value) -> Any:
    """Past the budget, a weight is read only from the model itself, where it is at hand anyway."""
    literal = stored_in(value)
    if literal is None:
        return numbers_in(cx.rewriter.known(value))
    if count_of(value) > cx.budget and bits_in_the_model(value) and not in_mlir(cx.rewriter):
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
    if not may_differ(cx.op, arrays[0]):
        return False
    if len(arrays) > 1:
        return any(array.dtype.kind in "fc" for array in arrays)
    return depends_on_the_runtime(cx.rewriter, cx.op, _operands(cx), arrays[0])


def _may_bear_on_shapes(known: Tensor, array: Any) -> bool:
    """Whether the solver, which did not know these elements, might do more with them."""
    is_list = array.ndim <= 1 and array.size <= 8
    return known.static_shape is None or array.dtype.kind != "f" or is_list
