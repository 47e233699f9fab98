"""The custom forms of `flow` and `iree_tensor_ext`, but for those of dispatches."""

from collections.abc import Sequence
from itertools import chain

from shapeinfer.dialects import ir
from shapeinfer.rules import Op, Value
from shapeinfer.syntax import (
    TERMINATOR,
    Parser,
    Parts,
    Syntax,
    element_type,
    formats,
    like_operand,
    pieces,
    quote,
    token,
)
from transfer_functions.iree import FLOW, TENSOR_EXT
from transfer_functions.iree.flow.tensors import LAYOUTS
from transfer_functions.iree.forms import ATTRIBUTES, read_results, read_sizes, sized
from transfer_functions.iree.shaped import dynamic_count
from transfer_functions.iree.util.syntax import CONSTANT, TIED_FUNCTION
from transfer_functions.mlir.op_parts import SEGMENTS

_KINDS = token(r"(?:\w++\s*+,\s*+)++")  # `sum, f32, `


def _tied_text(target: Value, sizes: Sequence[Value]) -> str:
    return f"{target.name} as {sized(target.type, iter(sizes))}"


def _read_update(parser: Parser, op: Op) -> Sequence[ir.Type]:
    """`%update, %target[%i] : U{%m} -> %target as T{%n}`"""
    update = parser.operand()
    parser.expect(",")
    target, indices = parser.operand(), parser.operands_in("[]")
    parser.expect(":")
    parser.typed([update], [parser.type()])
    update_sizes = read_sizes(parser)
    parser.expect("->")
    types, sizes = read_results(parser, op, [target])
    parser.attr_dict(op, "attributes")
    groups = [target], sizes, indices, [update], update_sizes
    op.operands, op.attrs[SEGMENTS] = list(chain(*groups)), list(map(len, groups))
    return types


def _write_update(op: Op) -> Parts:
    [target], sizes, indices, [update], update_sizes = LAYOUTS[op.name].values(op)
    text = f" {update.name}, {target.name}[{pieces.names(indices)}]"
    text += f" : {sized(update.type, iter(update_sizes))} -> {_tied_text(target, sizes)}"
    return text + pieces.attr_dict(op, keyword="attributes")


def _read_trace(parser: Parser, op: Op) -> Sequence[ir.Type]:
    """`"key" = [%a : A{%n}, %b : B]`"""
    op.attrs["key"] = parser.string()
    parser.expect("=")
    sizes = []
    for _ in parser.separated("[", "]"):
        op.operands.append(parser.operand())
        parser.expect(":")
        parser.typed(op.operands[-1:], [parser.type()])
        sizes += read_sizes(parser)
    parser.attr_dict(op, "attributes")
    op.attrs[SEGMENTS] = [len(op.operands), len(sizes)]
    op.operands += sizes
    return ()


def _write_trace(op: Op) -> Parts:
    values, sizes = LAYOUTS[op.name].values(op)
    rest = iter(sizes)
    listed = ", ".join(f"{value.name} : {sized(value.type, rest)}" for value in values)
    return f" {quote(op.attrs['key'])} = [{listed}]{pieces.attr_dict(op, keyword='attributes')}"


def _read_collective(parser: Parser, op: Op) -> Sequence[ir.Type]:
    """`sum, f32, %target, %source, %channel : (T, S, C) -> %target as T{%n}`"""
    op.source.extra = parser.need(_KINDS, "an element type")
    target, *others = parser.operands() or parser.expected("a value such as `%0`")
    parser.expect(":")
    parser.typed([target, *others], parser.types_in_parentheses())
    parser.expect("->")
    types, sizes = read_results(parser, op, [target])
    parser.attr_dict(op, "attributes")
    op.operands = [target, *sizes, *others]
    return types


def _write_collective(op: Op) -> Parts:
    target, *rest = op.operands
    count = dynamic_count(target.type)
    listed = [target, *rest[count:]]
    text = f" {op.source.extra}{pieces.names(listed)} : ({pieces.types(listed)})"
    attributes = pieces.attr_dict(op, keyword="attributes")
    return f"{text} -> {_tied_text(target, rest[:count])}{attributes}"


def _read_parameter(parser: Parser) -> list[list[Value]]:
    """`%scope::%key[%offset]`, where the scope may be left out."""
    names = [parser.operand()]
    names += [parser.operand()] if parser.accept("::") else []
    return [names[:-1], names[-1:], parser.operands_in("[]")]


def _read_parameter_op(parser: Parser, op: Op) -> Sequence[ir.Type]:
    source = []
    if op.name == "flow.parameter.write":
        source = [parser.operand()]
        parser.expect("->")
    parameter = _read_parameter(parser)
    parser.expect(":")
    type, sizes = parser.type(), read_sizes(parser)
    parser.typed(source, [type] * len(source))
    parser.attr_dict(op, "attributes")
    groups = [source, sizes, *parameter] if source else [*parameter, sizes]
    op.operands, op.attrs[SEGMENTS] = list(chain(*groups)), list(map(len, groups))
    return (type,)


