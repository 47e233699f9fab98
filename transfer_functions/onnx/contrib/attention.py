"""The fused attentions that onnxruntime's optimiser writes."""

from collections.abc import Sequence

from shapeinfer.rules import Context, Dim, Ranked, Tensor, dims
from transfer_functions.common.costs import BY_CONTENTS, NOT_COUNTED, count_attention
from transfer_functions.common.ranks import shape_at_rank
from transfer_functions.common.unchecked import OTHER_OPERANDS
from transfer_functions.onnx import ONNX
from transfer_functions.onnx import attention as standard
from transfer_functions.onnx.attention import Heads, after_past, heads_of
from transfer_functions.onnx.node_inputs import microsoft, size_at, size_in

# With the projections inside


def _projected(cx: Context, weights: Tensor, hidden_sizes: Sequence[int]) -> Sequence[Dim]:
    """The hidden sizes of the queries, keys and values. One matrix holds all their weights."""
    if hidden_sizes:
        cx.require_exactly(len(hidden_sizes), 3, "the length of `qkv_hidden_sizes`")
        return hidden_sizes
    return [cx.require_divisible(size_at(cx, weights, 1), 3, "dim 1 of the weights")] * 3


@ONNX.rule(*microsoft("Attention DecoderMaskedSelfAttention"), dtype_from=("input", "input"))
def attention(
    cx: Context,
    input: Tensor,
    weights: Tensor,
    bias: Tensor | None = None,
    mask_index: Tensor | None = None,
    past: Tensor | None = None,
    *,
    num_heads: int,
    qkv_hidden_sizes: Sequence[int] = (),
    past_present_share_buffer: bool = False,
) -> tuple[Tensor, Tensor]:
    """The cache stacks the keys and the values on a first axis."""
    batch, length, features = shape_at_rank(cx, input, 3, "the input")
    cx.require_equal(features, size_at(cx, weights, 0), "the size of the input and of its weights")
    query, key, value = _projected(cx, weights, qkv_hidden_sizes)
    width = cx.require_divisible(key, num_heads, "the hidden size")
    cx.may_fail(OTHER_OPERANDS)
    total = (size_at(cx, past, 3) if past else 0) + (0 if past_present_share_buffer else length)
    cx.multiply_adds(batch, length, features, query + key + value)
    count_attention(cx, (batch, length), total, key, value)
    if past_present_share_buffer:
        cx.multiply_adds_unknown(BY_CONTENTS)
    present = input.with_shape([2, batch, num_heads, total, width])
    return input.with_shape([batch, length, value]), present


@ONNX.rule("com.microsoft.QAttention", dtype_from=("bias", "bias"))
def quantized_attention(
    cx: Context,
    input: Tensor,
    weight: Tensor,
    bias: Tensor,
    input_scale: Tensor,
    weight_scale: Tensor,
    mask_index: Tensor | None = None,
    input_zero_point: Tensor | None = None,
    weight_zero_point: Tensor | None = None,
    past: Tensor | None = None,
    *,
    num_heads: int,
) -> tuple[Tensor, Tensor]:
    return attention(cx, input.with_dtype(bias.dtype), weight, past=past, num_heads=num_heads)


@ONNX.rule("com.microsoft.PackedAttention", dtype_from="input")
def packed_attention(
    cx: Context, input: Tensor, weights: Tensor, *, qkv_hidden_sizes: Sequence[int] = ()
) -> Tensor:
    """The tokens of all sequences stand on one axis, without padding."""
    tokens, _ = shape_at_rank(cx, input, 2, "the input")
    cx.may_fail(OTHER_OPERANDS)
    cx.multiply_adds_unknown(BY_CONTENTS)
    return input.with_shape([tokens, _projected(cx, weights, qkv_hidden_sizes)[2]])


@ONNX.rule("com.microsoft.LongformerAttention", dtype_from="input")
def longformer_attention(cx: Context, input: Tensor) -> Tensor:
    cx.may_fail(OTHER_OPERANDS)
    cx.multiply_adds_unknown(NOT_COUNTED)
    return input.with_shape(shape_at_rank(cx, input, 3, "the input"))


# Of queries, keys and values


def _multi_heads(cx: Context, tensor: Tensor, heads: int, what: str) -> Heads:
    """In a tensor of rank 5, the last axis but one stacks keys and values, or all three."""
    if tensor.rank != 5:
        return heads_of(cx, tensor, heads, what)
    batch, length, count, _, width = shape_at_rank(cx, tensor, 5, what)
    return Heads(batch, count, length, width)


