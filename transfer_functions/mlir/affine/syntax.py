"""The custom forms. An op gets the operands and attributes that its generic form has."""

from __future__ import annotations

import re
from collections.abc import Sequence

from shapeinfer.dialects import ir
from shapeinfer.rules import Op, Value
from shapeinfer.syntax import (
    TERMINATOR,
    Argument,
    ParseError,
    Parser,
    Parts,
    Syntax,
    element_type,
    pieces,
    read_mixed,
    spell,
    token,
)
from transfer_functions.mlir import AFFINE
from transfer_functions.mlir.affine.maps import inline_map
from transfer_functions.mlir.as_written import AsWritten
from transfer_functions.mlir.memref.syntax import write_transfer
from transfer_functions.mlir.op_parts import SEGMENTS
from transfer_functions.mlir.scf.syntax import (
    read_arrow,
    read_branches,
    read_carried,
    write_branches,
    write_carried,
)

Types = Sequence[ir.Type]
_HINTS = token(r"(?:read|write)\s*,\s*locality\s*<\s*\d+\s*>\s*,\s*(?:data|instr)")
_EXTREME = re.compile(r"\s*(?:min|max)\s*\((.*)\)\s*", re.S)

AFFINE.syntax(TERMINATOR, "affine.yield")


def _read_arguments(parser: Parser) -> list[Value]:
    """`(%i, %j)[%n]`"""
    operands = parser.operands_in("()")
    operands += parser.operands_in("[]") if parser.peek("[") else []
    parser.typed(operands, [ir.INDEX] * len(operands))
    return operands


def _read_bound(parser: Parser, extreme: str) -> tuple[object, list[Value]]:
    parser.accept(extreme)
    first = parser.next_character()
    if first == "%":
        operands = [parser.operand()]
        parser.typed(operands, [ir.INDEX])
        return ir.AffineMap(0, 1, (("s", 0),)), operands
    if first.isdigit() or first == "-":
        return ir.AffineMap(0, 0, (parser.integer(),)), []
    return parser.attribute(), _read_arguments(parser)


def _read_for(parser: Parser, op: Op) -> Types:
    counter = parser.value_name()
    start = parser.pos
    parser.expect("=")
    op.attrs["lowerBoundMap"], lower = _read_bound(parser, "max")
    parser.expect("to")
    op.attrs["upperBoundMap"], upper = _read_bound(parser, "min")
    op.attrs["step"] = parser.integer() if parser.accept("step") else 1
    op.operands = [*lower, *upper]
    op.source.extra = AsWritten.since(start, parser, op)
    carried = read_carried(parser, op, "iter_args")
    op.attrs[SEGMENTS] = [len(lower), len(upper), len(carried)]
    parser.region(op, [Argument(counter, ir.INDEX), *carried])
    parser.attr_dict(op)
    return [arg.type for arg in carried]


def _write_for(op: Op) -> Parts:
    counter = op.regions[0].blocks[0].args[0]
    head = f" {counter.name}{op.source.extra.text(op)}{write_carried(op, 'iter_args')} "
    return [head, op.regions[0], pieces.attr_dict(op)]


AFFINE.syntax(Syntax(_read_for, _write_for), "affine.for")


def _read_if(parser: Parser, op: Op) -> Types:
    start = parser.pos
    if parser.accept("affine_set"):  # or the operands would be taken for a part of it
        op.attrs["condition"] = ir.Raw(f"affine_set{parser.skip_brackets()}")
    else:
        op.attrs["condition"] = parser.attribute()
    op.operands = _read_arguments(parser)
    op.source.extra = AsWritten.since(start, parser, op)
    results = read_arrow(parser)
    read_branches(parser, op)
    return results


def _write_if(op: Op) -> Parts:
    return [op.source.extra.text(op) + pieces.arrow(op), *write_branches(op)]


AFFINE.syntax(Syntax(_read_if, _write_if), "affine.if")


def _items(text: str) -> list[str]:
    """Cut at the commas that stand outside all brackets."""
    items, depth = [""], 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if character == "," and not depth:
            items.append("")
        else:
            items[-1] += character
    return items if text.strip() else []


def _read_bounds(parser: Parser, op: Op, side: str) -> None:
    """`(0, max(%i, 4))`: one map for all, and how many of its results each bound has."""
    if not parser.peek("("):
        parser.expected("`(`")
    start = parser.next_offset()
    bounds = _items(parser.skip_brackets()[1:-1])
    groups = [_items(found[1]) if (found := _EXTREME.fullmatch(b)) else [b] for b in bounds]
    listed = ",".join(item for group in groups for item in group)
    op.attrs[f"{side}BoundsMap"], operands = inline_map(parser, listed, start)
    op.attrs[f"{side}BoundsGroups"] = list(map(len, groups))
    op.operands += operands


