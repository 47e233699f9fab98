"""Questions about a tensor, and its single elements."""

from collections.abc import Sequence
from typing import Any

from shapeinfer.dialects import Retyper
from shapeinfer.rules import Abstract, Context, Dim, Op, Ranked, Scalar, Tensor, Value, dims
from transfer_functions.common.reductions import reduced
from transfer_functions.mlir import TENSOR
from transfer_functions.mlir.arith.rules import as_value
from transfer_functions.mlir.bodies import element_at, is_at_each_point
from transfer_functions.mlir.op_parts import shape_of
from transfer_functions.mlir.tensor.making import require_element
from transfer_functions.mlir.type_steps import (
    demand_shape,
    give_shape,
    seen,
    static_sizes,
)


def chosen(cx: Context, items: Sequence[Dim], index: Dim, what: str) -> Dim:
    """The item at an index, which need not be a number."""
    low, high = cx.bounds(index)
    if high < 0 or low >= len(items) or not items:
        cx.fail(f"{what} {index} is out of range for {len(items)} dims", index)
    first, last = int(max(low, 0)), int(min(high, len(items) - 1))
    found = items[last]
    for at in range(last - 1, first - 1, -1):
        found = dims.select(dims.equals(index, at), items[at], found)
    return found


@TENSOR.rule("tensor.dim")
def dim(cx: Context, source: Tensor, index: Dim) -> Dim:
    return cx.unknown_size() if source.shape is None else chosen(cx, source.shape, index, "dim")


@TENSOR.rule("tensor.rank")
def rank(cx: Context, tensor: Tensor) -> Dim:
    return cx.unknown_size() if tensor.rank is None else tensor.rank


def _note_indices(cx: Context, tensor: Ranked, indices: Sequence[Dim]) -> None:
    if is_at_each_point(cx.op):
        return
    for index, size in zip(indices, tensor.shape):
        for flag in (dims.at_least(index, 0), dims.less(index, size)):
            if not cx.proves(flag):
                cx.may_fail("its index may be out of range", unless=flag)


@TENSOR.rule("tensor.extract")
def extract(cx: Context, tensor: Ranked, *indices: Dim) -> Abstract:
    """An index out of range is no conflict: lowered code reads first, and then selects."""
    cx.require_exactly(len(indices), tensor.rank, "the number of indices")
    require_element(cx, cx.op.operands[0])
    _note_indices(cx, tensor, indices)
    known = all(isinstance(index, int) for index in indices)
    return as_value(cx, element_at(tensor.array, indices) if known else None, cx.op.results[0].type)


@TENSOR.rule("tensor.insert", dtype_from="dest")
def insert(cx: Context, scalar: Abstract, dest: Ranked, *indices: Dim) -> Tensor:
    cx.require_exactly(len(indices), dest.rank, "the number of indices")
    require_element(cx, cx.op.operands[0])
    known = cx.read(scalar)
    value = known.value if isinstance(known, Scalar) else None
    if value is None or not all(isinstance(index, int) and index >= 0 for index in indices):
        return dest.without_data()

    def inserted(array: Any) -> Any:
        made = array.astype(object)
        made[indices] = value
        return made

    return dest.computed(inserted, dest, symbolic=inserted)


@TENSOR.retype("tensor.insert")
def retype_insert(rx: Retyper, op: Op) -> None:
    rx.refine(*op.results)
    rx.demand(op, 1, op.results[0].type)


def _gathered(
    cx: Context, source: Ranked, indices: Ranked, axes: Sequence[int], rank: int | None
) -> Tensor:
    """Each gathered axis is left as a 1, unless the rank says that they are all dropped."""
    cx.require_at_least(indices.rank, 1, "the rank of the indices")
    cx.require_exactly(indices.shape[-1], len(axes), "the last dim of the indices")
    picked = cx.normalize_axes(axes, source.rank)
    keep = rank == indices.rank - 1 + source.rank
    return source.with_shape((*indices.shape[:-1], *reduced(source.shape, picked, keep)))


@TENSOR.rule("tensor.gather", dtype_from="source")
def gather(cx: Context, source: Ranked, indices: Ranked, *, gather_dims: Sequence[int]) -> Tensor:
    return _gathered(cx, source, indices, gather_dims, len(shape_of(cx.op.results[0]) or ()))


@TENSOR.rule("tensor.scatter", dtype_from="dest")
def scatter(
    cx: Context, source: Ranked, dest: Ranked, indices: Ranked, *, scatter_dims: Sequence[int]
) -> Tensor:
    wanted = _gathered(cx, dest, indices, scatter_dims, source.rank)
    cx.require_same_shape(source.shape, wanted.shape or (), "the source and what the indices pick")
    cx.require_same_dtype(source.dtype, dest.dtype, what="the source and the destination")
    return dest.without_data()


def _retype_picking(rx: Retyper, op: Op, whole: int, axes: Sequence[int], picked: Value) -> Any:
    """The verifier derives the type of what is picked from those of the tensor and the indices."""
    known = seen(rx, op)
    tensor, indices = (static_sizes(known[at], op.operands[at]) or () for at in (whole, whole + 1))
    demand_shape(rx, op, whole, tensor)
    demand_shape(rx, op, whole + 1, indices)
    keep = len(shape_of(picked) or ()) == len(indices) - 1 + len(tensor)
    return tensor, (*indices[:-1], *reduced(tensor, axes, keep))


@TENSOR.retype("tensor.gather")
def retype_gather(rx: Retyper, op: Op) -> None:
    if rx.rewriter.is_solved(op):
        _, picked = _retype_picking(rx, op, 0, op.attrs["gather_dims"], op.results[0])
        give_shape(rx, op.results[0], picked)


@TENSOR.retype("tensor.scatter")
def retype_scatter(rx: Retyper, op: Op) -> None:
    if rx.rewriter.is_solved(op):
        whole, picked = _retype_picking(rx, op, 1, op.attrs["scatter_dims"], op.operands[0])
        demand_shape(rx, op, 0, picked)
        give_shape(rx, op.results[0], whole)