@ONNX.rule("com.microsoft.MultiHeadAttention", dtype_from=("query", "query", "query"))
def multi_head_attention(
    cx: Context,
    query: Ranked,
    key: Tensor | None = None,
    value: Tensor | None = None,
    bias: Tensor | None = None,
    key_padding_mask: Tensor | None = None,
    attention_bias: Tensor | None = None,
    past_key: Tensor | None = None,
    past_value: Tensor | None = None,
    past_sequence_length: Tensor | None = None,
    *,
    num_heads: int,
) -> tuple[Tensor, ...]:
    """With `past_sequence_length`, the caches are buffers that are filled in place."""
    queries = _multi_heads(cx, query, num_heads, "the queries")
    keys = _multi_heads(cx, key, num_heads, "the keys") if key else queries
    values = _multi_heads(cx, value, num_heads, "the values") if value else keys
    cx.may_fail(OTHER_OPERANDS)
    output = queries._replace(width=values.width).packed
    if past_key and past_sequence_length:
        keys, values = keys._replace(length=0), values._replace(length=0)
    keys, values = after_past(cx, past_key, keys), after_past(cx, past_value, values)
    count_attention(cx, queries[:3], keys.length, queries.width, values.width)
    if past_sequence_length:
        cx.multiply_adds_unknown(BY_CONTENTS)
    scores = queries._replace(width=cx.unknown_size() if past_sequence_length else keys.length)
    return tuple(map(query.with_shape, (output, keys, values, scores)))


@ONNX.rule("com.microsoft.DecoderMaskedMultiHeadAttention", dtype_from=("query", "query", "query"))
def decoder_masked_attention(
    cx: Context,
    query: Tensor,
    key: Tensor | None = None,
    value: Tensor | None = None,
    mask_index: Tensor | None = None,
    attention_bias: Tensor | None = None,
    past_key: Tensor | None = None,
    *,
    num_heads: int,
) -> tuple[Tensor, ...]:
    """One step of a search, whose caches are buffers. Without keys, `query` holds all three."""
    batch, length, hidden = shape_at_rank(cx, query, 3, "the queries")
    if not key:
        hidden = cx.require_divisible(hidden, 3, "dim 2 of the queries")
    cx.may_fail(OTHER_OPERANDS)
    cx.multiply_adds_unknown(BY_CONTENTS)
    cache = query.with_shape(past_key.shape if past_key else cx.unknown_shape(4))
    scores = Tensor([batch, num_heads, length, cx.unknown_size()])
    return query.with_shape([batch, length, hidden]), cache, cache, scores


@ONNX.rule("com.microsoft.PackedMultiHeadAttention", dtype_from="query")
def packed_multi_head_attention(
    cx: Context, query: Tensor, key: Tensor | None = None, value: Tensor | None = None
) -> Tensor:
    cx.may_fail(OTHER_OPERANDS)
    cx.multiply_adds_unknown(BY_CONTENTS)
    if value:
        return query.with_shape([size_at(cx, query, 0), size_at(cx, value, 1)])
    tokens, heads, _, width = shape_at_rank(cx, query, 4, "the stacked queries, keys and values")
    return query.with_shape([tokens, heads * width])


def _head_width(cx: Context, hidden: Dim, key: Tensor | None, heads: int, kv_heads: int) -> Dim:
    """Without keys, they and the values follow the queries on the last axis."""
    count = heads if key else heads + 2 * kv_heads
    return cx.require_divisible(hidden, count, "the hidden size of the queries")


