"""One tensor cut into a list of views."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from shapeinfer.rules import Context, Dim, Items, Ranked, Scalar, Tensor, dims
from transfer_functions.common.joining import MOST_PIECES, pieces_of, split, split_every, unstacked
from transfer_functions.common.reshaping import with_size
from transfer_functions.common.unchecked import OTHER_OPERANDS, UNKNOWN_ARGUMENT
from transfer_functions.torch import TORCH
from transfer_functions.torch.movement.slices import slice_


def _pieces(cx: Context, self: Tensor, count: Dim, dim: Dim | None = None) -> Items:
    """`count` pieces, of which no more is known than that they differ along `dim` alone."""
    shape = self.shape
    if shape is not None and isinstance(dim, int):
        shape = with_size(shape, cx.normalize_axis(dim, len(shape)), Items.varies())
    elif shape is not None:
        shape = (Items.varies(),) * len(shape)
    return Items.alike(self.with_shape(shape), count)


def _some_pieces(cx: Context, self: Tensor) -> Items:
    return _pieces(cx, self, cx.unknown_size(1))


@TORCH.rule("aten.split.Tensor", "aten.unsafe_split.Tensor", otherwise=_some_pieces, views="self")
def split_by_size(cx: Context, self: Ranked, split_size: Dim, dim: int = 0) -> Items:
    """An empty axis gives one piece."""
    axis = cx.normalize_axis(dim, self.rank)
    size = self.shape[axis]
    cx.require_at_least(split_size, dims.minimum(size, 1), "the size of a piece")
    count = dims.maximum(dims.ceil_div(size, cx.simplify(dims.maximum(split_size, 1))), 1)
    return split_every(cx, self, axis, split_size, count)


@TORCH.rule("aten.chunk", "aten.unsafe_chunk", otherwise=_some_pieces, views="self")
def chunk(cx: Context, self: Ranked, chunks: Dim, dim: int = 0) -> Items:
    """All pieces but the last have one size, so there may be fewer than were asked for."""
    axis = cx.normalize_axis(dim, self.rank)
    cx.require_at_least(chunks, 1, "the number of chunks")
    size = self.shape[axis]
    step = cx.simplify((size + chunks - 1) // chunks)
    if cx.equal(step * chunks, size) or cx.proves(dims.less(step * (chunks - 1), size)):
        return split_every(cx, self, axis, step, chunks)
    if chunks == 2:  # the same as below, in a form from which more can be proved
        return split_every(cx, self, axis, step, 2 - dims.equals(size, 1))
    filled = dims.ceil_div(size, cx.simplify(dims.maximum(step, 1)))
    return split_every(cx, self, axis, step, dims.select(dims.equals(size, 0), chunks, filled))


def _one_piece_for_each(cx: Context, self: Tensor, sizes: Items, dim: Dim = 0) -> Items:
    if not (isinstance(self, Ranked) and isinstance(dim, int)):
        return _pieces(cx, self, sizes.length, dim)
    axis, each = cx.normalize_axis(dim, self.rank), sizes.element
    if isinstance(each, Scalar) and isinstance(each.value, int):
        return Items.alike(self.with_shape(with_size(self.shape, axis, each.value)), sizes.length)
    return pieces_of(self, axis, sizes.length)


@TORCH.rule(
    "aten.split_with_sizes", "aten.unsafe_split_with_sizes", "aten.split.sizes", "aten.split",
    dtype_from="self", otherwise=_one_piece_for_each, views="self",
)  # fmt: skip
def split_with_sizes(
    cx: Context, self: Ranked, split_sizes: Sequence[Dim], dim: int = 0
) -> list[Tensor]:
    return split(cx, self, cx.normalize_axis(dim, self.rank), split_sizes)


def _sections_only(cx: Context, self: Tensor, sections: Dim) -> Items:
    cx.require_at_least(sections, 1, "the number of sections")
    return _pieces(cx, self, sections)


@TORCH.rule("aten.tensor_split.sections", otherwise=_sections_only, views="self")
def split_in_sections(cx: Context, self: Ranked, sections: Dim, dim: int = 0) -> Items:
    """The first pieces take one more element each, until none is left over."""
    axis = cx.normalize_axis(dim, self.rank)
    cx.require_at_least(sections, 1, "the number of sections")
    size = self.shape[axis]
    if cx.equal(size % sections, 0):
        return split_every(cx, self, axis, size // sections, sections)

    def length(index: Dim) -> Dim:
        return (size + sections - 1 - index) // sections

    if isinstance(sections, int) and sections <= MOST_PIECES:
        lengths = list(map(length, range(sections)))
        if isinstance(size, int):
            return Items.of(split(cx, self, axis, lengths))
        return Items.of(self.with_shape(with_size(self.shape, axis, each)) for each in lengths)
    return pieces_of(self, axis, sections, length(Items.position()))


def _one_more_piece(cx: Context, self: Tensor, indices: Items) -> Items:
    return _pieces(cx, self, indices.length + 1)


@TORCH.rule("aten.tensor_split.indices", dtype_from="self", otherwise=_one_more_piece, views="self")
def split_at(cx: Context, self: Ranked, indices: Sequence[Dim], dim: int = 0) -> Items:
    return Items.of(slice_(cx, self, dim, *ends) for ends in pairwise([None, *indices, None]))


@TORCH.rule("aten.tensor_split.tensor_indices_or_sections", otherwise=_some_pieces, views="self")
def split_by_tensor(cx: Context, self: Ranked, given: Ranked, dim: int = 0) -> Items:
    cx.require_at_most(given.rank, 1, "the rank of the indices or sections")
    cx.may_fail(UNKNOWN_ARGUMENT)
    numbers = given.elements
    if given.rank == 0:
        return split_in_sections(cx, self, numbers[0] if numbers else cx.data_dependent(1), dim)
    if numbers is None:
        return _pieces(cx, self, given.shape[0] + 1, dim)
    return split_at(cx, self, numbers, dim)


def _declare_split_along(name: str, least_rank: int, axis: Callable[[int], int]) -> None:
    def checked_axis(cx: Context, self: Ranked) -> int:
        cx.require_at_least(self.rank, least_rank, "the rank")
        return axis(self.rank)

    @TORCH.rule(f"{name}.int", otherwise=_sections_only, views="self")
    def evenly(cx: Context, self: Ranked, sections: Dim) -> Items:
        dim = checked_axis(cx, self)
        cx.require_at_least(sections, 1, "the number of sections")
        step = cx.require_divisible(self.shape[dim], sections, f"dim {dim}")
        return split_every(cx, self, dim, step, sections)

    @TORCH.rule(f"{name}.array", dtype_from="self", otherwise=_one_more_piece, views="self")
    def at(cx: Context, self: Ranked, indices: Sequence[Dim]) -> Items:
        return split_at(cx, self, indices, checked_axis(cx, self))


_declare_split_along("aten.hsplit", 1, lambda rank: min(rank - 1, 1))
_declare_split_along("aten.vsplit", 2, lambda rank: 0)
_declare_split_along("aten.dsplit", 3, lambda rank: 2)


def _some_slices(cx: Context, self: Ranked) -> Items:
    cx.require_at_least(self.rank, 1, "the rank")
    return Items.alike(self.with_shape(cx.unknown_shape(self.rank - 1)), cx.unknown_size())


@TORCH.rule("aten.unbind.int", dtype_from="self", otherwise=_some_slices, views="self")
def unbind(cx: Context, self: Ranked, dim: int = 0) -> Items:
    axis = cx.normalize_axis(dim, self.rank)
    return unstacked(cx, self, axis, self.shape[axis])


@TORCH.rule("aten.unflatten_dense_tensors", dtype_from="flat", views="flat")
def split_like(cx: Context, flat: Tensor, tensors: Sequence[Tensor]) -> list[Tensor]:
    cx.may_fail(OTHER_OPERANDS)
    return [flat.with_shape(each.shape) for each in tensors]
