"""The custom forms of torch-mlir's dialects. Ops that are not here keep their text."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from shapeinfer import ir
from shapeinfer.frontends.mlir import dense, pieces
from shapeinfer.frontends.mlir.attributes import spell_attribute
from shapeinfer.frontends.mlir.dialects import torch_objects  # noqa: F401
from shapeinfer.frontends.mlir.dialects.builtin import (
    read_signature,
    read_terminator,
    write_terminator,
)
from shapeinfer.frontends.mlir.parser import Parser
from shapeinfer.frontends.mlir.scanner import quote, token
from shapeinfer.frontends.mlir.syntax import Parts, Syntax
from shapeinfer.frontends.mlir.types import spell, spell_results
from shapeinfer.ir import Op, Region, dtypes

_BOOLEAN = token(r"(?:true|false|1|0)\b")
Types = Sequence[ir.Type]
INT = ir.ScalarType("torch", "int", "!torch.int")
FLOAT = ir.ScalarType("torch", "float", "!torch.float")
BOOL = ir.ScalarType("torch", "bool", "!torch.bool")


def _torch(names: str) -> list[str]:
    return [f"torch.{name}" for name in names.split()]


def _plain(arrow: str) -> Syntax:
    """`%a, %b {attributes} : A, B -> C`"""

    def read(parser: Parser, op: Op) -> Types:
        op.operands = parser.operands()
        if not parser.accept(":"):
            parser.attr_dict(op)
            if not op.operands and not parser.peek(":"):
                return ()
            parser.expect(":")
        if not op.operands:
            parser.accept(arrow)
            return parser.types()
        parser.typed(op.operands, parser.types())
        return parser.types() if parser.accept(arrow) else ()

    def write(op: Op) -> Parts:
        sides = [pieces.types(side) for side in (op.operands, op.results) if side]
        head = pieces.spaced(pieces.names(op.operands)) + pieces.attr_dict(op)
        return f"{head} : {f' {arrow} '.join(sides)}" if sides else head

    return Syntax(read, write)


_plain("->").serves(
    *_torch("aten.* prim.* prims.* quantized.* quantized_decomposed.* torchvision.* valsem.*"),
    *_torch("onnx.rotary_embedding hop_flex_attention per_tensor_affine.create"),
    "torch_c.to_builtin_tensor",
    "torch_c.from_builtin_tensor",
)
_plain("to").serves(*_torch("tensor_static_info_cast derefine"))


def _read_functional(parser: Parser, op: Op) -> Types:
    op.operands = parser.operands()
    return read_signature(parser, op)


def _write_functional(op: Op) -> Parts:
    operands = pieces.spaced(pieces.names(op.operands))
    return f"{operands}{pieces.attr_dict(op)} : {pieces.signature(op)}"


Syntax(_read_functional, _write_functional).serves(*_torch("prim.ListConstruct promote_dtypes"))
Syntax(read_terminator, write_terminator).serves(
    *_torch("prim.If.yield operator_terminator shape.calculate.yield dtype.calculate.yield"),
    *_torch("shape.calculate.yield.shapes dtype.calculate.yield.dtypes"),
)


def _constant(type: ir.Type, read: Callable[[Parser], Any], write: Callable[[Any], str]) -> Syntax:
    def read_constant(parser: Parser, op: Op) -> Types:
        if type is not ir.NONE:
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
        return dense.float_from_bits(number, dtypes.FLOAT64)
    return None if number is None else float(number)


def _read_bool(parser: Parser) -> bool:
    return parser.need(_BOOLEAN, "`true` or `false`") in ("true", "1")


for _name, _type, _read, _write in [
    ("int", INT, Parser.integer, str),
    ("float", FLOAT, _read_float, dense.spell_float),
    ("bool", BOOL, _read_bool, spell_attribute),
    ("number", ir.ScalarType("torch", "number", "!torch.number"), Parser.number, spell_attribute),
    ("str", ir.OtherType("torch", "!torch.str"), Parser.string, quote),
    ("device", ir.OtherType("torch", "!torch.Device"), Parser.string, quote),
    ("none", ir.NONE, Parser.string, lambda _: ""),
]:
    _constant(_type, _read, _write).serves(f"torch.constant.{_name}")  # type: ignore[arg-type]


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


Syntax(_read_literal, _write_literal).serves(*_torch("vtensor.literal tensor.literal"))


def _read_copy(parser: Parser, op: Op) -> Types:
    op.operands = [parser.operand()]
    parser.attr_dict(op)
    parser.expect(":")
    result = parser.type()
    if isinstance(result, ir.TensorType):
        parser.typed(op.operands, [replace(result, mutable=not result.mutable)])
    return (result,)


def _write_copy(op: Op) -> Parts:
    return f" {op.operands[0].name}{pieces.attr_dict(op)} : {pieces.types(op.results)}"


Syntax(_read_copy, _write_copy).serves(*_torch("copy.to_tensor copy.to_vtensor"))


def _read_overwrite(parser: Parser, op: Op) -> Types:
    value = parser.operand()
    parser.expect("overwrites")
    op.operands = [value, parser.operand()]
    parser.attr_dict(op)
    parser.expect(":")
    parser.typed(op.operands, parser.types())
    return ()


def _write_overwrite(op: Op) -> Parts:
    value, target = op.operands
    types = pieces.types(op.operands)
    return f" {value.name} overwrites {target.name}{pieces.attr_dict(op)} : {types}"


Syntax(_read_overwrite, _write_overwrite).serves("torch.overwrite.tensor.contents")


def _read_operator(parser: Parser, op: Op) -> Types:
    op.attrs["name"] = parser.string()
    op.operands = parser.operands_in("()")
    results = read_signature(parser, op)
    while parser.accept(",") if op.regions else parser.peek("{") and not parser.peek("{-#"):
        parser.region(op)
    return results


def _finish_operator(parser: Parser, op: Op) -> None:
    """The op is known by the name that it carries, and ONNX's attributes by ONNX's names."""
    if isinstance(op.attrs.get("name"), str):
        op.carrier, op.name = op.name, op.attrs.pop("name")
    op.attrs = {key.removeprefix("torch.onnx."): value for key, value in op.attrs.items()}


def _write_operator(op: Op) -> Parts:
    attributes = pieces.attr_dict(op, prefix="torch.onnx." * op.name.startswith("onnx."))
    text = f" {quote(op.name)}({pieces.names(op.operands)}){attributes} : {pieces.signature(op)}"
    parts: list[str | Region] = [text]
    for index, region in enumerate(op.regions):
        parts += [", " if index else " ", region]
    return parts


Syntax(_read_operator, _write_operator, _finish_operator).serves("torch.operator")


def _read_if(parser: Parser, op: Op) -> Types:
    op.operands = [parser.operand()]
    parser.expect("->")
    results = parser.result_types()
    parser.region(op)
    parser.expect("else")
    parser.region(op)
    parser.attr_dict(op)
    return results


def _write_if(op: Op) -> Parts:
    head = f" {op.operands[0].name} -> ({pieces.types(op.results)}) "
    return [head, op.regions[0], " else ", op.regions[1], pieces.attr_dict(op)]


Syntax(_read_if, _write_if).serves("torch.prim.If")


def _read_loop(parser: Parser, op: Op) -> Types:
    op.operands = parser.operands()
    parser.expect(",", "init")
    op.operands += parser.operands_in("()")
    parser.region(op)
    return read_signature(parser, op)


def _write_loop(op: Op) -> Parts:
    head = f" {pieces.names(op.operands[:2])}, init({pieces.names(op.operands[2:])}) "
    return [head, op.regions[0], f"{pieces.attr_dict(op)} : {pieces.signature(op)}"]


Syntax(_read_loop, _write_loop).serves("torch.prim.Loop")


def _read_condition(parser: Parser, op: Op) -> Types:
    condition = parser.operand()
    parser.expect(",", "iter", "(")
    op.operands = [condition, *parser.typed_operands()]
    parser.expect(")")
    parser.attr_dict(op)
    return ()


def _write_condition(op: Op) -> Parts:
    return f" {op.operands[0].name}, iter({pieces.typed(op.operands[1:])}){pieces.attr_dict(op)}"


Syntax(_read_condition, _write_condition).serves("torch.prim.Loop.condition")


def _calculation(keyword: str) -> Syntax:
    def read(parser: Parser, op: Op) -> Types:
        parser.region(op)
        parser.expect(keyword)
        parser.region(op)
        parser.attr_dict(op)
        return parser.types() if parser.accept(":") else ()

    def write(op: Op) -> Parts:
        tail = pieces.attr_dict(op) + (f" : {pieces.types(op.results)}" if op.results else "")
        return [" ", op.regions[0], f" {keyword} ", op.regions[1], tail]

    return Syntax(read, write)


_calculation("shapes").serves("torch.shape.calculate")
_calculation("dtypes").serves("torch.dtype.calculate")


def _read_symbolic_int(parser: Parser, op: Op) -> Types:
    op.attrs["symbol_name"] = parser.string()
    parser.attr_dict(op)
    parser.expect(":")
    return (parser.type(),)


def _write_symbolic_int(op: Op) -> Parts:
    limits = ", ".join(f"{key} = {op.attrs[key]}" for key in ("min_val", "max_val"))
    return f" {quote(op.attrs['symbol_name'])} {{{limits}}} : !torch.int"


Syntax(_read_symbolic_int, _write_symbolic_int).serves("torch.symbolic_int")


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


Syntax(_read_binding, _write_binding).serves("torch.bind_symbolic_shape")


def _read_assert(parser: Parser, op: Op) -> Types:
    op.operands = [parser.operand()]
    parser.expect(",")
    op.attrs["message"] = parser.string()
    parser.attr_dict(op)
    return ()


def _write_assert(op: Op) -> Parts:
    message = quote(op.attrs["message"])
    return f" {op.operands[0].name}, {message}{pieces.attr_dict(op, ['message'])}"


Syntax(_read_assert, _write_assert).serves("torch.runtime.assert")


def _read_print(parser: Parser, op: Op) -> Types:
    op.operands = parser.operands_in("()")
    parser.attr_dict(op)
    if parser.accept(":") and op.operands:
        parser.typed(op.operands, parser.types())
    return ()


def _write_print(op: Op) -> Parts:
    return f"({pieces.names(op.operands)}){pieces.attr_dict(op)} : {pieces.types(op.operands)}"


Syntax(_read_print, _write_print).serves("torch.prim.Print")


def _read_format(parser: Parser, op: Op) -> Types:
    op.operands = parser.operands_in("()")
    parser.attr_dict(op)
    parser.expect(":")
    parser.typed(op.operands, parser.types())
    parser.expect("->")
    return (parser.type(),)


def _write_format(op: Op) -> Parts:
    return f"{_write_print(op)} -> {pieces.types(op.results)}"


Syntax(_read_format, _write_format).serves("torch.aten.format", "torch.prim.tolist")


def _read_dict(parser: Parser, op: Op) -> Types:
    for keyword in ("keys", "values"):
        parser.expect(keyword, "(")
        op.operands += parser.typed_operands()
        parser.expect(")")
    parser.attr_dict(op)
    parser.expect("->")
    return (parser.type(),)


def _write_dict(op: Op) -> Parts:
    half = len(op.operands) // 2
    keys, values = pieces.typed(op.operands[:half]), pieces.typed(op.operands[half:])
    results = spell_results(result.type for result in op.results)
    return f" keys({keys}) values({values}){pieces.attr_dict(op)} -> {results}"


Syntax(_read_dict, _write_dict).serves("torch.prim.DictConstruct")


def _conversion(source: ir.Type, result: ir.Type) -> Syntax:
    def read(parser: Parser, op: Op) -> Types:
        op.operands = [parser.operand()]
        parser.typed(op.operands, [source])
        parser.attr_dict(op)
        return (result,)

    return Syntax(read, lambda op: f" {op.operands[0].name}{pieces.attr_dict(op)}")


for _own, _builtin in [
    (INT, ir.ScalarType("builtin", "int", "i64", dtypes.INT64)),
    (FLOAT, ir.ScalarType("builtin", "float", "f64", dtypes.FLOAT64)),
    (BOOL, ir.ScalarType("builtin", "bool", "i1", dtypes.BOOL)),
]:
    _conversion(_own, _builtin).serves(f"torch_c.to_{_builtin.text}")
    _conversion(_builtin, _own).serves(f"torch_c.from_{_builtin.text}")