@ONNX.rule("com.microsoft.GroupQueryAttention", dtype_from="query")
def group_query_attention(
    cx: Context,
    query: Tensor,
    key: Tensor | None,
    value: Tensor | None,
    past_key: Tensor | None,
    past_value: Tensor | None,
    seqlens_k: Tensor,
    total_sequence_length: Dim | Tensor,
    *,
    num_heads: int,
    kv_num_heads: int,
    sliding_window_cache: bool = False,
) -> tuple[Tensor, ...]:
    """A cache grows to the total length, unless it is a buffer that is that long already."""
    batch, length, hidden = shape_at_rank(cx, query, 3, "the queries")
    width = _head_width(cx, hidden, key, num_heads, kv_num_heads)
    total = size_in(cx, total_sequence_length)
    cx.require_at_least(total, 1, "the total length of the sequence")
    cx.may_fail(OTHER_OPERANDS)

    def present(past: Tensor | None) -> Tensor:
        if not past:
            return query.with_shape([batch, kv_num_heads, total, width])
        _, _, held, stored_width = shape_at_rank(cx, past, 4, "a cache")
        held = held if sliding_window_cache else dims.maximum(held, total)
        return past.with_shape([batch, kv_num_heads, held, stored_width])

    count_attention(cx, (batch, num_heads, length), total, width, width)
    output = query.with_shape([batch, length, num_heads * width])
    scores = query.with_shape([batch, num_heads, length, total])
    return output, present(past_key), present(past_value), scores


@ONNX.rule("com.microsoft.SparseAttention", dtype_from=("query", "past_key", "past_value"))
@ONNX.rule("com.microsoft.PagedAttention", dtype_from=("query", "past_key", "past_value"))
def buffered_attention(
    cx: Context,
    query: Ranked,
    key: Tensor | None,
    value: Tensor | None,
    past_key: Tensor,
    past_value: Tensor | None = None,
    *,
    num_heads: int,
    kv_num_heads: int,
    v_head_size: int = 0,
    kv_cache_layout: str = "",
) -> tuple[Tensor, Tensor, Tensor]:
    """The caches are filled in place. In a latent cache, the values are a part of the keys."""
    hidden = size_at(cx, query, -1)
    if kv_cache_layout == "LATENT":
        width = v_head_size or cx.unknown_size()
    else:
        width = v_head_size or _head_width(cx, hidden, key, num_heads, kv_num_heads)
    cx.may_fail(OTHER_OPERANDS)
    cx.multiply_adds_unknown(BY_CONTENTS)
    output = query.with_shape([*query.shape[:-1], num_heads * width])
    return output, past_key.without_data(), (past_value or past_key).without_data()


@ONNX.rule("com.microsoft.LinearAttention", dtype_from="query")
def linear_attention(
    cx: Context,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    past_state: Tensor | None = None,
    *,
    q_num_heads: int,
    kv_num_heads: int,
    state_window: int = 0,
) -> tuple[Tensor, Tensor]:
    """With a window, the last few states are stacked."""
    output, state, _ = standard.linear_attention(
        cx, query, key, value, past_state, q_num_heads=q_num_heads, kv_num_heads=kv_num_heads
    )
    if state_window and state.shape:
        state = state.with_shape([state_window, *state.shape])
    return output, state


@ONNX.rule("com.microsoft.DecoderAttention", dtype_from=("query", "query", "query"))
def decoder_attention(cx: Context, query: Tensor, *, num_heads: int) -> tuple[Tensor, ...]:
    """The sequence comes before the batch. Flags among the operands say what the caches hold."""
    length, batch, hidden = shape_at_rank(cx, query, 3, "the queries")
    width = cx.require_divisible(hidden, num_heads, "the hidden size")
    cx.may_fail(OTHER_OPERANDS)
    cx.multiply_adds_unknown(BY_CONTENTS)
    cache = query.with_shape([batch, num_heads, cx.unknown_size(), width])
    return query.with_shape([length, batch, hidden]), cache, cache


# What is added to the scores


@ONNX.rule("com.microsoft.RelativePositionBias", dtype_from="bias_table")
def relative_position_bias(
    cx: Context, bias_table: Tensor, query_length: Dim | Tensor, key_length: Dim | Tensor
) -> Tensor:
    cx.may_fail(OTHER_OPERANDS)
    lengths = size_in(cx, query_length), size_in(cx, key_length)
    return bias_table.with_shape([1, size_at(cx, bias_table, 1), *lengths])


@ONNX.rule("com.microsoft.GatedRelativePositionBias", dtype_from="query_layer")
def gated_relative_position_bias(
    cx: Context, query_layer: Tensor, *others: Tensor | None, num_heads: int
) -> Tensor:
    """If the tokens are packed, only their offsets, the seventh operand, have a batch."""
    tokens = next(filter(None, others[5:]), query_layer)
    batch, length = size_at(cx, tokens, 0), size_at(cx, tokens, 1)
    cx.may_fail(OTHER_OPERANDS)
    cx.multiply_adds_unknown(NOT_COUNTED)
    return query_layer.with_shape([batch, num_heads, length, length])
