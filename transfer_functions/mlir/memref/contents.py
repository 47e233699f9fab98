"""The elements of a small buffer of integers, in which a bufferized model keeps its sizes.

No abstract value holds them, since any op may write through an alias. They are read off the ops
between the allocation and the reader instead. Memory that is new has no other name, so if each op
there that names the buffer is one whose effect we know, nothing else has touched it.
"""

from collections.abc import Sequence
from itertools import product
from math import prod
from typing import Any

from shapeinfer.dialects import ir
from shapeinfer.rules import Context, Op, Ranked, Scalar, Tensor, Value
from transfer_functions.mlir.arith.evaluation import MEANINGS
from transfer_functions.mlir.bodies import Body, blank, element_at
from transfer_functions.mlir.linalg.maps import NAMES, indexing_maps, loop_of
from transfer_functions.mlir.op_parts import dtype_of, number, segment_sizes
from transfer_functions.mlir.size_lists import MOST_SIZES

MOST_BUFFERS = 64  # that one question leads to
# For each op, the operand that it only reads, and gives no other name.
_READS = {
    "memref.load": 0, "affine.load": 0, "memref.dim": 0, "memref.rank": 0, "memref.copy": 0,
    "memref.reshape": 1,
}  # fmt: skip


def contents(cx: Context, buffer: Value) -> Any:
    """An array with None for each unknown element, as it is at this op; or None."""
    found = _Reading(cx).before(cx.op, buffer)
    if found is not None:
        cx.may_fail_on_contents()  # the answer rests on more than the operands, so is not reused
    return found


def _only_reads(op: Op, buffer: Value) -> bool:
    inputs = segment_sizes(op)[:1] if op.name == "linalg.generic" else []
    places = (at for at, operand in enumerate(op.operands) if operand is buffer)
    return all(at == _READS.get(op.name) or at < sum(inputs) for at in places)


def _is_untouched(ops: Sequence[Op], buffer: Value) -> bool:
    return all(_only_reads(op, buffer) for op in ops if buffer in op.operands)


class _Reading:
    def __init__(self, cx: Context) -> None:
        self._cx, self._left = cx, MOST_BUFFERS

    def before(self, reader: Op, buffer: Value) -> Any:
        maker, shape = buffer.op, self._small_shape(buffer)
        self._left -= 1
        if maker is None or maker.parent is None or shape is None or self._left < 0:
            return None
        if maker.name == "memref.get_global":
            return self._constant(maker, shape)
        place: Op | None = reader
        while place and place.parent is not maker.parent:
            place = place.enclosing
        if place is None or maker.name not in ("memref.alloc", "memref.alloca"):
            return None
        if getattr(buffer.type, "encoding", None):  # a layout may give two indices one place
            return None
        if place is not reader and not _is_untouched(list(place.walk()), buffer):
            return None  # an earlier round of the loop around the reader may have written
        ops, array = maker.parent.ops, blank(shape)
        for op in ops[ops.index(maker) + 1 : ops.index(place)]:
            if op.regions and not _is_untouched(list(op.walk())[1:], buffer):
                return None
            if buffer in op.operands and not _only_reads(op, buffer):
                if (array := self._after(op, buffer, array)) is None:
                    return None
        return array

    def _small_shape(self, buffer: Value) -> Sequence[int] | None:
        known = self._cx.current(buffer)
        if not (isinstance(known, Ranked) and known.dtype and known.dtype.kind in ("int", "bool")):
            return None
        shape = known.static_shape
        return shape if shape is not None and prod(shape) <= MOST_SIZES else None

    def _constant(self, maker: Op, shape: Sequence[int]) -> Any:
        name = getattr(maker.attrs.get("name"), "name", None)
        for op in self._cx.module.body.ops:
            if op.name == "memref.global" and op.attrs.get("sym_name") == name:
                literal = op.attrs.get("initial_value")
                if op.attrs.get("constant") and isinstance(literal, ir.Literal):
                    array = Tensor.from_literal(literal).array
                    fits = array is not None and array.shape == tuple(shape)
                    return array.astype(object) if array is not None and fits else None
        return None

    def _scalar(self, value: Value) -> Any:
        known = self._cx.current(value)
        return known.value if isinstance(known, Scalar) else None

    def _after(self, op: Op, buffer: Value, array: Any) -> Any:
        """What the op leaves in the buffer. None if it may give the buffer another name."""
        first, *rest = op.operands
        if first is buffer and op.name not in NAMES:
            return None
        unknown = blank(array.shape)
        if op.name in ("memref.store", "affine.store"):
            indices: list[Any] = [number(self._cx.current(each)) for each in rest[1:]]
            if None not in indices and isinstance(map := op.attrs.get("map"), ir.AffineMap):
                indices = map.apply(indices[: map.dims], indices[map.dims :])
            if tuple(indices) not in product(*(range(size) for size in array.shape)):
                return unknown
            array[tuple(indices)] = self._scalar(first)
            return array
        if op.name == "memref.copy":
            source = self.before(op, first)
            return source if source is not None and source.shape == array.shape else unknown
        if op.name == "linalg.fill" and dtype_of(first) is dtype_of(buffer):
            unknown.fill(self._scalar(first))
        elif op.name == "linalg.generic" and op.operands[-1] is buffer:
            self._compute(op, buffer, array, unknown)
        return unknown if op.name in NAMES else None

    def _compute(self, op: Op, buffer: Value, old: Any, new: Any) -> None:
        """Of an op that computes each element of its one output once, from those in its place."""
        maps, block = indexing_maps(op), op.regions[0].blocks[0]
        if maps is None or segment_sizes(op)[1:] != [1] or not block.ops:
            return
        loops = list(range(new.ndim))
        if maps[-1].dims != new.ndim or [loop_of(index) for index in maps[-1].results] != loops:
            return
        if any(v is buffer and map != maps[-1] for v, map in zip(op.operands, maps)):
            return
        if not all(
            each.name in (*MEANINGS, "linalg.index", "cf.assert") for each in block.ops[:-1]
        ):
            return
        body = Body(self._cx, block)
        arrays = [old if each is buffer else self.before(op, each) for each in op.operands]
        for point in product(*map(range, new.shape)):
            elements = [element_at(a, map.apply(point, ())) for a, map in zip(arrays, maps)]
            new[point] = body(point, elements)[0]
