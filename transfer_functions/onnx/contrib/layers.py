"""The fused layers of transformers, other than attention."""

from shapeinfer.rules import Context, Dim, Ranked, Tensor, dtypes
from transfer_functions.common.costs import BY_CONTENTS, NOT_COUNTED, UNRANKED
from transfer_functions.common.ranks import shape_at_rank
from transfer_functions.common.unchecked import OTHER_OPERANDS
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.node_inputs import microsoft, size_at, size_in

INDEX = dtypes.INT32


@ONNX.rule("com.microsoft.EmbedLayerNormalization", dtype_from=("word_embedding", INDEX))
def embed_layer_normalization(
    cx: Context, input_ids: Tensor, segment_ids: Tensor | None, word_embedding: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """The results are the output, the length of each sequence, and the sum of the embeddings."""
    batch, length = shape_at_rank(cx, input_ids, 2, "the ids")
    cx.may_fail(OTHER_OPERANDS)
    output = word_embedding.with_shape([batch, length, size_at(cx, word_embedding, 1)])
    return output, Tensor([batch], INDEX), output


@ONNX.rule("com.microsoft.QEmbedLayerNormalization", dtype_from=(dtypes.FLOAT32, INDEX))
def quantized_embed_layer_normalization(
    cx: Context, input_ids: Tensor, segment_ids: Tensor | None, word_embedding: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    return embed_layer_normalization(cx, input_ids, None, word_embedding.with_dtype(dtypes.FLOAT32))


@ONNX.rule("com.microsoft.RemovePadding", dtype_from=("input", INDEX, INDEX, INDEX))
def remove_padding(cx: Context, input: Tensor) -> tuple[Tensor, ...]:
    """The tokens on one axis, where each stood, where each sequence starts, and the longest."""
    batch, length, hidden = shape_at_rank(cx, input, 3, "the input")
    tokens = input.with_shape([cx.data_dependent(0, batch * length), hidden])
    return tokens, Tensor([batch, length], INDEX), Tensor([batch + 1], INDEX), Tensor([1], INDEX)


@ONNX.rule("com.microsoft.RestorePadding", dtype_from="input")
def restore_padding(cx: Context, input: Tensor, token_offset: Tensor) -> Tensor:
    cx.may_fail(OTHER_OPERANDS)
    return input.with_shape(
        [*shape_at_rank(cx, token_offset, 2, "the offsets"), size_at(cx, input, 1)]
    )


@ONNX.rule(*microsoft("GatedRMSNorm BranchwiseRMSNorm GatedAdd ScaledSiLU"), dtype_from="x")
@ONNX.rule(*microsoft("QOrderedGelu QOrderedLayerNormalization"), dtype_from="x")
def same_shape(cx: Context, x: Tensor) -> Tensor:
    """The other operands are weights, gates and scales."""
    cx.may_fail(OTHER_OPERANDS)
    return x.without_data()


@ONNX.rule(*microsoft("QMoE MoEPacked HyperConnectionPostMix"), dtype_from="x")
@ONNX.rule(*microsoft("QOrderedAttention QOrderedLongformerAttention"), dtype_from="x")
def same_shape_after_products(cx: Context, x: Tensor) -> Tensor:
    cx.multiply_adds_unknown(NOT_COUNTED)
    return same_shape(cx, x)


@ONNX.rule("com.microsoft.MoE", dtype_from="x")
def experts(cx: Context, x: Tensor, *others: Tensor | None, k: int = 1) -> Tensor:
    """Each token goes through the two or three matrices of `k` experts."""
    for weights in filter(None, others[1:6:2]):
        if x.shape is None or weights.shape is None:
            cx.multiply_adds_unknown(UNRANKED)
        else:
            cx.multiply_adds(*x.shape[:-1], k, *weights.shape[1:])
    return same_shape(cx, x)


@ONNX.rule("com.microsoft.BiasSplitGelu", dtype_from="x", rank_from="x")
def gated_halves(cx: Context, x: Ranked) -> Tensor:
    """One half of the last axis gates the other."""
    half = cx.require_divisible(size_at(cx, x, -1), 2, "the last dim")
    cx.may_fail(OTHER_OPERANDS)
    return x.with_shape([*x.shape[:-1], half])


@ONNX.rule("com.microsoft.SwiGLU", dtype_from="gate", rank_from="gate")
def swiglu(cx: Context, gate: Ranked, up: Tensor | None = None) -> Tensor:
    return same_shape(cx, gate) if up else gated_halves(cx, gate)


@ONNX.rule(*microsoft("LinearAttentionGate EngramGate"), dtype_from=("a", "a"))
def two_gates(cx: Context, a: Tensor) -> tuple[Tensor, Tensor]:
    return same_shape(cx, a), a.without_data()


@ONNX.rule("com.microsoft.GemmaRotaryEmbedding", dtype_from=("q", "k"))
def gemma_rotary_embedding(
    cx: Context, emb: Tensor, q: Tensor, q_rot: Tensor, k: Tensor
) -> tuple[Tensor, Tensor]:
    return same_shape(cx, q), same_shape(cx, k)


@ONNX.rule("com.microsoft.CausalConvWithState", dtype_from=("input", "input", "input"))
def causal_conv(
    cx: Context,
    input: Ranked,
    weight: Tensor,
    bias: Tensor | None = None,
    past_state: Tensor | None = None,
    *,
    input_channels: int = 0,
) -> tuple[Tensor, Tensor]:
    """The state has many layouts, and keeps the one in which it came."""
    cx.may_fail(OTHER_OPERANDS)
    cx.multiply_adds_unknown(NOT_COUNTED)
    shape = (*input.shape[:-1], input_channels) if input_channels else input.shape
    return input.with_shape(shape), input.with_shape(past_state.shape if past_state else None)


@ONNX.rule("com.microsoft.HyperConnectionPreMix", dtype_from="streams")
def mixed_streams(cx: Context, streams: Ranked, *, num_branches: int = 0) -> Tensor:
    """The branches have the last axis but one, or else share the last."""
    width = cx.require_divisible(size_at(cx, streams, -1), num_branches or 1, "the last dim")
    cx.may_fail(OTHER_OPERANDS)
    return streams.with_shape([*streams.shape[: -1 if num_branches else -2], width])


@ONNX.rule("com.microsoft.GatedDeltaNet", dtype_from=("query", "initial_state"))
def gated_delta_net(
    cx: Context,
    query: Ranked,
    key: Tensor | None = None,
    value: Tensor | None = None,
    cu_seqlens: Tensor | None = None,
    decay: Tensor | None = None,
    beta: Tensor | None = None,
    initial_state: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """Without keys and values, `query` holds all three, and only the state tells their heads."""
    cx.may_fail(OTHER_OPERANDS)
    cx.multiply_adds_unknown(NOT_COUNTED)
    if initial_state:
        state = initial_state.with_shape(shape_at_rank(cx, initial_state, 4, "the state"))
        heads = size_at(cx, state, 1), size_at(cx, state, 2)
    else:
        heads = size_at(cx, value or Tensor(), -2), size_at(cx, value or Tensor(), -1)
        batch = query.shape[0] if query.rank == 4 else cx.unknown_size()
        batch = size_at(cx, cu_seqlens, 0) - 1 if cu_seqlens else batch
        state = Ranked([batch, *heads, size_at(cx, query, -1)])
    return query.with_shape([*query.shape[: -2 if value else -1], *heads]), state


@ONNX.rule("com.microsoft.NGramHashMapping", dtype_from=("input_ids", "input_ids"))
def ngram_hashes(
    cx: Context, input_ids: Tensor, *, max_ngram_size: int, n_head_per_ngram: int
) -> tuple[Tensor, Tensor]:
    """The second result holds the last ids, from which the next call goes on."""
    (batch, length), reach = shape_at_rank(cx, input_ids, 2, "the ids"), max_ngram_size - 1
    cx.may_fail(OTHER_OPERANDS)
    hashes = input_ids.with_shape([batch, length, reach * n_head_per_ngram])
    return hashes, input_ids.with_shape([batch, reach])


@ONNX.rule(*microsoft("GreedySearch Sampling"), dtype_from=INDEX, effects=True)
def generate(cx: Context, input_ids: Tensor, max_length: Dim | Tensor) -> Tensor:
    cx.may_fail(OTHER_OPERANDS)
    cx.multiply_adds_unknown(BY_CONTENTS)
    return Tensor([size_at(cx, input_ids, 0), size_in(cx, max_length)], INDEX)


@ONNX.rule(*microsoft("BeamSearch WhisperBeamSearch"), dtype_from=INDEX)
def beam_search(
    cx: Context,
    input_ids: Tensor,
    max_length: Dim | Tensor,
    min_length: Tensor | None,
    num_beams: Tensor,
    num_return_sequences: Dim | Tensor,
) -> tuple[Tensor, Tensor]:
    """The sequences and their scores, whose dtype is the decoder's."""
    cx.may_fail(OTHER_OPERANDS)
    cx.multiply_adds_unknown(BY_CONTENTS)
    found = size_at(cx, input_ids, 0), size_in(cx, num_return_sequences)
    return Tensor([*found, size_in(cx, max_length)], INDEX), Tensor(found)


@ONNX.rule("com.microsoft.NGramRepeatBlock", dtype_from="scores")
def ngram_repeat_block(cx: Context, input_ids: Tensor, scores: Tensor) -> Tensor:
    return same_shape(cx, scores)
