"""Loads and stores. What the loops around one need of the buffer's sizes is required at it."""

from collections.abc import Sequence

from shapeinfer.rules import Abstract, Context, Dim, Op, Ranked, Value, dims
from transfer_functions.mlir import AFFINE
from transfer_functions.mlir.affine.control import Range
from transfer_functions.mlir.affine.maps import applied
from transfer_functions.mlir.memref import accesses
from transfer_functions.mlir.memref.memory import accept_buffers
from transfer_functions.mlir.op_parts import segment_sizes
from transfer_functions.mlir.scf.parallel import sizes_of


def _varies(value: Value, loop: Op) -> bool:
    """That it is known to be a number does not help: the solver may be at one round alone."""
    if value.op and value.op.name == "arith.constant":
        return False
    block = value.op.parent if value.op else value.owner
    op = getattr(getattr(block, "region", None), "op", None)
    while op and op is not loop:
        op = op.enclosing
    return op is not None


class _Nest:
    """The loops right around an op that run it for every choice of their counters.

    So its buffer and their bounds are the same in all rounds, and no branch stands between them.
    """

    def __init__(self, cx: Context, buffer: Value) -> None:
        self._cx, self._outermost = cx, cx.op
        self._ranges: dict[Value, Range] = {}
        fixed, loop = [buffer], cx.op.enclosing
        while loop and loop.name == "affine.for" and not any(_varies(v, loop) for v in fixed):
            lower, upper, _ = segment_sizes(loop)
            bounds = loop.operands[: lower + upper]
            known = sizes_of(cx, list(map(cx.current, bounds)))
            counter = loop.regions[0].blocks[0].args[0]
            self._ranges[counter] = Range.of_for(cx, loop, known[:lower], known[lower:])
            fixed += bounds
            self._outermost, loop = loop, loop.enclosing

    def at_corner(self, values: Sequence[Value], *, last: bool) -> list[Dim] | None:
        """In the first round of all the loops, or in the last. None if that is not known."""
        cx, found = self._cx, []
        for value in values:
            if rounds := self._ranges.get(value):
                found.append(rounds.counter(rounds.trips - 1 if last else 0))
            elif not _varies(value, self._outermost):
                found += sizes_of(cx, [cx.current(value)])
            elif value.op and value.op.name == "affine.apply":
                if (inner := self.at_corner(value.op.operands, last=last)) is None:
                    return None
                found += applied(cx, value.op.attrs.get("map"), inner)[:1]
            else:
                return None
        return found


def _checked_indices(cx: Context, buffer: Ranked, at: int, operands: Sequence[Dim]) -> list[Dim]:
    """`at` is the position of the buffer, which the map's operands follow."""
    map, (value, *given) = cx.attrs.get("map"), cx.op.operands[at:]
    indices = applied(cx, map, operands)
    if not accesses.is_inside(cx, buffer, indices):
        nest = _Nest(cx, value)
        for corner in (nest.at_corner(given, last=True), nest.at_corner(given, last=False)):
            reached = None if corner is None else applied(cx, map, corner)
            if reached and all(s.name for index in reached for s in dims.symbols_in(index)):
                accesses.require_inside(cx, buffer, reached, value.name)
        accesses.check_access(cx, buffer, indices, value.name)
    return indices


@AFFINE.rule("affine.load")
def load(cx: Context, buffer: Ranked, *operands: Dim) -> Abstract:
    return accesses.loaded(cx, _checked_indices(cx, buffer, 0, operands))


@AFFINE.rule("affine.store", effects=True)
def store(cx: Context, value: Abstract, buffer: Ranked, *operands: Dim) -> None:
    accesses.require_element(cx, buffer)
    _checked_indices(cx, buffer, 1, operands)


@AFFINE.rule("affine.vector_load", "affine.vector_store", effects=True)
def vector_access(cx: Context) -> tuple[Abstract, ...]:
    cx.may_fail("the vector must lie inside the buffer")
    return tuple(cx.unknown(result.type) for result in cx.op.results)


@AFFINE.rule("affine.prefetch", effects=True)
def prefetch(cx: Context) -> None:
    """It is only a hint, which may well point outside."""


AFFINE.rule("affine.dma_start", "affine.dma_wait", effects=True)(accesses.transfer)
AFFINE.retype("affine.load")(accept_buffers)
AFFINE.retype("affine.store")(lambda rx, op: accept_buffers(rx, op, 1))
