"""The custom forms of `scf`."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.dialects import ir
from shapeinfer.rules import Op, Value
from shapeinfer.syntax import (
    TERMINATOR,
    Argument,
    Parser,
    Parts,
    Syntax,
    formats,
    pieces,
    read_mixed,
    spell,
    write_mixed,
)
from transfer_functions.mlir import SCF
from transfer_functions.mlir.op_parts import SEGMENTS

Types = Sequence[ir.Type]
_BOUNDS = ("staticLowerBound", "staticUpperBound", "staticStep")

formats(SCF, "scf", {
    "condition": "(%0) {} (?%1* : $1?)",
    "forall.in_parallel": "<region> {}",
    "reduce.return": "%0 {} : $0",
})  # fmt: skip
SCF.syntax(TERMINATOR, "scf.yield")


def _name(parser: Parser) -> str:
    return parser.value_name()


def read_assignments(parser: Parser) -> tuple[list[str], list[Value]]:
    """`(%a = %x, %b = %y)`"""
    names, values = [], []
    for _ in parser.separated("(", ")"):
        names.append(_name(parser))
        parser.expect("=")
        values.append(parser.operand())
    return names, values


def read_arrow(parser: Parser) -> Types:
    return parser.result_types() if parser.accept("->") else ()


def read_carried(parser: Parser, op: Op, keyword: str) -> list[Argument]:
    """`iter_args(%a = %x) -> (A)`, or nothing."""
    names, values = read_assignments(parser) if parser.accept(keyword) else ([], [])
    types = read_arrow(parser)
    parser.typed(values, types)
    op.operands += values
    return list(map(Argument, names, types))


def write_carried(op: Op, keyword: str) -> str:
    if not (count := len(op.results)):
        return ""
    args = op.regions[0].blocks[0].args
    return f" {keyword}{pieces.assignments(args[-count:], op.operands[-count:])}{pieces.arrow(op)}"


def _read_if(parser: Parser, op: Op) -> Types:
    op.operands = [parser.operand()]
    results = read_arrow(parser)
    read_branches(parser, op)
    return results


def read_branches(parser: Parser, op: Op) -> None:
    parser.region(op)
    if parser.accept("else"):
        parser.region(op)
    else:
        op.regions = [*op.regions, ir.Region(op)]
    parser.attr_dict(op)


def write_branches(op: Op) -> list[str | ir.Region]:
    otherwise: list[str | ir.Region] = [" else ", op.regions[1]] if op.regions[1].source else []
    return [" ", op.regions[0], *otherwise, pieces.attr_dict(op)]


def _write_if(op: Op) -> Parts:
    return [f" {op.operands[0].name}{pieces.arrow(op)}", *write_branches(op)]


SCF.syntax(Syntax(_read_if, _write_if), "scf.if")


def _read_for(parser: Parser, op: Op) -> Types:
    if parser.accept("unsigned"):
        op.attrs["unsignedCmp"] = True
    counter = _name(parser)
    for keyword in ("=", "to", "step"):
        parser.expect(keyword)
        op.operands.append(parser.operand())
    carried = read_carried(parser, op, "iter_args")
    type = parser.type() if parser.accept(":") else ir.INDEX
    parser.typed(op.operands[:3], [type] * 3)
    parser.region(op, [Argument(counter, type), *carried])
    parser.attr_dict(op)
    return [arg.type for arg in carried]


def _write_for(op: Op) -> Parts:
    counter, (start, end, step) = op.regions[0].blocks[0].args[0], op.operands[:3]
    text = " unsigned" * ("unsignedCmp" in op.attrs)
    text += f" {counter.name} = {start.name} to {end.name} step {step.name}"
    text += write_carried(op, "iter_args") + f" : {spell(counter.type)}" * (
        counter.type != ir.INDEX
    )
    return [text + " ", op.regions[0], pieces.attr_dict(op)]


SCF.syntax(Syntax(_read_for, _write_for), "scf.for")


def _read_while(parser: Parser, op: Op) -> Types:
    names, op.operands = read_assignments(parser) if parser.peek("(") else ([], [])
    parser.expect(":")
    signature = parser.function_type()
    parser.typed(op.operands, signature.inputs)
    parser.region(op, list(map(Argument, names, signature.inputs)))
    parser.expect("do")
    parser.region(op)
    parser.attr_dict(op, "attributes")
    return signature.results


def _write_while(op: Op) -> Parts:
    before, after = op.regions
    initial = f" {pieces.assignments(before.blocks[0].args, op.operands)}" if op.operands else ""
    attributes = pieces.attr_dict(op, keyword="attributes")
    return [f"{initial} : {pieces.signature(op)} ", before, " do ", after, attributes]


WHILE = SCF.syntax(Syntax(_read_while, _write_while), "scf.while")


def _read_counters(parser: Parser) -> list[Argument]:
    return [Argument(_name(parser), ir.INDEX) for _ in parser.separated("(", ")")]


def _read_forall(parser: Parser, op: Op) -> Types:
    counters = _read_counters(parser)
    op.source.extra = from_zero = parser.accept("in")
    if from_zero:
        bounds = [([0] * len(counters), []), read_mixed(parser, "()"), ([1] * len(counters), [])]
    else:
        bounds = []
        for keyword in ("=", "to", "step"):
            parser.expect(keyword)
            bounds.append(read_mixed(parser, "()"))
    for name, (numbers, values) in zip(_BOUNDS, bounds):
        op.attrs[name] = numbers
        op.operands += values
    shared = read_carried(parser, op, "shared_outs")
    op.attrs[SEGMENTS] = [*(len(values) for _, values in bounds), len(shared)]
    parser.region(op, [*counters, *shared])
    parser.attr_dict(op)
    return [arg.type for arg in shared]


def _write_forall(op: Op) -> Parts:
    values = iter(op.operands)
    start, end, step = (write_mixed(op.attrs[name], values) for name in _BOUNDS)
    args = op.regions[0].blocks[0].args if op.regions[0].blocks else []
    counters = pieces.names(args[: len(args) - len(op.results)])
    bounds = f"in ({end})" if op.source.extra else f"= ({start}) to ({end}) step ({step})"
    head = f" ({counters}) {bounds}{write_carried(op, 'shared_outs')} "
    return [head, op.regions[0], pieces.attr_dict(op)]


SCF.syntax(Syntax(_read_forall, _write_forall), "scf.forall")


def _read_parallel(parser: Parser, op: Op) -> Types:
    counters, groups = _read_counters(parser), []
    for keyword in ("=", "to", "step"):
        parser.expect(keyword)
        groups.append(parser.operands_in("()"))
    groups.append(parser.operands_in("()") if parser.accept("init") else [])
    op.operands = [value for group in groups for value in group]
    op.attrs[SEGMENTS] = [len(group) for group in groups]
    results = read_arrow(parser)
    parser.region(op, counters)
    parser.attr_dict(op)
    return results


def _write_parallel(op: Op) -> Parts:
    values = iter(op.operands)
    groups = ([next(values) for _ in range(count)] for count in op.attrs[SEGMENTS])
    start, end, step, initial = map(pieces.names, groups)
    text = f" ({pieces.names(op.regions[0].blocks[0].args)}) = ({start}) to ({end}) step ({step})"
    text += f" init ({initial})" * bool(initial)
    return [f"{text}{pieces.arrow(op)} ", op.regions[0], pieces.attr_dict(op)]


SCF.syntax(Syntax(_read_parallel, _write_parallel), "scf.parallel")


def _read_reduce(parser: Parser, op: Op) -> Types:
    if parser.accept("("):
        op.operands = parser.typed_operands()
        parser.expect(")")
    for index in range(len(op.operands)):
        parser.expect(*[","] * bool(index))
        parser.region(op)
    parser.attr_dict(op)
    return ()


def _write_reduce(op: Op) -> Parts:
    parts: list[str | ir.Region] = [f"({pieces.typed(op.operands)})" * bool(op.operands)]
    for index, region in enumerate(op.regions):
        parts += [", " if index else " ", region]
    return [*parts, pieces.attr_dict(op)]


SCF.syntax(Syntax(_read_reduce, _write_reduce), "scf.reduce")


def _read_execute_region(parser: Parser, op: Op) -> Types:
    results = read_arrow(parser)
    if parser.accept("no_inline"):
        op.attrs["no_inline"] = op.source.extra = True
    parser.region(op)
    parser.attr_dict(op)
    return results


def _write_execute_region(op: Op) -> Parts:
    head = pieces.arrow(op) + " no_inline" * bool(op.source.extra)
    return [head + " ", op.regions[0], pieces.attr_dict(op)]


SCF.syntax(Syntax(_read_execute_region, _write_execute_region), "scf.execute_region")


def _read_switch(parser: Parser, op: Op) -> Types:
    op.operands = [parser.operand()]
    parser.attr_dict(op)
    results = parser.types() if parser.accept("->") else ()
    op.attrs["cases"] = []
    while parser.accept("case"):
        op.attrs["cases"].append(parser.integer())
        parser.region(op)
    parser.expect("default")
    parser.region(op)
    op.regions = [op.regions[-1], *op.regions[:-1]]
    return results


def _write_switch(op: Op) -> Parts:
    results = f" -> {pieces.types(op.results)}" * bool(op.results)
    parts: list[str | ir.Region] = [f" {op.operands[0].name}{pieces.attr_dict(op)}{results}"]
    for case, region in zip(op.attrs["cases"], op.regions[1:]):
        parts += [f" case {case} ", region]
    return [*parts, " default ", op.regions[0]]


SCF.syntax(Syntax(_read_switch, _write_switch), "scf.index_switch")
