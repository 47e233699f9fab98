"""What a `Syntax` reads with: attributes, arguments, blocks and regions."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from shapeinfer import ir
from shapeinfer.frontends.mlir.scanner import (
    BLOCK_LABEL,
    SUFFIX,
    ParseError,
    token,
)
from shapeinfer.frontends.mlir.syntax import BlockSource, Dialects, RegionSource
from shapeinfer.frontends.mlir.value_names import OperandParser
from shapeinfer.ir import Block, Op, Region

VALUE_DEFINITION = token(rf"%{SUFFIX}")


class Argument(NamedTuple):
    name: str
    type: ir.Type
    suffix: str = ""  # its attributes and location, as written
    attrs: dict[str, Any] | None = None


class Parser(OperandParser, ABC):
    def __init__(self, text: str, start: int, end: int, dialects: Dialects) -> None:
        super().__init__(text, start, end, dialects)
        self.syntax_of, self._annotators = dialects.syntax_of, dialects.annotators
        self._linkers = dialects.linkers
        self.modules: list[ir.Module] = []
        self._functions: dict[Op, ir.Function] = {}  # those that no module has claimed yet
        self._blocks: dict[str, tuple[Block, int]] = {}

    def add_function(self, function: ir.Function) -> None:
        self._functions[function.op] = function
        for annotate in self._annotators():
            annotate(function)

    def add_module(self, body: Block) -> None:
        functions = [self._functions.pop(op) for op in body.ops if op in self._functions]
        by_name: dict[str, ir.Function] = {}
        for function in functions:
            if by_name.setdefault(function.name, function) is not function:
                raise ParseError(f"`@{function.name}` is defined twice", function.op.start)
        self.modules.append(ir.Module(body, by_name, self.mentioned))
        for link in self._linkers():
            link(self.modules[-1])

    def attr_dict(self, op: Op, keyword: str | None = None) -> None:
        """The op's optional `{...}`."""
        if self.accept(keyword) if keyword else self.next_character() == "{":
            op.source.attributes = op.source.attributes or {}
            op.attrs |= self.dictionary(op.source.attributes)

    # Regions

    def argument(self) -> Argument:
        name = self.need(VALUE_DEFINITION, "an argument such as `%arg0`")
        self.expect(":")
        return self.annotated(name, self.type())

    def annotated(self, name: str, type: ir.Type) -> Argument:
        start = self.pos
        attrs = self.dictionary() if self.peek("{") else None
        if self.accept("loc"):
            self.skip_brackets()
        return Argument(name, type, self.text[start : self.pos], attrs)

    def successor(self, op: Op) -> Block:
        label = self.need(BLOCK_LABEL, "a block such as `^bb1`")
        block = self._blocks.setdefault(label, (Block(label), self.pos - len(label)))[0]
        op.successors = [*op.successors, block]
        return block

    def region(self, op: Op, args: Sequence[Argument] = (), *, isolated: bool = False) -> Region:
        """`args` are those of the entry block, if the op has named them before the region."""
        region = Region(op)
        op.regions = [*op.regions, region]
        start = self.next_offset()
        self.expect("{")
        outer_blocks, self._blocks = self._blocks, {}
        with self.nested(), self.scope(isolated=isolated):
            if args or self.next_character() not in ("^", "}"):
                self._block(region, Block(), BlockSource(self.pos, self.pos, self.pos), args)
            while self.next_character() == "^":
                self._labelled_block(region)
            if len(region.blocks) > 1:
                self._link(region)
            rest = self.pos
            self.expect("}")
        region.source = RegionSource(start, rest, self.pos)
        for label, (block, at) in self._blocks.items():
            if block.region is None:
                raise ParseError(f"expected a block of this region, but `{label}` is not one", at)
        self._blocks = outer_blocks
        return region

    def _labelled_block(self, region: Region) -> None:
        lead, start = self.pos, self.next_offset()
        label = self.need(BLOCK_LABEL, "a block such as `^bb1`")
        block = self._blocks.setdefault(label, (Block(label), start))[0]
        if block.region:
            raise ParseError(f"`{label}` is defined twice", start)
        args = [self.argument() for _ in self.separated("(", ")")] if self.peek("(") else []
        self.expect(":")
        self._block(region, block, BlockSource(lead, start, self.pos), args)

    def _block(
        self, region: Region, block: Block, source: BlockSource, args: Sequence[Argument]
    ) -> None:
        region.append(block)
        block.source = source
        block.args = [self._define(arg.name, arg.type, block, source.start) for arg in args]
        source.suffixes = {arg.name: arg.suffix for arg in args if arg.suffix}
        self._ops(block)
        source.ops = list(block.ops)

    @abstractmethod
    def _ops(self, block: Block) -> None:
        """Read up to the end of the block."""

    @abstractmethod
    def _link(self, region: Region) -> None:
        """All blocks have been read, so a name that stood before its definition can be resolved."""
