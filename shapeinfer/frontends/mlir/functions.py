"""The forms of functions, calls and terminators, which the dialects share."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer import ir
from shapeinfer.frontends.mlir import pieces
from shapeinfer.frontends.mlir.attributes import spell_attribute, spell_symbol
from shapeinfer.frontends.mlir.parser import Argument, Parser
from shapeinfer.frontends.mlir.scanner import ParseError, token
from shapeinfer.frontends.mlir.syntax import Parts, Syntax
from shapeinfer.frontends.mlir.types import spell
from shapeinfer.ir import Op

_VISIBILITY = token(r"(?:private|public|nested)\b")


def _read_function(parser: Parser, op: Op) -> Sequence[ir.Type]:
    def unnamed() -> Argument:
        return parser.annotated("", parser.type())

    if visibility := parser.match(_VISIBILITY):
        op.attrs["sym_visibility"] = visibility
    op.attrs["sym_name"] = parser.symbol_name()
    args = [
        parser.argument() if parser.peek("%") else unnamed() for _ in parser.separated("(", ")")
    ]
    results: list[Argument] = []
    if parser.accept("->"):
        bracketed = parser.peek("(")
        results = [unnamed() for _ in parser.separated("(", ")")] if bracketed else []
        results += [] if bracketed else [Argument("", parser.type())]
    op.attrs["arg_attrs"] = [arg.attrs or {} for arg in args]
    types = (tuple(each.type for each in group) for group in (args, results))
    op.attrs["function_type"] = ir.FunctionType(ir.BUILTIN, *types)
    op.source.extra = args, results
    parser.attr_dict(op, "attributes")
    if parser.peek("{") and not parser.peek("{-#"):
        parser.region(op, [arg for arg in args if arg.name], isolated=True)
    return ()


def _write_function(op: Op) -> Parts:
    def listed(written: list[Argument], types: Sequence[ir.Type]) -> str:
        pairs = zip(written, types)
        return ", ".join(f"{a.name}{': ' * bool(a.name)}{spell(t)}{a.suffix}" for a, t in pairs)

    (args, results), signature = op.source.extra, op.attrs["function_type"]
    text = pieces.spaced(op.attrs.get("sym_visibility", ""))
    text += f" {spell_symbol(op.attrs['sym_name'])}({listed(args, signature.inputs)})"
    if results:
        returned = listed(results, signature.results)
        bare = len(results) == 1 and not results[0].suffix and not returned.startswith("(")
        text += f" -> {returned}" if bare else f" -> ({returned})"
    text += pieces.attr_dict(op, keyword="attributes")
    return [text + " ", op.regions[0]] if op.regions else text


def _finish_function(parser: Parser, op: Op) -> None:
    op.isolated = True
    name, signature = op.attrs.get("sym_name"), op.attrs.get("function_type", op.attrs.get("type"))
    if not isinstance(name, str) or not isinstance(signature, ir.FunctionType):
        raise ParseError("expected the attributes `sym_name` and `function_type`", op.start)
    public = op.attrs.get("sym_visibility", "public") != "private"
    parser.add_function(ir.Function(name, op, list(signature.results), public))


FUNCTION = Syntax(_read_function, _write_function, _finish_function, isolated=True)


def _read_terminator(parser: Parser, op: Op) -> Sequence[ir.Type]:
    """`{attributes} %a, %b : A, B`, the form of most terminators."""
    parser.attr_dict(op)
    op.operands = parser.operands()
    if op.operands:
        parser.attr_dict(op)
        parser.expect(":")
        parser.typed(op.operands, parser.types())
    return ()


def _write_terminator(op: Op) -> Parts:
    return pieces.attr_dict(op) + pieces.spaced(pieces.typed(op.operands))


TERMINATOR = Syntax(_read_terminator, _write_terminator)


def read_signature(parser: Parser, op: Op) -> Sequence[ir.Type]:
    """`{attributes} : (A, B) -> C`"""
    parser.attr_dict(op)
    parser.expect(":")
    signature = parser.function_type()
    parser.typed(op.operands, signature.inputs)
    return signature.results


def _read_call(parser: Parser, op: Op) -> Sequence[ir.Type]:
    op.attrs["callee"] = ir.SymbolRef(parser.symbol_name())
    op.operands = parser.operands_in("()")
    return read_signature(parser, op)


def _write_call(op: Op) -> Parts:
    callee, attributes = spell_attribute(op.attrs["callee"]), pieces.attr_dict(op, ["callee"])
    return f" {callee}({pieces.names(op.operands)}){attributes} : {pieces.signature(op)}"


CALL = Syntax(_read_call, _write_call)
