"""Computes an op on constants, where its rule does not."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

from shapeinfer.protobuf import DTYPES, schemas
from shapeinfer.rules import (
    Op,
)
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
    ReduceSum ReduceSumSquare LayerNormalization Resize Softmax LogSoftmax ReduceLogSum
    ReduceLogSumExp Celu Elu Gelu HardSigmoid HardSwish LeakyRelu Mish PRelu Selu Softsign Conv
    GlobalAveragePool InstanceNormalization RMSNormalization AffineGrid
"""))  # fmt: skip
# Of these, the ones that add up their operands' elements, or products of them.
SUMS = frozenset(onnx("""
    CumSum Einsum Gemm MatMul Mean Sum ReduceL1 ReduceL2 ReduceMean ReduceSum ReduceSumSquare
    ReduceLogSum Conv GlobalAveragePool InstanceNormalization LayerNormalization RMSNormalization
"""))  # fmt: skip
CASTS = frozenset(onnx("Cast CastLike"))
# Either zero may be the larger one to these.
CHOICES = frozenset(onnx("Clip Max Min ReduceMax ReduceMin Relu"))
GRIDS = ("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric")  # of a Resize
# For these, our rules know every case in which runtimes agree. The reference would guess the rest.
ONLY_BY_RULE = frozenset(onnx("Range ConstantOfShape OneHot"))
MOST_COPIED = 2**23  # elements
LARGEST_TERM = 1e15  # float32 holds a sum of products of such numbers
LARGEST_EXPONENT = 300  # a double holds `exp` of the difference of two such numbers


def evaluated(op: Op, arrays: Sequence[Any]) -> list[Any] | None:
    """The results by onnx's reference implementation. An omitted operand is None."""
    given = [array for array in arrays if array is not None]
    is_known = op.name in EXACT or op.name in ROUNDED
    if not is_known or op.name in ONLY_BY_RULE or not _runtimes_agree(op, given):
        return None
    if not _is_quick(op, given) or _misleads_the_reference(op, given[0]):
        return None
    if op.name == "onnx.Resize" and _is_uniform(given[0]):
        return [np.full(given[-1], given[0].flat[0])]
    if op.name in ROUNDED:  # so that the answer is the nearest, which most runtimes give too
        wide = [a.astype("float64") if a is not None and a.dtype.kind == "f" else a for a in arrays]
        results = schemas.evaluate(op, wide)
        with np.errstate(over="ignore"):
            return results and [each.astype(given[0].dtype) for each in results]
    return schemas.evaluate(op, arrays)


def _runtimes_agree(op: Op, arrays: Sequence[Any]) -> bool:
    """Integers that go through doubles, NaNs to compare and repeated indices are left alone."""
    first = arrays[0]
    if op.name == "onnx.Resize":
        return _is_resized_alike(op, arrays)
    if op.name in ROUNDED and not all(each.size for each in arrays):
        return False  # the mean of nothing is 0 or NaN
    if op.name in SUMS and any(map(_may_overflow, arrays)):
        return False  # on a runtime, and not in the doubles that we compute with
    if op.name == "onnx.NonZero" and not first.ndim:
        return False  # onnxruntime takes a scalar for a list
    if op.name in CHOICES and any(map(_has_negative_zero, arrays)):
        return False
    if op.name == "onnx.Clip" and np.isinf(first).any():
        return False  # an omitted bound may be the largest finite number
    if op.name in ROUNDED:  # before opset 13, a Softmax flattens its input
        return first.dtype.kind == "f" and (not op.name.endswith("Softmax") or op.version >= 13)
    if op.name in ("onnx.Div", "onnx.Mod"):
        return first.dtype.kind == "f" or bool((first >= 0).all() and (arrays[1] > 0).all())
    if op.name in CASTS:
        return _is_cast_alike(op, arrays)
    if op.name in ("onnx.ScatterND", "onnx.ScatterElements"):
        return op.attrs.get("reduction", "none") == "none" and _has_distinct_targets(op, arrays)
    if op.name == "onnx.Pad":
        return len(arrays) > 1 and op.attrs.get("mode", "constant") == "constant"
    if op.name in ("onnx.GatherElements", "onnx.GatherND"):  # which the reference lets wrap round
        axis = op.attrs.get("axis", 0) if op.name == "onnx.GatherElements" else slice(None)
        return bool(((arrays[1] >= 0) & (arrays[1] < np.max(first.shape[axis]))).all())
    return not any(each.dtype.kind == "f" and np.isnan(each).any() for each in arrays)


