"""Reductions and scans: their shapes, and their elements."""

from collections.abc import Collection, Sequence
from math import prod
from typing import Any

from shapeinfer.rules import Context, DType, Ratio, Shape, Tensor, dims
from transfer_functions.common.elements import ADD, AND, MAXIMUM, MINIMUM, OR, Kernel, compute
from transfer_functions.common.libraries import np

LARGE = 1 << 16  # elements; a constant with more is most likely a splat


def reduced(shape: Shape, axes: Collection[int], keepdim: bool) -> Shape:
    """`axes` are counted from the front."""
    if keepdim:
        return tuple(1 if axis in axes else size for axis, size in enumerate(shape))
    return tuple(size for axis, size in enumerate(shape) if axis not in axes)


def reduced_somewhere(cx: Context, shape: Shape, count: int, keepdim: bool) -> Shape:
    """The shape after `count` different axes are reduced, where we cannot tell which."""
    cx.may_fail()
    if count > len(shape):
        cx.fail(f"{count} dims cannot be reduced in a tensor of rank {len(shape)}")
    if count in (0, len(shape)):
        return reduced(shape, range(count), keepdim)
    if keepdim:
        return tuple(1 if size == 1 else cx.unknown_size() for size in shape)
    choices = (shape[axis : axis + count + 1] for axis in range(len(shape) - count))
    return tuple(sizes[0] if len(set(sizes)) == 1 else cx.unknown_size() for sizes in choices)


def _on_objects(cx: Context, kernel: Kernel, dtype: DType | None) -> Any:
    return np.frompyfunc(lambda a, b: dtype and compute(cx, kernel, dtype, a, b), 2, 1)


def folded(
    cx: Context, kernel: Kernel, result: Tensor, operand: Tensor, axes: Collection[int]
) -> Tensor:
    """`result`, whose elements are the operand's combined along these axes.

    The kernel is `ADD`, `MUL`, `MINIMUM`, `MAXIMUM`, or a logical or bitwise one. The operand
    must have the result's dtype already.
    """
    if operand.data is None:
        return result
    if prod(operand.data.shape) > LARGE:
        return _folded_compactly(kernel, result, operand, operand.data.shape, axes)
    shape = result.static_shape

    def numeric(array: Any) -> Any:
        ufunc = getattr(np, str(kernel.numeric))
        return ufunc.reduce(array, tuple(axes), array.dtype, keepdims=True).reshape(shape)

    def symbolic(array: Any) -> Any:
        rounds = result.dtype and result.dtype.is_float and kernel.numeric in ("add", "multiply")
        if rounds and prod(array.shape[axis] for axis in axes) > 2:
            if not all(map(_is_natural, array.flat)):
                return None  # only of those does the total bound each part, in whatever order
        for axis in axes:
            array = _on_objects(cx, kernel, result.dtype).reduce(array, axis, keepdims=True)
        return array.reshape(shape)

    return result.computed(numeric, operand, symbolic=symbolic)


def _is_natural(element: Ratio | float) -> bool:
    exact = Ratio.of(element)
    return exact.bottom == 1 and exact.error == 0 and dims.bounds(exact.top)[0] >= 0


def _folded_compactly(
    kernel: Kernel, result: Tensor, operand: Tensor, shape: Sequence[int], axes: Collection[int]
) -> Tensor:
    """Reads an axis along which the operand was broadcast only once, so a splat costs nothing."""

    def numeric(array: Any) -> Any:
        repeats = prod(shape[axis] // array.shape[axis] for axis in axes)
        keepdims = result.rank == operand.rank
        ufunc = getattr(np, str(kernel.numeric))
        once = ufunc.reduce(array, tuple(axes), array.dtype, keepdims=keepdims)
        if repeats == 1 or kernel in (MINIMUM, MAXIMUM, AND, OR):
            return once
        # How a long sum of floats is rounded depends on its order.
        return once * np.int64(repeats) if kernel is ADD and array.dtype.kind == "i" else None

    return result.mapped(numeric, operand)


def scanned(cx: Context, kernel: Kernel, operand: Tensor, axis: int) -> Tensor:
    """The running results of such a kernel along an axis, in the operand's dtype."""
    return operand.computed(
        lambda array: getattr(np, str(kernel.numeric)).accumulate(array, axis, array.dtype),
        operand,
        symbolic=lambda array: _on_objects(cx, kernel, operand.dtype).accumulate(array, axis),
    )
