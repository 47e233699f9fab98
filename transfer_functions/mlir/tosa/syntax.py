"""The custom forms of TOSA. Attributes stand in a dictionary, `{axis = 2 : i32}`, or in newer
versions each by itself, `axis(2)`. Either is written back as it came."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.dialects import ir
from shapeinfer.rules import Op
from shapeinfer.syntax import (
    OPAQUE,
    TERMINATOR,
    Parser,
    Parts,
    Syntax,
    formats,
    pieces,
    spell,
    spell_results,
)
from transfer_functions.mlir import TOSA
from transfer_functions.mlir.scf import syntax as scf

formats(TOSA, "tosa", {
    "*": "%0* <options> {} : <signature>",
    "variable_read": "#name {} : <results>",
    "variable_write": "#name, %0 {} : $0",
})  # fmt: skip
TOSA.syntax(TERMINATOR, "tosa.yield")
TOSA.syntax(OPAQUE, "tosa.variable")
TOSA.syntax(scf.WHILE, "tosa.while_loop")


def _read_if(parser: Parser, op: Op) -> Sequence[ir.Type]:
    """`%c (%a = %x) : C (A) -> R`. Older versions have only `%c -> (R)`."""
    condition = parser.operand()
    names, inputs = scf.read_assignments(parser) if parser.peek("(") else ([], [])
    op.operands = [condition, *inputs]
    op.source.extra = names, (typed := parser.accept(":"))
    if typed:
        parser.typed([condition], [parser.type()])
    if parser.peek("("):
        parser.typed(inputs, parser.types_in_parentheses())
    results = parser.result_types() if parser.accept("->") else ()
    scf.read_branches(parser, op)
    return results


def _write_if(op: Op) -> Parts:
    (condition, *inputs), (names, typed) = op.operands, op.source.extra
    text = f" {condition.name}"
    if inputs:
        text += f" ({', '.join(f'{name} = {value.name}' for name, value in zip(names, inputs))})"
    text += f" : {spell(condition.type)}" * typed + f" ({pieces.types(inputs)})" * bool(inputs)
    if op.results or inputs:
        text += f" -> {spell_results(result.type for result in op.results)}"
    return [text, *scf.write_branches(op)]


TOSA.syntax(Syntax(_read_if, _write_if), "tosa.cond_if")
