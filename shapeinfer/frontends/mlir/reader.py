"""Reads a chunk of a file, op by op. What follows an op's name is left to that op's `Syntax`."""

from __future__ import annotations

import re
from collections.abc import Sequence

from shapeinfer import ir
from shapeinfer.frontends.mlir import locations, repeats
from shapeinfer.frontends.mlir.attributes import ATTRIBUTE_NAME
from shapeinfer.frontends.mlir.chunks import next_unit
from shapeinfer.frontends.mlir.forms import GENERIC
from shapeinfer.frontends.mlir.parser import VALUE_DEFINITION, Parser
from shapeinfer.frontends.mlir.plain_types import settle_results
from shapeinfer.frontends.mlir.scanner import (
    SUFFIX,
    TRIVIA,
    ParseError,
    token,
)
from shapeinfer.frontends.mlir.syntax import BlockSource, Dialects, OpSource
from shapeinfer.frontends.mlir.unread import OPAQUE, link_later_values
from shapeinfer.ir import Block, Op, Region, Value

_OP_NAME = r"[A-Za-z_][\w$.]*+"
_COMMON_HEAD = re.compile(rf"{TRIVIA}((%{SUFFIX}) = ({_OP_NAME}))")
_NAME = token(_OP_NAME)
_BARE_WORD = token(r"\w++(?!\.\w)")
_TRAILER = re.compile(r"(\s*+loc\s*+(?=\())|[ \t]*+(?://[^\r\n]*+)?")
_TYPE_ALIAS = token(rf"!{SUFFIX}")


