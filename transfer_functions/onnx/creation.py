"""Ops that make a tensor from sizes, bounds or chance."""

from collections.abc import Sequence
from typing import Any

from shapeinfer.rules import Context, Dim, Ranked, Ratio, Tensor, dims, dtypes
from transfer_functions.common import elements
from transfer_functions.common.elements import compute, filled, mapped
from transfer_functions.common.libraries import np
from transfer_functions.common.ranks import shape_at_rank
from transfer_functions.common.reshaping import in_shape
from transfer_functions.common.slicing import range_length
from transfer_functions.common.spans import counting
from transfer_functions.common.unchecked import UNKNOWN_ARGUMENT, UNRANKED
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.codes import FLOAT, INT32, dtype_of_code
from transfer_functions.onnx.node_inputs import length_of, one_dtype, onnx, size_in


def constant_of_unknown_shape(cx: Context, input: Tensor, *, value: Tensor | None = None) -> Tensor:
    shape = None if input.static_shape is None else cx.unknown_shape(length_of(cx, input))
    return Tensor(shape, value.dtype if value else dtypes.FLOAT32)


@ONNX.rule("onnx.ConstantOfShape", otherwise=constant_of_unknown_shape)
def constant_of_shape(cx: Context, input: Sequence[Dim], *, value: Tensor | None = None) -> Tensor:
    if value is None:
        return filled(cx, Tensor(input, dtypes.FLOAT32), 0)
    return mapped(cx, elements.IDENTITY, value.with_shape(input), in_shape(value, ()))


@ONNX.rule("onnx.Range", "com.microsoft.Range", dtype_from="start")
def range_(cx: Context, start: Tensor, limit: Tensor, delta: Tensor | None = None) -> Tensor:
    dtype = one_dtype(cx, start, limit, delta)
    delta = delta or filled(cx, Tensor((), dtype), 1)
    bounds = [
        each.elements if each.static_shape in ((), (1,)) else None for each in (start, limit, delta)
    ]
    if dtype is None or None in bounds:
        cx.may_fail(UNKNOWN_ARGUMENT)
        return Tensor([cx.data_dependent()], dtype)
    first, end, step = (each[0] for each in bounds if each)
    if not dtype.is_integer:
        result = Tensor([_float_count(cx, first, end, step)], dtype)
        if not all(isinstance(each, float) and each.is_integer() for each in (first, step)):
            return result  # runtimes add the steps up or multiply them, and round differently
        if dtype.numpy_name is None or isinstance(end, Ratio):
            return result
        if max(abs(first), abs(end)) > 2 ** np.finfo(dtype.numpy_name).nmant:
            return result  # as they do with whole steps that the dtype cannot tell apart
    else:
        result = Tensor([range_length(cx, *map(cx.simplify, (first, end, step)))], dtype)
    count = result.static_shape
    result = result.computed(
        lambda begin, stride: begin + stride * np.arange(*count or ()),
        start,
        delta,
        symbolic=lambda *_: _steps(cx, result, first, step),
    )
    return counting(result, first, step)


def _steps(cx: Context, result: Tensor, first: Dim, step: Dim) -> object:
    (count,) = result.static_shape or ()
    return np.fromiter((first + step * index for index in range(count)), object, count)


def _float_count(cx: Context, *bounds: float | Ratio) -> Dim:
    """`ceil((limit - start) / delta)`, which onnxruntime computes in float64."""
    start, limit, delta = bounds
    if delta == 0:
        cx.fail("the step must not be 0")
    span = compute(cx, elements.SUB, dtypes.FLOAT64, limit, start)
    steps = compute(cx, elements.TRUE_DIV, dtypes.FLOAT64, span, delta)
    count = compute(cx, elements.CEIL, dtypes.FLOAT64, steps, result=dtypes.INT64)
    return cx.data_dependent() if count is None else cx.simplify(dims.maximum(count, 0))


@ONNX.rule("onnx.EyeLike")
def eye_like(cx: Context, input: Tensor, *, dtype: int | None = None, k: int = 0) -> Tensor:
    shape = shape_at_rank(cx, input, 2, "the input")
    result = Tensor(shape, dtype_of_code(cx, dtype) if dtype else input.dtype)
    rows, columns = result.static_shape or (0, 0)
    return result.computed(lambda: np.eye(rows, columns, k))


@ONNX.rule("onnx.OneHot", dtype_from="values")
def one_hot(
    cx: Context, indices: Ranked, depth: Dim | float | Tensor, values: Tensor, *, axis: int = -1
) -> Tensor:
    axis = cx.normalize_axis(axis, indices.rank + 1)
    classes = int(depth) if isinstance(depth, float) else size_in(cx, depth)
    cx.require_at_least(classes, 1, "the depth")
    if values.shape is None:
        cx.may_fail(UNRANKED)
    else:
        cx.require_exactly(dims.product(values.shape), 2, "the number of values")
    result = values.with_shape([*indices.shape[:axis], classes, *indices.shape[axis:]])

    def spread(off_and_on: Any, places: Any) -> Any:
        if places.dtype.kind != "i" or not isinstance(classes, int):
            return None
        at = places[..., None]
        hot = np.where(at < 0, at + classes, at) == np.arange(classes)
        return off_and_on[np.moveaxis(hot, -1, axis).astype(int)]

    return result.moved(spread, values, indices, sources=1)


@ONNX.rule("onnx.RandomNormal", "onnx.RandomUniform", effects=True)
def random(cx: Context, *, shape: Sequence[int], dtype: int = FLOAT) -> Tensor:
    return Tensor(shape, dtype_of_code(cx, dtype))


@ONNX.rule(*onnx("RandomNormalLike RandomUniformLike Bernoulli"), effects=True)
def random_like(cx: Context, input: Tensor, *, dtype: int | None = None) -> Tensor:
    return input.with_dtype(dtype_of_code(cx, dtype) if dtype else input.dtype)


@ONNX.rule("onnx.Multinomial", effects=True)
def multinomial(cx: Context, input: Tensor, *, dtype: int = INT32, sample_size: int = 1) -> Tensor:
    batch, classes = shape_at_rank(cx, input, 2, "the input")
    cx.require_at_least(batch, 1, "the batch")
    cx.require_at_least(classes, 1, "the number of classes")
    return Tensor([batch, sample_size], dtype_of_code(cx, dtype))


@ONNX.rule("onnx.Dropout", dtype_from="data")
def dropout_with_typed_mask(cx: Context, data: Tensor) -> tuple[Tensor, Tensor]:
    return data, data.without_data()


@ONNX.rule("onnx.Dropout", since=10, dtype_from=("data", dtypes.BOOL))
def dropout_with_bool_mask(cx: Context, data: Tensor) -> tuple[Tensor, Tensor]:
    return data, data.with_dtype(dtypes.BOOL)


@ONNX.rule("onnx.Dropout", since=12, dtype_from=("data", dtypes.BOOL), effects=True)
@ONNX.rule("com.microsoft.BiasDropout", dtype_from=("data", dtypes.BOOL), effects=True)
def dropout(cx: Context, data: Tensor) -> tuple[Tensor, Tensor]:
    """From here on an operand can switch training on."""
    return data.without_data(), data.with_dtype(dtypes.BOOL)
