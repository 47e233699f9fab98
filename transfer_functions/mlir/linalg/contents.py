"""The elements that a structured op computes. Lowered models keep their sizes in such tensors."""

from collections.abc import Callable, Sequence
from typing import Any

from shapeinfer.rules import Abstract, Context, Dim, Ranked, Scalar, Tensor, dims
from transfer_functions.mlir.arith.evaluation import MEANINGS, deferred
from transfer_functions.mlir.bodies import Body, Point, blank, element_at, points
from transfer_functions.mlir.linalg.maps import Maps
from transfer_functions.mlir.op_parts import dtype_of, filled

# What a named elementwise op does to integers, and to floats.
SCALAR_OPS = {
    "linalg.add": ("arith.addi", "arith.addf"),
    "linalg.sub": ("arith.subi", "arith.subf"),
    "linalg.mul": ("arith.muli", "arith.mulf"),
    "linalg.div": ("arith.divsi", "arith.divf"),
    "linalg.max": ("arith.maxsi", "arith.maximumf"),
    "linalg.min": ("arith.minsi", "arith.minimumf"),
}
_COPIES = ("linalg.copy", "linalg.transpose", "linalg.broadcast")

# From a point and an element of each operand to an element of each result.
Step = Callable[[Point, Sequence[Any]], Sequence[Any]]


def with_contents(
    cx: Context, results: list[Tensor], known: Sequence[Abstract], maps: Maps, counts: Sequence[Dim]
) -> tuple[Tensor, ...]:
    op, listed = cx.op, points(counts)
    if not results:
        return ()
    converts = len({dtype_of(operand) for operand in op.operands}) > 1
    if op.name == "linalg.fill" and not converts:
        return (filled(results[0], known[0]),)
    inputs = known[: len(known) - len(results)]
    if listed is None or (inputs and not any(map(_has_elements, inputs))):
        return tuple(results)
    if body := Body.of(cx):
        step: Step | None = body
        reads, outer = body.reads, body.tensors
    else:
        step = None if converts else _implied_step(cx, len(inputs))
        reads, outer = [True] * len(inputs) + [op.name == "linalg.reduce"], []
    if step is None:
        return tuple(results)
    numbers = (each.value for each in known if isinstance(each, Scalar))
    reads_sizes = any(map(dims.is_symbolic, numbers)) or bool(body and body.reads_sizes)
    used = [at for at, each in enumerate(known[: len(reads)]) if reads[at]]
    sources = {at: each for at in used if isinstance(each := known[at], Tensor)}

    def run(*given: Any) -> list[Any]:
        arrays: list[Any] = [
            blank(each.shape if isinstance(each, Ranked) else ()) for each in known
        ]
        for at, array in zip(sources, given):
            arrays[at][...] = array
        for array, each in zip(arrays, known):
            if isinstance(each, Scalar):
                array[()] = each.value
        for point in listed():
            indices = [tuple(map.apply(point, ())) for map in maps]
            made = step(point, [element_at(*pair) for pair in zip(arrays, indices)])
            for at, element in enumerate(made, len(inputs)):
                arrays[at][indices[at]] = element
        return arrays[len(inputs) :]

    def computed(at: int) -> Tensor:
        def one(*given: Any) -> Any:
            return run(*given)[at]

        made = results[at].computed(one, *sources.values(), *outer, symbolic=one)
        return made.settled() if reads_sizes else made

    return tuple(map(computed, range(len(results))))


def _has_elements(value: Abstract) -> bool:
    return not isinstance(value, Tensor) or value.data is not None


def _implied_step(cx: Context, inputs: int) -> Step | None:
    """For an op that is written without its body."""
    op, dtype = cx.op, dtype_of(cx.op.operands[0])
    if op.name in _COPIES:
        return lambda point, elements: elements[:1]
    name = op.attrs.get("payload")
    if dtype and dtype.bits > 1 and op.name in SCALAR_OPS:
        name = SCALAR_OPS[op.name][dtype.is_float]
    if dtype is None or name not in MEANINGS or op.attrs.get("payload_attributes"):
        return None
    function = deferred(cx, name, dtype, dtype)
    if op.name == "linalg.reduce":
        return lambda point, elements: [function(*reversed(elements))]
    return lambda point, elements: [function(*elements[:inputs])]
