"""The custom forms of TorchScript's object graph: classes, instances and their slots."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.dialects import ir
from shapeinfer.rules import Op
from shapeinfer.syntax import (
    Parser,
    Parts,
    Syntax,
    pieces,
    quote,
    spell,
    spell_attribute,
    spell_results,
)
from transfer_functions.torch import TORCH

Types = Sequence[ir.Type]


def _never_changed(op: Op) -> Parts:
    raise AssertionError(f"`{op.name}` has no operand or result that could have changed")


def _read_class(parser: Parser, op: Op) -> Types:
    op.attrs["sym_name"] = parser.symbol_name()
    parser.region(op)
    parser.attr_dict(op)
    return ()


def _read_member(parser: Parser, op: Op) -> Types:
    if parser.accept("private"):
        op.attrs["isPrivate"] = True
    op.attrs["name"] = parser.string()
    if op.name == "torch.method":
        parser.expect(",")
        op.attrs["function"] = ir.SymbolRef(parser.symbol_name())
    else:
        parser.expect(":")
        op.attrs["type"] = parser.type()
    parser.attr_dict(op)
    return ()


TORCH.syntax(Syntax(_read_class, _never_changed), "torch.class_type")
TORCH.syntax(Syntax(_read_member, _never_changed), "torch.attr", "torch.method")


def _read_instance(parser: Parser, op: Op) -> Types:
    parser.region(op)
    parser.attr_dict(op)
    parser.expect(":")
    return (parser.type(),)


def _write_instance(op: Op) -> Parts:
    return [" ", op.regions[0], f"{pieces.attr_dict(op)} : {pieces.types(op.results)}"]


TORCH.syntax(Syntax(_read_instance, _write_instance), "torch.nn_module")


def _read_slot(parser: Parser, op: Op) -> Types:
    op.attrs["name"] = parser.string()
    parser.expect(",")
    op.operands = [parser.operand()]
    parser.attr_dict(op)
    parser.expect(":")
    parser.typed(op.operands, [parser.type()])
    return ()


def _write_slot(op: Op) -> Parts:
    head = f" {quote(op.attrs['name'])}, {op.operands[0].name}"
    return f"{head}{pieces.attr_dict(op, ['name'])} : {pieces.types(op.operands)}"


TORCH.syntax(Syntax(_read_slot, _write_slot), "torch.slot")


def _read_receiver(parser: Parser, op: Op) -> None:
    op.operands = [parser.operand()]
    parser.expect("[")
    op.attrs["name"] = parser.string()
    parser.expect("]")


def _receiver(op: Op) -> str:
    return f" {op.operands[0].name}[{quote(op.attrs['name'])}]"


def _read_access(parser: Parser, op: Op) -> Types:
    _read_receiver(parser, op)
    if parser.accept("="):
        op.operands.append(parser.operand())
    parser.attr_dict(op)
    parser.expect(":")
    parser.typed(op.operands, parser.types())
    return (parser.type(),) if parser.accept("->") else ()


def _write_access(op: Op) -> Parts:
    stored = "".join(f" = {value.name}" for value in op.operands[1:])
    result = "".join(f" -> {spell(value.type)}" for value in op.results)
    types = pieces.types(op.operands)
    return f"{_receiver(op)}{stored}{pieces.attr_dict(op, ['name'])} : {types}{result}"


TORCH.syntax(Syntax(_read_access, _write_access), "torch.prim.GetAttr", "torch.prim.SetAttr")


def _read_method_call(parser: Parser, op: Op) -> Types:
    _read_receiver(parser, op)
    receiver, args = op.operands, parser.operands_in("()")
    parser.attr_dict(op)
    parser.expect(":")
    parser.typed(receiver, [parser.type()])
    parser.expect(",")
    signature = parser.function_type()
    parser.typed(args, signature.inputs)
    op.operands += args
    return signature.results


def _write_method_call(op: Op) -> Parts:
    receiver, *args = op.operands
    results = spell_results(result.type for result in op.results)
    types = f"{spell(receiver.type)}, ({pieces.types(args)}) -> {results}"
    return f"{_receiver(op)} ({pieces.names(args)}){pieces.attr_dict(op, ['name'])} : {types}"


TORCH.syntax(Syntax(_read_method_call, _write_method_call), "torch.prim.CallMethod")


def _read_global_slot(parser: Parser, op: Op) -> Types:
    if parser.peek('"'):
        op.attrs["sym_visibility"] = parser.string()
    op.attrs["sym_name"] = parser.symbol_name()
    parser.attr_dict(op)
    parser.expect(":")
    op.attrs["typeBound"] = parser.type()
    if parser.peek("{") and not parser.peek("{-#"):  # its initializer, before 2023
        parser.region(op)
    return ()


TORCH.syntax(Syntax(_read_global_slot, _never_changed), "torch.global_slot")


def _read_global_access(parser: Parser, op: Op) -> Types:
    op.attrs["slot"] = ir.SymbolRef(parser.symbol_name())
    if parser.accept("="):
        op.operands = [parser.operand()]
    parser.attr_dict(op)
    parser.expect(":")
    type = parser.type()
    parser.typed(op.operands, [type] * len(op.operands))
    return () if op.operands else (type,)


def _write_global_access(op: Op) -> Parts:
    stored = "".join(f" = {value.name}" for value in op.operands)
    head = f" {spell_attribute(op.attrs['slot'])}{stored}{pieces.attr_dict(op, ['slot'])}"
    return f"{head} : {pieces.types(op.operands or op.results)}"


TORCH.syntax(
    Syntax(_read_global_access, _write_global_access),
    "torch.global_slot.get",
    "torch.global_slot.set",
)


def _read_initializer(parser: Parser, op: Op) -> Types:
    parser.region(op)
    parser.attr_dict(op)
    return ()


TORCH.syntax(Syntax(_read_initializer, _never_changed), "torch.global_slot.module_initializer")


def _read_initial_values(parser: Parser, op: Op) -> Types:
    parser.attr_dict(op)
    parser.expect("[")
    slots = op.attrs["slotSymNames"] = []
    while not parser.accept("]"):
        slots.append(ir.SymbolRef(parser.symbol_name()))
        parser.expect("(")
        op.operands += parser.typed_operands()
        parser.expect(")")
    return ()


def _write_initial_values(op: Op) -> Parts:
    pairs = zip(op.attrs["slotSymNames"], op.operands)
    listed = " ".join(f"{spell_attribute(slot)}({pieces.typed([value])})" for slot, value in pairs)
    return f"{pieces.attr_dict(op, ['slotSymNames'])} [{listed}]"


TORCH.syntax(Syntax(_read_initial_values, _write_initial_values), "torch.initialize.global_slots")
