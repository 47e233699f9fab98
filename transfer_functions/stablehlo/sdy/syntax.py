"""The custom forms of `sdy`. Shardings are kept as the text that they were read from."""

from shapeinfer.dialects import ir
from shapeinfer.rules import Op
from shapeinfer.syntax import TERMINATOR, Parser, Parts, Syntax, pieces, spell_symbol, token
from transfer_functions.stablehlo import SDY
from transfer_functions.stablehlo.forms import CONSTANT, Types, functional, read_types
from transfer_functions.stablehlo.sdy.rules import RESHARDINGS

_SETTING = token(r"[a-z_]++\s*+=\s*+\w*+")
_KEY = token(r"(?:in_shardings|out_shardings|manual_axes)(?=\s*=)")


def _read_resharding(parser: Parser, op: Op) -> Types:
    """`[{"x"}] %a out_sharding=<@mesh, [{}]> : T`, in which all but the operand may be missing."""
    op.attrs["axes"] = parser.skip_brackets() if parser.next_character() in ("[", "{") else ""
    op.operands, start = [parser.operand()], parser.pos
    while parser.match(_SETTING) or parser.peek("<"):
        if parser.peek("<"):
            parser.skip_brackets()
    op.attrs["settings"] = parser.text[start : parser.pos]
    types = read_types(parser, op)
    return () if op.name == "sdy.sharding_group" else types


def _write_resharding(op: Op) -> Parts:
    text = f"{pieces.spaced(op.attrs['axes'])} {op.operands[0].name}{op.attrs['settings']}"
    return f"{text}{pieces.attr_dict(op)} : {pieces.types(op.operands)}"


def _read_mesh(parser: Parser, op: Op) -> Types:
    op.attrs["sym_name"] = parser.symbol_name()
    parser.expect("=")
    op.attrs["mesh"] = ir.Raw(parser.skip_brackets())
    parser.attr_dict(op)
    return ()


def _write_mesh(op: Op) -> Parts:
    return f" {spell_symbol(op.attrs['sym_name'])} = {op.attrs['mesh'].text}{pieces.attr_dict(op)}"


def _read_computation(parser: Parser, op: Op) -> Types:
    op.attrs["name"] = parser.skip_brackets() if parser.peek("<") else ""
    op.operands = parser.operands_in("()")
    while key := parser.match(_KEY):
        parser.expect("=")
        op.attrs[key] = ir.Raw(parser.skip_brackets())
    parser.region(op, [parser.argument() for _ in parser.separated("(", ")")], isolated=True)
    return read_types(parser, op)


def _write_computation(op: Op) -> Parts:
    keys = [key for key in ("in_shardings", "out_shardings", "manual_axes") if key in op.attrs]
    text = f"{op.attrs['name']}({pieces.names(op.operands)})"
    text += "".join(f" {key}={op.attrs[key].text}" for key in keys)
    args = "".join(pieces.arguments(block) for block in op.regions[0].blocks[:1])
    return [f"{text} ({args}) ", op.regions[0], f"{pieces.attr_dict(op)} : {functional(op)}"]


SDY.syntax(Syntax(_read_resharding, _write_resharding), *RESHARDINGS, "sdy.sharding_group")
SDY.syntax(Syntax(_read_mesh, _write_mesh), "sdy.mesh")
SDY.syntax(
    Syntax(_read_computation, _write_computation, isolated=True),
    "sdy.manual_computation",
    "sdy.named_computation",
)
SDY.syntax(CONSTANT, "sdy.constant")
SDY.syntax(TERMINATOR, "sdy.return")
