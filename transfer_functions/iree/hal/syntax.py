"""The custom forms of `hal`."""

from collections.abc import Sequence

from shapeinfer.dialects import ir
from shapeinfer.rules import Op, Value
from shapeinfer.syntax import Parser, Parts, Syntax, formats, like_operand, pieces, quote, spell
from transfer_functions.iree import HAL
from transfer_functions.iree.forms import ATTRIBUTES, read_sizes, sized
from transfer_functions.iree.hal.tensors import IMPORT
from transfer_functions.mlir.op_parts import SEGMENTS


def _read_affinity(parser: Parser, op: Op) -> None:
    op.source.extra = f" on{parser.skip_brackets()}" if parser.accept("on") else ""


def _read_optional(parser: Parser, keyword: str) -> list[Value]:
    return parser.operands_in("()") if parser.accept(keyword) else []


def _read_name(parser: Parser, op: Op) -> None:
    if parser.peek('"'):
        op.attrs["name"] = parser.string()
    parser.expect(":")


def _name_text(op: Op) -> str:
    return f" {quote(op.attrs['name'])}" if "name" in op.attrs else ""


def _read_encoded(parser: Parser, op: Op, key: str) -> tuple[ir.Type, list[Value]]:
    """`A as B{%n}`: the buffer holds an `A`, which the program sees as a `B`."""
    type = op.attrs[key] = parser.type()
    return parser.type() if parser.accept("as") else type, read_sizes(parser)


def _encoded_text(held: ir.Type, seen: ir.Type, sizes: Sequence[Value]) -> str:
    return f"{spell(held)} as " * (held != seen) + sized(seen, iter(sizes))


def _read_import(parser: Parser, op: Op) -> Sequence[ir.Type]:
    _read_affinity(parser, op)
    if fence := _read_optional(parser, "wait"):
        parser.expect("=>")
    if parser.accept("consume"):
        op.attrs["consume"] = True
    source, offset = parser.operand(), _read_optional(parser, "offset")
    _read_name(parser, op)
    parser.typed([source], [parser.type()])
    parser.expect("->")
    type, sizes = _read_encoded(parser, op, "target_encoding")
    parser.attr_dict(op)
    op.operands = [source, *sizes, *fence, *offset]
    op.attrs[SEGMENTS] = [1, len(sizes), len(fence), len(offset)]
    return (type,)


def _write_import(op: Op) -> Parts:
    [source], sizes, fence, offset = IMPORT.values(op)
    text = op.source.extra + f" wait({pieces.names(fence)}) =>" * bool(fence)
    text += f"{' consume' * ('consume' in op.attrs)} {source.name}"
    text += f" offset({pieces.names(offset)})" * bool(offset)
    result = _encoded_text(op.attrs["target_encoding"], op.results[0].type, sizes)
    return f"{text}{_name_text(op)} : {spell(source.type)} -> {result}{pieces.attr_dict(op)}"


def _read_export(parser: Parser, op: Op) -> Sequence[ir.Type]:
    _read_affinity(parser, op)
    source = parser.operand()
    _read_name(parser, op)
    type, sizes = _read_encoded(parser, op, "source_encoding")
    parser.typed([source], [type])
    parser.expect("->")
    op.operands, result = [source, *sizes], parser.type()
    parser.attr_dict(op)
    return (result,)


def _write_export(op: Op) -> Parts:
    source, *sizes = op.operands
    type = _encoded_text(op.attrs["source_encoding"], source.type, sizes)
    text = f"{op.source.extra} {source.name}{_name_text(op)} : {type}"
    return f"{text} -> {pieces.types(op.results)}{pieces.attr_dict(op)}"


def _like_sources(op: Op, stated: Sequence[ir.Type]) -> Sequence[ir.Type]:
    return [operand.type for operand in op.operands[:-1]]


_ON = "(?on(#affinity)?)"
_FLAGS = "(?flags(#flags)?)"

HAL.syntax(Syntax(_read_import, _write_import), "hal.tensor.import")
HAL.syntax(Syntax(_read_export, _write_export), "hal.tensor.export")
formats(HAL, "hal", {
    "tensor.alias":
        (_ON + " (?wait(%3*) =>?) %0 : $0(?{%1*}?) to %2 : $2 {}", like_operand(0)),
    "tensor.transients": (_ON + " %0 : $0(?{%1*}?) from %2 : $2 {}", like_operand(0)),
    "tensor.barrier": (f"join(%0* : $0) => %1 : $1 {ATTRIBUTES}", _like_sources),
    "buffer_view.dim": f"<%0 : $0>[#index:int] : <results> {ATTRIBUTES}",
    "buffer_view.rank buffer_view.element_type buffer_view.encoding_type buffer_view.buffer "
    "fence.query": f"<%0 : $0> : <results> {ATTRIBUTES}",
    "buffer_view.assert":
        f"<%0 : $0> message(#message) shape([%3*]) type(%1) encoding(%2) {ATTRIBUTES}",
    "buffer_view.create":
        f"buffer(%0 : $0)[%1, %2] shape([%5*]) type(%3) encoding(%4) : <results> {ATTRIBUTES}",
    "buffer_view.trace": f"#key:str = %0* : $0 {ATTRIBUTES}",
    "devices.count": "{} : <results>",
    "devices.get": "%0 {} : <results>",
    "fence.create": f"device(%0 : $0) {_FLAGS} : <results> {ATTRIBUTES}",
    "fence.join": f"at([%0*]) {_FLAGS} -> <results> {ATTRIBUTES}",
    "fence.await": f"until([%1*]) timeout_millis(%0) {_FLAGS} : <results> {ATTRIBUTES}",
    "fence.signal": f"<%0 : $0> {ATTRIBUTES}",
    "fence.fail": f"<%0 : $0> status(%1) {ATTRIBUTES}",
    "element_type": "<#type> {} : <results>",
    "encoding_type": "< <options> > {} : <results>",
})  # fmt: skip
