"""The custom forms of `chlo`."""

from shapeinfer.rules import Op
from shapeinfer.syntax import Parser, Parts, Syntax, pieces
from transfer_functions.stablehlo import CHLO
from transfer_functions.stablehlo.chlo.rules import BINARY, BROADCASTING, TESTS, UNARY, named
from transfer_functions.stablehlo.forms import (
    CONSTANT,
    Types,
    arrowed,
    functional,
    plain,
    read_types,
)


def _read_top_k(parser: Parser, op: Op) -> Types:
    parser.expect("(")
    op.operands = [parser.operand()]
    parser.expect(",", "k", "=")
    op.attrs["k"] = parser.integer()
    parser.expect(")")
    return read_types(parser, op)


def _write_top_k(op: Op) -> Parts:
    return (
        f"({op.operands[0].name}, k = {op.attrs['k']}){pieces.attr_dict(op, ['k'])} : {arrowed(op)}"
    )


def _read_scan(parser: Parser, op: Op) -> Types:
    inputs = parser.operands_in("()")
    parser.expect("inits")
    inits = parser.operands_in("()")
    op.operands, op.attrs["operandSegmentSizes"] = [*inputs, *inits], [len(inputs), len(inits)]
    parser.expect("dimension", "=")
    op.attrs["dimension"] = parser.integer()
    parser.attr_dict(op, "attributes")
    parser.region(op)
    return read_types(parser, op)


def _write_scan(op: Op) -> Parts:
    count = op.attrs["operandSegmentSizes"][0]
    text = f"({pieces.names(op.operands[:count])}) inits ({pieces.names(op.operands[count:])})"
    text += f" dimension={op.attrs['dimension']}{pieces.attr_dict(op, keyword='attributes')} "
    return [text, op.regions[0], f" : {functional(op)}"]


CHLO.syntax(plain(arrowed), *named(f"{UNARY} {TESTS} {BINARY}"))
CHLO.syntax(plain(functional), *BROADCASTING, *named("broadcast_select"))
CHLO.syntax(CONSTANT, "chlo.constant")
CHLO.syntax(Syntax(_read_top_k, _write_top_k), "chlo.top_k")
CHLO.syntax(Syntax(_read_scan, _write_scan), "chlo.scan")
