"""The forms of torch-mlir's branches, loops, assertions and shape calculations."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.dialects import ir
from shapeinfer.rules import Op
from shapeinfer.syntax import TERMINATOR, Parser, Parts, Syntax, pieces, quote, read_signature
from transfer_functions.torch import TORCH

Types = Sequence[ir.Type]

TORCH.syntax(
    TERMINATOR,
    "torch.prim.If.yield",
    "torch.operator_terminator",
    "torch.shape.calculate.yield",
    "torch.shape.calculate.yield.shapes",
    "torch.dtype.calculate.yield",
    "torch.dtype.calculate.yield.dtypes",
)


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


TORCH.syntax(Syntax(_read_if, _write_if), "torch.prim.If")


def _read_loop(parser: Parser, op: Op) -> Types:
    op.operands = parser.operands()
    parser.expect(",", "init")
    op.operands += parser.operands_in("()")
    parser.region(op)
    return read_signature(parser, op)


def _write_loop(op: Op) -> Parts:
    head = f" {pieces.names(op.operands[:2])}, init({pieces.names(op.operands[2:])}) "
    return [head, op.regions[0], f"{pieces.attr_dict(op)} : {pieces.signature(op)}"]


TORCH.syntax(Syntax(_read_loop, _write_loop), "torch.prim.Loop")


def _read_condition(parser: Parser, op: Op) -> Types:
    condition = parser.operand()
    parser.expect(",", "iter", "(")
    op.operands = [condition, *parser.typed_operands()]
    parser.expect(")")
    parser.attr_dict(op)
    return ()


def _write_condition(op: Op) -> Parts:
    return f" {op.operands[0].name}, iter({pieces.typed(op.operands[1:])}){pieces.attr_dict(op)}"


TORCH.syntax(Syntax(_read_condition, _write_condition), "torch.prim.Loop.condition")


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


TORCH.syntax(_calculation("shapes"), "torch.shape.calculate")
TORCH.syntax(_calculation("dtypes"), "torch.dtype.calculate")


def _read_assert(parser: Parser, op: Op) -> Types:
    op.operands = [parser.operand()]
    parser.expect(",")
    op.attrs["message"] = parser.string()
    parser.attr_dict(op)
    return ()


def _write_assert(op: Op) -> Parts:
    message = quote(op.attrs["message"])
    return f" {op.operands[0].name}, {message}{pieces.attr_dict(op, ['message'])}"


TORCH.syntax(Syntax(_read_assert, _write_assert), "torch.runtime.assert")
