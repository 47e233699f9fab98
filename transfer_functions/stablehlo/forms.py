"""The custom form of most ops: operands, `keyword = value`s, attributes and types."""

from collections.abc import Callable, Sequence
from typing import Any

from shapeinfer.dialects import ir
from shapeinfer.rules import Op
from shapeinfer.syntax import (
    ParseError,
    Parser,
    Parts,
    Syntax,
    pieces,
    quote,
    spell,
    spell_attribute,
    spell_results,
    token,
)

WORD = token(r"[A-Za-z_]\w*+")
_KEYWORD = token(r",?\s*+[a-z_]++(?=\s*=)")
_INTEGER_LIST = token(r"\[(?:-?\d{1,19}+(?:, -?\d{1,19}+)*+)?\]")

Types = Sequence[ir.Type]


def read_value(parser: Parser) -> Any:
    """A number, a string, a word such as `NORMAL`, `<...>`, or a list of these."""
    if text := parser.match(_INTEGER_LIST):
        return list(map(int, text[1:-1].split(", "))) if len(text) > 2 else []
    first = parser.next_character()
    if first == "[":
        with parser.nested():
            return [read_value(parser) for _ in parser.separated("[", "]")]
    if first == '"':
        return parser.string()
    if first == "<":
        return ir.Raw(parser.skip_brackets())
    if name := parser.match(WORD):
        return {"true": True, "false": False}.get(name, ir.Raw(name))
    return parser.integer()


def spell_value(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(spell_value, value))}]"
    if isinstance(value, ir.Raw):
        return value.text
    return quote(value) if isinstance(value, str) else str(value).lower()


def read_keyword(parser: Parser) -> str | None:
    """`, dims =`"""
    found = parser.match(_KEYWORD)
    if found:
        parser.expect("=")
    return found and found.lstrip(",").strip()


def read_types(parser: Parser, op: Op) -> Types:
    """`{attributes} :` and a function's type, `A, B -> C`, or the result's type alone."""
    parser.attr_dict(op)
    parser.expect(":")
    if parser.next_character() == "(":
        signature = parser.function_type()
        parser.typed(op.operands, signature.inputs)
        return signature.results
    stated = parser.types()
    if parser.accept("->"):
        parser.typed(op.operands, stated)
        return parser.result_types()
    return stated[-1:]


# How the types are written


def functional(op: Op) -> str:
    return pieces.signature(op)


def same(op: Op) -> str:
    """One type, where the operands and the result all have it."""
    type = op.results[0].type
    return spell(type) if all(each.type == type for each in op.operands) else functional(op)


def result_only(op: Op) -> str:
    return pieces.types(op.results)


def arrowed(op: Op) -> str:
    return f"{pieces.types(op.operands)} -> {spell_results(each.type for each in op.results)}"


def plain(write_types: Callable[[Op], str], **keywords: str) -> Syntax:
    """`%a, %b, dims = [0] {attributes} : types`. Each keyword stands for the attribute named."""

    def read(parser: Parser, op: Op) -> Types:
        op.operands = parser.operands()
        while keywords and (keyword := read_keyword(parser)):
            if keyword not in keywords:
                raise ParseError(f"`{op.name}` has no `{keyword}`", parser.pos)
            op.attrs[keywords[keyword]] = read_value(parser)
        return read_types(parser, op)

    def write(op: Op) -> Parts:
        apart = (op.source and op.source.attributes) or ()
        named = (
            (k, name) for k, name in keywords.items() if name in op.attrs and name not in apart
        )
        items = [each.name for each in op.operands]
        items += [f"{keyword} = {spell_value(op.attrs[name])}" for keyword, name in named]
        attributes = pieces.attr_dict(op, keywords.values())
        return f"{pieces.spaced(', '.join(items))}{attributes} : {write_types(op)}"

    return Syntax(read, write)


def _read_constant(parser: Parser, op: Op) -> Types:
    if parser.accept("("):  # the form for a type that is not the value's own
        parser.expect(")")
        if parser.accept("<"):
            op.attrs |= parser.dictionary()
            parser.expect(">")
        return read_types(parser, op)
    parser.attr_dict(op)
    op.attrs["value"], type = parser.typed_attribute()
    return [type or parser.expected("a value with a type")]


def _write_constant(op: Op) -> Parts:
    """Only a new one is written: a constant keeps its type."""
    return f" {spell_attribute(op.attrs['value'])}"


CONSTANT = Syntax(_read_constant, _write_constant)