def _write_parameter_op(op: Op) -> Parts:
    groups = LAYOUTS[op.name].values(op)
    if op.name == "flow.parameter.write":
        text, (_, sizes, scope, key, offset) = f" {groups[0][0].name} ->", groups
    else:
        text, (scope, key, offset, sizes) = "", groups
    text += f" {'::'.join(each.name for each in (*scope, *key))}[{pieces.names(offset)}]"
    attributes = pieces.attr_dict(op, keyword="attributes")
    return f"{text} : {sized(op.results[0].type, iter(sizes))}{attributes}"


def _read_channel(parser: Parser, op: Op) -> Sequence[ir.Type]:
    if parser.peek('"'):
        op.attrs["group"] = parser.string()
    parser.expect(":")
    type = parser.type()
    parser.attr_dict(op, "attributes")
    return (type,)


def _write_channel(op: Op) -> Parts:
    group = f" {quote(op.attrs['group'])}" if "group" in op.attrs else ""
    return f"{group} : {pieces.types(op.results)}{pieces.attr_dict(op, keyword='attributes')}"


def _element(op: Op, stated: Sequence[ir.Type]) -> Sequence[ir.Type]:
    return (element_type(op.operands[0].type),)


def _counts(op: Op, stated: Sequence[ir.Type]) -> Sequence[ir.Type]:
    return [ir.INDEX] * 3


_CONVERSION = "%0 : $0(?{%1*}?) -> <results>(?{%2*}?) " + ATTRIBUTES
_SAME = like_operand(0)
_SLICE = "offsets = <static_offsets {}>, sizes = <static_sizes {}>, strides = <static_strides {}>"
_OF_DISPATCHES = {
    "dispatch.tensor.load": f"%0, {_SLICE.format(2, 3, 4)} {{}} : $0(?{{%1*}}?) -> <results>",
    "dispatch.tensor.store": f"%0, %1, {_SLICE.format(3, 4, 5)} {{}} : $0 -> $1(?{{%2*}}?)",
    "dispatch.workload.ordinal": "{} %0, #ordinal:int : <same>",
}

FLOW.syntax(TERMINATOR, "flow.return")
FLOW.syntax(TIED_FUNCTION, "flow.func")
FLOW.syntax(CONSTANT, "flow.tensor.constant", "flow.tensor.dynamic_constant")
FLOW.syntax(Syntax(_read_update, _write_update), "flow.tensor.update")
FLOW.syntax(Syntax(_read_channel, _write_channel), "flow.channel.default")
FLOW.syntax(Syntax(_read_trace, _write_trace), "flow.tensor.trace")
FLOW.syntax(Syntax(_read_collective, _write_collective), "flow.collective.*")
FLOW.syntax(
    Syntax(_read_parameter_op, _write_parameter_op), "flow.parameter.load", "flow.parameter.write"
)
formats(FLOW, "flow", {
    **_OF_DISPATCHES,
    "tensor.reshape tensor.bitcast tensor.encode": _CONVERSION,
    "tensor.tie_shape dispatch.tie_shape": ("%0 {} : $0(?{%1*}?)", _SAME),
    "tensor.clone": ("%0 : $0(?{%1*}?) " + ATTRIBUTES, _SAME),
    "tensor.barrier": ("%0 : $0(?{%1*}?) on #target " + ATTRIBUTES, _SAME),
    "tensor.transfer": ("%0 : $0(?{%1*}?) to #target " + ATTRIBUTES, _SAME),
    "tensor.empty tensor.alloca": ": <results>(?{%0*}?) " + ATTRIBUTES,
    "tensor.splat": "%0 : <results>(?{%1*}?) " + ATTRIBUTES,
    "tensor.load": ("%0(?[%2*]?) : $0(?{%1*}?) " + ATTRIBUTES, _element),
    "tensor.store": ("%0, %1(?[%3*]?) : $1(?{%2*}?) " + ATTRIBUTES, like_operand(1)),
    "tensor.slice": "%0[%2* for %3*] : $0(?{%1*}?) -> <results>(?{%4*}?) " + ATTRIBUTES,
    "dispatch.workgroup.id dispatch.workgroup.count dispatch.workgroup.size":
        "[#dimension:int] {} : <results>",
    "dispatch.workgroup_count_from_slice": ("{} %0*", _counts),
    "channel.rank channel.count": "%0 : <results> " + ATTRIBUTES,
    "channel.split": "%0, %1, %2 : $0 -> <results> " + ATTRIBUTES,
})  # fmt: skip
formats(TENSOR_EXT, "iree_tensor_ext", {
    **_OF_DISPATCHES,
    "bitcast": _CONVERSION,
    "compute_barrier.start compute_barrier.end": "%0 : $0(?{%1*}?) -> <results> " + ATTRIBUTES,
    "dispatch.workgroup_count_from_slice": ("{} (?(%0*)?)", _counts),
    "dispatch.workgroup_count_split_reduction_modifier":
        ("{} workgroups(%0, %1, %2) workload(%3*)", _counts),
    "cast_to_ragged_shape":
        "%0 ragged_dim(#raggedDim:int) column_lengths(%1) (?num_ragged_rows(%2*)?) {}"
        " : ($0(?{%3*}?), $1) -> <results>",
    "linearize_ragged_dims": "%0 {} : $0 -> <results>(?{%1*}?)",
})  # fmt: skip
