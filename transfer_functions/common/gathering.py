"""Elements picked by a tensor of indices."""

from math import prod
from typing import Any

from shapeinfer.rules import Context, Dim, Ranked, Shape, Tensor, dims, dtypes
from transfer_functions.common.libraries import np
from transfer_functions.common.reshaping import with_size

FEW_INDICES = 16  # more than these are not worth computing just to check them


def require_in_range(
    cx: Context, indices: Tensor, size: Dim, *, wrap: bool = True, unless_empty: Shape = ()
) -> None:
    """Each index must be below `size`, and at least `-size` if they `wrap`, or else 0.

    An op may look at no index if it has nothing to do: if the shape `unless_empty` holds a 0.
    """
    count = None if indices.shape is None else dims.product(indices.shape)
    if count == 0:
        return
    few = isinstance(count, int) and count <= FEW_INDICES
    known = indices.data and not indices.data.unknown
    elements = indices.elements_at_hand if few and known else None
    if elements is None or not (indices.dtype and indices.dtype.is_integer):
        cx.may_fail()
        return
    least = -size if wrap else 0
    surely_read = all(cx.equal(each, 0) is False for each in unless_empty)
    for index in dict.fromkeys(elements):
        if not surely_read:
            if not (cx.proves(dims.less(index, size)) and cx.proves(dims.at_least(index, least))):
                cx.may_fail()
            continue
        if cx.proves(dims.at_least(index, size)) or cx.proves(dims.less(index, least)):
            cx.fail(f"the index {index} is out of range for a size of {size}", size, index)
        cx.require_at_most(index, size - 1, "an index")
        cx.require_at_least(index, least, "an index")


def taken(data: Ranked, indices: Ranked, axis: int) -> Tensor:
    """numpy's `take`, with its elements: the axes of `indices` stand in the place of `axis`."""
    result = data.with_shape(with_size(data.shape, axis, *indices.shape))
    return result.moved(lambda array, at: array.take(at, axis), data, indices)


def taken_along(data: Tensor, indices: Tensor, axis: int) -> Tensor:
    """One element for each index: `out[i, j] = data[indices[i, j], j]` if `axis` is 0."""
    result = data.with_shape(indices.shape)
    return result.moved(lambda array, at: array[positions_along(at, axis)], data, indices)


def positions_along(indices: Any, axis: int) -> tuple[Any, ...]:
    """The numpy index of the elements that an array of indices along an axis names."""
    grid = list(np.indices(indices.shape, sparse=True))
    grid[axis] = indices
    return tuple(grid)


def gathered_nd(cx: Context, data: Shape, indices: Shape, batch: int = 0) -> Shape | None:
    """The last axis of `indices` holds coordinates into `data`, after `batch` shared axes.

    None if the number of coordinates is not known.
    """
    cx.require_at_least(len(indices), batch + 1, "the rank of the indices")
    cx.require_at_most(indices[-1], len(data) - batch, "the number of coordinates in an index")
    cx.may_fail()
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
