"""Reductions and scans: their shapes, and their elements."""

from collections.abc import Collection, Sequence
from math import prod
from typing import Any

from shapeinfer.rules import Context, Dim, DType, Ratio, Shape, Span, Survey, Tensor, dims
from transfer_functions.common.elements import ADD, AND, MAXIMUM, MINIMUM, OR, Kernel, compute
from transfer_functions.common.libraries import np
from transfer_functions.common.spans import held, on_line

LARGE = 1 << 16  # elements; a constant with more is most likely a splat


def reduced(shape: Shape, axes: Collection[int], keepdim: bool) -> Shape:
    """`axes` are counted from the front."""
    if keepdim:
        return tuple(1 if axis in axes else size for axis, size in enumerate(shape))
    return tuple(size for axis, size in enumerate(shape) if axis not in axes)


def reduced_somewhere(cx: Context, shape: Shape, count: int, keepdim: bool) -> Shape:
    """The shape after `count` different axes are reduced, where we cannot tell which."""
    cx.may_fail("the axes that it reduces are not known")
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

    def span(survey: Survey, result: Tensor, operand: Tensor) -> Span | None:
        each, shape = survey.of(operand), survey.shape(operand) or ()
        count = dims.product(shape[axis] for axis in axes)
        if kernel.numeric == "add":
            return _of_sums(survey, each, count, count, result.dtype)
        is_picked = kernel in (MINIMUM, MAXIMUM) and survey.facts.proves(dims.less(0, count))
        return each.thinned if is_picked else None

    made = _with_folded_elements(cx, kernel, result, operand, axes)
    return made.bounded(span, operand) if _are_integers(operand) else made


def _are_integers(operand: Tensor) -> bool:
    return operand.shape is not None and operand.dtype is not None and operand.dtype.is_integer


def _of_sums(survey: Survey, each: Span, fewest: Dim, most: Dim, dtype: DType | None) -> Span:
    """Of so many terms. How large a sum of bounded contents can get is up to the sizes."""
    if each.free and each[:2] == Span.of_dtype(dtype)[:2]:
        return each
    low = (fewest if survey.facts.proves(dims.at_least(each.low, 0)) else most) * each.low
    high = (fewest if survey.facts.proves(dims.at_least(0, each.high)) else most) * each.high
    if not (isinstance(each.low, int) and isinstance(each.high, int)) and fewest != most:
        low, high = dims.minimum(low, each.low), dims.maximum(high, each.high)
    return held(survey, Span(low, high), dtype)


def _with_folded_elements(
    cx: Context, kernel: Kernel, result: Tensor, operand: Tensor, axes: Collection[int]
) -> Tensor:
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

    def span(survey: Survey, result: Tensor, operand: Tensor) -> Span | None:
        each, shape = survey.of(operand), survey.shape(operand) or ()
        if kernel is not ADD:
            return each.thinned if kernel in (MINIMUM, MAXIMUM) else None
        if not each.is_constant:
            return _of_sums(survey, each, 1, shape[axis], result.dtype)
        steps = [each.low if at == axis else 0 for at in range(len(shape))]
        return held(survey, on_line(survey, shape, each.low, steps), result.dtype)

    made = operand.computed(
        lambda array: getattr(np, str(kernel.numeric)).accumulate(array, axis, array.dtype),
        operand,
        symbolic=lambda array: _on_objects(cx, kernel, operand.dtype).accumulate(array, axis),
    )
    return made.bounded(span, operand) if _are_integers(operand) else made
