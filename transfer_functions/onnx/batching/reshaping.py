"""Ops that read a shape, or give elements another. It is their constants that carry the batch."""

from shapeinfer.rules import Dim, Value, dims
from transfer_functions.onnx.batching.lanes import Lane, all_but, follow, same_axes
from transfer_functions.onnx.batching.layouts import (
    Layout,
    Live,
    UnprovedError,
    in_front,
    likeliest_after,
)
from transfer_functions.onnx.batching.nodes import Node, batches


@batches("onnx.Shape")
def shape(node: Node) -> None:
    """It still gives the shape of one sample, so all that is computed from it stays shared."""
    build, (value, sizes, layout) = node.build, node.live[0]
    axes = range(len(sizes))[node.attr("start", 0) : node.attr("end")]
    found = build.node("Shape", value, **node.op.attrs)
    if layout.axis in axes:
        at, own = axes.index(layout.axis), sizes[layout.axis]
        if isinstance(own, int):
            found = build.with_entry(found, len(axes), at, own)
        else:
            found = build.node("Div", found, build.times_batch([1] * len(axes), at))
    node.becomes_shared(found)


@batches("onnx.Size")
def size(node: Node) -> None:
    build = node.build
    count = build.reshaped(build.batch(), (), None)
    node.becomes_shared(build.node("Div", build.node("Size", node.live[0].value), count))


def _in_new_shape(node: Node) -> tuple[Live, Layout]:
    """The operand, and the layout that its elements have when they take the result's shape."""
    data, sizes = node.live[0], node.result_shape()
    if layout := likeliest_after(data.before, sizes):
        return data, layout
    return node.build.moved(data, in_front(data.shape)), in_front(sizes)


@batches("onnx.Reshape")
def reshape(node: Node) -> None:
    node.require_shared(1)
    (data, layout), sizes = _in_new_shape(node), node.result_shape()
    if sum(not isinstance(each, int) for each in sizes) > 1:
        node.use(1, _own_target_scaled(node, data.layout.axis, layout.axis))
    else:
        node.use(1, node.build.target(sizes, layout.axis))
    node.use(0, data.value)
    node.gives(layout)


def _own_target_scaled(node: Node, old_axis: int, axis: int) -> Value:
    """A 0 in the target copies a size, which must not bring the batch along or leave it behind."""
    sizes, target, build = node.result_shape(), node.operands[1], node.build
    entries: list[Dim | None] = node.elements(1) or [None] * len(sizes)
    if old_axis != axis and not node.attr("allowzero"):
        for at in {old_axis, axis} & {*range(len(sizes))}:
            if entries[at] not in (-1, sizes[at]):
                raise UnprovedError("a size in its shape may be 0, and copy that of the batch")
    entry, own = entries[axis], sizes[axis]
    if entry == -1:
        return target
    if entry is None or not (entry == own or dims.at_least(entry, 0) == 1):
        if not (isinstance(own, int) and own):
            raise UnprovedError("the size that would hold the batch is not known")
        target = build.with_entry(target, len(sizes), axis, own)
    return build.with_entry_scaled(target, len(sizes), axis)


@batches("onnx.Flatten")
def flatten(node: Node) -> None:
    (value, sizes, (axis, outer, inner)), cut = node.live[0], node.axis(1)
    if cut == 0 or (axis >= cut and node.live[0].before == node.result_shape()[0]):
        _as_reshape(node)  # the batch would end among the columns, where the next op sums
        return
    start, end = (0, cut) if axis < cut else (cut, len(sizes))
    outer, inner = (
        dims.product([*sizes[start:axis], outer]),
        dims.product([inner, *sizes[axis + 1 : end]]),
    )
    node.use(0, value)
    node.gives(Layout(int(axis >= cut), outer, inner))


def _as_reshape(node: Node) -> None:
    (data, layout), sizes = _in_new_shape(node), node.result_shape()
    node.becomes(Live(node.build.reshaped(data.value, sizes, layout.axis), sizes, layout))


@batches("onnx.Squeeze")
def squeeze(node: Node) -> None:
    """Without axes, it would drop the batch when there is one sample."""
    node.require_shared(1)
    axes = node.axes(1, node.rank)
    if not axes or node.live[0].layout.axis in axes:
        _as_reshape(node)
    else:
        follow(node, (Lane({0: axis}, [at]) for at, axis in enumerate(all_but(node.rank, *axes))))


@batches("onnx.Unsqueeze")
def unsqueeze(node: Node) -> None:
    rank = len(node.result_shape())
    kept = all_but(rank, *node.axes(1, rank) or ())
    follow(node, (Lane({0: at}, [axis]) for at, axis in enumerate(kept)))


@batches("onnx.Transpose")
def transpose(node: Node) -> None:
    order = node.attr("perm") or range(node.rank)[::-1]
    follow(node, (Lane({0: axis}, [at]) for at, axis in enumerate(order)))


@batches("onnx.Expand")
def expand(node: Node) -> None:
    """On the lane, the operand is given its full size first, and the target asks for 1."""
    node.require_shared(1)
    axes = range(-len(node.result_shape()), 0)
    [axis] = follow(node, (Lane({0: axis}, [axis], [0]) for axis in axes)).results
    [length] = node.shape(1) or [1]
    if not isinstance(length, int):
        raise UnprovedError("the length of its shape is not known")
    entries = node.elements(1)
    if axis >= -length and not (entries and entries[axis] == 1):
        node.use(1, node.build.with_entry(node.operands[1], length, length + axis, 1))


@batches("onnx.Tile")
def tile(node: Node) -> None:
    repeats = node.listed("repeats", 1) or ()
    follow(node, same_axes(node, (axis for axis, count in enumerate(repeats) if count == 1)))
