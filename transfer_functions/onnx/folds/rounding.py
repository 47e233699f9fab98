"""Whether what runtimes do differently on a constant could change more than last bits.

A rounded float is tried a little lower and higher. An infinity that is cast to an integer is tried
as each kind of machine has it. The constants that follow are computed for every such variant. The
op may be folded unless the variants come to differ by a whole step, and that reaches live values.

A half that needs rounding is never folded. A runtime may keep it as float32, and the difference is
more than last bits once it is multiplied by a position, say, and its cosine taken.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from shapeinfer.dialects import Rewriter
from shapeinfer.rules import NONE, Op, Value
from transfer_functions.common.constants import numbers_in
from transfer_functions.common.libraries import np
from transfer_functions.onnx.folds.evaluating import (
    CASTS,
    EXACT,
    ROUNDED,
    evaluated,
    is_out_of_range,
)
from transfer_functions.onnx.halves import if_held, widened
from transfer_functions.onnx.node_inputs import onnx

STEPS = frozenset(onnx("Ceil Floor Mod Round Sign"))  # as are all ops that give no floats
ARITHMETIC = frozenset(onnx("Add Div Mod Mul Sqrt Sub"))
LAST_BITS = 4  # by how many units in the last place two runtimes may differ
SEARCHED = 256  # ops after the one in question
DEPTH = 16  # of the constants beside them that are computed for the purpose

Variants = Sequence[Any]  # three arrays, of which the first is ours


def may_differ(op: Op, array: Any) -> bool:
    is_half = array.dtype == "float16"
    return op.name not in EXACT or op.name in CASTS or (is_half and op.name in ARITHMETIC)


def depends_on_the_runtime(rewriter: Rewriter, op: Op, operands: Sequence[Any], array: Any) -> bool:
    with np.errstate(all="ignore"):
        if array.dtype == "float16" and if_held(_unrounded(op, operands, array)) is None:
            return True
        variants = _variants(op, operands[0], array)
    return not _agree(variants) and _Trial(rewriter, op.results[0], variants).shows()


def _unrounded(op: Op, operands: Sequence[Any], array: Any) -> Any:
    """The result on a runtime that keeps halves as float32."""
    if operands[0] is None:
        return array
    if op.name in CASTS:
        return operands[0]
    if any(each is None and value.name for each, value in zip(operands, op.operands)):
        return array  # so the op's rule has found it, which knows only what needs no rounding
    return (evaluated(op, list(map(widened, operands))) or [array])[0]


def _variants(op: Op, source: Any, array: Any) -> Variants:
    if op.name in CASTS and source is not None:
        if (wild := is_out_of_range(source, array.dtype)).any():
            limits = np.iinfo(array.dtype)
            ends = (array.dtype.type(each) for each in (limits.min, limits.max, 0))
            return [np.where(wild, each, array) for each in ends]
    if op.name in EXACT or array.dtype.kind != "f":
        return [array] * 3
    error = np.nan_to_num(LAST_BITS * np.spacing(np.abs(array))) * ~_is_exact(op, source, array)
    return [array, (array - error).astype(array.dtype), (array + error).astype(array.dtype)]


def _is_exact(op: Op, source: Any, array: Any) -> Any:
    """The elements on which all implementations agree."""
    if op.name in ("onnx.Mean", "onnx.Sum") and len(op.operands) <= 2:
        return np.ones(array.shape, bool)  # one addition has one order, and halving is exact
    if op.name == "onnx.Log" and source is not None:
        fraction, exponent = np.frexp(source)
        twos = (exponent - 1).astype(array.dtype) * array.dtype.type(np.log(2))
        return (fraction == 0.5) & (array == twos)  # where buckets of positions have their edges
    if op.name in ("onnx.Range", "onnx.CumSum", "onnx.ReduceSum") and source is not None:
        whole = (source == np.round(source)).all() and np.abs(source).sum() < 2**11
        return (array == np.round(array)) & (whole or op.name == "onnx.Range")
    return np.zeros(array.shape, bool)


def _agree(variants: Variants) -> bool:
    ours, *others = variants
    return all(each is ours or np.array_equal(ours, each, equal_nan=True) for each in others)


class _Trial:
    def __init__(self, rewriter: Rewriter, start: Value, variants: Variants) -> None:
        self._rewriter, self._start = rewriter, start
        self._found: dict[Value, Variants | None] = {start: variants}

    def shows(self) -> bool:
        pending = [(self._start, not self._is_float(self._start))]  # and whether by whole steps
        for value, by_steps in pending:
            for user in dict.fromkeys(user for user, _ in self._rewriter.uses(value)):
                if user.name in ("onnx.Shape", "onnx.Size"):
                    continue
                result = user.results[0] if len(user.results) == 1 and not user.regions else None
                variants = result and self._of(result, DEPTH)
                if not variants and by_steps:
                    return True
                if not result or (_agree(variants) if variants else self._is_live(user, value)):
                    continue
                steps = by_steps or user.name in STEPS or not self._is_float(result)
                if (steps and not variants) or len(pending) > SEARCHED:
                    return True
                if (result, steps) not in pending:
                    pending.append((result, steps))
        return False

    def _is_float(self, value: Value) -> bool:
        dtype = getattr(self._rewriter.known(value), "dtype", None)
        return bool(dtype and dtype.is_float)

    def _is_live(self, op: Op, value: Value) -> bool:
        """Whether the op mixes the value with an input's contents. A dynamic size is not that."""
        others = (each for each in op.operands if each is not value and not self._found.get(each))
        sources = (getattr(self._rewriter.known(each), "data", None) for each in others)
        return not all(data and not data.unknown for data in sources)

    def _of(self, value: Value, depth: int) -> Variants | None:
        if value not in self._found:
            self._found[value] = self._computed(value, depth)
        return self._found[value]

    def _computed(self, value: Value, depth: int) -> Variants | None:
        op, known = value.op, self._rewriter.known(value)
        if known == NONE:
            return [None] * 3
        if op and depth and len(op.results) == 1 and (op.name in EXACT or op.name in ROUNDED):
            if depth == DEPTH or numbers_in(known) is None:
                operands = [self._of(each, depth - 1) for each in op.operands]
                if None in operands:
                    return None
                results = [evaluated(op, arrays) for arrays in zip(*filter(None, operands))]
                return [each[0] for each in results if each] if all(results) else None
        array = numbers_in(known)
        return None if array is None else [array] * 3
