"""New shapes for the same elements."""

from collections.abc import Iterable, Sequence

from shapeinfer.rules import Context, Dim, Ranked, Shape, Span, Survey, Tensor, dims
from transfer_functions.common.libraries import np
from transfer_functions.common.spans import of_reshaped, of_stretched, rearranged
from transfer_functions.common.unchecked import UNRANKED


def reshaped(cx: Context, source: Sequence[Dim] | None, target: Sequence[Dim]) -> Shape:
    """One entry of `target` may be -1, for whatever is left. A 0 is a real 0."""
    sizes = [cx.simplify(size) for size in target]
    for size in sizes:
        cx.require_at_least(size, -1, "a size of the new shape")
    if sizes.count(-1) > 1:
        cx.fail("only one size of the new shape can be -1")
    if -1 in sizes:
        free = [sizes.index(-1)]
        for axis, size in enumerate(sizes):
            if axis not in free:
                cx.require_at_least(size, 0, "a size of the new shape")
    else:
        free = [axis for axis, size in enumerate(sizes) if cx.bounds(size)[0] < 0]
    if source is None or len(free) > 1:
        cx.may_fail(UNRANKED if source is None else "more than one size of the shape may be -1")
        return tuple(cx.unknown_size() if i in free else size for i, size in enumerate(sizes))
    others = dims.product(size for axis, size in enumerate(sizes) if axis not in free)
    if not free:
        _require_same_count(cx, source, sizes)
    elif sizes[free[0]] == -1 or cx.equal(others, 0) is False:
        cx.require_nonzero(others, "the product of the sizes beside -1")
        if sizes[free[0]] != -1:
            _require_free_or_fitting(cx, sizes[free[0]], dims.product(source), others)
        sizes[free[0]] = _quotient(cx, dims.product(source), others)
    else:  # it is -1 or the size itself; and if the others hold nothing, it cannot be -1
        _require_free_or_fitting(cx, sizes[free[0]], dims.product(source), others)
        given = sizes[free[0]]
        left = given if others == 0 else dims.product(source) // others
        sizes[free[0]] = dims.select(dims.at_least(given, 0), given, left)
    return tuple(sizes)


def _require_free_or_fitting(cx: Context, size: Dim, count: Dim, others: Dim) -> None:
    divides = dims.all_of(dims.less(0, others), dims.equals(count % dims.maximum(others, 1), 0))
    is_free = dims.all_of(dims.equals(size, -1), divides)
    fits = dims.all_of(dims.at_least(size, 0), dims.equals(size * others, count))
    cx.require_one_of(fits, is_free, what="the new shape must have as many elements as the old")


def _quotient(cx: Context, count: Dim, others: Dim) -> Dim:
    quotient = count // others
    if quotient * others == count:
        return quotient
    return cx.require_divisible(count, others, "the number of elements")


def _require_same_count(cx: Context, source: Sequence[Dim], target: Sequence[Dim]) -> None:
    before, after = dims.product(source), dims.product(target)
    if cx.equal(before, after) is False:
        shapes = [f"[{', '.join(map(str, shape))}]" for shape in (source, target)]
        message = f"{shapes[0]} has {before} elements, but the new shape {shapes[1]} has {after}"
        cx.fail(message, before, after)
    cx.require_equal(before, after, "the number of elements")


def flattened(shape: Shape, first: int, last: int) -> Shape:
    """The axes from `first` to `last`, inclusive, as one."""
    return (*shape[:first], dims.product(shape[first : last + 1]), *shape[last + 1 :])


def with_size(shape: Shape, axis: int, *sizes: Dim) -> Shape:
    """The shape with these sizes, any number of them, in the place of one axis."""
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def without_axes(shape: Shape, axes: Iterable[int]) -> Shape:
    dropped = set(axes)
    return tuple(size for axis, size in enumerate(shape) if axis not in dropped)


def with_unit_axes(shape: Shape, axes: Iterable[int]) -> Shape:
    """`axes` are the places of the new 1s in the result."""
    sizes = list(shape)
    for axis in sorted(axes):
        sizes.insert(axis, 1)
    return tuple(sizes)


def permuted(cx: Context, shape: Shape, order: Sequence[int]) -> Shape:
    cx.require_exactly(len(order), len(shape), "the length of the permutation")
    return tuple(shape[axis] for axis in cx.normalize_axes(order, len(shape)))


def tiled(cx: Context, shape: Shape, repeats: Sequence[Dim]) -> Shape:
    """`shape` and `repeats` have one length."""
    for count in repeats:
        cx.require_at_least(count, 0, "a number of repeats")
    return tuple(size * count for size, count in zip(shape, repeats))


def in_shape(tensor: Tensor, shape: Iterable[Dim]) -> Ranked:
    """The same elements, in the same row-major order, in another shape."""
    result = tensor.with_shape(shape)
    if tensor.data is None and tensor.bounds is None:
        return result
    return result.moved(lambda array: array.reshape(result.static_shape), tensor, span=of_reshaped)


def stretched(tensor: Tensor, shape: Shape | None) -> Tensor:
    """The tensor, with its elements, broadcast to a shape. It checks nothing."""
    result = tensor.with_shape(shape)
    return result.moved(
        lambda array: np.broadcast_to(array, result.static_shape or ()), tensor, span=of_stretched
    )


def transposed(cx: Context, tensor: Ranked, order: Sequence[int]) -> Tensor:
    """The tensor, with its elements, whose axis `i` is the axis `order[i]` of this one."""
    result = tensor.with_shape(permuted(cx, tensor.shape, order))

    def span(survey: Survey, *_: Tensor) -> Span:
        return rearranged(survey.of(tensor), [axis % tensor.rank for axis in order])

    return result.moved(lambda array: array.transpose(order), tensor, span=span)
