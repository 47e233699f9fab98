"""`memref<4x?xf32, LAYOUT, SPACE>`. The layout and the memory space are the type's `encoding`."""

import re
from dataclasses import replace
from functools import lru_cache

from shapeinfer.dialects import Rewriter, ir
from shapeinfer.rules import Op, TensorType, Value
from shapeinfer.syntax import ParseError, Parser, spell_attribute, spell_shaped, token
from transfer_functions.mlir import MEMREF

_LAYOUT = re.compile(r"(strided<[^>]*>|affine_map<[^>]*->[^>]*>)(?:, |\Z)")
_NUMBER = r"\?|-?[0-9]{1,19}"
_ENTRY = token(_NUMBER)
_STRIDED = re.compile(
    rf"strided<\[((?:(?:{_NUMBER})(?:,(?:{_NUMBER}))*)?)\](?:,offset:({_NUMBER}))?>"
)

Entry = int | None  # None is `?`


@MEMREF.reads_types
def read_type(parser: Parser, name: str) -> TensorType:
    start = parser.pos
    if name != "memref":
        raise ParseError(f"there is no type `!memref.{name}`", start)
    type = parser.shaped(MEMREF)
    if type.encoding is None:
        return type
    end = parser.pos
    parser.pos = parser.text.rindex(type.encoding, start, end)
    parts = [_read_part(parser, type)]
    while parser.accept(","):
        parts.append(_read_part(parser, type))
    parser.expect(">")
    return replace(type, encoding=", ".join(filter(None, parts)) or None)


def _read_attribute(parser: Parser) -> object:
    """Layouts were once written `(i) -> (i + 1)`, and `offset: 1, strides: [1]`."""
    if parser.peek("("):
        return parser.affine_map()
    if not parser.accept("offset"):
        return parser.attribute()
    parser.expect(":")
    offset = parser.need(_ENTRY, "an offset")
    parser.expect(",", "strides", ":")
    strides = [parser.need(_ENTRY, "a stride") for _ in parser.separated("[", "]")]
    return ir.Raw(f"strided<[{', '.join(strides)}], offset: {offset}>")


def _read_part(parser: Parser, type: TensorType) -> str:
    """A layout or a space, in the one spelling by which types are compared. A default has none."""
    start = parser.next_offset()
    value = _read_attribute(parser)
    if isinstance(value, ir.AffineMap):
        in_order = tuple(("d", at) for at in range(value.dims))
        return "" if (value.results, value.symbols) == (in_order, 0) else spell_attribute(value)
    if isinstance(value, ir.Raw):
        if (strided := parse_strided(value.text)) is None:
            return value.text
        if type.shape is None or len(strided[0]) != len(type.shape):
            raise ParseError("expected one stride for each dim", start)
        return spell_strided(*strided)
    written = parser.text[start : parser.pos]
    if isinstance(value, int) and (value == 0 or written.endswith("i64") or written[0] == "#"):
        return str(value or "")
    return written


@lru_cache(1024)
def parse_strided(text: str) -> tuple[tuple[Entry, ...], Entry] | None:
    """The strides and the offset."""
    if (found := _STRIDED.fullmatch("".join(text.split()))) is None:
        return None
    words = [*filter(None, found[1].split(",")), found[2] or "0"]
    *strides, offset = (None if word == "?" else int(word) for word in words)
    return tuple(strides), offset


def spell_strided(strides: tuple[Entry, ...], offset: Entry) -> str:
    *listed, first = ("?" if each is None else str(each) for each in (*strides, offset))
    return f"strided<[{', '.join(listed)}]{f', offset: {first}' * (offset != 0)}>"


def layout_and_space(type: TensorType) -> tuple[str, str]:
    """Their texts, each of which is empty for the default."""
    text = type.encoding or ""
    found = _LAYOUT.match(text)
    return (found[1], text[found.end() :]) if found else ("", text)


@MEMREF.spells_types
def spell_type(type: TensorType) -> str:
    return f"memref{spell_shaped(type)}"


@MEMREF.builds_casts
def build_cast(rewriter: Rewriter, before: Op | ir.Block, value: Value, type: ir.Type) -> Value:
    made = rewriter.build(before, "memref.cast", [value], [type], hint="cast", checks=False)
    return made.results[0]


def is_buffer(value: Value) -> bool:
    return value.type.family is MEMREF
