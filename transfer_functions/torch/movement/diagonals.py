"""Diagonals and triangles of matrices."""

from collections.abc import Callable
from typing import Any

from shapeinfer.rules import Abstract, Context, Dim, Ranked, Tensor, dims
from transfer_functions.common.libraries import np
from transfer_functions.common.reshaping import without_axes
from transfer_functions.common.unchecked import UNRANKED
from transfer_functions.torch import TORCH
from transfer_functions.torch.movement.partial import rank_changed_by, same_type
from transfer_functions.torch.movement.reshapes import ravel
from transfer_functions.torch.movement.slices import put_back


@TORCH.rule("aten.diagonal", dtype_from="self", otherwise=rank_changed_by(-1), views="self")
def diagonal(cx: Context, self: Ranked, offset: Dim = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    a, b = cx.normalize_axes([dim1, dim2], self.rank)
    rows, columns = self.shape[a] + dims.minimum(offset, 0), self.shape[b] - dims.maximum(offset, 0)
    length = dims.maximum(cx.simplify(dims.minimum(rows, columns)), 0)
    result = self.with_shape((*without_axes(self.shape, [a, b]), length))
    if not isinstance(offset, int):
        return result
    return result.moved(lambda array: array.diagonal(offset, a, b), self)


@TORCH.rule("aten.linalg_diagonal", dtype_from="A", otherwise=rank_changed_by(-1), views="A")
def linalg_diagonal(
    cx: Context, A: Ranked, offset: Dim = 0, dim1: int = -2, dim2: int = -1
) -> Tensor:
    return diagonal(cx, A, offset, dim1, dim2)


@TORCH.rule("aten.diagonal_scatter", otherwise=same_type)
def diagonal_scatter(
    cx: Context, self: Ranked, src: Tensor, offset: Dim = 0, dim1: int = 0, dim2: int = 1
) -> Tensor:
    return put_back(cx, self, src, lambda whole: diagonal(cx, whole, offset, dim1, dim2))


@TORCH.rule("aten.diag_embed", dtype_from="self", otherwise=rank_changed_by(1))
def diag_embed(
    cx: Context, self: Ranked, offset: Dim = 0, dim1: int = -2, dim2: int = -1
) -> Tensor:
    cx.require_at_least(self.rank, 1, "the rank")
    axes = cx.normalize_axes([dim1, dim2], self.rank + 1)
    side = self.shape[-1] + dims.maximum(offset, -offset)
    shape = list(self.shape[:-1])
    for axis in sorted(axes):
        shape.insert(axis, side)

    def embedded(array: Any) -> Any:
        assert isinstance(offset, int) and isinstance(side, int)
        matrices = np.zeros((*array.shape[:-1], side, side), array.dtype)
        steps = np.arange(array.shape[-1])
        matrices[..., steps + max(-offset, 0), steps + max(offset, 0)] = array
        return np.moveaxis(matrices, (-2, -1), axes)

    result = self.with_shape(shape)
    return result.computed(embedded, self, symbolic=embedded) if isinstance(offset, int) else result


@TORCH.rule("aten.diagflat", dtype_from="self")
def diagflat(cx: Context, self: Tensor, offset: Dim = 0) -> Tensor:
    flat = ravel(cx, self)
    assert isinstance(flat, Ranked)
    return diag_embed(cx, flat, offset)


@TORCH.rule("aten.diag", dtype_from="self")
def diag(cx: Context, self: Ranked, offset: Dim = 0) -> Tensor:
    """Makes a matrix of a vector, and a vector of a matrix."""
    cx.require(int(self.rank in (1, 2)), f"the rank must be 1 or 2, but is {self.rank}")
    return diag_embed(cx, self, offset) if self.rank == 1 else diagonal(cx, self, offset)


def _triangle(keep: str) -> Callable[..., Tensor]:
    def triangle(cx: Context, self: Ranked, diagonal: Dim = 0) -> Tensor:
        cx.require_at_least(self.rank, 2, "the rank")
        if not isinstance(diagonal, int):
            return self.without_data()

        def cleared(array: Any) -> Any:
            return getattr(np, keep)(array, diagonal)

        return self.computed(cleared, self, symbolic=cleared)

    return triangle


for _name in ("tril", "triu"):
    TORCH.rule(f"aten.{_name}", otherwise=same_type)(_triangle(_name))


@TORCH.rule("aten.fill_diagonal_", writes="self")
def fill_diagonal_(cx: Context, self: Abstract) -> Abstract:
    filled = cx.read(self)
    if not isinstance(filled, Ranked):
        cx.may_fail(UNRANKED)
        return self
    cx.require_at_least(filled.rank, 2, "the rank")
    for size in filled.shape[1:] if filled.rank > 2 else ():
        cx.require_equal(filled.shape[0], size, "the sizes of a tensor of more than two dims")
    return self
