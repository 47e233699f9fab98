"""The custom forms of `memref`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from shapeinfer.dialects import ir
from shapeinfer.rules import Op
from shapeinfer.syntax import (
    TERMINATOR,
    Format,
    Parser,
    Parts,
    Syntax,
    always,
    attribute_from,
    element_type,
    formats,
    like_operand,
    pieces,
    read_options,
    spell,
    token,
)
from transfer_functions.mlir import MEMREF
from transfer_functions.mlir.as_written import AsWritten
from transfer_functions.mlir.memref.types import is_buffer

Types = Sequence[ir.Type]
_ELEMENTS = token(r"(?:dense_resource|dense|sparse)(?=\s*<)")
_MOST_TEXT = 2000  # of a global whose elements may be sizes


def _element(op: Op, stated: Types) -> Types:
    return (element_type(op.operands[0].type),)


def _like_operands(op: Op, stated: Types) -> Types:
    return [operand.type for operand in op.operands]


_CAST = "%0 {} : $0 to <results>"
_LISTS = "<static_offsets 1>, sizes: <static_sizes 2>, strides: <static_strides 3>"

formats(MEMREF, "memref", {
    "alloc alloca": "(%0*)(?[%1*]?) <options> {} : <results>",
    "realloc": "%0(?(%1*)?) {} : $0 to <results>",
    "dealloc atomic_yield": "%0 {} : $0",
    "get_global": "#name : <results> {}",
    "copy": "%0, %1 {} : $0 to $1",
    "load": ("%0[%1*] <options> {} : $0", _element),
    "store": "%0, %1[%2*] <options> {} : $1",
    "prefetch": "%0[%1*], <options>, <options>, <options> {} : $0",
    "generic_atomic_rmw": ("%0[%1*] : $0 <region> {}", _element),
    "cast memory_space_cast": _CAST,
    "assume_alignment": ("%0, #alignment:int {} : $0", like_operand(0)),
    "distinct_objects": ("%0* {} : $0", _like_operands),
    "subview": "%0<static_offsets 1> <static_sizes 2> <static_strides 3> {} : $0 to <results>",
    "reinterpret_cast": f"%0 to offset: {_LISTS} {{}} : $0 to <results>",
    "view": "%0[%1][%2*] {} : $0 to <results>",
    "reshape": "%0(%1) {} : <signature>",
    "collapse_shape": "%0 #reassociation {} : $0 into <results>",
    "expand_shape":
        "%0 #reassociation (?output_shape <static_output_shape 1>?) {} : $0 into <results>",
    "extract_strided_metadata extract_aligned_pointer_as_index": "%0 : $0 -> <results> {}",
})  # fmt: skip
MEMREF.syntax(TERMINATOR, "memref.alloca_scope.return")


def _of_a_tensor(parser: Parser, op: Op) -> None:
    """Once these ops took tensors too."""
    if any(v.type.family is ir.BUILTIN and isinstance(v.type, ir.TensorType) for v in op.operands):
        op.name = op.source.name = op.name.replace("memref", "tensor")
        op.edited = True


MEMREF.syntax(Format("{} %0, %1 : $0", always(ir.INDEX)).then(_of_a_tensor), "memref.dim")
MEMREF.syntax(Format("%0 {} : $0", always(ir.INDEX)).then(_of_a_tensor), "memref.rank")


def _read_transpose(parser: Parser, op: Op) -> Types:
    start = parser.pos
    op.operands = [parser.operand()]
    op.attrs["permutation"] = parser.affine_map()
    op.source.extra = AsWritten.since(start, parser, op)
    parser.attr_dict(op)
    parser.expect(":")
    parser.typed(op.operands, [parser.type()])
    parser.expect("to")
    return (parser.type(),)


def _write_transpose(op: Op) -> Parts:
    types = f"{pieces.types(op.operands)} to {pieces.types(op.results)}"
    return f"{op.source.extra.text(op)}{pieces.attr_dict(op)} : {types}"


MEMREF.syntax(Syntax(_read_transpose, _write_transpose), "memref.transpose")


def _read_update(parser: Parser, op: Op) -> Types:
    """The signature leaves out the indices."""
    start = parser.pos
    read_options(parser, op)
    op.operands = parser.operands() + parser.operands_in("[]")
    op.source.extra = AsWritten.since(start, parser, op)
    parser.attr_dict(op)
    parser.expect(":")
    signature = parser.function_type()
    parser.typed(op.operands[:2], signature.inputs)
    return signature.results


def _write_update(op: Op) -> Parts:
    types = f"({pieces.types(op.operands[:2])}) -> {pieces.types(op.results)}"
    return f"{op.source.extra.text(op)}{pieces.attr_dict(op)} : {types}"


MEMREF.syntax(Syntax(_read_update, _write_update), "memref.atomic_rmw")


def _read_transfer(parser: Parser, op: Op) -> Types:
    """Buffers with their indices, and numbers. Only the buffers' types are stated."""
    start, buffers = parser.pos, []
    while not op.operands or parser.accept(","):
        op.operands.append(parser.operand())
        if parser.peek("["):
            buffers.append(op.operands[-1])
            op.operands += parser.operands_in("[]")
    op.source.extra = AsWritten.since(start, parser, op)
    parser.attr_dict(op)
    parser.expect(":")
    parser.typed(buffers, parser.types())
    return ()


def write_transfer(op: Op) -> Parts:
    types = pieces.types(filter(is_buffer, op.operands))
    return f"{op.source.extra.text(op)}{pieces.attr_dict(op)} : {types}"


MEMREF.syntax(Syntax(_read_transfer, write_transfer), "memref.dma_start", "memref.dma_wait")


def _read_scope(parser: Parser, op: Op) -> Types:
    results = parser.result_types() if parser.accept("->") else ()
    parser.region(op)
    parser.attr_dict(op)
    return results


def _write_scope(op: Op) -> Parts:
    return [f"{pieces.arrow(op)} ", op.regions[0], pieces.attr_dict(op)]


MEMREF.syntax(Syntax(_read_scope, _write_scope), "memref.alloca_scope")


def _read_global(parser: Parser, op: Op) -> Types:
    start = parser.pos
    if parser.peek('"'):
        op.attrs["sym_visibility"] = parser.string()
    if parser.accept("constant"):
        op.attrs["constant"] = True
    op.attrs["sym_name"] = parser.symbol_name()
    parser.expect(":")
    type = op.attrs["type"] = parser.type()
    if parser.accept("=") and not parser.accept("uninitialized"):
        first = parser.next_offset()
        elements = parser.need(_ELEMENTS, "the elements of the global") + parser.skip_brackets()
        if isinstance(type, ir.TensorType) and len(elements) <= _MOST_TEXT:
            held = spell(replace(type, family=ir.BUILTIN, encoding=None))
            op.attrs["initial_value"] = attribute_from(f"{elements} : {held}", first)
    if not parser.peek("{-#"):
        parser.attr_dict(op)
    op.source.extra = parser.text, start, parser.pos
    return ()


def _write_global(op: Op) -> Parts:
    text, start, end = op.source.extra
    return str(text[start:end])


MEMREF.syntax(Syntax(_read_global, _write_global), "memref.global")
