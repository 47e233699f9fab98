"""A float16 element is known only if it needs no rounding.

On a CPU, onnxruntime computes halves as float32, and does not round between one op and the next.
"""

from typing import Any

from shapeinfer.rules import Context, DType, Tensor, dims, dtypes
from transfer_functions.common import elements
from transfer_functions.common.elements import Kernel
from transfer_functions.common.libraries import np

_CHOICES = (elements.SELECT, elements.MINIMUM, elements.MAXIMUM)  # which never round


def widened(array: Any) -> Any:
    return array.astype("float32") if array is not None and array.dtype == "float16" else array


def if_held(array: Any) -> Any:
    """The array, if a half holds each of its elements. Otherwise None."""
    if array is None or array.dtype.kind == "c":
        return None
    with np.errstate(over="ignore"):
        return array if np.array_equal(array.astype("float16"), array, equal_nan=True) else None


def mapped(cx: Context, kernel: Kernel, result: Tensor, *operands: Tensor) -> Tensor:
    if result.dtype is not dtypes.FLOAT16 or kernel in _CHOICES:
        return elements.mapped(cx, kernel, result, *operands)
    wide = kernel._replace(numeric=lambda *xs: if_held(kernel.on_arrays(*map(widened, xs))))
    return elements.mapped(cx, wide, result, *operands)


def cast(cx: Context, tensor: Tensor, dtype: DType | None) -> Tensor:
    def one(value: Any) -> Any:
        return value if dims.is_symbolic(value) or if_held(np.array(value)) is not None else None

    if dtype is dtypes.FLOAT16 and tensor.dtype is not dtype and tensor.data:
        tensor = tensor.without_data().mapped(if_held, tensor, symbolic=one)
    return elements.cast(cx, tensor, dtype)
