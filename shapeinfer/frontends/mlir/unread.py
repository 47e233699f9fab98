"""A custom form that we do not know. It is kept as text, and searched for what it uses."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from shapeinfer import ir
from shapeinfer.frontends.mlir.attributes import symbols_in
from shapeinfer.frontends.mlir.parser import Parser
from shapeinfer.frontends.mlir.scanner import (
    STRING,
    SUFFIX,
    TRIVIA,
    VALUE,
    VALUE_NAME,
    ParseError,
    token,
)
from shapeinfer.frontends.mlir.syntax import Parts, Syntax
from shapeinfer.ir import Op, Region

_RESULTS = rf"%{SUFFIX}(?::\d++)?+(?:\s*,\s*%{SUFFIX}(?::\d++)?+)*+\s*="
_WORD = token(rf"{VALUE_NAME}|->|[\^@#!]?{SUFFIX}|\S")
_LINE_END = re.compile(r"[ \t\r]*+(?://[^\n]*+)?(?:\n|\Z)")
_NEXT_OP = re.compile(
    rf'{TRIVIA}(?:{_RESULTS}|"[^"\n]*+"\s*\('
    rf"|[A-Za-z_]\w*+\.[\w.]++|(?:return|call|module|func|br|cond_br|yield)\b|\^{SUFFIX}\s*[(:]"
    rf"|[#!]{SUFFIX}\s*=|\{{-#|\Z)"
)
# Where the text surely defines values: results at the start of a line, or a block's arguments.
_DEFINITION = rf"(?<=[\n{{])[ \t]*+(?:{_RESULTS}(?=\s*[\w\"])|\^{SUFFIX}\([^\n{{}}]*\):)"
_MARKS = re.compile(
    rf"{STRING}|//[^\n]*+|(?P<defined>{_DEFINITION})|(?P<value>{VALUE_NAME})"
    rf"|(?P<block>\^{SUFFIX})|(?P<brace>[{{}}])"
    rf"|(?P<type>(?<![\w$.])(?:tensor|memref)(?=<)|!{SUFFIX})"
)
# What follows a brace that opens a region with something in it, and not a dictionary or a list.
_CODE = re.compile(
    rf'{TRIVIA}(?:{_RESULTS}\s*[\w"]|\^|"[^"\n]*+"\s*\(|[A-Za-z_][\w$.]*+(?!\s*[=,}}:<]))'
    rf"|{TRIVIA}\w++\.[\w.]++\s*[:<]"
)
_BEFORE_TYPES = re.compile(rf"(?:\A|[)\]}}]|{VALUE_NAME})\s*\Z")
_NAME = re.compile(rf"%{SUFFIX}")


class Place(NamedTuple):
    """Where a value is named, counted from the start of the kept text."""

    start: int
    end: int


class Kept(NamedTuple):
    text: str
    operands: list[Place]
    unresolved: list[Place]  # each names a value of the text's own, or one that is defined later
    listed: list[ir.Type]  # the types after its last `:`, if nothing else follows them but `to`
    targets: list[ir.Type]  # and those after that


def _read(parser: Parser, op: Op) -> Sequence[ir.Type]:
    start = parser.pos
    types, colon = _skip(parser)
    end = parser.pos
    own_operands = _search(parser, op, start, end)
    if colon:
        parser.pos, head = colon, parser.text[max(start, colon - 200) : colon - 1]
        # After a literal, a type is that literal's.
        follows_operands = bool(_BEFORE_TYPES.search(head))
        if (signature := _signature(parser, op, end)) is None:
            parser.pos = colon
            if follows_operands:
                _read_listed(parser, op, end)
        elif not _is_own(op, signature, head):
            types = ()
        elif follows_operands:
            parser.typed(op.operands, signature.inputs)
    parser.pos = start
    attrs = _plain_attributes(parser, end)
    op.attrs = ir.UnreadAttributes(own_operands) if attrs is None else attrs
    parser.pos = end
    return types


def _skip(parser: Parser) -> tuple[Sequence[ir.Type], int]:
    """The op ends at a line's end outside all brackets, where another op starts.

    Returns the types after an arrow that ends it, and where its last `:` ends, or 0.
    """
    text, last, colon = parser.text, "", 0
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
        elif (last := parser.need(_WORD, "an operation")) == "->":
            before = parser.pos
            with suppress(ParseError):  # only types that follow an arrow are surely the results'
                types = _some_types(parser)
                before = parser.pos
            parser.pos = before
        elif last == ":":
            colon = parser.pos
    return types, colon


def _signature(parser: Parser, op: Op, end: int) -> ir.FunctionType | None:
    """The `(A, B) -> C` that ends an op whose operands are all its own."""
    with suppress(ParseError):
        if op.unread and not op.unread.has_code and parser.peek("("):
            signature = parser.function_type()
            return signature if parser.pos == end else None
    return None


def _is_own(op: Op, signature: ir.FunctionType, head: str) -> bool:
    """Or else it may be the type of a function that the op gives, as `func.constant @f` does."""
    if len(signature.inputs) != len(op.operands):
        return False
    if not op.operands:
        return "@" not in head or "(" in head
    return all(v.type in (ir.UNSTATED, type) for v, type in zip(op.operands, signature.inputs))


def _read_listed(parser: Parser, op: Op, end: int) -> None:
    """`A, B` or `A to B`."""
    with suppress(ParseError):
        listed, targets = list(parser.types()), []
        if parser.pos < end and (parser.accept("to") or parser.accept("into")):
            targets = list(parser.types())
        if parser.pos == end:
            op.source.extra.listed.extend(listed)
            op.source.extra.targets.extend(targets)


def _types_at(parser: Parser, offsets: Sequence[int]) -> tuple[ir.Type, ...]:
    found = []
    for parser.pos in offsets:
        with suppress(ParseError):
            found.append(parser.type())
    return tuple(dict.fromkeys(found))


def _some_types(parser: Parser) -> Sequence[ir.Type]:
    return parser.types_in_parentheses() if parser.peek("(") else parser.types()


def _search(parser: Parser, op: Op, start: int, end: int) -> int:
    """Note what the text uses and defines. Returns how many operands stand before any region."""
    kept = op.source.extra = Kept(parser.text[start:end], [], [], [], [])
    names: set[str] = set()
    scopes: list[set[str]] = []  # for each open brace, the values that have been defined in it
    own_operands, has_code, types = 0, False, []
    for found in _MARKS.finditer(parser.text, start, end):
        if found[0] == "{":
            scopes.append(set())
            has_code = has_code or bool(_CODE.match(parser.text, found.end(), end))
        elif found["type"]:
            types.append(found.start())
        elif found[0] == "}":
            del scopes[-1:]
        elif found["block"] and not scopes:
            parser.pos = found.start()
            parser.successor(op)
        elif found["defined"]:  # in an isolated region, even under the name of an outer value
            defined = _NAME.findall(found[0])
            names.update(defined)
            for scope in scopes[-1:]:
                scope.update(defined)
        elif found["value"]:
            stem = found[0].partition("#")[0]
            place = Place(found.start() - start, found.end() - start)
            if any(stem in scope for scope in scopes):
                continue
            if value := parser.known(found[0]):
                own_operands += not scopes and own_operands == len(op.operands)
                op.operands.append(value)
                kept.operands.append(place)
            else:
                names.add(stem)
                kept.unresolved.append(place)
    stated = () if has_code else _types_at(parser, types)
    op.unread = ir.Unread(frozenset(names), frozenset(symbols_in(kept.text)), has_code, stated)
    return own_operands


def link_later_values(parser: Parser, region: Region) -> None:
    """Called at the end of a region: a block may use what one further down the text defines."""
    for block in region.blocks:
        for op in (each for each in block.walk() if each.unread):
            kept: Kept = op.source.extra
            for place in list(kept.unresolved):
                value = parser.known(kept.text[place.start : place.end])
                home = value and (value.op.parent if value.op else value.owner)
                if value and home is not block and not _is_bound(kept, value.name):
                    op.operands.append(value)
                    kept.operands.append(place)
                    kept.unresolved.remove(place)


def _is_bound(kept: Kept, name: str) -> bool:
    """Whether the text gives the name a meaning of its own, as a loop does its counter."""
    return bool(
        re.search(rf"{re.escape(name)}(?:\s*=|: |(?:, %{SUFFIX})*\) (?:=|in\b))", kept.text)
    )


def _plain_attributes(parser: Parser, end: int) -> dict[str, Any] | None:
    """Those of `%a, %b {attributes} : A, B -> C`. In any other form, each word may be one."""
    with suppress(ParseError):
        bracketed = parser.accept("(")
        while parser.pos < end and parser.match(VALUE):
            parser.accept(",")
        if bracketed:
            parser.expect(")")
        attrs = parser.dictionary() if parser.pos < end and parser.peek("{") else {}
        if parser.pos < end and parser.accept(":"):
            _some_types(parser)
            if parser.accept("->") or parser.accept("to"):
                _some_types(parser)
        if parser.pos == end:
            return attrs
    return None


def _write(op: Op) -> Parts:
    kept: Kept = op.source.extra
    parts, at = [], 0
    for place, name in sorted(zip(kept.operands, (operand.name for operand in op.operands))):
        parts += [kept.text[at : place.start], name]
        at = place.end
    return "".join([*parts, kept.text[at:]])


OPAQUE = Syntax(_read, _write)
