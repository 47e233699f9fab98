"""The range of each integer in the body of a structured op, over all the points of its loops.

Each value of the body stands for a tensor with an axis for each loop, of which only the range is
known. So lowered code tells as much of its indices as the ops that it was lowered from.
"""

from collections.abc import Sequence

from shapeinfer.dialects import ir
from shapeinfer.rules import (
    Abstract,
    Context,
    Dim,
    Op,
    Ranked,
    Scalar,
    Span,
    Survey,
    Tensor,
    Value,
    dtypes,
)
from transfer_functions.common import elements as el
from transfer_functions.common.gathering import may_leave_range, require_everywhere
from transfer_functions.common.spans import counting, rearranged
from transfer_functions.mlir.arith.evaluation import MEANINGS
from transfer_functions.mlir.bodies import is_of_inputs
from transfer_functions.mlir.linalg.maps import Maps, loop_of
from transfer_functions.mlir.op_parts import dtype_of

_KERNELS = {
    "arith.addi": el.ADD,
    "arith.subi": el.SUB,
    "arith.muli": el.MUL,
    "arith.divsi": el.TRUNC_DIV,
    "arith.floordivsi": el.FLOOR_DIV,
    "arith.remsi": el.TRUNC_MOD,
    "arith.minsi": el.MINIMUM,
    "arith.maxsi": el.MAXIMUM,
    "arith.andi": el.BIT_AND,
    "arith.select": el.SELECT,
    "math.absi": el.ABS,
}
_SIGNED_COMPARISONS = {2: el.LT, 3: el.LE, 4: el.GT, 5: el.GE}  # by their `predicate`
_CASTS = ("arith.index_cast", "arith.extsi", "arith.trunci")
_OTHER = el.Kernel("")  # of which only the dtype bounds the values


def with_ranges(
    cx: Context,
    results: Sequence[Tensor],
    known: Sequence[Abstract],
    maps: Maps,
    counts: Sequence[Dim],
) -> tuple[Tensor, ...]:
    """The results, with their ranges. It checks the lookups and the assertions in the body.

    The body must have been solved.
    """
    blocks = cx.op.regions[0].blocks if cx.op.regions else []
    if len(blocks) != 1 or not blocks[0].ops or 0 in counts:
        return tuple(results)
    *ops, last = blocks[0].ops
    gives_whole = any(each.dtype and el.is_whole(each.dtype) for each in results)
    if not (gives_whole or any(op.name in ("tensor.extract", "cf.assert") for op in ops)):
        return tuple(results)
    first = len(known) - len(results)
    body = _Lifted(cx, counts)
    for at, (arg, each, map) in enumerate(zip(blocks[0].args, known, maps)):
        # What an `outs` holds changes as the loops go on.
        body.give(arg, each if at < first else None, map)
    for op in ops:
        body.step(op)
    made = zip(results, last.operands, maps[first:])
    found = [body.stored(result, value, map) for result, value, map in made]
    return (*found, *results[len(found) :])


class _Lifted:
    def __init__(self, cx: Context, counts: Sequence[Dim]) -> None:
        self._cx, self._counts = cx, tuple(counts)
        self._varying: dict[Value, Tensor] = {}

    def _blank(self, value: Value) -> Tensor:
        return Tensor(self._counts, dtype_of(value))

    def _of(self, value: Value) -> Tensor:
        if value in self._varying:
            return self._varying[value]
        known, blank = self._cx.current(value), Tensor((), dtype_of(value))
        if not (isinstance(known, Scalar) and known.kind in ("int", "bool")):
            return blank
        return blank.between(known.value, known.value)  # type: ignore[arg-type]

    def give(self, arg: Value, operand: Abstract | None, map: ir.AffineMap) -> None:
        if isinstance(operand, Scalar):
            return
        self._varying[arg] = blank = self._blank(arg)
        if not isinstance(operand, Ranked):
            return
        loops = [loop_of(index) for index in map.results]
        walked = [loop for loop in loops if loop is not None]
        is_whole = len(set(walked)) == len(walked) and all(
            loop is not None or size == 1 for loop, size in zip(loops, operand.shape)
        )

        def span(survey: Survey, *_: Tensor) -> Span:
            if not is_whole:
                return survey.of(operand).thinned
            axes = [loops.index(at) if at in loops else None for at in range(len(self._counts))]
            return rearranged(survey.of(operand), axes)

        self._varying[arg] = blank.picked_from(operand, span=span)

    def step(self, op: Op) -> None:
        if op.name == "tensor.extract":
            self._look_up(op)
        elif op.name == "cf.assert":
            self._check(op)
        elif op.name == "linalg.index":
            [result] = op.results
            self._varying[result] = counting(self._blank(result), 0, 1, op.attrs["dim"])
        elif op.name not in MEANINGS and op.name not in ("tensor.dim", "affine.apply"):
            self._varying.update((result, self._blank(result)) for result in op.results)
        elif any(operand in self._varying for operand in op.operands):
            self._varying.update((result, self._computed(op, result)) for result in op.results)

    def _look_up(self, op: Op) -> None:
        table, [result] = self._cx.current(op.operands[0]), op.results
        self._varying[result] = self._blank(result)
        if isinstance(table, Ranked):
            for index, size in zip(op.operands[1:], table.shape):
                may_leave_range(self._cx, self._of(index), size, unless_empty=self._counts)
            self._varying[result] = self._blank(result).picked_from(table)

    def _check(self, op: Op) -> None:
        cx, [flag] = self._cx, op.operands
        known, source = cx.current(flag), flag.op
        if not isinstance(known, Scalar) or is_of_inputs(known.value):
            return  # its own rule has said all
        if source and source.name == "arith.cmpf" and source.operands[0] in self._varying:
            return  # of the contents alone
        what = f"the assertion must hold: {op.attrs.get('msg', '')}"
        require_everywhere(cx, self._of(flag), self._counts, what)

    def _computed(self, op: Op, result: Value) -> Tensor:
        operands, blank = [self._of(operand) for operand in op.operands], self._blank(result)
        if op.name not in MEANINGS:
            return blank
        kinds = {each.dtype.kind if each.dtype else None for each in (*operands, blank)}
        if op.name in _CASTS and kinds == {"int"}:
            return el.cast(self._cx, operands[0], blank.dtype)
        if op.name == "arith.extui" and operands[0].dtype is dtypes.BOOL:
            return el.cast(self._cx, operands[0], blank.dtype)
        kernel = _KERNELS.get(op.name, _OTHER)
        if op.name == "arith.cmpi":
            kernel = _SIGNED_COMPARISONS.get(op.attrs["predicate"], _OTHER)
        return el.bounded(kernel if "uint" not in kinds else _OTHER, blank, *operands)

    def stored(self, result: Tensor, value: Value, map: ir.AffineMap) -> Tensor:
        """Only where each point writes an element of its own is each value among the result's."""
        loops = [loop_of(index) for index in map.results]
        if None in loops or sorted(loops) != list(range(len(self._counts))):  # type: ignore[type-var]
            return result
        source = self._of(value)

        def span(survey: Survey, *_: Tensor) -> Span:
            found = survey.of(source)
            return rearranged(found, loops) if source.rank == len(loops) else found.shuffled

        return result.picked_from(source, span=span)
