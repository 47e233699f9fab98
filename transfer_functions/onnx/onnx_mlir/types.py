"""`!onnx.String`, `!onnx.Seq<T>` and `!onnx.Opt<T>`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shapeinfer.dialects import LazyModule, ir
from shapeinfer.rules import dtypes
from transfer_functions.onnx import ONNX

if TYPE_CHECKING:
    import shapeinfer.syntax as syntax
else:
    syntax = LazyModule("shapeinfer.syntax")  # a .onnx model needs none of it


@ONNX.reads_types
def read_type(parser: syntax.Parser, name: str) -> ir.Type:
    if name not in ("Seq", "Opt"):
        dtype = dtypes.STRING if name == "String" else None
        return ir.OtherType(ONNX, f"!onnx.{name}{parser.parameters()}", dtype)
    parser.expect("<")
    with parser.nested():
        element = parser.type()
    parser.expect(">")
    if name == "Opt":
        return ir.OptionalType(ONNX, element)
    return ir.ListType(ONNX, element, mutable=False)


@ONNX.spells_types
def spell_type(type: ir.Type) -> str:
    if isinstance(type, ir.OtherType):
        return type.text
    assert isinstance(type, ir.ListType | ir.OptionalType)
    name = "Seq" if isinstance(type, ir.ListType) else "Opt"
    return f"!onnx.{name}<{syntax.spell(type.element)}>"
