"""onnxruntime's own ops, against onnxruntime."""

import numpy as np

from tests.transfer_functions.onnx import fuzzing
from tests.transfer_functions.onnx.fuzzing import SCALE, ZERO, codes, floats, ints, scalar

QUANTIZED = SCALE, ZERO


def fuzzed(names, effort=1):
    return fuzzing.fuzzed(names, "com.microsoft", effort)


@fuzzed("Attention QAttention", effort=2)
def test_attention(case):
    batch, length, heads, width, past = case.sizes(5)
    hidden, cache = heads * width, case.pick(floats(2, batch, heads, past, width), None)
    attrs = {"num_heads": heads, "unidirectional": 1, "results": 1 if cache is None else 2}
    if case.op == "QAttention":
        operands = codes(batch, length, hidden), codes(hidden, 3 * hidden), floats(3 * hidden)
        case.check(*operands, SCALE, SCALE, None, ZERO, ZERO, cache, **attrs)
        return
    sizes = [hidden, hidden, hidden * (2 if cache is None else 1)]
    operands = floats(batch, length, 7), floats(7, sum(sizes)), floats(sum(sizes))
    case.check(*operands, None, cache, qkv_hidden_sizes=case.pick(sizes, None), **attrs)


@fuzzed("MultiHeadAttention", effort=5)
def test_multi_head_attention(case):
    batch, length, keys, heads, width, past = case.sizes(6)
    packed, apart = floats(batch, keys, heads * width), floats(batch, heads, keys, width)
    cache, wide = floats(batch, heads, past, width), floats(batch, keys, 2 * heads * width)
    others, results = case.pick(
        ((packed, packed, None, None, None, cache, cache), 3),
        ((packed, packed), 3),
        ((packed, wide), 1),
        ((apart, apart), 1),
    )
    case.check(floats(batch, length, heads * width), *others, num_heads=heads, results=results)


@fuzzed("GroupQueryAttention", effort=5)
def test_group_query_attention(case):
    (length, groups, past), spare = case.sizes(3), case.pick(0, 0, 9)
    heads, total = groups * case.int(1, 2), past + length
    keys, cache = floats(1, length, groups * 8), floats(1, groups, past + spare, 8)
    apart = floats(1, length, heads * 8), keys, keys
    stacked = floats(1, length, (heads + 2 * groups) * 8), None, None
    lengths = ints(total - 1, dtype="int32"), scalar(total, "int32")
    attrs = {"num_heads": heads, "kv_num_heads": groups, "results": 3}
    case.check(*case.pick(apart, stacked), cache, cache, *lengths, **attrs)


@fuzzed("LinearAttention")
def test_linear_attention(case):
    batch, length, heads, width = case.sizes(4)
    keys, attrs = floats(batch, length, heads * width), {"update_rule": "linear", "results": 2}
    query = floats(batch, length, 2 * heads * width)
    case.check(query, keys, keys, q_num_heads=2 * heads, kv_num_heads=heads, **attrs)


@fuzzed("RotaryEmbedding")
def test_rotary_embedding(case):
    case.check(floats(*case.sizes(3), 4), ints(0), floats(9, 2), floats(9, 2))


@fuzzed("EmbedLayerNormalization QEmbedLayerNormalization")
def test_embedding(case):
    ids, hidden = np.zeros(case.sizes(2), "int32"), case.int(1, 4)
    make = codes if case.op.startswith("Q") else floats
    operands = ids, None, make(3, hidden), make(9, hidden), None, make(hidden), make(hidden), ids
    if make is floats:
        case.check(*operands, results=3)
    else:
        scales = [None if at == 2 else each for each in QUANTIZED for at in range(5)]
        case.check(*operands, *scales, results=2)


@fuzzed("SkipLayerNormalization SkipSimplifiedLayerNormalization")
def test_skip_layer_normalization(case):
    shape = case.sizes(3)
    case.check(floats(*shape), floats(*shape[case.flag() :]), floats(shape[-1]), results=4)


