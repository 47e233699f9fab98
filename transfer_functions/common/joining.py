"""Tensors put end to end along an axis, and cut apart again."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from shapeinfer.rules import Context, Dim, Items, Ranked, Shape, Span, Survey, Tensor, dims
from transfer_functions.common.libraries import np
from transfer_functions.common.reshaping import with_size
from transfer_functions.common.slicing import selected, sliced
from transfer_functions.common.spans import of_joined
from transfer_functions.common.unchecked import UNRANKED

MOST_PIECES = 4096  # beyond this, the pieces of a split are not told apart


def concatenated(cx: Context, shapes: Sequence[Shape | None], axis: int) -> Shape | None:
    """`axis` may be negative. Operands of unknown rank leave only that axis unknown."""
    ranked = [shape for shape in shapes if shape is not None]
    if len(ranked) < len(shapes):
        cx.may_fail(UNRANKED)
    if not ranked:
        return None
    sizes = list(ranked[0])
    axis = cx.normalize_axis(axis, len(sizes))
    for shape in ranked[1:]:
        cx.require_equal(len(sizes), len(shape), "the rank of the operands")
        for at, size in enumerate(shape):
            sizes[at] = (
                sizes[at] + size if at == axis else cx.require_equal(sizes[at], size, f"dim {at}")
            )
    if len(ranked) < len(shapes):
        sizes[axis] += cx.unknown_size()
    return tuple(sizes)


def stacked(cx: Context, shapes: Sequence[Shape | None], axis: int) -> Shape | None:
    """Equal shapes along a new axis, which may be negative."""
    ranked = [shape for shape in shapes if shape is not None]
    if len(ranked) < len(shapes):
        cx.may_fail(UNRANKED)
    if not ranked:
        return None
    common = ranked[0]
    for shape in ranked[1:]:
        common = cx.require_same_shape(common, shape, "the operands")
    axis = cx.normalize_axis(axis, len(common) + 1)
    return (*common[:axis], len(shapes), *common[axis:])


def joined(cx: Context, tensors: Sequence[Tensor], axis: int) -> Tensor:
    """The concatenation, with its elements, of tensors that must have one dtype."""
    dtype = cx.require_same_dtype(*(each.dtype for each in tensors), what="the operands")
    result = Tensor(concatenated(cx, [each.shape for each in tensors], axis), dtype)
    return put_together(result, tensors, axis)


def put_together(
    result: Tensor, parts: Sequence[Tensor], axis: int, *, stacked: bool = False
) -> Tensor:
    """`result`, with the elements of the parts along an axis, which is new if they are stacked."""

    def join(*arrays: Any) -> Any:
        return (np.stack if stacked else np.concatenate)(arrays, axis)

    def span(survey: Survey, *_: Tensor) -> Span | None:
        return of_joined(survey, parts, axis % result.rank, stacked) if result.rank else None

    return result.moved(join, *parts, span=span)


def split(cx: Context, tensor: Ranked, axis: int, sizes: Sequence[Dim]) -> list[Tensor]:
    """The pieces of these sizes, with their elements. They must add up to the whole axis."""
    for size in sizes:
        cx.require_at_least(size, 0, "the size of a piece")
    cx.require_equal(tensor.shape[axis], sum(sizes), f"dim {axis} and the sum of its pieces")
    starts = accumulate(sizes, initial=0)
    return [sliced(tensor, axis, start, cx.simplify(size)) for start, size in zip(starts, sizes)]


def split_every(cx: Context, tensor: Ranked, axis: int, step: Dim, count: Dim) -> Items:
    """`count` pieces of `step` elements, of which the last has whatever is left."""
    count, size = cx.simplify(count), tensor.shape[axis]
    if isinstance(count, int) and count <= MOST_PIECES:
        sizes = [*[step] * (count - 1), size - step * (count - 1)][:count]
        return Items.of(split(cx, tensor, axis, sizes))
    if cx.equal(step * count, size):
        return Items.alike(tensor.with_shape(with_size(tensor.shape, axis, step)), count)
    return pieces_of(tensor, axis, count, dims.minimum(step, size - step * Items.position()))


def pieces_of(tensor: Ranked, axis: int, count: Dim, length: Dim | None = None) -> Items:
    """Pieces that make up the whole axis. `length` is that of the one at `Items.position()`."""
    element = tensor.with_shape(with_size(tensor.shape, axis, Items.varies()))
    indexed = None if length is None else tensor.with_shape(with_size(tensor.shape, axis, length))
    totals = with_size(tuple(size * count for size in tensor.shape), axis, tensor.shape[axis])
    return Items(None, count, element, indexed, totals)


def unstacked(cx: Context, tensor: Ranked, axis: int, count: Dim) -> Items:
    """The slices along an axis of `count` elements, each without that axis."""
    count, piece = cx.simplify(count), tensor.with_shape(with_size(tensor.shape, axis))
    if not isinstance(count, int) or count > MOST_PIECES:
        return Items.alike(piece, count)
    return Items.of(selected(tensor, axis, index) for index in range(count))
