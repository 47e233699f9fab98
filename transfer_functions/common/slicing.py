"""Slices, ranges and single indices: sizes along one axis."""

from shapeinfer.rules import Context, Dim, Ranked, Span, Survey, Tensor, dims
from transfer_functions.common.reshaping import in_shape, with_size
from transfer_functions.common.spans import of_slice


def clamped_index(cx: Context, index: Dim, size: Dim, low: Dim, high: Dim) -> Dim:
    """A negative index counts from the end, once; then it is held between `low` and `high`."""
    if isinstance(index, int) and abs(index) >= dims.INT64_MAX // 2:  # "to the end"
        return high if index > 0 else low
    from_start = cx.simplify(dims.minimum(index, high))
    from_end = cx.simplify(dims.maximum(index + size, low))
    return cx.simplify(dims.select(cx.simplify(dims.at_least(index, 0)), from_start, from_end))


def range_length(cx: Context, start: Dim, end: Dim, step: Dim) -> Dim:
    """`len(range(start, end, step))`"""
    cx.require_nonzero(step, "the step")
    if cx.proves(dims.less(step, 0)):
        start, end, step = end, start, -step
    if cx.proves(dims.less(0, step)):
        return cx.simplify((cx.simplify(dims.maximum(end - start, 0)) + step - 1) // step)
    return cx.simplify(dims.maximum(-((start - end) // step), 0))


def slice_length(cx: Context, size: Dim, start: Dim | None, end: Dim | None, step: Dim) -> Dim:
    """The length of Python's `x[start:end:step]`, for a positive step."""
    first = 0 if start is None else clamped_index(cx, start, size, 0, size)
    last = size if end is None else clamped_index(cx, end, size, 0, size)
    if start is not None and cx.proves(dims.at_least(start, 0)):
        first = start  # past the end it gives nothing either way, and the size prints shorter
    return range_length(cx, first, last, step)


def backward_slice(cx: Context, size: Dim, start: Dim, end: Dim, step: Dim) -> tuple[Dim, Dim]:
    """The first index and the length, for a negative step.

    Unlike in Python, a start before the first element still takes that element.
    """
    last = size - 1
    first = last if start == -1 else dims.minimum(clamped_index(cx, start, size, 0, last), last)
    stop = clamped_index(cx, end, size, -1, last)
    return cx.simplify(first), range_length(cx, first, stop, step)


def checked_index(cx: Context, index: Dim, size: Dim, what: str = "the index") -> Dim:
    """An index that must be in range, counted from the start."""
    if cx.decide(dims.all_of(dims.less(index, size), dims.at_least(index, -size))) is False:
        cx.fail(f"{what} {index} is out of range for a size of {size}", size, index)
    cx.require_at_most(index, size - 1, what)
    cx.require_at_least(index, -size, what)
    return cx.simplify(dims.select(dims.at_least(index, 0), index, index + size))


def sliced(tensor: Ranked, axis: int, start: Dim, length: Dim, step: Dim = 1) -> Tensor:
    """`length` elements along an axis, from an index that is in range. It checks nothing."""
    result = tensor.with_shape(with_size(tensor.shape, axis, length))

    def span(survey: Survey, *_: Tensor) -> Span:
        whole, shape = survey.of(tensor), survey.shape(result) or ()
        if step == 1 and shape == survey.shape(tensor):
            return whole
        return of_slice(survey, whole, shape, axis, survey.facts.simplify(start), step)

    if not (isinstance(start, int) and isinstance(length, int) and isinstance(step, int)):
        return result.picked_from(tensor, span=span)
    end = start + length * step
    chosen = slice(start, end if end >= 0 else None, step) if length else slice(0)
    return result.moved(lambda array: array[(*[slice(None)] * axis, chosen)], tensor, span=span)


def selected(tensor: Ranked, axis: int, index: Dim) -> Ranked:
    """The slice at an index that is in range, without that axis."""
    return in_shape(sliced(tensor, axis, index, 1), with_size(tensor.shape, axis))
