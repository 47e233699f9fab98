"""Where a buffer's elements lie. The verifier of a view derives its layout from its source's."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from shapeinfer.dialects import ir
from shapeinfer.rules import TensorType
from transfer_functions.mlir.memref.types import (
    Entry,
    layout_and_space,
    parse_strided,
    spell_strided,
)

Entries = Sequence[Entry]
Groups = Sequence[Sequence[int]]


def _times(a: Entry, b: Entry) -> Entry:
    return 0 if 0 in (a, b) else None if a is None or b is None else a * b


def _dense(shape: Entries, last: Entry) -> list[Entry]:
    """The strides of row-major order."""
    strides = [last]
    for size in reversed(shape):
        strides.append(_times(strides[-1], size))
    return strides[-2::-1]


class Layout(NamedTuple):
    strides: tuple[Entry, ...]
    offset: Entry

    @staticmethod
    def of(type: ir.Type) -> "Layout | None":
        """None without a rank, for an affine map, and for an empty buffer in the default layout."""
        if not isinstance(type, TensorType) or type.shape is None:
            return None
        if text := layout_and_space(type)[0]:
            return Layout(*found) if (found := parse_strided(text)) else None
        sizes = [size if isinstance(size, int) else None for size in type.shape]
        return None if 0 in sizes else Layout(tuple(_dense(sizes, 1)), 0)

    def _pairs(self, other: "Layout") -> list[tuple[Entry, Entry]]:
        return list(zip((self.offset, *self.strides), (other.offset, *other.strides)))

    def agrees_with(self, other: "Layout") -> bool:
        return all(a == b or None in (a, b) for a, b in self._pairs(other))

    def implies(self, other: "Layout") -> bool:
        return all(b in (a, None) for a, b in self._pairs(other))

    def stated_in(self, type: TensorType) -> TensorType | None:
        """The type with this layout. None if a cast could not lead from that one back to it."""
        (text, space), old = layout_and_space(type), Layout.of(type)
        if old is None or not self.agrees_with(old):
            return None
        if not text:
            return type if self == old else None
        return replace(type, encoding=", ".join(filter(None, [spell_strided(*self), space])))

    def picked(self, axes: Sequence[int]) -> "Layout":
        return Layout(tuple(self.strides[axis] for axis in axes), self.offset)

    def kept_in(self, part: "Layout", sizes: Entries) -> list[int] | None:
        """The axes of a slice of these sizes that MLIR finds in a view of lower rank, if it can.

        Where it has a choice, it drops the first dims of size 1 whose strides the view lacks.
        """
        if sizes.count(1) == len(sizes) - len(part.strides):
            return [axis for axis, size in enumerate(sizes) if size != 1]
        spare, kept = Counter(self.strides), []
        spare.subtract(part.strides)
        for axis, (size, stride) in enumerate(zip(sizes, self.strides)):
            if size != 1 or not spare[stride]:
                kept.append(axis)
            elif spare[stride] < 0:
                return None
            else:
                spare[stride] -= 1
        return kept if len(kept) == len(part.strides) else None

    def subview(
        self, offsets: Entries, sizes: Entries, steps: Entries, kept: Sequence[int]
    ) -> "Layout | None":
        """None if MLIR would not find that these dims are kept, and so crash or misplace elements.

        Its verifier goes by the strides of the slice, and its lowering by those of the source.
        """
        whole = self.sliced(offsets, steps)
        part = whole.picked(kept)
        if len(kept) == len(sizes):
            return part
        found = whole.kept_in(part, sizes)
        if found is None or self.kept_in(part, sizes) != found:
            return None
        dims = list(zip(sizes, whole.strides))
        return part if [dims[at] for at in found] == [dims[at] for at in kept] else None

    def sliced(self, offsets: Entries, steps: Entries) -> "Layout":
        terms = [self.offset, *map(_times, offsets, self.strides)]
        offset = None if None in terms else sum(filter(None, terms))
        return Layout(tuple(map(_times, steps, self.strides)), offset)

    def expanded(self, shape: Entries, groups: Groups) -> "Layout":
        """`shape` is that of the result."""
        pairs = zip(groups, self.strides)
        strides = [s for group, last in pairs for s in _dense([shape[at] for at in group], last)]
        return Layout(tuple(strides or [1] * len(shape)), self.offset)

    def collapsed(self, shape: Entries, groups: Groups) -> "Layout | None":
        """`shape` is that of the source. None if the types show a gap inside a group."""
        strides = []
        for group in groups:
            last = next((at for at in reversed(group) if shape[at] != 1), group[0])
            is_sure = shape[last] is not None or last == group[0]  # a `?` may be 1, and not count
            strides.append(self.strides[last] if is_sure else None)
            for at, dense in zip(group, _dense([shape[at] for at in group], strides[-1])):
                if at < group[-1] and shape[at] != 1 and None not in (dense, self.strides[at]):
                    if dense != self.strides[at]:
                        return None
        return Layout(tuple(strides), self.offset)
