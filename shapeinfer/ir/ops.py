"""Ops, values, blocks and regions: the one form into which every file is read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal

from shapeinfer.ir.types import UNSTATED, TensorType, Type

# How far a declared type is believed. A promise adds to what is inferred, and may not be
# contradicted. A default is an argument's, and holds unless the user says otherwise. A hint fills
# in after an op without a rule. A doubt is replaced, and never used.
Trust = Literal["promise", "default", "hint", "doubt"]


class Value:
    """An op's result, or a block's argument."""

    __slots__ = ("name", "owner", "trust", "type")

    def __init__(self, name: str, type: Type, owner: Op | Block, trust: Trust = "promise") -> None:
        self.name, self.type, self.owner, self.trust = name, type, owner, trust

    def __repr__(self) -> str:
        return self.name

    @property
    def op(self) -> Op | None:
        """The op that computes this value; None for an argument."""
        return self.owner if isinstance(self.owner, Op) else None

    @property
    def may_be_tensor(self) -> bool:
        """Whether it is declared as one, or has no stated type and nothing rules that out."""
        if self.type is not UNSTATED:
            return isinstance(self.type, TensorType)
        return not (self.op and self.op.unread) or self.op.unread.may_give_tensors


@dataclass(frozen=True, slots=True)
class Unread:
    """What an op that is kept as text holds. Its operands are all the values that the text uses.

    Another value can be put in the place of one, but no type in the text can change.
    """

    names: frozenset[str]  # of the values that it defines inside
    symbols: frozenset[str]  # that it may call
    has_code: bool = False  # whether it has a region with ops in it
    types: tuple[Type, ...] = ()  # the shaped ones and those of dialects, unless it has code
    may_give_tensors: bool = True


class Op:
    """One operation. `start` and `end` are offsets into the source, for the sake of messages."""

    __slots__ = (
        "attrs",
        "edited",
        "isolated",
        "label",
        "length",
        "name",
        "operands",
        "parent",
        "regions",
        "results",
        "source",
        "start",
        "successors",
        "unread",
        "version",
        "written_as",
    )  # fmt: skip

    def __init__(self, name: str, operands: list[Value], attrs: dict[str, Any]) -> None:
        self.name, self.operands, self.attrs = name, operands, attrs
        self.results: list[Value] = []
        self.regions: Sequence[Region] = ()
        self.successors: Sequence[Block] = ()
        self.parent: Block | None = None
        self.version = 0  # the opset, in dialects that have them
        self.label: str | None = None  # an ONNX node's name
        self.written_as: str | None = None  # the op that stands for it in the file, if another
        self.isolated = False  # a function or a module: solved by itself, not where it stands
        self.start = self.length = 0  # a small number costs no memory, as an end would
        self.source: Any = None  # what the frontend needs to write it back; None in a new op
        self.unread: Unread | None = None
        self.edited = False

    def __repr__(self) -> str:
        return f"<{', '.join(value.name for value in self.results)} = {self.name}>"

    @property
    def end(self) -> int:
        return self.start + self.length

    @end.setter
    def end(self, offset: int) -> None:
        self.length = offset - self.start

    def walk(self) -> Iterator[Op]:
        """This op and all those inside it, in program order."""
        yield self
        if not self.isolated:
            for region in self.regions:
                yield from region.walk()

    @property
    def fills_buffers(self) -> bool:
        """An op that is given a buffer, and gives nothing back, is there for what it writes."""
        for result in self.results:
            if result.name:
                return False
        return any(operand.type.family.buffers for operand in self.operands)

    @property
    def enclosing(self) -> Op | None:
        """The op in whose region this one stands."""
        return self.parent.region.op if self.parent and self.parent.region else None


Use = tuple[Op, int]  # an op, and the position of an operand


class Block:
    __slots__ = ("args", "edited", "label", "ops", "region", "source")

    def __init__(self, label: str | None = None) -> None:
        self.label = label
        self.args: list[Value] = []
        self.ops: list[Op] = []
        self.region: Region | None = None
        self.source: Any = None
        self.edited = False  # whether its arguments have changed

    def append(self, op: Op) -> None:
        op.parent = self
        self.ops.append(op)

    def walk(self) -> Iterator[Op]:
        """The ops here and in their regions, in program order. Functions are not entered."""
        for op in self.ops:
            if op.regions:
                yield from op.walk()
            else:
                yield op


class Region:
    __slots__ = ("blocks", "op", "source")

    def __init__(self, op: Op | None, blocks: Sequence[Block] = ()) -> None:
        self.op = op
        self.blocks: list[Block] = []
        self.source: Any = None
        for block in blocks:
            self.append(block)

    def append(self, block: Block) -> None:
        block.region = self
        self.blocks.append(block)

    def walk(self) -> Iterator[Op]:
        return chain.from_iterable(map(Block.walk, self.blocks))

    @property
    def exits(self) -> list[Op]:
        """The terminators that hand values back to the op around the region."""
        return [last for block in self.blocks for last in block.ops[-1:] if not last.successors]

    def values(self) -> Iterator[Value]:
        """Every value that is defined here, however deep, in program order."""
        for block in self.blocks:
            yield from block.args
            for op in block.ops:
                if op.regions and not op.isolated:
                    for region in op.regions:
                        yield from region.values()
                yield from op.results
