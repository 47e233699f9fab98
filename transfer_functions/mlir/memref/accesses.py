"""Single elements of a buffer, and transfers of a run of them."""

from collections.abc import Sequence

from shapeinfer.rules import Abstract, Context, Dim, Ranked, dims
from transfer_functions.mlir import MEMREF
from transfer_functions.mlir.arith.rules import as_value
from transfer_functions.mlir.bodies import element_at
from transfer_functions.mlir.memref.contents import contents
from transfer_functions.mlir.memref.memory import accept_buffers
from transfer_functions.mlir.memref.types import is_buffer
from transfer_functions.mlir.op_parts import dtype_of

MAY_BE_OUTSIDE = "an index may be out of range"


def is_inside(cx: Context, buffer: Ranked, indices: Sequence[Dim]) -> bool:
    cx.require_exactly(len(indices), buffer.rank, "the number of indices")
    pairs = zip(indices, buffer.shape)
    return all(cx.proves(dims.at_least(at, 0)) and cx.proves(dims.less(at, n)) for at, n in pairs)


def require_inside(cx: Context, buffer: Ranked, indices: Sequence[Dim], name: str) -> None:
    for axis, (at, size) in enumerate(zip(indices, buffer.shape)):
        cx.require_at_least(at, 0, f"the index into dim {axis} of `{name}`")
        cx.require_at_least(size, at + 1, f"dim {axis} of `{name}`, to hold index {at},")


def check_access(cx: Context, buffer: Ranked, indices: Sequence[Dim], name: str) -> None:
    """What an index needs can be stated if the inputs' sizes decide it, or if no run meets it."""
    if is_inside(cx, buffer, indices):
        return
    pairs = list(zip(indices, buffer.shape))
    is_stated = all(symbol.name for at in indices for symbol in dims.symbols_in(at))
    if is_stated or any(
        cx.proves(dims.less(i, 0)) or cx.proves(dims.at_least(i, n)) for i, n in pairs
    ):
        require_inside(cx, buffer, indices, name)
    else:
        cx.may_fail(MAY_BE_OUTSIDE)


def require_element(cx: Context, buffer: Ranked) -> None:
    """The first operand of a store is of the type of the buffer's elements."""
    element = cx.op.operands[0]
    if not is_buffer(element):
        cx.require_same_dtype(dtype_of(element), buffer.dtype, what="the element and the buffer")


def loaded(cx: Context, indices: Sequence[Dim]) -> Abstract:
    is_fixed = all(isinstance(index, int) for index in indices)
    array = contents(cx, cx.op.operands[0]) if is_fixed else None
    return as_value(cx, element_at(array, indices), cx.result_types[0])


@MEMREF.rule("memref.load")
def load(cx: Context, buffer: Ranked, *indices: Dim) -> Abstract:
    """An index out of range is no conflict: lowered code reads first, and then selects."""
    if not is_inside(cx, buffer, indices):
        cx.may_fail(MAY_BE_OUTSIDE)
    return loaded(cx, indices)


@MEMREF.rule("memref.store", "memref.atomic_rmw", effects=True)
def store(cx: Context, value: Abstract, buffer: Ranked, *indices: Dim) -> tuple[Abstract, ...]:
    require_element(cx, buffer)
    check_access(cx, buffer, indices, cx.op.operands[1].name)
    return tuple(cx.unknown(result.type) for result in cx.op.results)


@MEMREF.rule("memref.generic_atomic_rmw", effects=True)
def update(cx: Context, buffer: Ranked, *indices: Dim) -> Abstract:
    check_access(cx, buffer, indices, cx.op.operands[0].name)
    cx.run(0, [cx.unknown()])
    return cx.unknown()


@MEMREF.rule("memref.prefetch", effects=True)
def prefetch(cx: Context, buffer: Ranked, *indices: Dim) -> None:
    """It is only a hint, which may well point outside."""
    cx.require_exactly(len(indices), buffer.rank, "the number of indices")


@MEMREF.rule("memref.dma_start", "memref.dma_wait", effects=True)
def transfer(cx: Context) -> None:
    cx.may_fail("the transfer must stay inside its buffers")


MEMREF.retype("memref.load", "memref.generic_atomic_rmw")(accept_buffers)
MEMREF.retype("memref.store", "memref.atomic_rmw")(lambda rx, op: accept_buffers(rx, op, 1))
