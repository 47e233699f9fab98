"""The forms of `func`. Inside a function, its ops may leave out that prefix."""

from collections.abc import Sequence

from shapeinfer.dialects import ir
from shapeinfer.rules import Op
from shapeinfer.syntax import (
    CALL,
    FUNCTION,
    TERMINATOR,
    Parser,
    Parts,
    Syntax,
    formats,
    pieces,
    spell,
)
from transfer_functions.mlir import FUNC


def _read_indirect_call(parser: Parser, op: Op) -> Sequence[ir.Type]:
    op.operands = [parser.operand(), *parser.operands_in("()")]
    parser.attr_dict(op)
    parser.expect(":")
    signature = parser.function_type()
    parser.typed(op.operands, [signature, *signature.inputs])
    return signature.results


def _write_indirect_call(op: Op) -> Parts:
    callee, *args = op.operands
    return f" {callee.name}({pieces.names(args)}){pieces.attr_dict(op)} : {spell(callee.type)}"


def _with_prefix(parser: Parser, op: Op) -> None:
    op.name = f"func.{op.name.removeprefix('func.')}"


FUNC.syntax(FUNCTION, "func.func")
for _name, _form in [
    ("return", TERMINATOR),
    ("call", CALL),
    ("call_indirect", Syntax(_read_indirect_call, _write_indirect_call)),
]:
    FUNC.syntax(_form.then(_with_prefix), _name, f"func.{_name}")
formats(FUNC, "func", {"constant": "{} #value : <results>"})
