"""Windows, images, norms, recurrences, attention and quantization, against onnxruntime."""

import numpy as np

from tests.transfer_functions.onnx.fuzzing import (
    NEWEST,
    SCALE,
    ZERO,
    codes,
    floats,
    fuzzed,
    ints,
    scalar,
)

AUTO_PADS = (None, None, "SAME_UPPER", "SAME_LOWER", "VALID")


def window(case, *, dilated=True):
    """The sides of an image, and the attributes of a window over it."""
    count, auto_pad = case.pick(1, 1, 2), case.pick(*AUTO_PADS)
    kernel = case.ints(count, 1, 4)
    return [case.pick(5, 4, 7, 2, 1, 3, 8, 6) for _ in kernel], {
        "kernel_shape": kernel,
        "strides": case.pick(case.ints(count, 1, 4), None),
        "dilations": case.pick(None, case.ints(count, 1, 3)) if dilated else None,
        "pads": None if auto_pad else [case.int(0, size - 1) for size in kernel * 2],
        "auto_pad": auto_pad,
    }


@fuzzed("Conv", effort=20)
def test_convolution(case):
    (sides, attrs), (batch, inputs, outputs), group = window(case), case.sizes(3), case.int(1, 2)
    x, w = (
        floats(batch, inputs * group, *sides),
        floats(outputs * group, inputs, *attrs["kernel_shape"]),
    )
    if case.flag():
        del attrs["kernel_shape"]
    case.check(x, w, case.pick(None, floats(outputs * group)), group=group, **attrs)


@fuzzed("ConvInteger QLinearConv", effort=2)
def test_convolution_of_integers(case):
    sides, attrs = window(case)
    x, w = codes(1, 2, *sides), codes(3, 2, *attrs["kernel_shape"])
    scaled = x, SCALE, ZERO, w, SCALE, ZERO, SCALE, ZERO
    case.check(*((x, w) if case.op == "ConvInteger" else scaled), **attrs)


@fuzzed("DeformConv")
def test_deformable_convolution(case):
    height, width = case.sizes(2)
    case.check(floats(1, 2, height + 1, width + 1), floats(3, 2, 2, 2), floats(1, 8, height, width))


@fuzzed("ConvTranspose", effort=20)
def test_transposed_convolution(case):
    (sides, attrs), (batch, inputs, outputs), group = window(case), case.sizes(3), case.int(1, 2)
    strides = attrs["strides"] or [1] * len(sides)
    attrs["output_padding"] = case.pick(None, [case.int(0, stride - 1) for stride in strides])
    if not case.int(0, 4):
        attrs["output_shape"] = [size * stride for size, stride in zip(sides, strides)]
    x, w = (
        floats(batch, inputs * group, *sides),
        floats(inputs * group, outputs, *attrs["kernel_shape"]),
    )
    case.check(x, w, group=group, exact="SAME" not in str(attrs["auto_pad"]), **attrs)


@fuzzed("MaxPool AveragePool LpPool", effort=20)
def test_pool(case):
    sides, attrs = window(case)
    disputed = attrs["dilations"] and "SAME" in str(attrs["auto_pad"])
    attrs |= {"ceil_mode": case.flag(), "version": case.pick(22, 19)}
    disputed = disputed or (attrs["ceil_mode"] and attrs["auto_pad"] == "VALID")
    results = case.int(1, 2) if case.op == "MaxPool" else 1
    case.check(floats(*case.sizes(2), *sides), results=results, exact=not disputed, **attrs)


@fuzzed("GlobalAveragePool GlobalMaxPool GlobalLpPool")
def test_global_pool(case):
    case.check(floats(*case.shape(3, 5, least=1)), version=21)


@fuzzed("MaxUnpool", effort=3)
def test_unpool(case):
    shape, attrs = (
        case.sizes(4),
        {"kernel_shape": case.ints(2, 2, 3), "strides": case.ints(2, 1, 3)},
    )
    wanted = case.pick(None, ints(*shape[:2], 20, 21))
    case.check(floats(*shape), np.zeros(shape, "int64"), wanted, pads=case.ints(4, 0, 1), **attrs)


@fuzzed("Col2Im", effort=2)
def test_col2im(case):
    batch, channels, height, width = case.sizes(4)
    case.check(floats(batch, channels * 6, height * width), ints(height + 1, width + 2), ints(2, 3))


