"""The forms of ops on tensors, lists and dicts, and of the op that stands for any other."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from shapeinfer.dialects import ir
from shapeinfer.rules import Op, dtypes
from shapeinfer.syntax import Parser, Parts, Syntax, pieces, quote, read_signature, spell_results
from transfer_functions.torch import TORCH
from transfer_functions.torch.types import BOOL, FLOAT, INT

Types = Sequence[ir.Type]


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


TORCH.syntax(
    _plain("->"),
    *_torch("aten.* prim.* prims.* quantized.* quantized_decomposed.* torchvision.* valsem.*"),
    *_torch("onnx.rotary_embedding hop_flex_attention per_tensor_affine.create"),
    "torch_c.to_builtin_tensor",
    "torch_c.from_builtin_tensor",
)
TORCH.syntax(_plain("to"), *_torch("tensor_static_info_cast derefine"))


def _read_linear_params(parser: Parser, op: Op) -> Types:
    _plain("->").read(parser, op)
    return (ir.OtherType(TORCH, "!torch.LinearParams"),)


def _write_linear_params(op: Op) -> Parts:
    return f" {pieces.names(op.operands)}{pieces.attr_dict(op)} : {pieces.types(op.operands)}"


TORCH.syntax(Syntax(_read_linear_params, _write_linear_params), "torch.linear_params.create")


def _read_functional(parser: Parser, op: Op) -> Types:
    op.operands = parser.operands()
    return read_signature(parser, op)


def _write_functional(op: Op) -> Parts:
    operands = pieces.spaced(pieces.names(op.operands))
    return f"{operands}{pieces.attr_dict(op)} : {pieces.signature(op)}"


TORCH.syntax(
    Syntax(_read_functional, _write_functional), *_torch("prim.ListConstruct promote_dtypes")
)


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


TORCH.syntax(Syntax(_read_copy, _write_copy), *_torch("copy.to_tensor copy.to_vtensor"))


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


TORCH.syntax(Syntax(_read_overwrite, _write_overwrite), "torch.overwrite.tensor.contents")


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
        op.written_as, op.name = op.name, op.attrs.pop("name")
    op.attrs = {key.removeprefix("torch.onnx."): value for key, value in op.attrs.items()}


def _write_operator(op: Op) -> Parts:
    attributes = pieces.attr_dict(op, prefix="torch.onnx." * op.name.startswith("onnx."))
    text = f" {quote(op.name)}({pieces.names(op.operands)}){attributes} : {pieces.signature(op)}"
    parts: list[str | ir.Region] = [text]
    for index, region in enumerate(op.regions):
        parts += [", " if index else " ", region]
    return parts


TORCH.syntax(Syntax(_read_operator, _write_operator, _finish_operator), "torch.operator")


def _read_print(parser: Parser, op: Op) -> Types:
    op.operands = parser.operands_in("()")
    parser.attr_dict(op)
    if parser.accept(":") and op.operands:
        parser.typed(op.operands, parser.types())
    return ()


def _write_print(op: Op) -> Parts:
    return f"({pieces.names(op.operands)}){pieces.attr_dict(op)} : {pieces.types(op.operands)}"


TORCH.syntax(Syntax(_read_print, _write_print), "torch.prim.Print")


def _read_format(parser: Parser, op: Op) -> Types:
    op.operands = parser.operands_in("()")
    parser.attr_dict(op)
    parser.expect(":")
    parser.typed(op.operands, parser.types())
    parser.expect("->")
    return (parser.type(),)


def _write_format(op: Op) -> Parts:
    return f"{_write_print(op)} -> {pieces.types(op.results)}"


TORCH.syntax(Syntax(_read_format, _write_format), "torch.aten.format", "torch.prim.tolist")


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


TORCH.syntax(Syntax(_read_dict, _write_dict), "torch.prim.DictConstruct")


def _conversion(source: ir.Type, result: ir.Type) -> Syntax:
    def read(parser: Parser, op: Op) -> Types:
        op.operands = [parser.operand()]
        parser.typed(op.operands, [source])
        parser.attr_dict(op)
        return (result,)

    return Syntax(read, lambda op: f" {op.operands[0].name}{pieces.attr_dict(op)}")


for _own, _builtin in [
    (INT, ir.ScalarType(ir.BUILTIN, "int", "i64", dtypes.INT64)),
    (FLOAT, ir.ScalarType(ir.BUILTIN, "float", "f64", dtypes.FLOAT64)),
    (BOOL, ir.ScalarType(ir.BUILTIN, "bool", "i1", dtypes.BOOL)),
]:
    TORCH.syntax(_conversion(_own, _builtin), f"torch_c.to_{_builtin.text}")
    TORCH.syntax(_conversion(_builtin, _own), f"torch_c.from_{_builtin.text}")
