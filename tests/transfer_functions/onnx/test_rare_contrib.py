"""onnxruntime's less common ops, and its blocked layout, against onnxruntime."""

import platform

import numpy as np
import pytest

from tests.transfer_functions.onnx.fuzzing import codes, floats, fuzzed, ints, scalar

MICROSOFT = "com.microsoft"


@fuzzed("HyperConnectionPreMix HyperConnectionPostMix BranchwiseRMSNorm", MICROSOFT, effort=2)
def test_streams(case):
    *rows, branches, width = case.shape(3, 4, least=1)
    flat, gates = case.flag(), floats(*rows, branches)
    streams = floats(*rows, branches * width) if flat else floats(*rows, branches, width)
    others = {"Pre": [gates], "Pos": [floats(*rows, width), gates]}.get(case.op[15:18], [])
    case.check(streams, *others, num_branches=branches if flat else None)


@fuzzed("EngramGate", MICROSOFT)
def test_engram_gate(case):
    batch, length, branches, width = case.sizes(4)
    keys, scales = floats(batch, length, branches, width), [floats(branches, width)] * 3
    case.check(keys, keys, floats(batch, length, width), *scales, results=2)


@fuzzed("NGramHashMapping", MICROSOFT)
def test_ngram_hashes(case):
    longest, heads = case.int(2, 4), case.int(1, 3)
    tables = np.ones(longest, "int64"), np.full((longest - 1) * heads, 7)
    attrs = {"max_ngram_size": longest, "n_head_per_ngram": heads, "pad_id": 0}
    case.check(np.ones(case.sizes(2), "int64"), *tables, results=2, **attrs)


@fuzzed("GatedDeltaNet", MICROSOFT, effort=4)
def test_gated_delta_net(case):
    (batch, length, heads, width, value_width), ragged = case.sizes(5), case.flag()
    tokens = [batch * length] if ragged else [batch, length]
    keys, values = floats(*tokens, heads, width), floats(*tokens, 2 * heads, value_width)
    starts = np.arange(batch + 1, dtype="int32") * length if ragged else None
    state, gates = floats(batch, 2 * heads, value_width, width), floats(*tokens, 2 * heads)
    packed = floats(*tokens, 2 * heads * (width + value_width)), None, None
    operands, past = case.pick(*(((keys, keys, values), x) for x in (state, None)), (packed, state))
    case.check(*operands, starts, gates, gates, past, results=2, exact=past is not None)


@fuzzed("LinearAttentionGate", MICROSOFT)
def test_linear_attention_gate(case):
    x = floats(*case.sizes(3))
    case.check(x, *[floats(x.shape[-1])] * 2, x, results=2)


@fuzzed("DynamicTimeWarping", MICROSOFT)
def test_time_warping(case):
    case.check(case.array(case.ints(2, 2, 5)))


@fuzzed("MaxpoolWithMask", MICROSOFT)
def test_masked_pool(case):
    shape = [1, 2, *case.ints(2, 3, 6)]
    case.check(floats(*shape), np.ones(shape, "int32"), kernel_shape=[2, 3], strides=[2, 1])


@fuzzed("QMoE", MICROSOFT)
def test_quantized_experts(case):
    tokens, experts = case.sizes(2)
    up, down = (
        (codes(experts, 16, 8), floats(experts, 16)),
        (codes(experts, 8, 8), floats(experts, 8)),
    )
    attrs = {"expert_weight_bits": 8, "activation_type": "swiglu", "swiglu_fusion": 1}
    case.check(floats(tokens, 8), floats(tokens, experts), *up, None, *down, **attrs)


@fuzzed("DecoderMaskedMultiHeadAttention", MICROSOFT)
def test_one_step_of_attention(case):
    batch, heads = case.sizes(2)
    step, cache = floats(batch, 1, heads * 4), floats(batch, heads, 5, 4)
    operands = step, step, step, None, None, cache, cache, ints(2, dtype="int32")
    case.check(*operands, num_heads=heads, past_present_share_buffer=1, results=3)


@fuzzed("MultiHeadAttention", MICROSOFT)
def test_caches_that_are_buffers(case):
    batch, heads = case.sizes(2)
    step, cache = floats(batch, 1, heads * 4), floats(batch, heads, 5, 4)
    caches = cache, cache, scalar(2, "int32"), np.zeros((batch, 1, 5), "int32")
    case.check(step, step, step, None, None, None, *caches, num_heads=heads, results=3)


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="the layout is x86's")
@fuzzed(
    "Conv MaxPool AveragePool GlobalMaxPool GlobalAveragePool Upsample ReorderInput ReorderOutput",
    f"{MICROSOFT}.nchwc",
)
def test_blocked_layout(case):
    x, window = floats(1, 16, *case.ints(2, 3, 6)), {"kernel_shape": [2, 3], "strides": [2, 1]}
    operands, attrs = {
        "Conv": ([x, floats(32, 16, 2, 3)], window),
        "MaxPool": ([x], window),
        "AveragePool": ([x], window),
        "Upsample": ([x], {"scales": [1, 1, 2, 3]}),
        "ReorderInput": ([x[:, :12]], {"exact": False}),
        "ReorderOutput": ([x], {"channels": 12, "channels_last": case.flag()}),
    }.get(case.op, ([x], {}))
    case.check(*operands, **attrs)
