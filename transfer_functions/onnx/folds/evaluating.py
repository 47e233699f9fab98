"""Computes an op on constants, where its rule does not, and tells whether rounding could matter."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from shapeinfer.dialects import Rewriter, ir
from shapeinfer.protobuf import DTYPES, schemas
from shapeinfer.rules import (
    Abstract,
    Op,
    Tensor,
    Value,
)
from transfer_functions.common.constants import numbers_in
from transfer_functions.common.libraries import np
from transfer_functions.onnx.node_inputs import onnx

# Ops whose floats are the same on every machine.
EXACT = frozenset(onnx("""
    Abs Add Cast CastLike Ceil Clip Div Floor Max Min Mod Mul Neg Relu Round Sign Sqrt Sub Where
    And Equal Greater GreaterOrEqual IsInf IsNaN Less LessOrEqual Not Or Xor ReduceMax ReduceMin
    Concat ConstantOfShape DepthToSpace Expand EyeLike Flatten Gather GatherElements GatherND
    Identity Pad Reshape ScatterElements ScatterND Slice SpaceToDepth Split Squeeze Tile Transpose
    Trilu Unsqueeze ArgMax ArgMin NonZero OneHot
"""))  # fmt: skip
# Those that two runtimes may round differently, in the last bits.
ROUNDED = frozenset(onnx("""
    Acos Acosh Asin Asinh Atan Atanh Cos Cosh Erf Exp Log Pow Reciprocal Sigmoid Sin Sinh Softplus
    Tan Tanh CumSum Einsum Gemm MatMul Mean Sum Range ReduceL1 ReduceL2 ReduceMean ReduceProd
    ReduceSum ReduceSumSquare
"""))  # fmt: skip
# Where last bits can decide a whole step, as they do wherever floats give integers.
STEPS = frozenset(onnx("Ceil Floor Mod Round Sign"))
# For these, our rules know every case in which runtimes agree. The reference would guess the rest.
ONLY_BY_RULE = frozenset(onnx("Range ConstantOfShape OneHot"))
LAST_BITS = 4  # by how many units in the last place two runtimes may differ
SEARCHED = 64  # ops after a rounded one


def stored_elements(value: Value) -> Any:
    """Of a constant of any size."""
    literal = value.op.attrs.get("value") if value.op and value.op.name == "onnx.Constant" else None
    return literal.load() if isinstance(literal, ir.Literal) else None


def evaluated(op: Op, arrays: Sequence[Any]) -> list[Any] | None:
    """The results by onnx's reference implementation. An omitted operand is None."""
    given = [array for array in arrays if array is not None]
    is_known = op.name in EXACT or op.name in ROUNDED
    if not is_known or op.name in ONLY_BY_RULE or not _runtimes_agree(op, given):
        return None
    if op.name in ROUNDED:  # so that the answer is the nearest, which most runtimes give too
        wide = [a.astype("float64") if a is not None and a.dtype.kind == "f" else a for a in arrays]
        results = schemas.evaluate(op, wide)
        with np.errstate(over="ignore"):
            return results and [each.astype(given[0].dtype) for each in results]
    return schemas.evaluate(op, arrays)


def _runtimes_agree(op: Op, arrays: Sequence[Any]) -> bool:
    """Integers that go through doubles, NaNs in a comparison and repeated indices are left alone."""
    first = arrays[0]
    if op.name in ROUNDED:
        return first.dtype.kind == "f"
    if op.name in ("onnx.Div", "onnx.Mod"):
        return first.dtype.kind == "f" or bool((first >= 0).all() and (arrays[1] > 0).all())
    if op.name in ("onnx.Cast", "onnx.CastLike"):
        return _is_cast_alike(op, arrays)
    if op.name in ("onnx.ScatterND", "onnx.ScatterElements"):
        return op.attrs.get("reduction", "none") == "none" and _has_distinct_targets(op, arrays)
    if op.name == "onnx.Pad":
        return len(arrays) > 1 and op.attrs.get("mode", "constant") == "constant"
    if op.name in ("onnx.GatherElements", "onnx.GatherND"):  # which the reference lets wrap round
        axis = op.attrs.get("axis", 0) if op.name == "onnx.GatherElements" else slice(None)
        return bool(((arrays[1] >= 0) & (arrays[1] < np.max(first.shape[axis]))).all())
    return not any(each.dtype.kind == "f" and np.isnan(each).any() for each in arrays)


