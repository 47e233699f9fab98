"""The custom forms of `reduce` and `while`."""

from shapeinfer.dialects import ir
from shapeinfer.rules import Op
from shapeinfer.syntax import Argument, ParseError, Parser, Parts, Syntax, pieces, token
from transfer_functions.stablehlo import HLO
from transfer_functions.stablehlo.forms import Types, read_types, read_value, spell_value

_OP_NAME = token(r"[A-Za-z_][\w$.]*+")


def _read_reduce(parser: Parser, op: Op) -> Types:
    inputs, inits = [], []
    while parser.accept("("):
        inputs.append(parser.operand())
        parser.expect("init", ":")
        inits.append(parser.operand())
        parser.expect(")")
        parser.accept(",")
    op.operands = [*inputs, *inits]
    if parser.accept("applies"):
        op.attrs["applies"] = parser.need(_OP_NAME, "the name of an op")
    parser.expect("across", "dimensions", "=")
    op.attrs["dimensions"] = read_value(parser)
    types = read_types(parser, op)
    if "applies" not in op.attrs:
        parser.expect("reducer")
        lefts, rights = [], []
        while parser.accept("("):
            lefts.append(parser.argument())
            parser.expect(",")
            rights.append(parser.argument())
            parser.expect(")")
        parser.region(op, [*lefts, *rights])
    return types


def _write_reduce(op: Op) -> Parts:
    count = len(op.operands) // 2
    pairs = zip(op.operands[:count], op.operands[count:])
    text = ", ".join(f"({each.name} init: {init.name})" for each, init in pairs)
    text += "" if op.regions else f" applies {op.attrs['applies']}"
    text += f" across dimensions = {spell_value(op.attrs['dimensions'])}"
    text += f"{pieces.attr_dict(op)} : {pieces.signature(op)}"
    if not op.regions:
        return text
    block = op.regions[0].blocks[0]
    lefts, rights = block.args[: len(block.args) // 2], block.args[len(block.args) // 2 :]
    listed = (f"({pieces.arguments(block, pair)})" for pair in zip(lefts, rights))
    return [f"{text} reducer{' '.join(listed)} ", op.regions[0]]


def _read_while(parser: Parser, op: Op) -> Types:
    names = []
    for _ in parser.separated("(", ")"):
        names.append(parser.value_name())
        parser.expect("=")
        op.operands.append(parser.operand())
    types = parser.types() if parser.accept(":") else ()
    parser.typed(op.operands, types)
    parser.attr_dict(op, "attributes")
    for keyword in ("cond", "do"):
        parser.expect(keyword)
        if not parser.region(op, list(map(Argument, names, types))).blocks:
            raise ParseError(f"expected an op in the region `{keyword}`", parser.pos)
    return types


def _write_while(op: Op) -> Parts:
    cond, body = op.regions
    text = pieces.assignments(body.blocks[0].args, op.operands)
    text += f" : {pieces.types(op.results)}" if op.results else ""
    parts: list[str | ir.Region] = [f"{text}{pieces.attr_dict(op, keyword='attributes')} cond "]
    return [*parts, cond, " do ", body]


HLO.syntax(Syntax(_read_reduce, _write_reduce), "stablehlo.reduce")
HLO.syntax(Syntax(_read_while, _write_while), "stablehlo.while")
