"""Regions that run once for each point of a space, as in `linalg.generic` and `tensor.pad`."""

from collections.abc import Callable, Sequence
from itertools import product
from math import prod
from typing import Any

from shapeinfer.dialects import ir
from shapeinfer.rules import Abstract, Context, Dim, Op, Scalar, Tensor, Value, dims
from transfer_functions.common.libraries import np
from transfer_functions.mlir.arith.evaluation import MEANINGS, evaluated

MOST_POINTS = 4096  # beyond this, the elements that a body computes are not followed
_READS = ("tensor.extract", "tensor.dim", "linalg.index")

Point = tuple[int, ...]


def run_perhaps(cx: Context, counts: Sequence[Dim | None], run: Callable[[], object]) -> None:
    """Solve the code inside loops of these lengths. Nothing that it requires becomes a fact."""
    cx.perhaps(0 if any(count == 0 for count in counts) else cx.data_dependent(0, 1), run)


def solve_body(cx: Context, counts: Sequence[Dim], given: Sequence[Abstract | None] = ()) -> None:
    """Solve the op's regions for all points at once. `given` has arguments that never change."""
    for region in cx.op.regions:
        args = region.blocks[0].args if region.blocks else []
        known = [*given, *[None] * len(args)]
        values = [value or cx.unknown(arg.type) for arg, value in zip(args, known)]
        run_perhaps(cx, counts, lambda: cx.run(region, values))  # noqa: B023


def points(counts: Sequence[Dim]) -> Callable[[], list[Point]] | None:
    """What lists the points in row-major order, if they are known and few."""
    numbers = dims.numbers(counts)
    if numbers is None or prod(numbers) > MOST_POINTS:
        return None
    return lambda: list(product(*map(range, numbers)))


class Body:
    """A block of arithmetic as a function of elements.

    Its ops are copied when it is made, for rewriting may change them before it is first called.
    """

    def __init__(self, cx: Context, block: ir.Block) -> None:
        self._cx, self._args = cx, list(block.args)
        self._ops = [(op, list(op.operands)) for op in block.ops]
        used = {operand: None for op in block.ops for operand in op.operands}
        own = {*block.args, *(result for op in block.ops for result in op.results)}
        self._outer = {value: cx.current(value) for value in used if value not in own}
        self.reads = [arg in used for arg in block.args]

    @staticmethod
    def of(cx: Context) -> "Body | None":
        """The op's region, if we can compute all that is in it."""
        blocks = cx.op.regions[0].blocks if cx.op.regions else []
        if len(blocks) != 1 or not blocks[0].ops:
            return None
        if all(
            op.name in MEANINGS or op.name in (*_READS, "cf.assert") for op in blocks[0].ops[:-1]
        ):
            return Body(cx, blocks[0])
        return None

    @property
    def reads_sizes(self) -> bool:
        """Whether it brings symbols of its own, and so must be computed under its op's facts."""
        read = (operands[0] for op, operands in self._ops if op.name == "tensor.dim")
        shapes = (getattr(self._outer.get(each), "shape", None) for each in read)
        sizes = (size for shape in shapes for size in shape or ())
        numbers = (each.value for each in self._outer.values() if isinstance(each, Scalar))
        return any(map(dims.is_symbolic, (*sizes, *numbers)))

    @property
    def tensors(self) -> list[Tensor]:
        """The tensors outside whose elements it reads."""
        read = (operands[0] for op, operands in self._ops if op.name == "tensor.extract")
        found = (self._outer.get(value) for value in read)
        return [each if isinstance(each, Tensor) else Tensor() for each in found]

    def __call__(self, point: Point, args: Sequence[Any]) -> list[Any]:
        env: dict[Value, Any] = {
            value: known.value if isinstance(known, Scalar) else known
            for value, known in self._outer.items()
            if isinstance(known, Scalar | Tensor)
        }
        env.update(zip(self._args, args))
        for op, operands in self._ops[:-1]:
            env.update(zip(op.results, self._step(op, [env.get(each) for each in operands], point)))
        return [env.get(operand) for operand in self._ops[-1][1]]

    def _step(self, op: Op, values: list[Any], point: Point) -> list[Any]:
        if op.name in MEANINGS:
            on_tensors = any(isinstance(each.type, ir.TensorType) for each in op.results)
            return [] if on_tensors else evaluated(self._cx, op, values)
        if op.name == "linalg.index":
            return [point[op.attrs["dim"]]]
        if not isinstance(values[0], Tensor):
            return []
        if op.name == "tensor.dim":
            return [dict(enumerate(values[0].shape or ())).get(values[1])]
        return [element_at(values[0].array, values[1:])]


def element_at(array: Any, indices: Sequence[Any]) -> Any:
    """None unless the indices are numbers, and in range."""
    if array is None or not all(type(index) is int and index >= 0 for index in indices):
        return None
    return array.item(*indices) if all(i < n for i, n in zip(indices, array.shape)) else None


def blank(shape: Sequence[Any]) -> Any:
    """An array whose elements are all unknown."""
    return np.full(shape, None, object)


def by_point(cx: Context, result: Tensor, element: Callable[..., Any], *sources: Tensor) -> Tensor:
    """`result`, whose element at each point is `element(body, point, *arrays of the sources)`."""
    shape = result.static_shape
    listed = None if shape is None else points(shape)
    if shape is None or listed is None or not all(source.data for source in sources):
        return result
    body = Body.of(cx)
    if body is None:
        return result

    def compute(*arrays: Any) -> Any:
        made = blank(shape)
        for point in listed():
            made[point] = element(body, point, *arrays[: len(sources)])
        return made

    made = result.computed(compute, *sources, *body.tensors, symbolic=compute)
    return made.settled() if body.reads_sizes else made


def is_nonempty(cx: Context, counts: Sequence[Dim]) -> bool:
    return all(cx.proves(dims.less(0, count)) for count in counts)


def is_at_each_point(op: Op) -> bool:
    """Whether it stands in the body of a `linalg.generic`, whose rule knows its values' ranges."""
    region = op.parent.region if op.parent else None
    return bool(region and region.op and region.op.name == "linalg.generic")


def is_of_inputs(number: object) -> bool:
    return all(symbol.name for symbol in dims.symbols_in(number))
