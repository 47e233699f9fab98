"""The steps from which the upstream ops' new types are made."""

from collections.abc import Iterable, Sequence
from typing import Any

from shapeinfer.dialects import Retyper, Rewriter, ir
from shapeinfer.rules import Abstract, Op, Tensor, Value
from transfer_functions.mlir.op_parts import DYNAMIC, SEGMENTS, number, segment_sizes, shape_of

Sizes = Sequence[int | None]


def seen(rx: Retyper, op: Op) -> list[Abstract]:
    """What was known of the operands before the op."""
    return list(rx.rewriter.operands_at(op))


def static_sizes(known: Abstract, declared: Value) -> tuple[Any, ...] | None:
    """The sizes that are numbers, by inference or by declaration."""
    stated = shape_of(declared)
    if not isinstance(known, Tensor) or known.shape is None:
        return stated
    if stated is None and declared.type.family.buffers:  # a rank would state a layout too
        return None
    found = tuple(size if isinstance(size, int) else None for size in known.shape)
    return found if stated is None else merged(stated, found)


def best_sizes(rx: Retyper, value: Value) -> tuple[Any, ...] | None:
    return static_sizes(rx.rewriter.known(value), value)


def merged(first: Sizes, second: Sizes) -> tuple[int | None, ...]:
    return tuple(b if a is None else a for a, b in zip(first, second))


def give_shape(rx: Retyper, value: Value, shape: Iterable[int | None] | None) -> None:
    if isinstance(value.type, ir.TensorType) and shape is not None:
        rx.give(value, value.type.with_shape(tuple(shape)))


def demand_shape(rx: Retyper, op: Op, index: int, shape: Iterable[int | None] | None) -> None:
    type = op.operands[index].type
    if isinstance(type, ir.TensorType):
        rx.demand(op, index, type.with_shape(None if shape is None else tuple(shape)))


def one_shape(rx: Retyper, op: Op) -> None:
    """For an op whose tensors must all be declared with the same sizes."""
    if op.results and isinstance(op.results[0].type, ir.TensorType):
        shape = best_sizes(rx, op.results[0])
        for result in op.results:
            give_shape(rx, result, shape)
        for index in range(len(op.operands)):
            demand_shape(rx, op, index, shape)


def keep_operands(rewriter: Rewriter, op: Op, kept: Sequence[int]) -> None:
    """Drop all other operands, and what is known of them."""
    if len(kept) < len(op.operands):
        rewriter.set_operands(op, [op.operands[at] for at in kept])


class MixedLists:
    """An op's lists such as `[4, %n]`, whose operands stand together from the index `first` on."""

    def __init__(self, rx: Retyper, op: Op, first: int, *names: str) -> None:
        self._rx, self._op, self._first, self._names = rx, op, first, names
        known = iter(seen(rx, op)[first:])
        # For each list, the entries that are known to be numbers.
        self.numbers = [
            [number(next(known)) if entry == DYNAMIC else entry for entry in op.attrs[name]]
            for name in names
        ]

    def make_static(self, *lists: Sizes) -> None:
        """Write these numbers in the place of operands. An entry that is static stays so."""
        op, at, counts = self._op, self._first, []
        kept = list(range(at))
        for name, numbers in zip(self._names, lists):
            entries = list(op.attrs[name])
            for axis, new in enumerate(numbers):
                if entries[axis] == DYNAMIC:
                    if new is None:
                        kept.append(at)
                    else:
                        entries[axis] = new
                    at += 1
            op.attrs |= {name: entries}
            counts.append(entries.count(DYNAMIC))
        if sizes := segment_sizes(op):
            op.attrs |= {SEGMENTS: [*sizes[: len(sizes) - len(counts)], *counts]}
        keep_operands(self._rx.rewriter, op, [*kept, *range(at, len(op.operands))])
