"""Borders around a tensor."""

from collections.abc import Iterable, Sequence
from typing import Any

from shapeinfer.rules import Context, Dim, Shape
from transfer_functions.common.libraries import np

Edge = tuple[int, Dim, Dim]  # an axis, and how much is added before and after it


def padded(cx: Context, shape: Shape, edges: Iterable[Edge]) -> Shape:
    """Grow each axis by its (axis, before, after). A negative amount crops."""
    sizes = list(shape)
    for axis, before, after in edges:
        sizes[axis] += before + after
        cx.require_at_least(sizes[axis], 0, f"the padded size of dim {axis}")
    return tuple(sizes)


def pad_array(array: Any, edges: Sequence[Edge], mode: str = "constant", fill: Any = 0) -> Any:
    """The padded elements, for one of numpy's modes. None if they cannot be told.

    Libraries differ in whether they crop before or after they repeat a border, so a negative
    amount is followed only in the mode `constant`. That mode adds elements: use it with
    `Tensor.computed`, or with `Tensor.moved` and the fill as a second operand.
    """
    widths, kept = [(0, 0)] * array.ndim, [slice(None)] * array.ndim
    for axis, before, after in edges:
        if not (isinstance(before, int) and isinstance(after, int)):
            return None
        if mode != "constant" and min(before, after) < 0:
            return None
        widths[axis] = (max(before, 0), max(after, 0))
        kept[axis] = slice(-before if before < 0 else None, after if after < 0 else None)
    if not array.ndim:
        return array
    if mode != "constant":
        return np.pad(array, widths, mode)  # type: ignore[call-overload]
    filler = np.asarray(fill).reshape(())
    grown = [size + sum(width) for size, width in zip(array.shape, widths)]
    result = np.empty(grown, object if filler.dtype == object else array.dtype)
    result[...] = filler
    inner = (slice(before, before + size) for size, (before, _) in zip(array.shape, widths))
    result[tuple(inner)] = array
    return result[tuple(kept)]
