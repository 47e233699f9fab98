"""The custom forms of `linalg`, and of `tm_tensor`, whose ops are written alike."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from shapeinfer.dialects import ir
from shapeinfer.rules import Op
from shapeinfer.syntax import (
    TERMINATOR,
    Parser,
    Parts,
    Syntax,
    formats,
    like_operand,
    pieces,
    read_options,
    spell_results,
    token,
)
from transfer_functions.mlir import LINALG
from transfer_functions.mlir.op_parts import SEGMENTS, read_group

_PAYLOAD = token(r"\{\s*+[a-z]\w*+\.[\w.]++(?=\s*[{}])")  # `{ arith.addf }`
_REGION = token(r"(?=\{\s*+(?://[^\n]*+\s*+)*+(?:[\^%\"]|\w++\.\w++\s*+(?![=,.])))")
_AFTER_OUTPUTS = token(r"(?=(?:dimensions|permutation|attrs)\s*=)(?:\w+)")
_WITHOUT_ARROW = ("linalg.map", "linalg.reduce", "linalg.transpose", "linalg.broadcast")

formats(LINALG, "linalg", {
    "index": "#dim:int {} : <results>",
    "pack": (
        "%0 (?padding_value(%2* : $2)?) <options> inner_tiles = <static_inner_tiles 3> into %1 {}"
        " : $0 -> $1",
        like_operand(1),
    ),
    "unpack": (
        "%0 <options> inner_tiles = <static_inner_tiles 2> into %1 {} : $0 -> $1", like_operand(1)
    ),
})  # fmt: skip
LINALG.syntax(TERMINATOR, "linalg.yield", "tm_tensor.yield")


class Written(NamedTuple):
    """The attributes of a structured op as they stand before `ins`, and after `outs`."""

    head: str = ""
    middle: str = ""


def _read_head(parser: Parser, op: Op) -> None:
    if payload := parser.match(_PAYLOAD):
        op.attrs["payload"] = payload[1:].strip()
        op.attrs["payload_attributes"] = parser.dictionary() if parser.peek("{") else {}
        parser.expect("}")
    while True:
        for _ in parser.separated("<", ">") if parser.peek("<") else ():  # properties
            read_options(parser, op)
        read_options(parser, op)
        if parser.next_character() not in ("{", "#"):
            return
        if isinstance(found := parser.attribute(), dict):
            op.attrs |= found


def _read_middle(parser: Parser, op: Op) -> None:
    while key := parser.match(_AFTER_OUTPUTS):
        parser.expect("=")
        value = parser.attribute()
        op.attrs |= value if isinstance(value, dict) else {key: value}
    if parser.peek("{") and parser.match(_REGION) is None:
        op.attrs |= parser.dictionary()


def _read_structured(parser: Parser, op: Op) -> Sequence[ir.Type]:
    start = parser.pos
    _read_head(parser, op)
    head = parser.text[start : parser.pos]
    inputs, outputs = read_group(parser, "ins"), read_group(parser, "outs")
    op.operands, op.attrs[SEGMENTS] = [*inputs, *outputs], [len(inputs), len(outputs)]
    start = parser.pos
    _read_middle(parser, op)
    op.source.extra = Written(head, parser.text[start : parser.pos])
    if parser.peek("("):
        parser.region(op, [parser.argument() for _ in parser.separated("(", ")")])
    elif parser.peek("{"):
        parser.region(op)
    if op.name in _WITHOUT_ARROW:
        types = (value.type for value in outputs if not value.type.family.buffers)
        return [type for type in types if isinstance(type, ir.TensorType)]
    if not parser.accept("->"):
        return ()
    return parser.types_in_parentheses() if parser.peek("(") else parser.types()


def _write_structured(op: Op) -> Parts:
    (text, middle), count = op.source.extra, op.attrs[SEGMENTS][0]
    for keyword, values in (("ins", op.operands[:count]), ("outs", op.operands[count:])):
        text += f" {keyword}({pieces.typed(values)})" if values else ""
    parts: list[str | ir.Region] = [text + middle]
    for region in op.regions:
        named = op.name in _WITHOUT_ARROW and region.blocks
        parts += [f" ({pieces.arguments(region.blocks[0])}) " if named else " ", region]
    if op.name.startswith("tm_tensor.") and op.results:
        parts.append(f" -> {pieces.types(op.results)}")
    elif op.name not in _WITHOUT_ARROW and op.results:
        parts.append(f" -> {spell_results(result.type for result in op.results)}")
    return parts


STRUCTURED = LINALG.syntax(Syntax(_read_structured, _write_structured), "linalg.*", "tm_tensor.*")
