"""Ops that combine the elements along some axes."""

from collections.abc import Callable, Sequence
from typing import Any

from shapeinfer.rules import Context, Ranked, Tensor, dims, dtypes
from transfer_functions.common import elements
from transfer_functions.common.elements import Kernel
from transfer_functions.common.emptiness import require_filled
from transfer_functions.common.libraries import np
from transfer_functions.common.overflow import WHOLE_DOUBLES
from transfer_functions.common.reductions import folded, reduced, reduced_somewhere, scanned
from transfer_functions.common.unchecked import UNKNOWN_ARGUMENT
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.node_inputs import length_of, onnx

# Each with the kernel that gives its elements, where they are followed.
REDUCTIONS = {
    "ReduceSum": elements.ADD,
    "ReduceProd": elements.MUL,
    "ReduceMax": elements.MAXIMUM,
    "ReduceMin": elements.MINIMUM,
    "ReduceMean ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceSumSquare": None,
}
ACCUMULATING = (elements.ADD, elements.MUL)  # onnxruntime does these in float64, even on integers


def _in_any_order(kernel: Kernel, data: Tensor) -> Tensor:
    """The tensor, with its elements only if the order in which they are combined cannot matter."""
    dtype = data.dtype
    if dtype is None or not (dtype.is_float or kernel in ACCUMULATING):
        return data

    def small_and_whole(array: Any) -> Any:
        magnitudes = np.abs(array.astype("float64"))
        total = getattr(np, str(kernel.numeric)).reduce(magnitudes, None)
        if dtype.is_float:
            return (
                array
                if total <= 2 ** np.finfo(array.dtype).nmant and np.all(array % 1 == 0)
                else None
            )
        return array if total < min(WHOLE_DOUBLES, dtype.limits[1] + 1) else None

    return data.computed(small_and_whole, data, symbolic=lambda array: array).with_bounds(
        data.bounds
    )


def reduction(kernel: Kernel | None) -> Callable[..., Tensor]:
    def infer(
        cx: Context,
        data: Ranked,
        axes: Sequence[int] = (),
        *,
        keepdims: bool = True,
        noop_with_empty_axes: bool = False,
    ) -> Tensor:
        """`axes` is an attribute before opset 18, and for ReduceSum before 13."""
        chosen = {cx.normalize_axis(axis, data.rank) for axis in axes}
        if not (chosen or noop_with_empty_axes):
            chosen = set(range(data.rank))
        result = data.with_shape(reduced(data.shape, chosen, keepdims))
        if kernel is None:
            return result
        exact = (
            elements.through_doubles(cx, kernel, data.dtype) if kernel in ACCUMULATING else kernel
        )
        return folded(cx, exact, result, _in_any_order(kernel, data), chosen)

    return infer


def reduction_of_unknowns(
    cx: Context,
    data: Tensor,
    axes: Tensor | Sequence[int] = (),
    *,
    keepdims: bool = True,
    noop_with_empty_axes: bool = False,
) -> Tensor:
    if data.shape is None:
        return data.with_shape(None if axes or keepdims or noop_with_empty_axes else ())
    assert isinstance(axes, Tensor)
    if keepdims:
        return data.with_shape(1 if size == 1 else cx.unknown_size() for size in data.shape)
    return data.with_shape(reduced_somewhere(cx, data.shape, length_of(cx, axes), keepdims))


for names, kernel in REDUCTIONS.items():
    ONNX.rule(*onnx(names), dtype_from="data", otherwise=reduction_of_unknowns)(reduction(kernel))


def arg_extreme(function: str) -> Callable[..., Tensor]:
    def infer(
        cx: Context,
        data: Ranked,
        *,
        axis: int = 0,
        keepdims: bool = True,
        select_last_index: bool = False,
    ) -> Tensor:
        axis = cx.normalize_axis(axis, data.rank)
        others = reduced(data.shape, [axis], False)
        require_filled(cx, (data.shape[axis],), f"the size of dim {axis}", unless_empty=others)

        def places(array: Any) -> Any:
            if np.any(array != array):
                return None  # runtimes differ on NaN
            ordered = np.flip(array, axis) if select_last_index else array
            found = getattr(np, function)(ordered, axis, keepdims=keepdims)
            return array.shape[axis] - 1 - found if select_last_index else found

        result = Tensor(reduced(data.shape, [axis], keepdims), dtypes.INT64).computed(places, data)
        return result.between(0, dims.maximum(data.shape[axis] - 1, 0))

    return infer


def cumulative(kernel: Kernel) -> Callable[..., Tensor]:
    def infer(
        cx: Context,
        x: Tensor,
        axis: int | Tensor,
        *,
        exclusive: bool = False,
        reverse: bool = False,
    ) -> Tensor:
        if x.shape is None or isinstance(axis, Tensor):
            cx.may_fail(UNKNOWN_ARGUMENT)
            return x.without_data()
        axis = cx.normalize_axis(axis, len(x.shape))
        if exclusive or reverse or x.dtype is dtypes.FLOAT16:  # which may be kept as float32
            return x.without_data()
        return scanned(cx, kernel, x, axis)

    return infer


ONNX.rule("onnx.ArgMax", dtype_from=dtypes.INT64)(arg_extreme("argmax"))
ONNX.rule("onnx.ArgMin", dtype_from=dtypes.INT64)(arg_extreme("argmin"))
ONNX.rule("onnx.CumSum", dtype_from="x")(cumulative(elements.ADD))
ONNX.rule("onnx.CumProd", dtype_from="x")(cumulative(elements.MUL))
