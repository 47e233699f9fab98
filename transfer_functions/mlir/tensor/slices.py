"""Slices, given by offsets, sizes and strides. One may leave out dims of size 1."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from shapeinfer.dialects import Retyper, ir
from shapeinfer.rules import Context, Dim, FoldContext, Op, Ranked, Tensor, Value, dims
from transfer_functions.mlir import TENSOR
from transfer_functions.mlir.op_parts import DYNAMIC, mixed, shape_of
from transfer_functions.mlir.tensor.making import same_encoding
from transfer_functions.mlir.type_steps import (
    MixedLists,
    Sizes,
    best_sizes,
    demand_shape,
    give_shape,
    seen,
    static_sizes,
)

_LISTS = ("static_offsets", "static_sizes", "static_strides")


class Slice(NamedTuple):
    offsets: Sequence[Dim]
    sizes: Sequence[Dim]
    strides: Sequence[Dim]

    @staticmethod
    def of(cx: Context, whole: Ranked, operands: Sequence[Dim]) -> "Slice":
        rest = iter(operands)
        if not all(isinstance(cx.op.attrs.get(name), list) for name in _LISTS):
            cx.give_up("the offsets, sizes and strides are missing")
        made = Slice(*(mixed(cx, cx.op.attrs[name], rest) for name in _LISTS))
        for each, what in zip(made, ("offsets", "sizes", "strides")):
            cx.require_exactly(len(each), whole.rank, f"the number of {what}")
        for size in made.sizes:
            cx.require_at_least(size, 0, "a size of the slice")
        for axis, (offset, size, stride) in enumerate(zip(*made)):
            last, room = offset + (size - 1) * stride, whole.shape[axis]
            outside = cx.proves(dims.less(offset, 0)) or cx.proves(dims.at_least(last, room))
            if outside and all(cx.proves(dims.less(0, each)) for each in made.sizes):
                span = f"from {offset} to {last}"
                cx.fail(f"the slice reaches {span} in dim {axis}, whose size is {room}", last, room)
        return made

    def in_numpy(self) -> tuple[slice, ...] | None:
        if not all(isinstance(each, int) for part in self for each in part):
            return None
        triples: Any = list(zip(*self))
        if any(offset < 0 or stride <= 0 for offset, _, stride in triples):
            return None
        return tuple(slice(start, start + size * step, step) for start, size, step in triples)


def kept_axes(sizes: Sequence[int], part: Sizes) -> list[int] | None:
    """Which of the static sizes the type of the slice keeps: the first that match, as in MLIR."""
    if len(sizes) == len(part):
        return list(range(len(sizes)))
    kept: list[int] = []
    for axis, size in enumerate(sizes):
        if len(kept) < len(part) and part[len(kept)] == (None if size == DYNAMIC else size):
            kept.append(axis)
        elif size != 1:
            return None
    return kept if len(kept) == len(part) else None


def _part_shape(cx: Context, sizes: Sequence[Dim], part: Value) -> tuple[Dim, ...]:
    declared = shape_of(part)
    kept = None if declared is None else kept_axes(cx.op.attrs["static_sizes"], declared)
    if kept is None:
        cx.fail(f"the type of `{part.name}` does not fit the sizes [{', '.join(map(str, sizes))}]")
    return tuple(sizes[axis] for axis in kept)


@TENSOR.rule("tensor.extract_slice", dtype_from="source")
def extract_slice(cx: Context, source: Ranked, *operands: Dim) -> Tensor:
    where = Slice.of(cx, source, operands)
    result = source.with_shape(_part_shape(cx, where.sizes, cx.op.results[0]))
    if source.data is None or (index := where.in_numpy()) is None:
        return result
    return result.moved(lambda array: array[index].reshape(result.static_shape), source)


@TENSOR.rule("tensor.insert_slice", "tensor.parallel_insert_slice", dtype_from="dest")
def insert_slice(cx: Context, source: Ranked, dest: Ranked, *operands: Dim) -> Tensor:
    where = Slice.of(cx, dest, operands)
    wanted = _part_shape(cx, where.sizes, cx.op.operands[0])
    cx.require_same_shape(source.shape, wanted, "the source and the slice")
    cx.require_same_dtype(source.dtype, dest.dtype, what="the source and the destination")
    if source.data is None or (index := where.in_numpy()) is None:
        return dest.without_data()

    def inserted(part: Any, whole: Any) -> Any:
        made = whole.astype(object if part.dtype == object else whole.dtype)
        made[index] = part.reshape(where.sizes)
        return made

    return dest.computed(inserted, source, dest, symbolic=inserted)


def _seems_outside(
    offset: int | None, size: int | None, stride: int | None, room: int | None
) -> bool:
    """As the verifier judges one dim: by the static entries alone, though the slice be empty."""
    if offset is None or room is None:
        return False
    last = offset if size is None or stride is None else offset + (size - 1) * stride
    return max(offset, last) >= room


def _written(op: Op) -> list[list[int | None]]:
    return [[None if n == DYNAMIC else n for n in op.attrs[name]] for name in _LISTS]


def fits_as_written(op: Op, whole: Sizes) -> bool:
    """Whether the slice verifies, as it is, in a tensor that is declared with these sizes."""
    return not any(map(_seems_outside, *_written(op), whole))


class StaticSlice:
    """The entries that a slice can state as numbers, and the types that go with them."""

    def __init__(self, rx: Retyper, op: Op, first: int, whole: Sizes, part: Value, found: Sizes):
        self._lists = MixedLists(rx, op, first, *_LISTS)
        (offsets, sizes, strides), written = self._lists.numbers, _written(op)
        kept = kept_axes(op.attrs["static_sizes"], shape_of(part) or ()) or []
        for axis, size in zip(kept, found):
            sizes[axis] = size if sizes[axis] is None else sizes[axis]
        offsets = [new if new is None or new >= 0 else old for old, new in zip(written[0], offsets)]
        strides = [new if new is None or new > 0 else old for old, new in zip(written[2], strides)]
        self.whole, self.part = list(whole), [sizes[axis] for axis in kept]
        for axis, entries in enumerate(zip(offsets, sizes, strides, whole)):
            if _seems_outside(*entries):
                (offsets if written[0][axis] is None else self.whole)[axis] = None
        self.numbers = offsets, sizes, strides

    @staticmethod
    def of_insertion(rx: Retyper, op: Op, whole: Sizes) -> "StaticSlice":
        source = op.operands[0]
        as_it_was = Value(source.name, rx.before(source), source.owner)
        return StaticSlice(rx, op, 2, whole, as_it_was, static_sizes(seen(rx, op)[0], source) or ())

    def write(self) -> None:
        self._lists.make_static(*self.numbers)


@TENSOR.retype("tensor.extract_slice")
def retype_extract_slice(rx: Retyper, op: Op) -> None:
    result, whole = op.results[0], shape_of(op.operands[0])
    if rx.rewriter.is_solved(op) and whole is not None:
        static = StaticSlice(rx, op, 1, whole, result, best_sizes(rx, result) or ())
        static.write()
        demand_shape(rx, op, 0, static.whole)
        give_shape(rx, result, static.part)


@TENSOR.retype("tensor.insert_slice")
def retype_insert_slice(rx: Retyper, op: Op) -> None:
    whole = best_sizes(rx, op.results[0])
    if rx.rewriter.is_solved(op) and whole is not None:
        static = StaticSlice.of_insertion(rx, op, whole)
        static.write()
        demand_shape(rx, op, 0, static.part)
        demand_shape(rx, op, 1, static.whole)
        give_shape(rx, op.results[0], static.whole)


@TENSOR.retype("tensor.parallel_insert_slice")
def retype_parallel_insert_slice(rx: Retyper, op: Op) -> None:
    """No cast may stand beside it, so that of the source goes before the op around it.

    The destination cannot be cast at all.
    """
    (source, dest), around = op.operands[:2], op.enclosing
    whole, type = shape_of(dest), source.type
    if (
        rx.rewriter.is_solved(op)
        and around
        and whole is not None
        and isinstance(type, ir.TensorType)
    ):
        rx.accept(op, 1)
        static = StaticSlice.of_insertion(rx, op, whole)
        if static.whole != list(whole):
            return
        static.write()
        cast = rx.rewriter.cast(around, source, type.with_shape(tuple(static.part)))
        if cast is not source and cast.op:
            rx.rewriter.set_operand(op, 0, cast)
            rx.accept(cast.op)
        rx.accept(op)


def _is_whole(cx: FoldContext, part: Tensor, whole: Tensor) -> bool:
    """A slice that is as large as its tensor, and does not walk backward."""
    attrs = cx.op.attrs
    steps = zip(attrs.get("static_offsets", [1]), attrs.get("static_strides", [0]))
    in_place = all(step == (0, 1) for step in steps)
    return in_place and part.shape == whole.shape and not cx.may_fail and same_encoding(cx)


@TENSOR.fold("tensor.extract_slice")
def fold_extract_slice(cx: FoldContext, source: Ranked) -> Value | None:
    result = cx.result
    return cx.operands[0] if isinstance(result, Tensor) and _is_whole(cx, result, source) else None


@TENSOR.fold("tensor.insert_slice")
def fold_insert_slice(cx: FoldContext, source: Ranked, dest: Ranked) -> Value | None:
    if 0 in source.shape and not cx.may_fail:
        return cx.operands[1]
    return cx.operands[0] if _is_whole(cx, source, dest) else None
