"""The custom forms of `shape`."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.dialects import ir
from shapeinfer.rules import Op
from shapeinfer.syntax import TERMINATOR, Parser, Parts, Syntax, always, formats, pieces, spell
from transfer_functions.mlir import SHAPE

A_SHAPE, SIZE, WITNESS, VALUE_SHAPE = (
    always(ir.OtherType(SHAPE, f"!shape.{name}"))
    for name in ("shape", "size", "witness", "value_shape")
)

formats(SHAPE, "shape", {
    "add mul div max min concat any broadcast dim get_extent num_elements rank shape_of "
    "to_extent_tensor value_as_shape": "%0* {} : $0 -> <results>",
    "meet": "%0*(?, error = #error:str?) {} : $0 -> <results>",
    "shape_eq is_broadcastable": ("%0* {} : $0", always(ir.I1)),
    "from_extents from_extent_tensor": ("%0* {} : $0", A_SHAPE),
    "cstr_broadcastable cstr_eq": ("%0* {} : $0", WITNESS),
    "cstr_require": ("%0, #msg {}", WITNESS),
    "assuming_all": ("%0* {}", WITNESS),
    "const_witness": ("#passing {}", WITNESS),
    "const_shape": "{} #shape : <results>",
    "const_size": ("#value:int {}", SIZE),
    "index_to_size": ("%0 {}", SIZE),
    "size_to_index": ("%0 {} : $0", always(ir.INDEX)),
    "value_of": "%0 {} : <results>",
    "with_shape": ("%0* {} : $0", VALUE_SHAPE),
})  # fmt: skip

SHAPE.syntax(TERMINATOR, "shape.yield", "shape.assuming_yield")


def _read_assuming(parser: Parser, op: Op) -> Sequence[ir.Type]:
    op.operands = [parser.operand()]
    results = parser.result_types() if parser.accept("->") else ()
    parser.region(op)
    parser.attr_dict(op)
    return results


def _write_assuming(op: Op) -> Parts:
    return [f" {op.operands[0].name}{pieces.arrow(op)} ", op.regions[0], pieces.attr_dict(op)]


SHAPE.syntax(Syntax(_read_assuming, _write_assuming), "shape.assuming")


def _read_reduce(parser: Parser, op: Op) -> Sequence[ir.Type]:
    op.operands = parser.operands_in("()")
    parser.expect(":")
    shape = parser.type()
    results = parser.result_types() if parser.accept("->") else ()
    parser.typed(op.operands, [shape, *results])
    parser.region(op)
    parser.attr_dict(op)
    return results


def _write_reduce(op: Op) -> Parts:
    head = f"({pieces.names(op.operands)}) : {spell(op.operands[0].type)}{pieces.arrow(op)} "
    return [head, op.regions[0], pieces.attr_dict(op)]


SHAPE.syntax(Syntax(_read_reduce, _write_reduce), "shape.reduce")
