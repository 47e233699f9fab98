"""Attention and rotary embeddings, as the standard defines them."""

from typing import NamedTuple

from shapeinfer.rules import Context, Dim, Tensor, dims
from transfer_functions.common.costs import NOT_COUNTED, count_attention
from transfer_functions.common.emptiness import may_fail_if_empty
from transfer_functions.common.ranks import shape_at_rank
from transfer_functions.common.unchecked import OTHER_OPERANDS
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.node_inputs import microsoft, size_at


class Heads(NamedTuple):
    """The sizes of queries, keys or values, in the order of their form of rank 4."""

    batch: Dim
    heads: Dim
    length: Dim
    width: Dim

    @property
    def packed(self) -> tuple[Dim, Dim, Dim]:
        """The form of rank 3, whose last axis holds the heads one after another."""
        return self.batch, self.length, self.heads * self.width


def heads_of(cx: Context, tensor: Tensor, heads: int, what: str) -> Heads:
    """Of an operand in either form. Only the packed form needs the number of `heads`."""
    if tensor.rank != 3:
        return Heads(*shape_at_rank(cx, tensor, 4, what))
    batch, length, hidden = shape_at_rank(cx, tensor, 3, what)
    cx.require_at_least(heads, 1, f"the number of heads of {what}")
    return Heads(batch, heads, length, cx.require_divisible(hidden, heads, f"dim 2 of {what}"))


def after_past(cx: Context, past: Tensor | None, new: Heads) -> Heads:
    """A cache, once the new keys or values are appended."""
    return new._replace(length=size_at(cx, past, 2) + new.length) if past else new


def _require_one_batch(cx: Context, query: Heads, key: Heads, value: Heads) -> None:
    for other in (key, value):
        cx.require_equal(query.batch, other.batch, "the batch of the queries, keys and values")
    if (
        key.heads != value.heads
        or cx.equal(query.heads % dims.maximum(key.heads, 1), 0) is not True
    ):
        cx.may_fail("its heads may not form groups")


@ONNX.rule("onnx.Attention", since=23, dtype_from=("q", "q", "v", "q"))
def attention(
    cx: Context,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    attn_mask: Tensor | None = None,
    past_key: Tensor | None = None,
    past_value: Tensor | None = None,
    *,
    q_num_heads: int = 0,
    kv_num_heads: int = 0,
) -> tuple[Tensor, ...]:
    """The results are the output, the two caches and the scores."""
    if "num_heads" in cx.attrs:
        cx.give_up("this is onnxruntime's Attention, which has lost its domain")
    query = heads_of(cx, q, q_num_heads, "the queries")
    key = heads_of(cx, k, kv_num_heads, "the keys")
    value = heads_of(cx, v, kv_num_heads, "the values")
    cx.require_equal(query.width, key.width, "the size of a head of the queries and of the keys")
    cx.require_equal(key.length, value.length, "the number of keys and of values")
    _require_one_batch(cx, query, key, value)
    may_fail_if_empty(cx, (*query, key.length, value.width))
    if attn_mask or past_key or past_value:
        cx.may_fail("the sizes of its mask and its caches are not compared")
    output = query._replace(width=value.width)
    keys, values = after_past(cx, past_key, key), after_past(cx, past_value, value)
    count_attention(cx, query[:3], keys.length, query.width, value.width)
    return (
        q.with_shape(None if q.shape is None else output.packed if q.rank == 3 else output),
        q.with_shape(keys),
        v.with_shape(values),
        q.with_shape(query._replace(width=keys.length)),
    )


@ONNX.rule("ai.onnx.preview.FlexAttention", dtype_from="q")
def flex_attention(cx: Context, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    """Its graphs change the scores and the probabilities, and keep their types."""
    query = Heads(*shape_at_rank(cx, q, 4, "the queries"))
    cx.may_fail(OTHER_OPERANDS)
    width = size_at(cx, v, 3)
    count_attention(cx, query[:3], size_at(cx, k, 2), query.width, width)
    return q.with_shape(query._replace(width=width))


@ONNX.rule("onnx.LinearAttention", since=27, dtype_from="query")
def linear_attention(
    cx: Context,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    past_state: Tensor | None = None,
    *,
    q_num_heads: int,
    kv_num_heads: int,
    v_num_heads: int = 0,
) -> tuple[Tensor, Tensor, Tensor]:
    """The results are the output, the last state, and the state after each token."""
    batch, length, hidden = shape_at_rank(cx, query, 3, "the queries")
    heads = v_num_heads or kv_num_heads
    key_width = cx.require_divisible(hidden, q_num_heads, "dim 2 of the queries")
    width = cx.require_divisible(size_at(cx, value, 2), heads, "dim 2 of the values")
    cx.may_fail(OTHER_OPERANDS)
    cx.multiply_adds_unknown(NOT_COUNTED)
    state = past_state or query
    return (
        query.with_shape([batch, length, max(q_num_heads, heads) * width]),
        state.with_shape([batch, heads, key_width, width]),
        state.with_shape([batch, length, heads, key_width, width]),
    )


@ONNX.rule("onnx.RotaryEmbedding", since=23, dtype_from="x")
@ONNX.rule(*microsoft("RotaryEmbedding MRotaryEmbedding"), dtype_from="x")
def rotary_embedding(cx: Context, x: Tensor) -> Tensor:
    cx.may_fail("its positions are not compared with its tables")
    return x.without_data()
