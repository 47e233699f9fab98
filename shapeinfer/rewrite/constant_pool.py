"""Finds a constant that the program already has, and that a given place can see."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from math import inf
from typing import Protocol

from shapeinfer.domain import NONE, Abstract, Scalar
from shapeinfer.ir import Block, Op, Type, Value


class Edited(Protocol):
    """A function in the middle of a rewrite, whose blocks may not list their new ops yet."""

    def ops_in(self, block: Block, /) -> Iterator[Op]: ...

    def ops_within(self, op: Op, /) -> Sequence[Op]: ...

    def known(self, value: Value, /) -> Abstract: ...


def _key(value: Abstract, type: Type) -> Hashable | None:
    if isinstance(value, Scalar) and value.is_constant:
        return type, repr(value.value)  # 0.0 equals -0.0, and 1 equals 1.0
    return type if value == NONE else None


class ConstantPool:
    """A block's ops are numbered when it is first searched.

    A new op takes the number of the op that it is put before, so numbers never fall along a block.
    """

    def __init__(self, edited: Edited) -> None:
        self._edited = edited
        self._numbers: dict[Op | Block, float] = {}
        self._open: dict[Op, bool] = {}
        # The earliest of each constant, and what it is known to stand before.
        self._blocks: dict[Block, dict[Hashable, tuple[Op, Op | Block]]] = {}

    def find(self, before: Op | Block, value: Abstract, type: Type) -> Value | None:
        key = _key(value, type)
        for block, place in self._outwards(before) if key else ():
            if found := self._constants(block).get(key):
                op, follower = found
                is_earlier = follower is place or self._numbers[op] < self._numbers.get(place, inf)
                if is_earlier and op.parent is block:
                    return op.results[0]
        return None

    def add(self, made: Value, value: Abstract, before: Op | Block) -> None:
        op, key = made.op, _key(value, made.type)
        if key and op and op.parent:
            self._constants(op.parent)[key] = op, before

    def note_insertion(self, op: Op, before: Op | Block) -> None:
        if op.parent in self._blocks:
            self._numbers[op] = self._numbers.get(before, inf)

    def _outwards(self, place: Op | Block) -> Iterator[tuple[Block, Op | Block]]:
        """The place in its block, and then each op around it. Stops where that may be isolated."""
        while block := place if isinstance(place, Block) else place.parent:
            yield block, place
            holder = block.region and block.region.op
            if not holder or holder.isolated or not self._sees_outside(holder):
                return
            place = holder

    def _sees_outside(self, holder: Op) -> bool:
        """Only a use of an outer value shows that an op's regions are not isolated."""
        if holder not in self._open:
            inside = self._edited.ops_within(holder)[1:]
            owners = {*inside, *(op.parent for op in inside)}
            used = (operand for op in inside for operand in op.operands)
            self._open[holder] = any(operand.owner not in owners for operand in used)
        return self._open[holder]

    def _constants(self, block: Block) -> dict[Hashable, tuple[Op, Op | Block]]:
        if block not in self._blocks:
            found = self._blocks[block] = {}
            for number, op in enumerate(self._edited.ops_in(block)):
                self._numbers[op] = number
                is_bare = not (op.operands or op.regions) and op.attrs.keys() <= {"value"}
                for result in op.results if is_bare else ():
                    if key := _key(self._edited.known(result), result.type):
                        found.setdefault(key, (op, block))
        return self._blocks[block]
