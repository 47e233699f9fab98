"""Which results are worth storing: each by itself, and all of them together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import prod

from shapeinfer.dialects import ir
from shapeinfer.rules import FoldContext, Tensor, Value, dims
from transfer_functions.common.constants import LONGEST_LIST, most_in_text
from transfer_functions.onnx.folds.building import can_hold
from transfer_functions.onnx.folds.evaluating import CASTS
from transfer_functions.onnx.node_inputs import in_mlir

BUDGETS = 64  # how many constants of the largest size one refinement may add


@dataclass
class _Ledger:
    """The constants that folds have made."""

    weightless: set[Value] = field(default_factory=set)  # from sizes and short lists alone
    added: dict[Value, int] = field(default_factory=dict)  # beyond what the file had: elements


def is_storable(cx: FoldContext, result: Tensor) -> bool:
    """Within the budget, or else no larger than the weights that it replaces."""
    dtype = result.dtype
    if dtype is None or dtype.numpy_name is None or not can_hold(cx, dtype):
        return False
    if (shape := result.static_shape) is None:
        return cx.op.name == "onnx.NonZero" and count_of(cx.operands[0]) <= cx.budget // 8
    count = prod(shape)
    if count <= _most(cx):
        widens = cx.op.name in CASTS and _widens_a_weight(cx, dtype)
        return not widens and _has_room(cx, count)
    if in_mlir(cx.rewriter):
        return False
    return count * dtype.bits * len(cx.op.results) <= sum(map(bits_in_the_model, _freed(cx)))


def _most(cx: FoldContext) -> int:
    return most_in_text(cx) if in_mlir(cx.rewriter) else cx.budget


def note_stored(cx: FoldContext, constants: Sequence[Value]) -> None:
    """These are about to replace the op."""
    ledger = _ledger(cx)
    if not any(_is_weight(cx, each) for each in cx.operands):
        ledger.weightless.update(constants)
    if _adds(cx, sum(map(count_of, constants))):
        ledger.added.update({each: count_of(each) for each in constants})


def _ledger(cx: FoldContext) -> _Ledger:
    return cx.rewriter.notes(_Ledger)


def _adds(cx: FoldContext, count: int) -> bool:
    """Small constants go uncounted, which keeps the ledger short."""
    if count <= max(_most(cx) // BUDGETS, LONGEST_LIST):
        return False
    return count > sum(count_of(each) for each in _freed(cx) if each not in _ledger(cx).added)


def _has_room(cx: FoldContext, count: int) -> bool:
    if not _adds(cx, count):
        return True
    ledger, room = _ledger(cx), BUDGETS * _most(cx) - count + sum(map(count_of, _freed(cx)))
    if sum(ledger.added.values()) > room:
        ledger.added = {each: n for each, n in ledger.added.items() if cx.rewriter.is_used(each)}
    is_full = sum(ledger.added.values()) > room
    if is_full:
        cx.rewriter.solve_again()  # for another try, once equal constants have become one
    return not is_full


def _freed(cx: FoldContext) -> list[Value]:
    """The operands whose room the result takes. One in a data file makes no room."""
    large = (each for each in cx.operands if count_of(each) > LONGEST_LIST)
    return [each for each in large if bits_in_the_model(each) and len(cx.rewriter.uses(each)) == 1]


def _is_weight(cx: FoldContext, value: Value) -> bool:
    return count_of(value) > LONGEST_LIST and value not in _ledger(cx).weightless


def _widens_a_weight(cx: FoldContext, wanted: ir.DType) -> bool:
    """Whether the operand has been stored in fewer bits on purpose."""
    literal = stored_in(cx.operands[0]) if _is_weight(cx, cx.operands[0]) else None
    dtype = literal.type.dtype if literal else None
    return bool(
        dtype and wanted.is_float and 8 <= dtype.bits < wanted.bits and dtype.kind != "bool"
    )


def stored_in(value: Value) -> ir.Literal | None:
    found = value.op.attrs.get("value") if value.op and not value.op.operands else None
    return found if isinstance(found, ir.Literal) else None


def count_of(value: Value) -> int:
    literal = stored_in(value)
    return prod(dims.numbers(literal.type.shape or ()) or ()) if literal else 0


def bits_in_the_model(value: Value) -> int:
    literal = stored_in(value)
    if literal is None or literal.is_external or literal.type.dtype is None:
        return 0
    return count_of(value) * literal.type.dtype.bits
