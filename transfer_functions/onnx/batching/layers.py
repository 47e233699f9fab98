"""The layers of networks, most of which have an axis for the batch by definition."""

from shapeinfer.rules import dtypes
from transfer_functions.onnx.batching.lanes import Lane, follow, same_axes
from transfer_functions.onnx.batching.layouts import UnprovedError
from transfer_functions.onnx.batching.nodes import Node, batches
from transfer_functions.onnx.node_inputs import microsoft, onnx

BATCH_FIRST = """AveragePool Col2Im Conv ConvInteger DepthToSpace GlobalAveragePool GlobalLpPool
    GlobalMaxPool GroupNormalization InstanceNormalization LpPool LRN QLinearConv SpaceToDepth
    STFT"""
# Those that leave an axis as it is at a scale of 1.
PLAIN_COORDINATES = "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric"


@batches(*onnx(BATCH_FIRST))
def batch_first(node: Node) -> None:
    follow(node, same_axes(node, [0]))


@batches("onnx.ConvTranspose")
def conv_transpose(node: Node) -> None:
    if len(node.attr("output_shape", ())) > node.rank - 2:
        raise UnprovedError("its `output_shape` fixes the batch")
    batch_first(node)


@batches("onnx.MaxPool")
def max_pool(node: Node) -> None:
    if any(map(node.rewriter.is_used, node.op.results[1:])):
        raise UnprovedError("its indices count the elements of the whole batch")
    batch_first(node)


@batches("onnx.BatchNormalization")
def batch_normalization(node: Node) -> None:
    if node.attr("training_mode") or any(result.name for result in node.op.results[1:]):
        raise UnprovedError("in training mode, it takes its statistics over the whole batch")
    batch_first(node)


@batches("onnx.GridSample")
def grid_sample(node: Node) -> None:
    follow(node, same_axes(node, [0], [0, 1]))


@batches("onnx.DeformConv")
def deform_conv(node: Node) -> None:
    follow(node, same_axes(node, [0], [0, 2, 4]))


@batches(*onnx("LayerNormalization RMSNormalization SimplifiedLayerNormalization"))
def layer_normalization(node: Node) -> None:
    weights = [node.shape(at) for at in (1, 2) if node.has(at)]
    free = [
        axis
        for axis in range(node.axis(-1))
        if all(len(shape) < node.rank - axis or shape[axis - node.rank] == 1 for shape in weights)
    ]
    follow(node, same_axes(node, free))


@batches(*microsoft("BiasGelu FastGelu MatMulNBits"))
def along_last_axis(node: Node) -> None:
    follow(node, same_axes(node, range(node.rank - 1)))


@batches(*onnx("RNN GRU LSTM"))
def recurrent(node: Node) -> None:
    """Operand 4 has the lengths of the sequences, and 5 and 6 are the first states."""
    axis, output_axis = (0, 0) if node.attr("layout") else (1, 2)
    follow(node, [Lane({0: axis, 4: 0, 5: axis, 6: axis}, [output_axis, axis, axis])])


@batches("onnx.Attention")
def attention(node: Node) -> None:
    operands = {0: 0, 1: 0, 2: 0, 3: -4, 4: 0, 5: 0, 6: 0}
    follow(node, [Lane(operands, [0] * len(node.op.results), [3])])


@batches("onnx.RotaryEmbedding")
def rotary_embedding(node: Node) -> None:
    """Without positions, the tables have a row for each token of each sample."""
    others = [3] if node.has(3) else [1, 2]
    is_plain = all(node.shape(at)[0] == node.shape()[0] for at in others)
    follow(node, same_axes(node, [0] * is_plain, [0, *others]))


@batches(*onnx("Resize Upsample"))
def resize(node: Node) -> None:
    mode = node.attr("coordinate_transformation_mode", "half_pixel")
    if mode not in PLAIN_COORDINATES.split():
        raise UnprovedError(f"under `{mode}`, it may read between two samples")
    axes = [axis % node.rank for axis in node.attr("axes", range(node.rank))]
    has_sizes = node.has(3) and node.shape(3) != (0,)
    amounts = 3 if has_sizes else 1 if len(node.operands) <= 2 else 2
    if 0 in axes:
        if has_sizes:
            is_kept = node.attr("keep_aspect_ratio_policy", "stretch") == "stretch"
            is_kept &= node.result_shape()[0] == node.shape()[0]
        else:
            scales = node.listed("scales", amounts)
            is_kept = bool(scales and scales[axes.index(0)] == 1)
        if not is_kept or node.rank < 3:
            raise UnprovedError("it resizes axis 0 too")
    if node.rank < 4 and node.attr("mode", "nearest") != "nearest":
        _resize_stacked(node, axes, amounts)
        return
    batch_first(node)
    if has_sizes and 0 in axes:
        node.use(3, node.build.with_entry_scaled(node.operands[3], len(axes), axes.index(0)))


def _resize_stacked(node: Node, axes: list[int], amounts: int) -> None:
    """Below rank 4, onnxruntime interpolates along axis 0 too, and a weight of 0 lets NaN through.

    The operand `amounts` has the scales or the sizes.
    """
    if node.rank < 3:
        raise UnprovedError("a runtime may interpolate between the rows of a matrix")
    node.require_shared(*range(1, len(node.operands)))
    build, attrs = node.build, dict(node.op.attrs)
    operands = [node.stacked(0), *node.operands[1:]]
    if "axes" in attrs:
        attrs["axes"] = [axis + 1 for axis in axes]
    elif "scales" in attrs:
        attrs["scales"] = [1.0, *attrs["scales"]]
    else:
        first = build.batch() if amounts == 3 else build.constant([1], dtypes.FLOAT32)
        operands[amounts] = build.node("Concat", first, operands[amounts], axis=0)
    resized = build.node(node.op.name.removeprefix("onnx."), *operands, **attrs)
    node.becomes(build.unstacked(resized, node.result_shape()))
