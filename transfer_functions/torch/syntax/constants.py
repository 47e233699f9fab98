"""The forms of torch-mlir's constants, literals and symbolic sizes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from shapeinfer.dialects import ir
from shapeinfer.rules import Op, dtypes
from shapeinfer.syntax import (
    Parser,
    Parts,
    Syntax,
    float_from_bits,
    pieces,
    quote,
    spell,
    spell_attribute,
    spell_float,
    token,
)
from transfer_functions.torch import TORCH
from transfer_functions.torch.types import BOOL, FLOAT, INT, NONE_TYPE, NUMBER

_BOOLEAN = token(r"(?:true|false|1|0)\b")
Types = Sequence[ir.Type]


def _constant(type: ir.Type, read: Callable[[Parser], Any], write: Callable[[Any], str]) -> Syntax:
    def read_constant(parser: Parser, op: Op) -> Types:
        if type is not NONE_TYPE:
            op.attrs["value"] = read(parser)
        parser.attr_dict(op)
        return (type,)

    def write_constant(op: Op) -> Parts:
        return pieces.spaced(write(op.attrs.get("value"))) + pieces.attr_dict(op, ["value"])

    return Syntax(read_constant, write_constant)


def _read_float(parser: Parser) -> float | None:
    is_bits = parser.text.startswith("0x", parser.next_offset())
    number = parser.number()
    if is_bits and isinstance(number, int):
        return float_from_bits(number, dtypes.FLOAT64)
    return None if number is None else float(number)


def _read_bool(parser: Parser) -> bool:
    return parser.need(_BOOLEAN, "`true` or `false`") in ("true", "1")


for _name, _type, _read, _write in [
    ("int", INT, Parser.integer, str),
    ("float", FLOAT, _read_float, spell_float),
    ("bool", BOOL, _read_bool, spell_attribute),
    ("number", NUMBER, Parser.number, spell_attribute),
    ("str", ir.OtherType(TORCH, "!torch.str"), Parser.string, quote),
    ("device", ir.OtherType(TORCH, "!torch.Device"), Parser.string, quote),
    ("none", NONE_TYPE, Parser.string, lambda _: ""),
]:
    TORCH.syntax(_constant(_type, _read, _write), f"torch.constant.{_name}")  # type: ignore[arg-type]


def _read_literal(parser: Parser, op: Op) -> Types:
    parser.expect("(")
    start = parser.next_offset()
    op.attrs["value"] = parser.attribute()
    op.source.extra = parser.text, start, parser.pos
    parser.expect(")")
    parser.attr_dict(op)
    parser.expect(":")
    return (parser.type(),)


def _write_literal(op: Op) -> Parts:
    if op.source:
        text, start, end = op.source.extra
        value = text[start:end]
    else:
        value = spell_attribute(op.attrs["value"])
    return f"({value}){pieces.attr_dict(op, ['value'])} : {pieces.types(op.results)}"


TORCH.syntax(Syntax(_read_literal, _write_literal), "torch.vtensor.literal", "torch.tensor.literal")


def _read_symbolic_int(parser: Parser, op: Op) -> Types:
    op.attrs["symbol_name"] = parser.string()
    parser.attr_dict(op)
    parser.expect(":")
    return (parser.type(),)


def _write_symbolic_int(op: Op) -> Parts:
    limits = ", ".join(f"{key} = {op.attrs[key]}" for key in ("min_val", "max_val"))
    return f" {quote(op.attrs['symbol_name'])} {{{limits}}} : !torch.int"


TORCH.syntax(Syntax(_read_symbolic_int, _write_symbolic_int), "torch.symbolic_int")


def _read_binding(parser: Parser, op: Op) -> Types:
    tensor = parser.operand()
    parser.expect(",")
    op.operands = [tensor, *parser.operands_in("[]")]
    parser.expect(",")
    start = parser.next_offset()
    op.attrs["shape_expressions"] = parser.attribute()
    op.source.extra = parser.text[start : parser.pos]
    parser.attr_dict(op)
    parser.expect(":")
    parser.typed([tensor], [parser.type()])
    return ()


def _write_binding(op: Op) -> Parts:
    tensor, *symbols = op.operands
    shape = op.source.extra if op.source else spell_attribute(op.attrs["shape_expressions"])
    attributes = pieces.attr_dict(op, ["shape_expressions"])
    return f" {tensor.name}, [{pieces.names(symbols)}], {shape}{attributes} : {spell(tensor.type)}"


TORCH.syntax(Syntax(_read_binding, _write_binding), "torch.bind_symbolic_shape")
