"""Several tensors made one."""

from collections.abc import Sequence
from typing import Any

from shapeinfer.rules import Context, Dim, DType, Items, Ranked, Tensor, dims, dtypes
from transfer_functions.common.joining import concatenated, put_together, stacked
from transfer_functions.common.libraries import np
from transfer_functions.common.reshaping import in_shape, with_size
from transfer_functions.common.unchecked import MAYBE_EMPTY, OTHER_OPERANDS, UNKNOWN_ITEMS, UNRANKED
from transfer_functions.torch import TORCH
from transfer_functions.torch.movement.lists import for_each, tensors_in
from transfer_functions.torch.movement.views import at_least_1d, at_least_2d, at_least_3d
from transfer_functions.torch.promotion import result_type


def _operands(cx: Context, tensors: Items) -> list[Tensor]:
    cx.require_at_least(tensors.length, 1, "the number of tensors")
    if tensors.items is None:
        cx.may_fail(UNKNOWN_ITEMS)
    return tensors_in(cx, tensors)


def _common_dtype(tensors: Sequence[Tensor]) -> DType | None:
    """The operands of a join all have dims, so none of them yields to another."""
    distinct = dict.fromkeys(each.dtype for each in tensors)
    return result_type(*(Tensor([1], dtype) for dtype in distinct))


def _with_elements(result: Tensor, parts: Sequence[Tensor], dim: int, *, stacked: bool) -> Tensor:
    if all(part.dtype is result.dtype for part in parts):
        return put_together(result, parts, dim, stacked=stacked)
    name = result.dtype.numpy_name if result.dtype else None

    def join(*arrays: Any) -> Any:
        return (np.stack if stacked else np.concatenate)([x.astype(name) for x in arrays], dim)

    return result.computed(join, *parts)


def _rank_only(cx: Context, tensors: Items) -> Tensor:
    parts = _operands(cx, tensors)
    ranks = {part.rank for part in parts}
    ranks = ranks - {1, None} or ranks
    rank = ranks.pop() if len(ranks) == 1 else None
    return Tensor(None if rank is None else cx.unknown_shape(rank), _common_dtype(parts))


@TORCH.rule("aten.cat", "aten.concat", "aten.concatenate", "prims.cat", otherwise=_rank_only)
def cat(cx: Context, tensors: Items, dim: int = 0) -> Tensor:
    """An operand of the shape `[0]` is skipped, whatever the rank of the others."""
    parts = _operands(cx, tensors)
    dtype = _common_dtype(parts)
    vectors = [part.shape[0] for part in parts if part.shape and part.rank == 1]
    if vectors and (dim not in (0, -1) or any(part.rank not in (1, None) for part in parts)):
        for size in vectors:
            cx.require_exactly(size, 0, f"the size of a vector that is joined along dim {dim}")
        parts = [part for part in parts if part.rank != 1]
        if not parts:
            return Tensor([0], dtype)
    elif any(part.shape is None for part in parts) and vectors:
        if not cx.proves(dims.less(0, sum(vectors))):
            cx.may_fail(UNRANKED)
            return Tensor(None, dtype)
    shape = concatenated(cx, [part.shape for part in parts], dim)
    if tensors.items is not None:
        return _with_elements(Tensor(shape, dtype), parts, dim, stacked=False)
    if shape is not None:
        total = tensors.total(dim)
        shape = with_size(shape, dim % len(shape), cx.unknown_size() if total is None else total)
    return Tensor(shape, dtype)


def _stacked_rank_only(cx: Context, tensors: Items) -> Tensor:
    parts = _operands(cx, tensors)
    rank = next((part.rank for part in parts if part.rank is not None), None)
    return Tensor(None if rank is None else cx.unknown_shape(rank + 1), _common_dtype(parts))


@TORCH.rule("aten.stack", "aten._stack", otherwise=_stacked_rank_only)
def stack(cx: Context, tensors: Items, dim: int = 0) -> Tensor:
    parts = _operands(cx, tensors)
    shape, dtype = stacked(cx, [part.shape for part in parts], dim), _common_dtype(parts)
    if tensors.items is not None:
        return _with_elements(Tensor(shape, dtype), parts, dim, stacked=True)
    return Tensor(shape and with_size(shape, dim % len(shape), tensors.length), dtype)


@TORCH.rule("aten.vstack", "aten.row_stack")
def vstack(cx: Context, tensors: Items) -> Tensor:
    return cat(cx, for_each(tensors, at_least_2d), 0)


@TORCH.rule("aten.dstack")
def dstack(cx: Context, tensors: Items) -> Tensor:
    return cat(cx, for_each(tensors, at_least_3d), 2)


