"""Elements picked by a tensor of indices."""

from collections.abc import Sequence
from math import prod
from typing import Any

from shapeinfer.rules import Context, Dim, Ranked, Shape, Span, Survey, Tensor, dims, dtypes
from transfer_functions.common.emptiness import require_unless_empty
from transfer_functions.common.intervals import comparison_in
from transfer_functions.common.libraries import np
from transfer_functions.common.overflow import provided_unwrapped
from transfer_functions.common.reshaping import with_size
from transfer_functions.common.slicing import selected
from transfer_functions.common.spans import of_looked_up

MAY_OVERFLOW = "the arithmetic that makes its indices may overflow"
UNBOUNDED = "its indices are computed in a way whose range is not followed"
NOT_ATTAINED = "its indices have bounds, but it is not known whether they reach them"


def require_in_range(
    cx: Context, indices: Tensor, size: Dim, *, wrap: bool = True, unless_empty: Shape = ()
) -> None:
    """Each index must be below `size`, and at least `-size` if they `wrap`, or else 0.

    An op may look at no index if it has nothing to do: if the shape `unless_empty` holds a 0.
    """
    if indices.shape is None or not (indices.dtype and indices.dtype.is_integer):
        cx.may_fail("the rank or the dtype of its indices is not known")
        return
    sizes = tuple(map(cx.simplify, (*indices.shape, *unless_empty)))
    if 0 in sizes:
        return
    survey = Survey(cx)
    span, least = survey.of(indices), -size if wrap else 0
    if span.free:
        _require_index(cx, dims.less(0, size), sizes, 0, size)
    ends = [
        (span.high, span.has_high, dims.less(span.high, size)),
        (span.low, span.has_low, dims.at_least(span.low, least)),
    ]
    attained = [(end, holds) for end, is_attained, holds in ends if is_attained]
    doubts = [(end, x) for end, has, x in ends if not (has or _holds_if_filled(cx, x, sizes))]
    if doubts and span.free:
        cx.may_fail_on_contents()
    elif any(end in indices.dtype.limits for end, _ in doubts):
        cx.may_fail(UNBOUNDED)
    elif doubts:
        _may_fail_beyond(cx, survey, [holds for _, holds in doubts], NOT_ATTAINED)
    if doubts and not attained:
        return
    if not all(provided_unwrapped(cx, *each) for each in survey.unwrapped):
        cx.may_fail(MAY_OVERFLOW)
        return
    for end, holds in attained:
        _require_index(cx, holds, sizes, end, size)


def _may_fail_beyond(cx: Context, survey: Survey, flags: Sequence[Dim], why: str) -> None:
    """The bounds are in range if the flags hold."""
    for flag in flags:
        cx.may_fail(why, unless=flag)
    for value, dtype in survey.unwrapped:
        for fits in (dims.at_least(value, dtype.limits[0]), dims.at_least(dtype.limits[1], value)):
            if not cx.implies(dims.all_of(*flags), fits):
                cx.may_fail(why, unless=fits)


def _holds_if_filled(cx: Context, flag: Dim, sizes: Shape) -> bool:
    return cx.proves(flag) or cx.implies(dims.all_of(*(dims.less(0, x) for x in sizes)), flag)


def may_leave_range(cx: Context, indices: Tensor, size: Dim, *, unless_empty: Shape = ()) -> None:
    """For an op that need not fail at an index outside `range(size)`, but has no defined result."""
    if not (indices.dtype and indices.dtype.is_integer):
        cx.may_fail(UNBOUNDED)
        return
    survey, sizes = Survey(cx), (*(indices.shape or ()), *unless_empty)
    span = survey.of(indices)
    inside = dims.at_least(span.low, 0), dims.less(span.high, size)
    doubts = [] if span.free else [x for x in inside if not _holds_if_filled(cx, x, sizes)]
    if doubts and {span.low, span.high} & {*indices.dtype.limits}:
        cx.may_fail(UNBOUNDED)
    elif doubts:
        _may_fail_beyond(cx, survey, doubts, "its indices may be out of range")
    elif not (span.free or all(provided_unwrapped(cx, *each) for each in survey.unwrapped)):
        cx.may_fail(MAY_OVERFLOW)