def _may_overflow(array: Any) -> bool:
    return array.dtype == "float32" and bool(
        (np.abs(array[np.isfinite(array)]) > LARGEST_TERM).any()
    )


def _has_negative_zero(array: Any) -> bool:
    return array.dtype.kind == "f" and bool(np.signbit(array[array == 0]).any())


def _misleads_the_reference(op: Op, first: Any) -> bool:
    """Some releases of onnx that we support get these wrong."""
    if op.name in ("onnx.Softplus", "onnx.LogSoftmax"):
        return bool((np.abs(first) > LARGEST_EXPONENT).any())
    if op.name == "onnx.Conv":
        return bool(op.attrs.get("auto_pad", "NOTSET") != "NOTSET")
    return op.name in ROUNDED and bool(op.attrs.get("noop_with_empty_axes"))


def _is_quick(op: Op, arrays: Sequence[Any]) -> bool:
    """The reference copies a convolution's input once for each element of the kernel."""
    if op.name == "onnx.Conv":
        image, kernel = arrays[:2]
        spans = zip(kernel.shape[2:], op.attrs.get("dilations") or [1] * kernel.ndim)
        return bool(image.size * prod(size * step for size, step in spans) <= MOST_COPIED)
    return op.name != "onnx.Einsum" or len(arrays) <= 2  # more may need a loop over every index


def _is_cast_alike(op: Op, arrays: Sequence[Any]) -> bool:
    """A double may be rounded twice on its way to a half."""
    target = DTYPES.get(op.attrs["to"]) if op.name == "onnx.Cast" else None
    name = target.numpy_name if target else len(arrays) > 1 and arrays[1].dtype.name
    return bool(name) and (name != "float16" or arrays[0].dtype.name == "float32")


def is_out_of_range(array: Any, dtype: Any) -> Any:
    """Where a float has no integer of this numpy dtype, so that each machine makes one up."""
    if array.dtype.kind != "f" or dtype.kind not in "iu":
        return np.zeros(array.shape, bool)
    limits, wide = np.iinfo(dtype), array.astype("float64")
    return ~((wide >= limits.min) & (wide < limits.max + 1))


def _is_uniform(array: Any) -> bool:
    return bool(array.size and (array == array.flat[0]).all())


def _is_resized_alike(op: Op, arrays: Sequence[Any]) -> bool:
    """To given sizes. Which element is nearest depends on rounding, unless all are the same."""
    image, sizes, attrs = arrays[0], arrays[-1], op.attrs
    grid = attrs.get("coordinate_transformation_mode", "half_pixel")
    policy = attrs.get("keep_aspect_ratio_policy", "stretch")
    if len(op.operands) < 4 or sizes.dtype.kind != "i" or sizes.shape != (image.ndim,):
        return False
    if grid not in GRIDS or policy != "stretch" or attrs.get("antialias") or "axes" in attrs:
        return False
    if attrs.get("mode", "nearest") == "nearest" or image.dtype.kind != "f":
        return _is_uniform(image)
    return all(old == new or new > 1 for old, new in zip(image.shape, sizes))


def _has_distinct_targets(op: Op, arrays: Sequence[Any]) -> bool:
    indices = arrays[1]
    if not indices.size or (indices < 0).any():
        return False
    if op.name == "onnx.ScatterND":
        rows = indices.reshape(-1, indices.shape[-1])
        return len(np.unique(rows, axis=0)) == len(rows)
    axis = op.attrs.get("axis", 0)
    return bool(np.diff(np.sort(indices, axis), axis=axis).all())
