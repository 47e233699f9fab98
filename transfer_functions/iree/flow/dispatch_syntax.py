"""The custom forms of dispatches and executables."""

from collections.abc import Sequence
from itertools import chain

from shapeinfer.dialects import ir
from shapeinfer.rules import Op, Value
from shapeinfer.syntax import Parser, Parts, Syntax, pieces, spell_symbol
from transfer_functions.iree import FLOW
from transfer_functions.iree.flow.dispatches import CALL, DISPATCH, REGION
from transfer_functions.iree.flow.executables import INNER_MODULE
from transfer_functions.iree.forms import (
    VISIBILITY,
    read_properties,
    read_results,
    read_signature,
    results_text,
    signature_text,
)
from transfer_functions.mlir.op_parts import SEGMENTS


def _set_groups(op: Op, *groups: Sequence[Value]) -> None:
    op.operands, op.attrs[SEGMENTS] = list(chain(*groups)), list(map(len, groups))


def _read_workload(parser: Parser) -> list[Value]:
    return parser.operands_in("[]") if parser.peek("[") else []


def _workload_text(workload: Sequence[Value]) -> str:
    return f"[{pieces.names(workload)}]" if workload else ""


def _read_count(parser: Parser, op: Op, keyword: str) -> None:
    """The optional `count(%a: index) -> (index, index, index) { ... }`"""
    if parser.accept(keyword):
        args = [parser.argument() for _ in parser.separated("(", ")")]
        parser.expect("->")
        parser.result_types()
        parser.region(op, args, isolated=True)


def _count_parts(op: Op) -> list[str | ir.Region]:
    for region in op.regions[1:]:
        for block in region.blocks[:1]:
            return [f" count({pieces.arguments(block)}) -> (index, index, index) ", region]
    return []


def _read_region(parser: Parser, op: Op) -> Sequence[ir.Type]:
    workload = _read_workload(parser)
    types, sizes = read_results(parser, op, ()) if parser.accept("->") else ([], [])
    parser.attr_dict(op, "attributes")
    parser.region(op)
    _read_count(parser, op, "count")
    _set_groups(op, sizes, workload)
    return types


def _write_region(op: Op) -> Parts:
    sizes, workload = REGION.values(op)
    text = _workload_text(workload) + f" -> ({results_text(op, (), sizes)})" * bool(op.results)
    text += pieces.attr_dict(op, keyword="attributes")
    return [f"{text} ", op.regions[0], *_count_parts(op)]


def _read_workgroups(parser: Parser, op: Op) -> Sequence[ir.Type]:
    workload, arguments = _read_workload(parser), parser.operands_in("()")
    parser.expect(":")
    signature = read_signature(parser, op, arguments)
    parser.attr_dict(op, "attributes")
    parser.expect("=")
    parser.region(op, [parser.argument() for _ in parser.separated("(", ")")], isolated=True)
    _read_count(parser, op, "count")
    _set_groups(op, workload, arguments, signature.argument_sizes, signature.result_sizes)
    return signature.results


def _write_workgroups(op: Op) -> Parts:
    workload, arguments, *sizes = DISPATCH.values(op)
    text = f"{_workload_text(workload)}({pieces.names(arguments)})"
    text += f" : {signature_text(op, arguments, *sizes)}"
    text += pieces.attr_dict(op, keyword="attributes")
    bindings = "".join(map(pieces.arguments, op.regions[0].blocks[:1]))
    return [f"{text} = ({bindings}) ", op.regions[0], *_count_parts(op)]


def _read_dispatch(parser: Parser, op: Op) -> Sequence[ir.Type]:
    """`@executable::@export[%w](%a) : (A{%n}) -> B{%n}`, where `{@a::@b, @c::@d}` is a choice.

    A call is the same, with one callee and no workload.
    """
    start, is_call = parser.pos, op.name == "flow.call"
    named = [parser.attribute() for _ in (parser.separated("{", "}") if parser.peek("{") else [0])]
    op.attrs |= {"callee": named[0]} if is_call and named else {"entry_points": named}
    head = parser.text[start : parser.pos]
    workload = [] if is_call else [_read_workload(parser)]
    arguments = parser.operands_in("()")
    op.source.extra = head, read_properties(parser, op)
    parser.attr_dict(op)
    parser.expect(":")
    signature = read_signature(parser, op, arguments)
    _set_groups(op, *workload, arguments, signature.argument_sizes, signature.result_sizes)
    return signature.results


def _write_dispatch(op: Op) -> Parts:
    *workload, arguments, sizes, result_sizes = (
        CALL if op.name == "flow.call" else DISPATCH
    ).values(op)
    head, properties = op.source.extra
    text = f"{head}{''.join(map(_workload_text, workload))}({pieces.names(arguments)})"
    signature = signature_text(op, arguments, sizes, result_sizes)
    return f"{text}{properties}{pieces.attr_dict(op)} : {signature}"


def _read_executable(parser: Parser, op: Op) -> Sequence[ir.Type]:
    op.attrs["sym_visibility"] = parser.match(VISIBILITY) or "public"
    op.attrs["sym_name"] = parser.symbol_name()
    parser.attr_dict(op, "attributes")
    parser.region(op, isolated=True)
    return ()


def _write_executable(op: Op) -> Parts:
    text = f" {op.attrs['sym_visibility']} {spell_symbol(op.attrs['sym_name'])}"
    return [f"{text}{pieces.attr_dict(op, keyword='attributes')} ", op.regions[0]]


def _finish_executable(parser: Parser, op: Op) -> None:
    """Its module is the last one that has been read."""
    op.isolated = True
    holders = (each.body.region and each.body.region.op for each in parser.modules[-1:])
    if any(holder and holder.enclosing is op for holder in holders):
        op.attrs[INNER_MODULE] = parser.modules[-1]


def _read_export(parser: Parser, op: Op) -> Sequence[ir.Type]:
    """`public @function as("name") workgroups(%w: index) -> (index, index, index) { ... }`"""
    parser.match(VISIBILITY)
    name = op.attrs["sym_name"] = parser.symbol_name()
    op.attrs["function_ref"] = ir.SymbolRef(name)
    if parser.accept("as"):
        parser.expect("(")
        op.attrs["sym_name"] = parser.string()
        parser.expect(")")
    _read_count(parser, op, "workgroups")
    parser.attr_dict(op, "attributes")
    return ()


def _never_edited(op: Op) -> Parts:
    raise ir.InputError(f"`{op.name}` cannot be changed")


FLOW.syntax(Syntax(_read_region, _write_region), "flow.dispatch.region")
FLOW.syntax(Syntax(_read_workgroups, _write_workgroups, isolated=True), "flow.dispatch.workgroups")
FLOW.syntax(Syntax(_read_dispatch, _write_dispatch), "flow.dispatch", "flow.call")
FLOW.syntax(
    Syntax(_read_executable, _write_executable, _finish_executable, isolated=True),
    "flow.executable",
)
FLOW.syntax(Syntax(_read_export, _never_edited, isolated=True), "flow.executable.export")