@fuzzed("Gelu QuickGelu ScaledSiLU")
def test_activation(case):
    case.check(floats(*case.shape(1)))


@fuzzed("BiasGelu FastGelu GatedAdd GatedRMSNorm")
def test_with_a_bias_or_a_gate(case):
    x = floats(*case.shape(2, least=1))
    others = {"GatedAdd": (x, x[..., :1]), "GatedRMSNorm": (floats(x.shape[-1]), x)}
    case.check(x, *others.get(case.op, [floats(x.shape[-1])]))


@fuzzed("MoE")
def test_mixture_of_experts(case):
    tokens, hidden, experts, inner = case.sizes(4)
    weights = floats(experts, inner, hidden), None, floats(experts, hidden, inner)
    case.check(floats(tokens, hidden), floats(tokens, experts), *weights)


@fuzzed("CausalConvWithState")
def test_causal_convolution(case):
    batch, channels, length = case.sizes(3)
    operands = floats(batch, channels, length), floats(channels, 1, 3), None
    case.check(*operands, floats(batch, channels, 2), results=2)


@fuzzed("FusedMatMul TransposeMatMul", effort=4)
def test_fused_matmul(case):
    rows, inner, columns, *batch = case.shape(3, 5, least=1)
    batches = case.op == "FusedMatMul" and bool(batch)

    def operand(first, last):
        swap, swap_batch = case.flag(), case.flag() if batches else None
        first, last = (last, first) if swap else (first, last)
        return floats(*([first, *batch] if swap_batch else [*batch, first]), last), swap, swap_batch

    (a, *left), (b, *right) = operand(rows, inner), operand(inner, columns)
    names = "transA", "transBatchA", "transB", "transBatchB"
    case.check(a, b, **dict(zip(names, left + right)))


@fuzzed("FusedGemm CDist QGemm MatMulInteger16 MatMulIntegerToFloat DynamicQuantizeMatMul")
def test_products(case):
    rows, inner, columns = case.sizes(3)
    a, b = codes(rows, inner), codes(inner, columns)
    x, y = floats(rows, inner), floats(columns, inner)
    operands, attrs = {
        "FusedGemm": ((x, y), {"transB": 1, "activation": "Relu"}),
        "CDist": ((x, y), {"metric": "euclidean"}),
        "QGemm": ((a, *QUANTIZED, b, *QUANTIZED, None, *case.pick(QUANTIZED, ())), {}),
        "MatMulInteger16": ((a.astype("int16"), b.astype("int16")), {}),
        "MatMulIntegerToFloat": ((a, b, SCALE, SCALE), {}),
        "DynamicQuantizeMatMul": ((x, b, SCALE), {}),
    }[case.op]
    case.check(*operands, **attrs)


@fuzzed("MatMulNBits MatMulBnb4")
def test_packed_products(case):
    columns, a = case.int(1, 4), floats(*case.shape(1, 2, least=1), 16)
    attrs = {"K": 16, "N": columns, "block_size": 16}
    if case.op == "MatMulNBits":
        case.check(a, codes(columns, 1, 8), floats(columns), bits=4, **attrs)
    else:
        case.check(a, codes(columns * 8), floats(columns), quant_type=1, **attrs)


@fuzzed("GatherBlockQuantized")
def test_gather_block_quantized(case):
    rows, at = case.int(1, 3), np.zeros(case.shape(1, 2, least=1), "int64")
    case.check(codes(rows, 8), at, floats(rows, 1), block_size=16, bits=4)


@fuzzed("QuantizeLinear DequantizeLinear QLinearSigmoid QLinearLeakyRelu QLinearSoftmax")
def test_quantized_unary(case):
    make = floats if case.op == "QuantizeLinear" else codes
    scales = QUANTIZED * (2 if case.op.startswith("QLinear") else 1)
    case.check(make(*case.shape(1, least=1)), *scales, opset=13 if "Soft" in case.op else None)


