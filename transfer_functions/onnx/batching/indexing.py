"""Ops that pick, place, cut and join elements."""

from shapeinfer.protobuf import DTYPES
from shapeinfer.rules import Tensor, dims, dtypes
from transfer_functions.onnx.batching.lanes import Lane, all_but, follow, same_axes
from transfer_functions.onnx.batching.layouts import UnprovedError
from transfer_functions.onnx.batching.nodes import Node, batches
from transfer_functions.onnx.node_inputs import onnx

INT64 = next(code for code, dtype in DTYPES.items() if dtype is dtypes.INT64)


@batches("onnx.Concat")
def concat(node: Node) -> None:
    follow(node, same_axes(node, all_but(node.rank, node.axis(0)), range(len(node.operands))))


@batches("onnx.Split")
def split(node: Node) -> None:
    follow(node, same_axes(node, all_but(node.rank, node.axis(0))))


@batches("onnx.Slice")
def slice_(node: Node) -> None:
    """An axis that is listed, but taken whole, is a lane once its bounds allow for the batch."""
    node.require_shared(1, 2, 3, 4)
    length = node.shape(1)[0] if node.has(1) else len(node.attr("starts"))
    if not isinstance(length, int):
        raise UnprovedError("the axes that it cuts are not known")
    axes = node.axes(3, node.rank) or list(range(length))
    steps = node.listed("steps", 4) or [1] * length
    cut = [
        axis
        for axis, step in zip(axes, steps)
        if not (node.has(1) and step == 1 and node.shape()[axis] == node.result_shape()[axis])
    ]
    [axis] = follow(node, same_axes(node, all_but(node.rank, *cut))).results
    if axis in axes:
        ends = node.rewriter.known(node.operands[2])
        is_narrow = isinstance(ends, Tensor) and ends.dtype is dtypes.INT32
        for index, bound in (1, 0), (2, 2**31 - 1 if is_narrow else dims.INT64_MAX):
            bounds = node.build.with_entry(node.operands[index], length, axes.index(axis), bound)
            node.use(index, bounds)


@batches("onnx.Pad")
def pad(node: Node) -> None:
    pads, axes = node.listed("pads", 1) or [], node.axes(3, node.rank) or range(node.rank)
    padded = [axis for axis, *ends in zip(axes, pads, pads[len(axes) :]) if ends != [0, 0]]
    follow(node, same_axes(node, all_but(node.rank, *padded)))


@batches("onnx.Trilu")
def triangle(node: Node) -> None:
    follow(node, same_axes(node, range(node.rank - 2)))


@batches("onnx.ReverseSequence")
def reverse_sequence(node: Node) -> None:
    axis = node.attr("batch_axis", 1)
    follow(node, [Lane({0: axis, 1: 0}, [axis])])


@batches("onnx.OneHot")
def one_hot(node: Node) -> None:
    kept = all_but(node.rank + 1, node.attr("axis", -1) % (node.rank + 1))
    follow(node, (Lane({0: at}, [axis]) for at, axis in enumerate(kept)))


@batches("onnx.Gather")
def gather(node: Node) -> None:
    axis, added, build = node.axis(0), len(node.shape(1)), node.build
    if 0 not in node.live:
        follow(node, (Lane({1: at}, [axis + at]) for at in range(added)))
    elif 1 not in node.live and node.live[0].layout.axis != axis:
        kept = all_but(node.rank, axis)
        follow(node, (Lane({0: at}, [at if at < axis else at + added - 1]) for at in kept))
    elif 1 not in node.live:  # as into a flattened mask: the indices count within one sample
        picked = build.node("Gather", node.stacked(0), node.operands[1], axis=axis + 1)
        node.becomes(build.unstacked(picked, node.result_shape()))
    elif all(size == 1 for size in node.shape()[:axis]):
        data = build.reshaped(node.stacked(0), (1, *node.shape()[axis:]), 0)
        indices = build.reshaped(node.stacked(1), (1, *node.shape(1), 1), 0)
        indices = build.node("Cast", indices, to=INT64)
        picked = build.node("GatherND", data, indices, since=12, batch_dims=1)
        node.becomes(build.unstacked(picked, node.result_shape()))
    else:
        node.require_shared(1)


@batches(*onnx("GatherElements ScatterElements Scatter"))
def by_elements(node: Node) -> None:
    """The indices may span less of an axis than the data do. Such an axis is no lane."""
    axes = (at for at in all_but(node.rank, node.axis(0)) if node.shape()[at] == node.shape(1)[at])
    follow(node, same_axes(node, axes, range(len(node.operands))))


@batches("onnx.GatherND")
def gather_nd(node: Node) -> None:
    leading, build = node.attr("batch_dims", 0), node.build
    if 0 not in node.live and not leading and len(node.shape(1)) > 1:
        follow(node, same_axes(node, range(len(node.shape(1)) - 1), [1]))
        return
    operands = node.stacked(0), node.stacked(1)
    picked = build.node("GatherND", *operands, since=12, batch_dims=leading + 1)
    node.becomes(build.unstacked(picked, node.result_shape()))


@batches("onnx.ScatterND")
def scatter_nd(node: Node) -> None:
    """Each index gets the number of its sample in front."""
    build, places = node.build, dims.numbers(node.shape(1)[:-1])
    if places is None:
        raise UnprovedError("the number of its indices is not fixed")
    count = build.reshaped(build.batch(), (), None)
    samples = build.node("Range", build.constant(0), count, build.constant(1))
    samples = build.reshaped(samples, [1] * (len(places) + 2), 0)
    samples = build.node("Expand", samples, build.constant([1, *places, 1]))
    indices = build.node("Concat", samples, node.stacked(1), axis=-1)
    placed = build.node("ScatterND", node.stacked(0), indices, node.stacked(2), **node.op.attrs)
    node.becomes(build.unstacked(placed, node.result_shape()))
