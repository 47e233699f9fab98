"""The forms of a module and of an unrealized cast."""

from collections.abc import Sequence

from shapeinfer.dialects import ir
from shapeinfer.rules import Op
from shapeinfer.syntax import Parser, Parts, Syntax, formats, pieces, spell_symbol
from transfer_functions.mlir import BUILTIN


def _read_module(parser: Parser, op: Op) -> Sequence[ir.Type]:
    if parser.peek("@"):
        op.attrs["sym_name"] = parser.symbol_name()
    parser.attr_dict(op, "attributes")
    parser.region(op, isolated=True)
    return ()


def _finish_module(parser: Parser, op: Op) -> None:
    op.name, op.isolated = "builtin.module", True
    for block in op.regions[0].blocks[:1] if op.regions else ():
        parser.add_module(block)


def _write_module(op: Op) -> Parts:
    name = f" {spell_symbol(op.attrs['sym_name'])}" if "sym_name" in op.attrs else ""
    return [f"{name}{pieces.attr_dict(op, keyword='attributes')} ", op.regions[0]]


_MODULE = Syntax(_read_module, _write_module, _finish_module, isolated=True)
BUILTIN.syntax(_MODULE, "module", "builtin.module")
formats(BUILTIN, "builtin", {"unrealized_conversion_cast": "(?%0* : $0?) to <results> {}"})
