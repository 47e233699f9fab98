"""The few custom forms. All other ops are in the generic one."""

from collections.abc import Sequence

from shapeinfer.dialects import ir
from shapeinfer.rules import Op
from shapeinfer.syntax import (
    TERMINATOR,
    ParseError,
    Parser,
    Syntax,
    pieces,
    read_signature,
    spell,
    spell_attribute,
)
from transfer_functions.onnx import ONNX

ONNX.syntax(TERMINATOR, "onnx.Return", "onnx.Yield")


def _read_constant(parser: Parser, op: Op) -> Sequence[ir.Type]:
    """`dense<1> : T`, or else `{attributes} : T`."""
    if parser.peek("{") or parser.peek(":"):
        parser.attr_dict(op)
        parser.expect(":")
        return [parser.type()]
    start, key = parser.next_offset(), "sparse_value" if parser.peek("sparse") else "value"
    op.attrs[key], type = parser.typed_attribute()
    if not isinstance(type, ir.TensorType):
        raise ParseError("expected the elements of a tensor, such as `dense<1> : T`", start)
    op.source.extra = key, start, parser.pos, parser.text
    return [type]


def _write_constant(op: Op) -> str:
    """The short form is for a result that has the very type of the elements."""
    type = op.results[0].type
    if op.source and not op.source.extra:
        return f"{pieces.attr_dict(op)} : {spell(type)}"
    if op.source:
        key, start, end, text = op.source.extra
        elements = text[start:end]
    else:
        key, elements = "value", spell_attribute(op.attrs["value"])
    is_short = op.attrs[key].type == type
    return f" {elements}" if is_short else f" {{{key} = {elements}}} : {spell(type)}"


ONNX.syntax(Syntax(_read_constant, _write_constant, optional=True), "onnx.Constant")


def _read_applied(parser: Parser, op: Op) -> Sequence[ir.Type]:
    op.operands = parser.operands_in("()")
    return read_signature(parser, op)


def _write_applied(op: Op) -> str:
    return f"({pieces.names(op.operands)}){pieces.attr_dict(op)} : {pieces.signature(op)}"


ONNX.syntax(Syntax(_read_applied, _write_applied), "onnx.ConstantOfShape")
