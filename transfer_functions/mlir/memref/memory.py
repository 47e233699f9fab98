"""Buffers as wholes: made, freed, copied, cast and asked about."""

from shapeinfer.dialects import Retyper, ir
from shapeinfer.rules import Abstract, Context, Dim, Op, Ranked, Tensor
from transfer_functions.mlir import MEMREF
from transfer_functions.mlir.memref.layouts import Layout
from transfer_functions.mlir.memref.types import is_buffer, layout_and_space
from transfer_functions.mlir.op_parts import SEGMENTS, dtype_of, segment_sizes, shape_of
from transfer_functions.mlir.regions import YIELDED
from transfer_functions.mlir.tensor import elements
from transfer_functions.mlir.tensor.making import empty
from transfer_functions.mlir.type_steps import best_sizes, give_shape, keep_operands

MEMREF.rule("memref.dim")(elements.dim)
MEMREF.rule("memref.rank")(elements.rank)


@MEMREF.rule("memref.alloc", "memref.alloca")
def alloc(cx: Context, *operands: Dim) -> Tensor:
    """The symbols of the layout follow the sizes."""
    return empty(cx, *operands[: (segment_sizes(cx.op) or [len(operands)])[0]])


@MEMREF.rule("memref.realloc", effects=True)
def realloc(cx: Context, source: Ranked, *size: Dim) -> Tensor:
    cx.require_exactly(source.rank, 1, "the rank of the source")
    return empty(cx, *size)


def retype_sized(rx: Retyper, op: Op, first: int) -> None:
    """The operands from `first` on give the dynamic sizes. One that becomes static goes."""
    old, new = shape_of(op.results[0]), best_sizes(rx, op.results[0])
    if old is None or new is None or not rx.rewriter.is_solved(op):
        return
    dynamic = [after for before, after in zip(old, new) if before is None]
    gone = {at for at, size in enumerate(dynamic, first) if size is not None}
    if sizes := segment_sizes(op):
        op.attrs |= {SEGMENTS: [sizes[0] - len(gone), *sizes[1:]]}
    keep_operands(rx.rewriter, op, [at for at in range(len(op.operands)) if at not in gone])
    give_shape(rx, op.results[0], new)
    rx.accept(op)


MEMREF.retype("memref.alloc", "memref.alloca")(lambda rx, op: retype_sized(rx, op, 0))
MEMREF.retype("memref.realloc")(lambda rx, op: retype_sized(rx, op, 1))


@MEMREF.rule("memref.dealloc", "memref.global", effects=True)
def only_an_effect(cx: Context) -> None:
    """It needs nothing of any size."""


@MEMREF.rule("memref.get_global")
def get_global(cx: Context) -> Tensor:
    return empty(cx)


@MEMREF.rule("memref.copy", effects=True)
def copy(cx: Context, source: Tensor, target: Tensor) -> None:
    require_alike(cx, source, target)


def require_alike(cx: Context, source: Tensor, target: Tensor) -> Tensor:
    """Returns what both then are, without elements."""
    what = "the source and the destination"
    dtype = cx.require_same_dtype(source.dtype, target.dtype, what=what)
    if source.shape is not None and target.shape is not None:
        return Tensor(cx.require_same_shape(source.shape, target.shape, what), dtype)
    cx.may_fail(f"{what} must have one shape, and a rank is not known")
    return Tensor(target.shape if source.shape is None else source.shape, dtype)


@MEMREF.rule("memref.cast", casts=True, views="source")
def cast(cx: Context, source: Tensor) -> Tensor:
    old, new = cx.op.operands[0].type, cx.result_types[0]
    if isinstance(new, ir.TensorType) and new.shape is not None and not _same_layout(old, new):
        had, wanted = Layout.of(old), Layout.of(new)
        if not (had and wanted and had.implies(wanted)):
            cx.may_fail("the buffer must have the strides and the offset that the cast states")
    return source


def _same_layout(a: ir.Type, b: ir.TensorType) -> bool:
    is_ranked = isinstance(a, ir.TensorType) and a.shape is not None
    return is_ranked and isinstance(a, ir.TensorType) and a.encoding == b.encoding


@MEMREF.retype("memref.cast")
def retype_cast(rx: Retyper, op: Op) -> None:
    """Static sizes make the default strides static, and those must not contradict the others."""
    source, target = op.operands[0].type, rx.best(op.results[0])
    if not (isinstance(source, ir.TensorType) and isinstance(target, ir.TensorType)):
        return
    had, wanted = Layout.of(source), Layout.of(target)
    is_free = None in (source.shape, target.shape) or _same_layout(source, target)
    if source.is_compatible(target) and (is_free or (had and wanted and had.agrees_with(wanted))):
        rx.freely(op)


@MEMREF.rule("memref.memory_space_cast", views="source")
def memory_space_cast(cx: Context, source: Tensor) -> Tensor:
    return source


@MEMREF.rule("memref.assume_alignment", "memref.distinct_objects")
def the_same(cx: Context, *buffers: Tensor) -> tuple[Tensor, ...]:
    return buffers


@MEMREF.retype("memref.memory_space_cast")
def retype_space_cast(rx: Retyper, op: Op) -> None:
    """The two types may differ in nothing else."""
    source, result = rx.before(op.operands[0]), op.results[0]
    if isinstance(source, ir.TensorType) and source.shape is not None:
        give_shape(rx, result, best_sizes(rx, result))
        rx.demand(op, 0, source.with_shape(shape_of(result)))


@MEMREF.retype("memref.assume_alignment", "memref.distinct_objects")
def retype_the_same(rx: Retyper, op: Op) -> None:
    """One type is written for an operand and its result."""
    for at, (operand, result) in enumerate(zip(op.operands, op.results)):
        rx.give(result, operand.type)
        rx.demand(op, at, operand.type)


@MEMREF.rule("memref.extract_strided_metadata", views="source")
def strided_metadata(cx: Context, source: Ranked) -> tuple[object, ...]:
    """The whole allocation as a buffer of rank 0, the offset, the sizes and the strides."""
    cx.require_exactly(len(cx.result_types), 2 + 2 * source.rank, "the number of results")
    buffer = cx.op.operands[0]
    layout = Layout.of(buffer.type) or Layout((None,) * source.rank, None)
    if isinstance(buffer.type, ir.TensorType):
        text, space = layout_and_space(buffer.type)
        if not text and space.startswith("#"):  # it may be a dialect's layout, and no space
            layout = Layout((None,) * source.rank, None)
    entries = (layout.offset, *layout.strides)
    offset, *strides = (cx.unknown_int() if each is None else each for each in entries)
    return Tensor((), dtype_of(buffer)), offset, *source.shape, *strides


@MEMREF.rule("memref.extract_aligned_pointer_as_index")
def address(cx: Context) -> Abstract:
    return cx.unknown()


@MEMREF.rule("memref.alloca_scope", routes=YIELDED)
def alloca_scope(cx: Context) -> tuple[Abstract, ...]:
    return tuple(cx.run(0))


@MEMREF.rule("memref.alloca_scope.return", "memref.atomic_yield", terminator=True)
def terminator(cx: Context) -> None:
    """The solver hands the operands to the op around it."""


def accept_buffers(rx: Retyper, op: Op, first: int = 0) -> None:
    """An operand before `first` is an element, which keeps its type even if it is a buffer."""
    for at, operand in enumerate(op.operands[first:], first):
        if is_buffer(operand):
            rx.accept(op, at)