@fuzzed("QLinearAdd QLinearMul QLinearWhere")
def test_quantized_broadcast(case):
    shape = case.shape(1, least=1)
    a, b = (case.stretchable(shape, "uint8") for _ in range(2))
    condition = [case.stretchable(shape, "bool")] if case.op == "QLinearWhere" else []
    case.check(*condition, a, *QUANTIZED, b, *QUANTIZED * 2)


@fuzzed("QLinearConcat")
def test_quantized_concat(case):
    a, b, width = case.sizes(3)
    case.check(*QUANTIZED, codes(a, width), *QUANTIZED, codes(b, width), *QUANTIZED, axis=-2)


@fuzzed("QLinearAveragePool QLinearGlobalAveragePool QLinearConv NhwcMaxPool", effort=2)
def test_quantized_windows(case):
    x, attrs = codes(*case.ints(4, 3, 6)), {"kernel_shape": [2, 3], "strides": case.ints(2, 1, 3)}
    last = case.flag()
    if case.op == "NhwcMaxPool":
        case.check(x, ceil_mode=case.flag(), **attrs)
    elif case.op == "QLinearConv":
        w = codes(4, x.shape[-1 if last else 1], 2, 3)
        case.check(x, *QUANTIZED, w, *QUANTIZED * 2, channels_last=last, **attrs)
    else:
        case.check(x, *QUANTIZED * 2, channels_last=last, **({} if "Global" in case.op else attrs))


@fuzzed("FusedConv")
def test_fused_convolution(case):
    case.check(floats(1, 2, *case.ints(2, 3, 6)), floats(4, 2, 2, 3), activation="Relu")


@fuzzed("DynamicQuantizeLSTM")
def test_quantized_lstm(case):
    steps, batch, features, hidden = case.sizes(4)
    weights = codes(1, features, 4 * hidden), codes(1, hidden, 4 * hidden)
    scales = (floats(1), codes(1)) * 2
    operands = floats(steps, batch, features), *weights, *[None] * 5, *scales
    case.check(*operands, hidden_size=hidden, results=3)


@fuzzed("GridSample")
def test_grid_sample(case):
    case.check(floats(2, *case.sizes(3)), floats(2, *case.sizes(2), 2))


@fuzzed("CropAndResize")
def test_crop_and_resize(case):
    count, size = case.int(1, 3), ints(*case.sizes(2), dtype="int32")
    case.check(floats(*case.sizes(4)), floats(count, 4), np.zeros(count, "int32"), size)


@fuzzed("Inverse MurmurHash3 Unique UnfoldTensor Tokenizer NGramRepeatBlock")
def test_small_ops(case):
    count = case.int(2, 6)
    tokens = {"mark": 0, "mincharnum": 1, "pad_value": "", "separators": [" "]}
    operands, attrs = {
        "Inverse": ([np.eye(count, dtype="float32")], {}),
        "MurmurHash3": ([np.ones(count, "int32")], {"positive": case.flag()}),
        "Unique": ([case.array([count])], {"results": 3}),
        "UnfoldTensor": ([floats(count, 3)], {"dim": 0, "size": 2, "step": case.int(1, 3)}),
        "Tokenizer": ([np.array(["a b"] * count, object)], tokens),
        "NGramRepeatBlock": ([np.ones((count, 3), "int64"), floats(count, 5)], {"ngram_size": 2}),
    }[case.op]
    case.check(*operands, **attrs)


@fuzzing.fuzzed("Affine ImageScaler ParametricSoftplus Scale ScaledTanh Crop")
def test_experimental(case):
    attrs = {
        "ImageScaler": {"scale": 2.0, "bias": [0.0, 0.0]},
        "Scale": {"scale": 2.0},
        "Crop": {"border": case.ints(4, 0, 2), "scale": case.pick(None, [2, 1])},
    }.get(case.op, {"alpha": 1.0, "beta": 1.0})
    case.check(floats(1, 2, *case.ints(2, 5, 7)), version=9, **attrs)
