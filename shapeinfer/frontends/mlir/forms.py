"""The two forms that any op can take: the generic one, and a custom one that we do not know."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from shapeinfer import ir
from shapeinfer.frontends.mlir import pieces
from shapeinfer.frontends.mlir.scanner import SUFFIX, TRIVIA, VALUE_NAME, ParseError, token
from shapeinfer.frontends.mlir.syntax import Parts, Syntax
from shapeinfer.ir import Op, Region

if TYPE_CHECKING:
    from shapeinfer.frontends.mlir.parser import Parser

_ISOLATED = ("builtin.module", "func.func", "builtin.func", "module", "func")


def _read_generic(parser: Parser, op: Op) -> Sequence[ir.Type]:
    op.operands = parser.operands_in("()")
    for _ in parser.separated("[", "]") if parser.peek("[") else ():
        parser.successor(op)
    properties = op.source.extra = {}
    if parser.accept("<"):
        op.attrs |= parser.dictionary(properties)
        parser.expect(">")
    for _ in parser.separated("(", ")") if parser.peek("(") else ():
        parser.region(op, isolated=op.name in _ISOLATED)
    parser.attr_dict(op)
    parser.expect(":")
    signature = parser.function_type()
    parser.typed(op.operands, signature.inputs)
    return signature.results


def _write_generic(op: Op) -> Parts:
    text = f"({pieces.names(op.operands)})"
    if op.successors:
        text += f"[{', '.join(block.label or '' for block in op.successors)}]"
    if op.source and op.source.extra:
        text += f" <{{{', '.join(pieces.entries(op, op.source.extra))}}}>"
    parts: list[str | Region] = [text]
    for index, region in enumerate(op.regions):
        parts += [", " if index else " (", region]
    return [*parts, f"{')' * bool(op.regions)}{pieces.attr_dict(op)} : {pieces.signature(op)}"]


GENERIC = Syntax(_read_generic, _write_generic)

_WORD = token(rf"{VALUE_NAME}|->|[\^@#!]?{SUFFIX}|\S")
_LINE_END = re.compile(r"[ \t\r]*+(?://[^\n]*+)?(?:\n|\Z)")
_NEXT_OP = re.compile(
    rf'{TRIVIA}(?:%{SUFFIX}(?::\d++)?+(?:\s*,\s*%{SUFFIX}(?::\d++)?+)*+\s*=|"[^"\n]*+"\s*\('
    rf"|[A-Za-z_]\w*+\.[\w.]++|(?:return|call|module|func|br|cond_br|yield)\b|\^{SUFFIX}\s*[(:]"
    rf"|[#!]{SUFFIX}\s*=|\{{-#|\Z)"
)
_USES = re.compile(rf'"(?:[^"\\\n]++|\\.)*+"|//[^\n]*+|({VALUE_NAME})|@({SUFFIX})|(\^{SUFFIX})')


def _read_opaque(parser: Parser, op: Op) -> Sequence[ir.Type]:
    """The op ends at a line's end outside all brackets, where another op starts."""
    text, start, last = parser.text, parser.pos, ""
    types: Sequence[ir.Type] = ()
    while (first := parser.next_character()) and first != "}" and not parser.peek("loc"):
        at_line_end = _LINE_END.match(text, parser.pos, parser.end)
        if at_line_end and last != "," and _NEXT_OP.match(text, parser.pos, parser.end):
            break
        types = ()
        if first in "<([{":
            last = parser.skip_brackets()[-1]
        elif first == '"':
            parser.skip_string()
            last = first
        elif first in ")]":
            parser.expected("an operation")
        elif first == "^":
            parser.successor(op)
            last = first
        elif (last := parser.need(_WORD, "an operation")) == "->":
            before = parser.pos
            with suppress(ParseError):  # only types that follow an arrow are surely the results'
                types = parser.types_in_parentheses() if parser.peek("(") else parser.types()
                before = parser.pos
            parser.pos = before
    # Each use of an outer value is kept with its place, for the value may get another name.
    places = op.source.extra = []
    for found in _USES.finditer(text, start, parser.pos):
        if found[1] and (value := parser.known(found[1])):
            op.operands.append(value)
            places.append((found.start() - start, found.end() - start))
        elif found[2]:
            op.attrs.setdefault("references", []).append(ir.SymbolRef(found[2]))
    op.source.extra = text[start : parser.pos], places
    return types


def _write_opaque(op: Op) -> Parts:
    text, places = op.source.extra
    parts, at = [], 0
    for (start, end), operand in zip(places, op.operands):
        parts += [text[at:start], operand.name]
        at = end
    return "".join([*parts, text[at:]])


OPAQUE = Syntax(_read_opaque, _write_opaque)
