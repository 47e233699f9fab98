"""TOSA ops that provably change nothing."""

from collections.abc import Sequence
from math import copysign

from shapeinfer.dialects import ir
from shapeinfer.rules import Dim, FoldContext, Ranked, Tensor, Value
from transfer_functions.mlir import TOSA
from transfer_functions.mlir.tensor.reshaping import unreshaped
from transfer_functions.mlir.tosa.results import names

# The element that each op leaves every other alone with. A float's -0 plus 0 would be 0.
_NEUTRAL = {
    "tosa.add": -0.0,
    "tosa.sub": 0.0,
    "tosa.mul": 1.0,
    "tosa.bitwise_or": 0.0,
    "tosa.logical_or": 0.0,
    "tosa.logical_and": 1.0,
}


def _unchanged(cx: FoldContext, known: Ranked, at: int = 0) -> Value | None:
    """The operand, if the result has its very shape and type of elements."""
    operand, result = cx.operands[at], cx.result
    types = operand.type, cx.op.results[0].type
    if len({each.with_shape(None) for each in types if isinstance(each, ir.TensorType)}) != 1:
        return None
    same = isinstance(result, Ranked) and result.shape == known.shape
    return operand if same and not cx.may_fail else None


@TOSA.fold(*names("identity slice tile pad concat cast"))
@TOSA.fold(*names("reduce_all reduce_any reduce_max reduce_min reduce_sum reduce_product"))
def fold_same_shape(cx: FoldContext, input: Ranked) -> Value | None:
    """One that ignores NaNs need not give back the only element."""
    return None if "IGNORE" in str(cx.op.attrs.get("nan_mode")) else _unchanged(cx, input)


@TOSA.fold("tosa.reshape")
def fold_reshape(cx: FoldContext) -> Value | None:
    return unreshaped(cx, ["tosa.reshape"])


@TOSA.fold("tosa.transpose")
def fold_transpose(cx: FoldContext, input: Ranked, perms: Sequence[int]) -> Value | None:
    moved = [axis for axis in perms if axis < input.rank and input.shape[axis] != 1]
    return _unchanged(cx, input) if moved == sorted(moved) else None


@TOSA.fold("tosa.reverse")
def fold_reverse(cx: FoldContext, input: Ranked, *, axis: int) -> Value | None:
    return _unchanged(cx, input) if input.shape[axis : axis + 1] == (1,) else None


def _is_neutral(cx: FoldContext, tensor: Ranked) -> bool:
    """Only a constant that is written as one element is looked into: weights are never decoded."""
    wanted, array = _NEUTRAL[cx.op.name], tensor.array
    if array is None or array.dtype.kind not in "bif" or not array.size:
        return False
    element = array.flat[0]
    return bool(element == wanted) and (
        array.dtype.kind != "f" or copysign(1, element) == copysign(1, wanted)
    )


def _is_splat(value: Value) -> bool:
    attrs = value.op.attrs if value.op and value.op.name == "tosa.const" else {}
    return any(isinstance(each, ir.Literal) and each.is_splat for each in attrs.values())


@TOSA.fold(*_NEUTRAL)
def fold_broadcast(
    cx: FoldContext, input1: Ranked, input2: Ranked, shift: Dim | Tensor = 0
) -> Value | None:
    """TOSA has no op for a broadcast: it is written as the addition of zeros, or the like."""
    operands = input1, input2
    for kept in () if shift != 0 else (0,) if cx.op.name == "tosa.sub" else (0, 1):
        if _is_splat(cx.operands[1 - kept]) and (found := _unchanged(cx, operands[kept], kept)):
            if _is_neutral(cx, operands[1 - kept]):
                return found
    return None