class Reader(Parser):
    def __init__(self, text: str, start: int, end: int, dialects: Dialects) -> None:
        super().__init__(text, start, end, dialects)
        self.locations: list[tuple[int, int]] = []  # the spans that define aliases of them
        self.strays: list[int] = []  # where a noisy text has IR that is in no module or function
        self._kept: list[Op] = []  # as text
        self._patterns: dict[repeats.Key, repeats.Pattern] = {}

    def top_level(self, *, noisy: bool = False) -> Block:
        block = Block()
        block.source = BlockSource(self.pos, self.pos, self.pos)
        lead = self.pos
        while True:
            if noisy:  # what is passed over stays in the text, before the next op
                self.pos, stray = next_unit(self.text, self.pos, self.end, self.syntax_of)
                self.strays += [] if stray is None else [stray]
            if not (first := self.next_character()):
                break
            if not noisy and (run := locations.ALIASES.match(self.text, self.pos, self.end)):
                self.locations.append(run.span())
                self.pos = run.end()
            elif first in "#!":
                self._alias()
            elif self.accept("{-#"):
                self.resource_section()
            elif (word := _BARE_WORD.match(self.text, self.pos)) and not self.syntax_of(word[1]):
                self.expected("an operation such as `func.func`")
            else:
                self._op(block, lead)
                lead = self.pos
        self._check_all_defined()
        settle_results(self._kept)
        block.source.ops = list(block.ops)
        self.add_module(block)
        return block

    def _alias(self) -> None:
        start = self.pos
        name = self.match(ATTRIBUTE_NAME) or self.need(_TYPE_ALIAS, "the name of an alias")
        self.expect("=")
        if name[0] == "#" and self.accept("loc"):
            self.skip_brackets()
            self.locations.append((start, self.pos))
            return
        self._patterns.clear()  # the same text may mean something else from here on
        self._lists.clear()
        if name[0] == "!":
            self.accept("type")
            self.type_aliases[name] = self.type()
        else:
            self.attribute_aliases[name] = self.whole_attribute()

    def _link(self, region: Region) -> None:
        link_later_values(self, region)

    # Ops

    def _ops(self, block: Block) -> None:
        while True:
            if line := self._repeated_lines(block):
                self._new_line(block, line)
            elif (first := self.next_character()) in ("^", "}"):
                break
            elif first:
                self._op(block, self.pos)
            else:
                self.expected("`}`")

    def _op(self, block: Block, lead: int) -> None:
        head = _COMMON_HEAD.match(self.text, self.pos, self.end)
        if head:
            start, self.pos, groups, name = head.start(1), head.end(), [(head[2], 1)], head[3]
            generic = False
        else:
            start = self.next_offset()
            groups = self._result_names()
            generic = self.peek('"')
            name = self.string() if generic else self.need(_NAME, "an operation")
        name = self._pool.first(name, name)
        own = self.syntax_of(name)
        syntax = GENERIC if generic else own or OPAQUE
        op = Op(name, [], {})
        op.start, op.source = start, OpSource(start - lead, name, syntax)
        block.append(op)
        types = syntax.read(self, op)
        op.end = self.pos
        self._results(op, groups, [self._pool.type(type) for type in types])
        if syntax is OPAQUE:
            self._kept.append(op)
        if own and own.finish:
            own.finish(self, op)
        self._trailer(op)
        if not op.isolated:  # the signature of a function is changed in place
            op.attrs = self._pool.attributes(op.attrs)
            op.source.share()

    def _trailer(self, op: Op) -> None:
        end = op.end
        while (trailer := _TRAILER.match(self.text, self.pos, self.end)) and trailer[1]:
            self.pos = trailer.end()
            self.skip_brackets()
            op.source.location = trailer.end() - end, self.pos - end
        self.pos = trailer.end() if trailer else self.pos
        op.source.after = self.pos - end

    def _result_names(self) -> list[tuple[str, int]]:
        groups: list[tuple[str, int]] = []
        while (
            name := self.need(VALUE_DEFINITION, "a name")
            if groups
            else self.match(VALUE_DEFINITION)
        ):
            groups.append((name, self.integer() if self.accept(":") else 1))
            if not 0 < groups[-1][1] <= self.end:
                raise ParseError("expected a number of results that an op can have", self.pos)
            if not self.accept(","):
                self.expect("=")
                break
        return groups

    def _results(self, op: Op, groups: list[tuple[str, int]], types: Sequence[ir.Type]) -> None:
        if len(groups) == 1 == len(types) == groups[0][1]:
            op.results = [self._define(groups[0][0], types[0], op, op.start)]
            return
        names = [name if n == 1 else f"{name}#{i}" for name, n in groups for i in range(n)]
        if len(types) != len(names) and op.source.syntax is OPAQUE:
            types = [ir.UNSTATED] * len(names)
        if not names:  # results need not be named
            op.results = [Value("", type, op) for type in types]
            return
        if len(types) != len(names):
            raise ParseError(
                f"expected {len(names)} result types, but found {len(types)}", op.start
            )
        op.results = [self._define(name, type, op, op.start) for name, type in zip(names, types)]
        for result in op.results:
            if result.name.endswith("#0"):
                self._values[result.name[:-2]] = result
                self._defined.append(result.name[:-2])

    def _repeated_lines(self, block: Block) -> re.Match[str] | None:
        """Read all that have a pattern. Returns the next line, if it could be the first of one."""
        text, end, values, patterns = self.text, self.end, self._values, self._patterns
        match, split = repeats.LINE.match, repeats.split
        while line := match(text, pos := self.pos, min(pos + repeats.LONGEST, end)):
            key, names = split(line)
            if (pattern := patterns.get(key)) is None:
                break
            operands = [*map(values.get, names)][:] if names else []  # a slice has no spare room
            for operand, type in zip(operands, pattern.operand_types) if names else ():
                if operand is None or (operand.type is not type and operand.type != type):
                    return line
            op = pattern.repeat(line, operands, block)  # type: ignore[arg-type]
            if pattern.type is not None:
                op.results = [result := self._define(line[2], pattern.type, op, op.start)]
                result.trust = pattern.trust
            if op.unread:
                self._kept.append(op)
            self.pos = line.end()
        return line

    def _new_line(self, block: Block, line: re.Match[str]) -> None:
        key, names = repeats.split(line)
        operands = [self._values[name] for name in names if name in self._values]
        types = [operand.type for operand in operands]
        is_used_early = line[2] in self._early  # so its type may be one that a user has stated
        self._op(block, self.pos)
        is_plain = len(operands) == len(names) and len(set(operands)) == len(set(names))
        if is_plain and not is_used_early:
            if pattern := repeats.Pattern.of(block.ops[-1], line, operands, types):
                self._patterns[key] = pattern
            if len(self._patterns) > repeats.PATTERNS:
                self._patterns.clear()