@fuzzed("CausalConvWithState", effort=2)
def test_causal_convolution(case):
    batch, channels, length, kernel = case.sizes(4)
    x, w = floats(batch, channels, length), floats(channels, 1, kernel)
    case.check(x, w, dilation=case.int(1, 2), results=2, version=NEWEST, reference=True)


def scales(case, count):
    choices = 2, 1, 0.5, 0.7, 1.5, 1 / 3, 2.6, 0.1, 1.1
    return ints(*(case.pick(*choices) for _ in range(count)), dtype="float32")


@fuzzed("Resize", effort=25)
def test_resize(case):
    shape = [case.pick(10, 3, 1, 7, 30, 6) for _ in range(case.int(1, 2))]
    axes = case.pick(None, case.axes(len(shape)))
    x, count, form = floats(*shape), len(axes or shape), case.int(0, 4)
    if form < 2:
        case.check(x, None, scales(case, count), axes=axes)
    elif form == 2:
        policy = case.pick("stretch", "not_larger", "not_smaller")
        sizes = ints(*case.ints(count, 1, 12))
        case.check(x, None, None, sizes, axes=axes, keep_aspect_ratio_policy=policy)
    elif form == 3:
        case.check(x, floats(0), floats(0), ints(*case.sizes(len(shape))), version=11)
    else:
        case.check(x, scales(case, len(shape)), version=10)


@fuzzed("Upsample", effort=2)
def test_upsample(case):
    x, factors = floats(*case.sizes(2)), scales(case, 2) + 1
    if case.flag():
        case.check(x, scales=factors.tolist(), version=7)
    else:
        case.check(x, factors, version=9)


@fuzzed("GridSample")
def test_grid_sample(case):
    batch, count = case.int(1, 3), case.int(2, 3)
    case.check(floats(batch, *case.sizes(count + 1)), floats(batch, *case.sizes(count), count))


@fuzzed("AffineGrid")
def test_affine_grid(case):
    batch, count = case.int(1, 3), case.int(2, 3)
    case.check(floats(batch, count, count + 1), ints(batch, *case.sizes(count + 1)))


@fuzzed("RoiAlign MaxRoiPool")
def test_regions(case):
    x, (count, height, width) = floats(*case.sizes(4)), case.sizes(3)
    if case.op == "RoiAlign":
        operands = x, floats(count, 4), np.zeros(count, "int64")
        case.check(*operands, output_height=height, output_width=width, version=21)
    else:
        case.check(x, 0 * floats(count, 5), pooled_shape=[height, width], version=21)


@fuzzed("NonMaxSuppression", effort=2)
def test_non_max_suppression(case):
    batch, classes, boxes = case.sizes(3)
    most = case.pick(ints(case.int(0, 4)), None)
    case.check(case.array([batch, boxes, 4]), case.array([batch, classes, boxes]), most)


@fuzzed("Softmax LogSoftmax Hardmax LpNormalization")
def test_along_an_axis(case):
    shape = case.shape(1, least=1)
    case.check(floats(*shape), axis=case.axis(len(shape)), version=case.pick(21, 11))


@fuzzed("LogCumSumExp")
def test_log_cum_sum_exp(case):
    case.check(floats(*case.shape(1)), axis=0, version=NEWEST, reference=True)


@fuzzed("LRN MeanVarianceNormalization")
def test_without_parameters(case):
    case.check(floats(*case.sizes(4)), size=3 if case.op == "LRN" else None)


@fuzzed("BatchNormalization InstanceNormalization GroupNormalization")
def test_per_channel(case):
    shape = case.shape(3, 4, least=1)
    x, each = floats(*shape), floats(shape[1])
    if case.op == "BatchNormalization":
        training = case.flag()
        case.check(x, *[each] * 4, training_mode=training, results=1 + 2 * training)
    else:
        case.check(x, each, each, num_groups=shape[1] if case.op.startswith("Group") else None)


@fuzzed("LayerNormalization RMSNormalization SimplifiedLayerNormalization", effort=2)
def test_over_last_axes(case):
    shape, dtype = case.shape(1, least=1), case.pick("float32", "float16")
    axis, results = case.axis(len(shape)), {"L": 3, "R": 1, "S": 2}[case.op[0]]
    operands = floats(*shape, dtype=dtype), floats(*shape[axis:], dtype=dtype)
    case.check(*operands, axis=axis, results=results)


