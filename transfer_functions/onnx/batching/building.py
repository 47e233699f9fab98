"""Builds the nodes that put samples where an op needs them."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from shapeinfer.dialects import Rewriter, ir
from shapeinfer.protobuf import FAMILY
from shapeinfer.rules import Dim, DType, Op, Shape, Tensor, Value, dtypes
from transfer_functions.common.libraries import np
from transfer_functions.onnx.batching.layouts import Layout, Live, UnprovedError, in_front

FIRST_OPSET = 7  # in which ops broadcast as numpy's do


class Builder:
    """New nodes stand before the op `at`. Axis 0 of `first_input` has the size of the batch."""

    def __init__(self, rewriter: Rewriter, first_input: Value) -> None:
        self.rewriter, self._first_input = rewriter, first_input
        self.at: Op = rewriter.body.blocks[0].ops[0]
        standard = (op for op in rewriter.body.walk() if op.name.startswith("onnx."))
        self.opset = max(op.version for op in standard)
        self._batch: Value | None = None
        self._moved: dict[tuple[Value, Layout], Live] = {}

    def node(self, kind: str, *operands: Value, since: int = FIRST_OPSET, **attrs: Any) -> Value:
        if self.opset < since:
            raise UnprovedError(f"to keep the samples apart takes a {kind} of opset {since}")
        types = [ir.TensorType(FAMILY, None, None)]
        made = self.rewriter.build(
            self.at, f"onnx.{kind}", operands, types, attrs, hint="batched", checks=False
        )
        made.version = self.opset
        return made.results[0]

    # Vectors of sizes

    def constant(self, numbers: int | Sequence[int], dtype: DType = dtypes.INT64) -> Value:
        array = np.array(numbers, dtype.numpy_name)
        literal = ir.Literal(ir.TensorType(FAMILY, array.shape, dtype), lambda: array)
        return self.node("Constant", value=literal)

    def batch(self) -> Value:
        """The number of samples, as a vector of one element."""
        if self._batch is None:
            sizes = self.node("Shape", self._first_input)
            self._batch = self.node("Gather", sizes, self.constant([0]))
        return self._batch

    def times_batch(self, numbers: Sequence[int], index: int) -> Value:
        """These numbers, of which one is multiplied by the number of samples."""
        scaled = self.batch()
        if numbers[index] != 1:
            scaled = self.node("Mul", scaled, self.constant([numbers[index]]))
        parts = []
        for is_scaled, run in groupby(enumerate(numbers), lambda entry: entry[0] == index):
            parts.append(scaled if is_scaled else self.constant([number for _, number in run]))
        return self.node("Concat", *parts, axis=0) if len(parts) > 1 else scaled

    def with_entry(self, vector: Value, length: int, index: int, number: int) -> Value:
        known = self.rewriter.known(vector)
        is_narrow = isinstance(known, Tensor) and known.dtype is dtypes.INT32
        dtype = dtypes.INT32 if is_narrow else dtypes.INT64
        kept = self.constant([int(at != index) for at in range(length)], dtype)
        added = self.constant([number * (at == index) for at in range(length)], dtype)
        return self.node("Add", self.node("Mul", vector, kept), added)

    def with_entry_scaled(self, vector: Value, length: int, index: int) -> Value:
        return self.node("Mul", vector, self.times_batch([1] * length, index))

    def target(self, shape: Sequence[Dim], axis: int | None) -> Value:
        """What a Reshape takes to give this shape, with the batch as a factor of that axis."""
        numbers = [size if isinstance(size, int) else -1 for size in shape]
        if 0 in numbers:
            raise UnprovedError("an empty tensor would have to be reshaped")
        if numbers.count(-1) > 1:
            raise UnprovedError("the batch would have to be moved among several dynamic sizes")
        if axis is not None and -1 not in numbers:
            numbers[axis] = -1
        if axis is None or numbers[axis] == -1:
            return self.constant(numbers)
        return self.times_batch(numbers, axis)

    # Tensors

    def reshaped(self, value: Value, shape: Sequence[Dim], axis: int | None) -> Value:
        return self.node("Reshape", value, self.target(shape, axis))

    def moved(self, live: Live, layout: Layout) -> Live:
        """The same samples in another layout."""
        if layout == live.layout:
            return live
        if (live.value, layout) not in self._moved:
            value, shape = live.value, live.shape
            if live.before != (before := layout.before(shape)):
                if live.before != 1:
                    value = self._swapped(value, [live.before, 1, live.layout.after(shape)], 1)
                if before != 1:
                    value = self._swapped(value, [1, before, layout.after(shape)], 0)
            value = self.reshaped(value, shape, layout.axis)
            self._moved[live.value, layout] = Live(value, shape, layout)
        return self._moved[live.value, layout]

    def _swapped(self, value: Value, shape: Sequence[Dim], axis: int) -> Value:
        return self.node("Transpose", self.reshaped(value, shape, axis), perm=[1, 0, 2])

    def at_rank(self, live: Live, rank: int) -> Live:
        """With the leading axes that broadcasting would give it."""
        added = rank - len(live.shape)
        shape, layout = (1,) * added + live.shape, live.layout.on(live.layout.axis + added)
        return Live(self.reshaped(live.value, shape, layout.axis), shape, layout)

    def spread(self, live: Live, axis: int, size: int) -> Live:
        """Each sample broadcast along an axis of size 1."""
        value, shape, _ = self.moved(live, Layout(axis, 1, 1))
        repeats = [size if at == axis else 1 for at in range(len(shape))]
        shape = (*shape[:axis], size, *shape[axis + 1 :])
        return Live(self.node("Tile", value, self.constant(repeats)), shape, Layout(axis, size, 1))

    def repeated(self, shared: Value, shape: Shape, layout: Layout) -> Live:
        """A copy for each sample."""
        value = self.node("Tile", shared, self.times_batch([1] * len(shape), layout.axis))
        return self.moved(Live(value, shape, Layout(layout.axis, 1, shape[layout.axis])), layout)

    def stacked(self, live: Live) -> Value:
        """With one more axis in front, which is the batch alone."""
        front = self.moved(live, in_front(live.shape))
        return self.reshaped(front.value, (1, *live.shape), 0)

    def unstacked(self, stack: Value, shape: Shape) -> Live:
        layout = in_front(shape)
        return Live(self.reshaped(stack, shape, 0), shape, layout)