def require_everywhere(cx: Context, flags: Tensor, shape: Shape, what: str) -> None:
    """Each of the flags, stretched to the shape, must hold. `what` is a whole sentence."""
    survey = Survey(cx)
    span, compared = survey.of(flags), comparison_in(flags)
    holds, is_needed = dims.at_least(span.low, 1), span.is_constant
    if compared and not is_needed:
        holds, is_needed = compared[0].everywhere(*map(survey.of, compared[1]))
    if not (is_needed or _holds_if_filled(cx, holds, shape)):
        if span.free:
            cx.may_fail_on_contents()
        else:
            _may_fail_beyond(cx, survey, [holds], "it asserts something of computed elements")
    elif not all(provided_unwrapped(cx, *each) for each in survey.unwrapped):
        cx.may_fail(MAY_OVERFLOW)
    elif is_needed:
        require_unless_empty(cx, holds, shape, what)


def _require_index(cx: Context, holds: Dim, sizes: Shape, index: Dim, size: Dim) -> None:
    what = "each index must be in range"
    if cx.decide(holds) is False:
        what = f"the index {index} is out of range for a size of {size}"
    require_unless_empty(cx, holds, sizes, what, size, index)


def require_coordinates(
    cx: Context, indices: Ranked, sizes: Shape, *, unless_empty: Shape = ()
) -> None:
    """The last axis of `indices` holds one coordinate for each of the sizes."""
    for at, size in enumerate(sizes):
        require_in_range(
            cx, selected(indices, indices.rank - 1, at), size, unless_empty=unless_empty
        )


def taken(data: Ranked, indices: Ranked, axis: int) -> Tensor:
    """numpy's `take`, with its elements: the axes of `indices` stand in the place of `axis`."""
    result = data.with_shape(with_size(data.shape, axis, *indices.shape))

    def span(survey: Survey, *_: Tensor) -> Span:
        return of_looked_up(survey, data, indices, axis)

    return result.moved(lambda array, at: array.take(at, axis), data, indices, span=span, sources=1)


def taken_along(data: Tensor, indices: Tensor, axis: int) -> Tensor:
    """One element for each index: `out[i, j] = data[indices[i, j], j]` if `axis` is 0."""
    result = data.with_shape(indices.shape)
    return result.moved(
        lambda array, at: array[positions_along(at, axis)], data, indices, sources=1
    )


def positions_along(indices: Any, axis: int) -> tuple[Any, ...]:
    """The numpy index of the elements that an array of indices along an axis names."""
    grid = list(np.indices(indices.shape, sparse=True))
    grid[axis] = indices
    return tuple(grid)


def gathered_nd(cx: Context, data: Shape, indices: Shape, batch: int = 0) -> Shape | None:
    """The last axis of `indices` holds coordinates into `data`, after `batch` shared axes.

    None if the number of coordinates is not known. Their range is not checked.
    """
    cx.require_at_least(len(indices), batch + 1, "the rank of the indices")
    cx.require_at_most(indices[-1], len(data) - batch, "the number of coordinates in an index")
    depth = cx.simplify(indices[-1])
    return (*indices[:-1], *data[batch + depth :]) if isinstance(depth, int) else None


def numbered(tensor: Ranked) -> Ranked:
    """Each element's place in the flat tensor. A view of it says which elements the view holds."""
    shape: Any = tensor.shape  # elements are computed only if it is static
    places = Tensor(shape, dtypes.INT64).computed(lambda: np.arange(prod(shape)).reshape(shape))
    assert isinstance(places, Ranked)
    return places


def written_at(array: Any, places: Any, values: Any) -> Any:
    """A copy of the array with values at flat places. None if one place is written twice."""
    if len(np.unique(places)) < places.size:
        return None
    flat = array.astype(np.result_type(array, values)).ravel()
    flat[places.ravel()] = np.broadcast_to(values, places.shape).ravel()
    return flat.reshape(array.shape)