@fuzzed("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
def test_loss(case):
    batch, classes, *rest = case.shape(2, 4, least=1)
    operands = floats(batch, classes, *rest), np.zeros((batch, *rest), "int64")
    results = 2 if case.op.startswith("Softmax") else 1
    case.check(
        *operands,
        reduction=case.pick("none", "sum", None),
        results=results,
        reference=True,
        valid=lambda scores, labels: labels.shape == (scores.shape[0], *scores.shape[2:]),
    )


@fuzzed("RNN GRU LSTM", effort=2)
def test_recurrent(case):
    (steps, batch, features, hidden), directions = case.sizes(4), case.int(1, 2)
    gates, layout = {"RNN": 1, "GRU": 3, "LSTM": 4}[case.op] * hidden, case.flag()
    case.check(
        floats(steps, batch, features),
        floats(directions, gates, features),
        floats(directions, gates, hidden),
        hidden_size=hidden,
        direction=("forward", "bidirectional")[directions - 1],
        layout=layout,
        reference=layout,
        results=3 if case.op == "LSTM" else 2,
    )


@fuzzed("Attention", effort=6)
def test_attention(case):
    batch, groups, length, keys, past, width, value_width = case.sizes(7)
    heads, packed = groups * case.int(1, 2), case.flag()

    def operand(heads, length, width):
        return floats(batch, *([length, heads * width] if packed else [heads, length, width]))

    caches = [floats(batch, groups, past, each) for each in (width, value_width)]
    case.check(
        operand(heads, length, width),
        operand(groups, keys, width),
        operand(groups, keys, value_width),
        None,
        *case.pick(caches, []),
        results=4,
        **({"q_num_heads": heads, "kv_num_heads": groups} if packed else {}),
    )


@fuzzed("FlexAttention", "ai.onnx.preview")
def test_flex_attention(case):
    batch, heads, length, keys, width, value_width = case.sizes(6)
    shapes = (length, width), (keys, width), (keys, value_width)
    case.check(*(floats(batch, heads, *each) for each in shapes), reference=True)


@fuzzed("LinearAttention", effort=2)
def test_linear_attention(case):
    batch, length, heads, width, value_width = case.sizes(5)
    queries, values = case.pick((2 * heads, 0), (heads, 3 * heads))
    hidden = queries * width, heads * width, (values or heads) * value_width
    case.check(
        *(floats(batch, length, each) for each in hidden),
        q_num_heads=queries,
        kv_num_heads=heads,
        v_num_heads=values,
        update_rule="linear",
        results=3,
        version=NEWEST,
        reference=True,
    )


@fuzzed("RotaryEmbedding")
def test_rotary_embedding(case):
    batch, heads, length = case.sizes(3)
    case.check(floats(batch, heads, length, 4), *[floats(batch, length, 2)] * 2)


@fuzzed("QuantizeLinear", effort=2)
def test_quantize(case):
    zero, code = case.pick((None, None), (scalar(0, "int8"), None), (None, 5))
    case.check(floats(*case.shape()), SCALE, zero, output_dtype=code)


@fuzzed("DequantizeLinear")
def test_dequantize(case):
    case.check(codes(*case.shape()), SCALE.astype(case.pick("float32", "float16")))


@fuzzed("DynamicQuantizeLinear")
def test_dynamic_quantize(case):
    case.check(floats(*case.shape(least=1)), results=3)


@fuzzed("MatMulInteger QLinearMatMul")
def test_product_of_integers(case):
    *batch, inner, columns = case.shape(3, 4, least=1)
    a, b = codes(*batch, inner), codes(inner, columns)
    scaled = a, SCALE, ZERO, b, SCALE, ZERO, SCALE, ZERO
    case.check(*((a, b) if case.op == "MatMulInteger" else scaled))


@fuzzed("Adagrad Adam Momentum", "ai.onnx.preview.training")
def test_optimiser(case):
    weights, states = [floats(*case.shape(1)) for _ in range(2)], 1 + (case.op == "Adam")
    attrs = {"alpha": 0.5, "beta": 0.5, "mode": "standard", "norm_coefficient": 0.0}
    case.check(
        *(SCALE, scalar(1), *weights * (2 + states)),
        **(attrs if case.op == "Momentum" else {}),
        results=2 * (1 + states),
        reference=True,
    )
