"""The range of the elements that an op counts out, or moves."""

from collections.abc import Sequence
from typing import TypeVar

from shapeinfer.rules import Dim, DType, Shape, Span, Survey, Tensor, dims
from transfer_functions.common.overflow import is_meant_to_fit

T = TypeVar("T", bound=Tensor)
MOST_COLUMNS = 8  # as many as a tensor is likely to have coordinates


def held(survey: Survey, span: Span, dtype: DType | None) -> Span:
    """The span once its elements are in a dtype, in which they may wrap."""
    if dtype is None or not (dtype.is_integer or dtype.kind == "bool"):
        return Span.of_dtype(dtype)
    low, high = dtype.limits
    ends = [(span.low, low, None), (span.high, None, high)]
    doubtful = [end for end, *limits in ends if not survey.facts.fits(end, *limits)]
    if not all(is_meant_to_fit(end, dtype) for end in doubtful):
        return Span.of_dtype(dtype, free=span.free)
    survey.unwrapped.update(((end, dtype), None) for end in doubtful)
    return span


def on_line(survey: Survey, shape: Shape, first: Dim, steps: Sequence[Dim]) -> Span:
    """The element at `[i, j]` is `first + i*steps[0] + j*steps[1]`."""
    low = high = first
    for size, step in zip(shape, steps):
        least, most = survey.facts.bounds(step)
        reach = (size - 1) * step
        down = 0 if least >= 0 else reach if most <= 0 else dims.minimum(reach, 0)
        low, high = low + down, high + reach - down
    return Span(low, high, True, True, line=(first, tuple(steps)))


def counting(result: T, first: Dim, step: Dim, axis: int = -1) -> T:
    """`result`, whose elements go from `first` by `step` along one axis."""

    def find(survey: Survey, result: Tensor) -> Span:
        shape = survey.shape(result) or ()
        steps = [step if at == axis % len(shape) else 0 for at in range(len(shape))]
        return held(survey, on_line(survey, shape, first, steps), result.dtype)

    return result.bounded(find) if result.dtype and result.dtype.is_integer else result


def coordinates(result: T, axis: int, shape: Shape) -> T:
    """`result`, which holds along an axis the coordinates of some places in this shape."""

    def find(survey: Survey, result: Tensor) -> Span:
        columns = tuple(Span(0, size - 1) for size in shape)
        return Span.around(columns)._replace(columns=(axis, columns))

    return result.bounded(find) if shape else result


def rearranged(span: Span, sources: Sequence[int | None]) -> Span:
    """Axis `i` is the old axis `sources[i]`. Along one that has none, the elements repeat."""
    line, columns = span.line, span.columns
    if line:
        line = line[0], tuple(0 if axis is None else line[1][axis] for axis in sources)
    if columns:
        columns = (sources.index(columns[0]), columns[1]) if columns[0] in sources else None
    return span._replace(line=line, columns=columns)


def of_reshaped(survey: Survey, result: Tensor, source: Tensor) -> Span:
    span, old, new = survey.of(source), survey.shape(source), survey.shape(result)
    if old is None or new is None:
        return span.shuffled
    long_axes = [axis for axis, size in enumerate(old) if size != 1]
    if [old[axis] for axis in long_axes] != [size for size in new if size != 1]:
        return span.shuffled
    return rearranged(span, [None if size == 1 else long_axes.pop(0) for size in new])


def of_stretched(survey: Survey, result: Tensor, source: Tensor) -> Span:
    span, old, new = survey.of(source), survey.shape(source), survey.shape(result)
    if old is None or new is None or len(old) > len(new):
        return span.shuffled
    added = len(new) - len(old)
    if any(size not in (1, wanted) for size, wanted in zip(old, new[added:])):
        return span.shuffled
    kept = (None if size == 1 else axis for axis, size in enumerate(old))
    return rearranged(span, [*[None] * added, *kept])


def of_shuffled(survey: Survey, result: Tensor, source: Tensor) -> Span:
    """For a result that holds each element of the source, or else nothing."""
    return survey.of(source).shuffled


def of_slice(survey: Survey, span: Span, shape: Shape, axis: int, start: Dim, step: Dim) -> Span:
    """`shape` is that of the slice."""
    if span.line:
        first, steps = span.line
        wider = [each * step if at == axis else each for at, each in enumerate(steps)]
        return on_line(survey, shape, first + start * steps[axis], wider)
    if span.columns and span.columns[0] == axis and shape[axis] == 1:
        if isinstance(start, int) and 0 <= start < len(span.columns[1]):
            return span.columns[1][start]
    return span.thinned


def of_looked_up(survey: Survey, table: Tensor, indices: Tensor, axis: int) -> Span:
    """For numpy's `take`. One index makes a slice, and a table of positions keeps their order."""
    span, shape = survey.of(table), survey.shape(table) or ()
    if not (span.line or span.columns):
        return span.thinned
    places = survey.of(indices)
    if not survey.facts.proves(dims.at_least(places.low, 0)):
        return span.thinned
    if places.is_constant:
        one = (*shape[:axis], 1, *shape[axis + 1 :])
        return of_slice(survey, span, one, axis, places.low, 1).shuffled
    if not (span.line and len(shape) == 1 and survey.facts.bounds(span.line[1][0])[0] >= 0):
        return span.thinned
    first, (step,) = span.line
    ends = first + step * places.low, first + step * places.high
    return Span(*ends, True, True) if places.has_low and places.has_high else span.thinned


def of_joined(survey: Survey, parts: Sequence[Tensor], axis: int, stacked: bool) -> Span:
    """`axis` is counted from the start. If the parts are `stacked`, it is a new one."""
    spans = [survey.of(part) for part in parts]
    shapes = [survey.shape(part) or () for part in parts]
    lengths = [1 if stacked else shape[axis] if axis < len(shape) else 0 for shape in shapes]
    whole = Span.around(spans)
    if all(survey.facts.proves(dims.less(0, length)) for length in lengths):
        has_low, has_high = all(x.has_low for x in spans), all(x.has_high for x in spans)
        whole = whole._replace(has_low=has_low, has_high=has_high)
    if len(parts) <= MOST_COLUMNS and all(length == 1 for length in lengths):
        return whole._replace(columns=(axis, tuple(span.shuffled for span in spans)))
    return whole
