"""MLIR's own `tuple<A, B>`, which few other dialects use."""

from shapeinfer.dialects import ir
from shapeinfer.syntax import Parser, spell
from transfer_functions.stablehlo import TUPLE


@TUPLE.reads_types
def read_type(parser: Parser, name: str) -> ir.Type:
    with parser.nested():
        return ir.TupleType(TUPLE, tuple(parser.type() for _ in parser.separated("<", ">")))


@TUPLE.spells_types
def spell_type(type: ir.TupleType) -> str:
    return f"tuple<{', '.join(map(spell, type.items))}>"
