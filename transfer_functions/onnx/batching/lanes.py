"""Most ops have axes along which they treat each place by itself. Samples can ride on any such."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from math import prod
from typing import NamedTuple

from shapeinfer.rules import Dim, Shape
from transfer_functions.onnx.batching.layouts import Layout, UnprovedError, layouts_after
from transfer_functions.onnx.batching.nodes import Node

USUAL_SIZE = 64  # stands for a dynamic one when costs are compared


class Lane(NamedTuple):
    """Place i on these axes of the results is one function of place i on these of the operands.

    The function does not depend on i. It may read the whole of any operand that is not listed.
    The axis of an operand that is `broadcast` counts from the end, and may be absent or of size 1.
    """

    operands: Mapping[int, int]
    results: Sequence[int]
    broadcast: Collection[int] = ()


def same_axes(node: Node, axes: Iterable[int], operands: Iterable[int] = (0,)) -> list[Lane]:
    """Lanes that have one position in these operands and in all results."""
    indices = list(operands)
    return [Lane(dict.fromkeys(indices, axis), [axis] * len(node.op.results)) for axis in axes]


def all_but(rank: int, *axes: int) -> list[int]:
    return [axis for axis in range(rank) if axis not in axes]


def follow(node: Node, lanes: Iterable[Lane]) -> Lane:
    """Put the samples on the lane that takes the least copying, and return it."""
    lanes = list(lanes)
    rides = [ride for lane in lanes for ride in _rides(node, lane)]
    if not rides:
        on_a_lane = {index for lane in lanes for index in lane.operands}
        if on_a_lane:
            node.require_shared(*node.live.keys() - on_a_lane)
        raise UnprovedError("it has no axis along which it would keep the samples apart")
    best = min(rides, key=_Ride.cost)
    best.take()
    return best.lane


def _rides(node: Node, lane: Lane) -> Iterator["_Ride"]:
    if not node.live.keys() <= lane.operands.keys():
        return
    size = node.result_shape()[lane.results[0]]
    splits: list[tuple[Dim, Dim]] = []
    for index, live in node.live.items():
        if _size(node, lane, index) == size:
            at = lane.operands[index] + len(live.shape) * (lane.operands[index] < 0)
            free = layouts_after(live.before, live.shape)
            splits += [each[1:] for each in (live.layout, *free) if each.axis == at]
    for outer, inner in dict.fromkeys([*splits, (1, size)]):
        ride = _Ride(node, lane, size, Layout(0, outer, inner))
        if ride.is_possible():
            yield ride


def _size(node: Node, lane: Lane, index: int) -> Dim:
    shape, axis = node.shape(index), lane.operands[index]
    return shape[axis] if axis >= -len(shape) else 1


def _count(shape: Shape) -> int:
    return prod(size if isinstance(size, int) else USUAL_SIZE for size in shape)


class _Ride(NamedTuple):
    """One way to put the samples on a lane of this size."""

    node: Node
    lane: Lane
    size: Dim
    split: Layout

    def _operands(self) -> Iterator[tuple[int, int, Dim]]:
        """Those that must hold each sample: the position, the axis, and the size there."""
        for index, axis in self.lane.operands.items():
            if self.node.has(index):
                is_broadcast = index in self.lane.broadcast
                own = _size(self.node, self.lane, index) if is_broadcast else self.size
                if index in self.node.live or not (is_broadcast and own == 1):
                    yield index, axis, own

    def is_possible(self) -> bool:
        """A dynamic size may or may not be broadcast, unless it is the lane's own."""
        is_fixed = isinstance(self.size, int)
        return all(own == self.size or (own == 1 and is_fixed) for _, _, own in self._operands())

    def cost(self) -> tuple[int, int, bool]:
        """Elements copied, then Reshapes. An axis that holds the batch alone is the plainest."""
        copied = reshapes = 0
        for index, axis, own in self._operands():
            shape, live = self.node.shape(index), self.node.live.get(index)
            if live is None:
                copied += _count(shape)
            elif own != self.size or axis < -len(shape):
                copied += 2 * _count((*shape, self.size))
            else:
                layout = self.split.on(axis % len(shape))
                reshapes += layout != live.layout
                copied += _count(shape) * (layout.before(shape) != live.before)
        return copied, reshapes, self.size != 1

    def take(self) -> None:
        node, build = self.node, self.node.build
        for index, axis, own in self._operands():
            if live := node.live.get(index):
                if axis < -len(live.shape):
                    live = build.at_rank(live, -axis)
                layout = self.split.on(axis % len(live.shape))
                if own != self.size and isinstance(self.size, int):
                    live = build.spread(live, layout.axis, self.size)
                live = build.moved(live, layout)
            else:
                shape = node.shape(index)
                live = build.repeated(node.operands[index], shape, self.split.on(axis % len(shape)))
            node.use(index, live.value)
        for index, (result, axis) in enumerate(zip(node.op.results, self.lane.results)):
            if result.name:
                node.gives(self.split.on(axis % len(node.result_shape(index))), index)
