"""The generic form, which any op can take."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer import ir
from shapeinfer.frontends.mlir import pieces
from shapeinfer.frontends.mlir.parser import Parser
from shapeinfer.frontends.mlir.syntax import Parts, Syntax
from shapeinfer.ir import Op, Region


def _read_generic(parser: Parser, op: Op) -> Sequence[ir.Type]:
    op.operands = parser.operands_in("()")
    for _ in parser.separated("[", "]") if parser.peek("[") else ():
        parser.successor(op)
    properties = op.source.extra = {}
    if parser.accept("<"):
        op.attrs |= parser.dictionary(properties)
        parser.expect(">")
    for _ in parser.separated("(", ")") if parser.peek("(") else ():
        own = parser.syntax_of(op.name)
        parser.region(op, isolated=bool(own and own.isolated))
    parser.attr_dict(op)
    parser.expect(":")
    signature = parser.function_type()
    parser.typed(op.operands, signature.inputs)
    return signature.results


def _write_generic(op: Op) -> Parts:
    text = f"({pieces.names(op.operands)})"
    if op.successors:
        text += f"[{', '.join(block.label or '' for block in op.successors)}]"
    if op.source and op.source.extra:
        text += f" <{{{', '.join(pieces.entries(op, op.source.extra))}}}>"
    parts: list[str | Region] = [text]
    for index, region in enumerate(op.regions):
        parts += [", " if index else " (", region]
    return [*parts, f"{')' * bool(op.regions)}{pieces.attr_dict(op)} : {pieces.signature(op)}"]


GENERIC = Syntax(_read_generic, _write_generic)
