"""The ops that stand between tensors and buffers while a program is partly bufferized."""

from collections.abc import Sequence
from dataclasses import replace

from shapeinfer.dialects import Retyper, ir
from shapeinfer.rules import Abstract, Context, Dim, Op, Scalar, Tensor
from shapeinfer.syntax import Parser, Parts, Syntax, formats, pieces, read_options, spell
from transfer_functions.mlir import BUFFERIZATION, MEMREF
from transfer_functions.mlir.memref.memory import require_alike, retype_sized
from transfer_functions.mlir.memref.types import is_buffer
from transfer_functions.mlir.op_parts import SEGMENTS, segment_sizes, segments, shape_of
from transfer_functions.mlir.tensor.making import empty
from transfer_functions.mlir.type_steps import best_sizes, give_shape

Types = Sequence[ir.Type]
_CONVERSIONS = ("bufferization.to_tensor", "bufferization.to_buffer", "bufferization.to_memref")


def _flag_for_each_retained(op: Op, stated: Types) -> Types:
    return [ir.I1] * op.attrs[SEGMENTS][2]


formats(BUFFERIZATION, "bufferization", {
    "alloc_tensor": "(%0*) (?copy(%1*)?) (?size_hint = %2*?) {} : <results>",
    "clone": "%0 : $0 to <results> {}",
    "dealloc": ("(?(%0* : $0) if (%1*)?) (?retain (%2* : $2)?) {}", _flag_for_each_retained),
    "dealloc_tensor": "%0 {} : $0",
    "materialize_in_destination": "%0 in <options> %1 {} : <signature>",
})  # fmt: skip


def _read_conversion(parser: Parser, op: Op) -> Types:
    """Once only the buffer's type was written."""
    op.operands = [parser.operand()]
    options = read_options(parser, op)
    parser.attr_dict(op)
    parser.expect(":")
    types = [parser.type()]
    op.source.extra = options, parser.accept("to")
    if op.source.extra[1]:
        types.append(parser.type())
    elif isinstance(types[0], ir.TensorType):
        tensor = replace(types[0], family=ir.BUILTIN, encoding=None)
        types.insert(int(op.name == "bufferization.to_tensor"), tensor)
    else:
        parser.expected("`to`")
    parser.typed(op.operands, types[:1])
    return types[1:]


def _write_conversion(op: Op) -> Parts:
    (options, has_both), values = op.source.extra, [*op.operands, *op.results]
    types = " to ".join(spell(each.type) for each in values if has_both or is_buffer(each))
    return f" {pieces.names(op.operands)}{options}{pieces.attr_dict(op)} : {types}"


BUFFERIZATION.syntax(Syntax(_read_conversion, _write_conversion), *_CONVERSIONS)


@BUFFERIZATION.rule(*_CONVERSIONS, "bufferization.clone")
def same_sizes(cx: Context, source: Tensor) -> Tensor:
    return source.without_data()


@BUFFERIZATION.retype(*_CONVERSIONS, "bufferization.clone")
def retype_same_sizes(rx: Retyper, op: Op) -> None:
    """Both sides are declared with the same sizes, and a buffer without a rank is given none."""
    source, result = rx.before(op.operands[0]), op.results[0]
    if isinstance(source, ir.TensorType) and None not in (source.shape, shape_of(result)):
        give_shape(rx, result, best_sizes(rx, result))
        is_plain_copy = source.family is MEMREF and op.name != "bufferization.clone"
        now = op.operands[0].type if is_plain_copy else source
        assert isinstance(now, ir.TensorType)
        rx.demand(op, 0, now.with_shape(shape_of(result)))


@BUFFERIZATION.rule("bufferization.alloc_tensor")
def alloc_tensor(cx: Context, *operands: Abstract) -> Abstract:
    given, copied, _ = segments(cx, list(map(cx.read, operands)), 3)
    if copied:
        return copied[0]
    values = (each.value if isinstance(each, Scalar) else None for each in given)
    sizes: list[Dim] = [cx.unknown_size() if size is None else size for size in values]  # type: ignore[misc]
    return empty(cx, *sizes)


@BUFFERIZATION.retype("bufferization.alloc_tensor")
def retype_alloc_tensor(rx: Retyper, op: Op) -> None:
    if segment_sizes(op)[1:2] == [1]:
        rx.tie(op.results, [(op, 0)])
    else:
        retype_sized(rx, op, 0)


@BUFFERIZATION.rule("bufferization.materialize_in_destination", effects=True)
def materialize(cx: Context, source: Tensor, dest: Tensor) -> Tensor:
    return require_alike(cx, source, dest)


@BUFFERIZATION.retype("bufferization.materialize_in_destination")
def retype_materialize(rx: Retyper, op: Op) -> None:
    """Both operands have a rank, or neither."""
    if rx.rewriter.is_solved(op) and all(getattr(rx.before(v), "shape", None) for v in op.operands):
        rx.accept(op)
        if op.results:
            rx.tie(op.results, [(op, 1)])


@BUFFERIZATION.rule("bufferization.dealloc", "bufferization.dealloc_tensor", effects=True)
def dealloc(cx: Context) -> tuple[Abstract, ...]:
    """For each buffer that is retained, whether it is owned."""
    return tuple(cx.unknown(result.type) for result in cx.op.results)
