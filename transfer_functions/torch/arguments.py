"""Arguments that many ops take, each in a form that is met however little is known of it."""

from collections.abc import Sequence
from typing import TypeAlias

from shapeinfer.rules import Context, Dim, Items, Maybe, Shape, Tensor
from transfer_functions.common.unchecked import UNKNOWN_ARGUMENT, UNKNOWN_ITEMS

Code: TypeAlias = Dim | Maybe | None  # of a dtype
Sizes: TypeAlias = Sequence[Dim] | Items


def aten(names: str) -> list[str]:
    """The full names in a table's row. Those in `prim` and `prims` are complete already."""
    return [
        name if name.startswith(("prim.", "prims.")) else f"aten.{name}" for name in names.split()
    ]


def shape_from(cx: Context, sizes: Sizes) -> Shape | None:
    if not isinstance(sizes, Items):
        return tuple(sizes)
    cx.may_fail(UNKNOWN_ITEMS)
    return cx.unknown_shape(sizes.length) if isinstance(sizes.length, int) else None


def checked_axis(cx: Context, tensor: Tensor, dim: Dim) -> int | None:
    """The axis from the front, if we can tell. A 0-d tensor accepts dims 0 and -1."""
    if tensor.rank is not None and isinstance(dim, int):
        return cx.normalize_axis(dim, max(tensor.rank, 1))
    cx.may_fail(UNKNOWN_ARGUMENT)
    return 0 if tensor.rank in (0, 1) else None