@TORCH.rule("aten.hstack")
def hstack(cx: Context, tensors: Items) -> Tensor:
    """The rank of the first operand chooses the axis."""
    raised = for_each(tensors, at_least_1d)
    first = _operands(cx, raised)[0]
    if first.rank is None:
        cx.may_fail(UNRANKED)
        return _rank_only(cx, raised)
    return cat(cx, raised, 0 if first.rank == 1 else 1)


def _column(tensor: Tensor) -> Tensor:
    if tensor.shape is None or len(tensor.shape) >= 2:
        return tensor
    return in_shape(tensor, [dims.product(tensor.shape), 1])


@TORCH.rule("aten.column_stack")
def column_stack(cx: Context, tensors: Items) -> Tensor:
    return cat(cx, for_each(tensors, _column), 1)


@TORCH.rule("aten.flatten_dense_tensors", views="tensors")
def flatten_and_join(cx: Context, tensors: Sequence[Tensor]) -> Tensor:
    counts = (cx.unknown_size() if t.shape is None else dims.product(t.shape) for t in tensors)
    return cat(cx, Items.of(in_shape(each, [count]) for each, count in zip(tensors, counts)))


@TORCH.rule("aten._chunk_cat", dtype_from="tensors")
def chunk_cat(cx: Context, tensors: Sequence[Ranked], dim: int, num_chunks: Dim) -> Tensor:
    """Each operand is padded along `dim`, cut into rows, and the rows are joined."""
    cx.require_at_least(len(tensors), 1, "the number of tensors")
    cx.require_at_least(num_chunks, 1, "the number of chunks")
    cx.may_fail(MAYBE_EMPTY)
    axis = cx.normalize_axis(dim, tensors[0].rank)
    lead = tensors[0].shape[:axis]
    width: Dim = 0
    for each in tensors:
        cx.require_at_least(each.rank, axis + 1, "the rank of an operand")
        lead = cx.require_same_shape(lead, each.shape[:axis], "the leading dims")
        rows = (each.shape[axis] + num_chunks - 1) // num_chunks
        width += rows * dims.product(each.shape[axis + 1 :])
    dtype = cx.require_same_dtype(*(each.dtype for each in tensors), what="the operands")
    return Tensor((*lead, num_chunks, width), dtype)


@TORCH.rule("aten.block_diag")
def block_diag(cx: Context, tensors: Items) -> Tensor:
    if tensors.items is None:
        cx.may_fail(UNKNOWN_ITEMS)
        is_filled = cx.proves(dims.less(0, tensors.length))
        return Tensor(cx.unknown_shape(2), tensors_in(cx, tensors)[0].dtype if is_filled else None)
    parts = tensors_in(cx, tensors)
    if not parts:
        return Tensor([1, 0], dtypes.FLOAT32)
    blocks = [at_least_2d(part) for part in parts]
    shapes = [cx.unknown_shape(2) if block.shape is None else block.shape for block in blocks]
    for block, shape in zip(blocks, shapes):
        cx.require_at_most(len(shape), 2, "the rank of a block")
        if block.shape is None:
            cx.may_fail(UNRANKED)
    result = Tensor([sum(sizes) for sizes in zip(*shapes)], result_type(*parts))

    def arranged(*arrays: Any) -> Any:
        shape = np.sum([array.shape for array in arrays], axis=0)
        matrix, row, column = np.zeros(shape, np.result_type(*arrays)), 0, 0
        for array in arrays:
            matrix[row : row + array.shape[0], column : column + array.shape[1]] = array
            row, column = row + array.shape[0], column + array.shape[1]
        return matrix

    if any(block.dtype is not result.dtype for block in blocks):
        return result
    return result.computed(arranged, *blocks, symbolic=arranged)


@TORCH.rule("aten.pad_sequence", dtype_from="sequences")
def pad_sequence(cx: Context, sequences: Items, batch_first: bool = False) -> Tensor:
    """The sequences side by side, each padded to the longest. The first gives the other sizes."""
    parts = _operands(cx, sequences)
    cx.may_fail(OTHER_OPERANDS)
    if parts[0].shape is None:
        return parts[0].with_shape(None)
    longest: Dim = 0
    for part in parts:
        if part.shape is not None:
            cx.require_at_least(len(part.shape), 1, "the rank of a sequence")
        longest = dims.maximum(longest, part.shape[0] if part.shape else cx.unknown_size())
    lead = (sequences.length, longest) if batch_first else (longest, sequences.length)
    return parts[0].with_shape((*lead, *parts[0].shape[1:]))