def _read_parallel(parser: Parser, op: Op) -> Types:
    counters = [Argument(parser.value_name(), ir.INDEX) for _ in parser.separated("(", ")")]
    start = parser.pos
    parser.expect("=")
    _read_bounds(parser, op, "lower")
    parser.expect("to")
    _read_bounds(parser, op, "upper")
    op.attrs["steps"] = [1] * len(counters)
    if parser.accept("step"):
        op.attrs["steps"] = [parser.integer() for _ in parser.separated("(", ")")]
    if parser.accept("reduce"):
        op.attrs["reductions"] = [parser.string() for _ in parser.separated("(", ")")]
    op.source.extra = AsWritten.since(start, parser, op)
    results = read_arrow(parser)
    parser.region(op, counters)
    parser.attr_dict(op)
    return results


def _write_parallel(op: Op) -> Parts:
    counters = pieces.names(arg for block in op.regions[0].blocks[:1] for arg in block.args)
    head = f" ({counters}){op.source.extra.text(op)}{pieces.arrow(op)} "
    return [head, op.regions[0], pieces.attr_dict(op)]


AFFINE.syntax(Syntax(_read_parallel, _write_parallel), "affine.parallel")


def _read_places(parser: Parser, op: Op) -> list[Value]:
    """`%value, %buffer[%i + 1], ...` up to the types. Returns the buffers."""
    start, buffers = parser.pos, []
    while not op.operands or (parser.accept(",") and not parser.match(_HINTS)):
        op.operands.append(parser.operand())
        if parser.peek("["):
            buffers.append(op.operands[-1])
            offset = parser.next_offset()
            op.attrs["map"], indices = inline_map(parser, parser.skip_brackets()[1:-1], offset)
            op.operands += indices
    if not buffers:
        raise ParseError("expected a buffer with its indices, such as `%m[%i]`", start)
    op.source.extra = AsWritten.since(start, parser, op)
    parser.attr_dict(op)
    parser.expect(":")
    return buffers


def _read_access(parser: Parser, op: Op) -> Types:
    buffer = _read_places(parser, op)[0]
    parser.typed([buffer], [parser.type()])
    element = element_type(buffer.type)
    if "vector" in op.name:
        parser.expect(",")
        element = parser.type()
    if op.name.endswith("store"):
        parser.typed(op.operands[:1], [element])
    return (element,) if op.name.endswith("load") else ()


def _write_access(op: Op) -> Parts:
    is_store = op.name.endswith("store")
    types = spell(op.operands[is_store].type)
    if "vector" in op.name:
        types += f", {pieces.types(op.operands[:1] if is_store else op.results)}"
    return f"{op.source.extra.text(op)}{pieces.attr_dict(op)} : {types}"


def _read_transfer(parser: Parser, op: Op) -> Types:
    buffers = _read_places(parser, op)
    parser.typed(buffers, parser.types())
    return ()


_ACCESSES = ("load", "store", "vector_load", "vector_store", "prefetch")
AFFINE.syntax(Syntax(_read_access, _write_access), *(f"affine.{name}" for name in _ACCESSES))
AFFINE.syntax(Syntax(_read_transfer, write_transfer), "affine.dma_start", "affine.dma_wait")


def _read_basis(parser: Parser, op: Op) -> Types:
    """`%i into (4, %n) : index, index`, or `disjoint [%i, %j] by (4, %n) : index`."""
    start = parser.pos
    if op.name == "affine.linearize_index":
        parser.accept("disjoint")
        op.operands = parser.operands_in("[]")
        parser.expect("by")
    else:
        op.operands = [parser.operand()]
        parser.expect("into")
    op.attrs["static_basis"], basis = read_mixed(parser, "()")
    op.operands += basis
    op.source.extra = AsWritten.since(start, parser, op)
    parser.attr_dict(op)
    parser.expect(":")
    return parser.types()


def _write_basis(op: Op) -> Parts:
    return f"{op.source.extra.text(op)}{pieces.attr_dict(op)} : {pieces.types(op.results)}"


AFFINE.syntax(
    Syntax(_read_basis, _write_basis), "affine.linearize_index", "affine.delinearize_index"
)