def _is_cast_alike(op: Op, arrays: Sequence[Any]) -> bool:
    source = arrays[0]
    target = DTYPES.get(op.attrs["to"]) if op.name == "onnx.Cast" else None
    name = target.numpy_name if target else len(arrays) > 1 and arrays[1].dtype.name
    if not name or source.dtype.kind != "f" or np.dtype(name).kind not in "iu":
        return bool(name) and (source.dtype.name, name) != ("float64", "float16")
    limits = np.iinfo(name)
    return bool(((source >= limits.min) & (source < limits.max)).all())


def _has_distinct_targets(op: Op, arrays: Sequence[Any]) -> bool:
    indices = arrays[1]
    if not indices.size or (indices < 0).any():
        return False
    if op.name == "onnx.ScatterND":
        rows = indices.reshape(-1, indices.shape[-1])
        return len(np.unique(rows, axis=0)) == len(rows)
    axis = op.attrs.get("axis", 0)
    return bool(np.diff(np.sort(indices, axis), axis=axis).all())


def decides_a_step(rewriter: Rewriter, op: Op, operands: Sequence[Any], array: Any) -> bool:
    """Whether another runtime's last bits could change an integer that is made from this result.

    It looks at the constants and sizes that follow, with the result a little lower and higher.
    """
    error = LAST_BITS * np.spacing(np.abs(array)) * ~_is_exact(op, operands, array)
    if not np.nan_to_num(error).any():
        return False
    with np.errstate(all="ignore"):
        error = np.nan_to_num(error).astype(array.dtype)
        pending = [(op.results[0], [array, array - error, array + error])]
    for value, variants in pending:
        for user in dict.fromkeys(user for user, _ in rewriter.uses(value)):
            others = [rewriter.known(each) for each in user.operands if each is not value]
            if user.regions or not user.results or not all(map(_is_fixed, others)):
                continue
            found = [_with(rewriter, user, value, each) for each in variants]
            dtype = getattr(rewriter.known(user.results[0]), "dtype", None)
            if len(pending) > SEARCHED:
                return True
            if dtype and dtype.is_float and user.name not in STEPS:
                pending.append((user.results[0], found))
            elif user.name not in ("onnx.Shape", "onnx.Size"):
                if found[0] is None or not all(np.array_equal(found[0], each) for each in found):
                    return True
    return False


def _is_exact(op: Op, operands: Sequence[Any], array: Any) -> Any:
    """The elements on which all implementations agree."""
    if op.name == "onnx.Log" and operands[0] is not None:
        fraction, exponent = np.frexp(operands[0])
        twos = (exponent - 1).astype(array.dtype) * array.dtype.type(np.log(2))
        return (fraction == 0.5) & (array == twos)  # where buckets of positions have their edges
    if op.name == "onnx.Range":
        return array == np.round(array)  # the rule gives them only where they are held whole
    return np.zeros(array.shape, bool)


def _is_fixed(known: Abstract) -> bool:
    """Whether no input's contents bear on it."""
    return not isinstance(known, Tensor) or bool(known.data and not known.data.unknown)


def _with(rewriter: Rewriter, op: Op, value: Value, array: Any) -> Any:
    """The op's first result, were this the value. None if that cannot be computed."""
    known = {each: rewriter.known(each) for each in op.operands}
    arrays = [array if each is value else numbers_in(known[each]) for each in op.operands]
    if any(a is None and isinstance(known[b], Tensor) for a, b in zip(arrays, op.operands)):
        return None
    return (evaluated(op, arrays) or [None])[0]
