"""Scaled dot-product attention: the general op, and the fused kernels behind it."""

from shapeinfer.dialects import Retyper
from shapeinfer.rules import Abstract, Context, Dim, DType, Op, Ranked, Shape, Tensor, dims, dtypes
from transfer_functions.common.broadcasting import broadcast_shapes, require_broadcastable
from transfer_functions.common.costs import NOT_COUNTED, UNRANKED, count_attention
from transfer_functions.common.ranks import shape_at_rank
from transfer_functions.common.unchecked import OTHER_OPERANDS
from transfer_functions.torch import TORCH
from transfer_functions.torch.requirements import (
    accumulator,
    is_empty,
    require_min_rank,
    shared_dtype,
)
from transfer_functions.torch.types import NONE_TYPE


def _attended(
    cx: Context, query: Ranked, key: Ranked, value: Ranked, mask: Tensor | None, grouped: bool
) -> tuple[Shape, Shape]:
    """The shapes of the result and of the weights. The batches broadcast, as in `matmul`."""
    for name, operand in (("query", query), ("key", key), ("value", value)):
        require_min_rank(cx, operand, name, 3 if grouped else 2)
    batches = [key.shape[:-2], value.shape[:-2]]
    if grouped:  # each head of the key and of the value serves several of the query
        for batch in batches:
            cx.require_divisible(query.shape[-3], batch[-1], "the number of heads of `query`")
        batches = [(*batch[:-1], query.shape[-3]) for batch in batches]
    cx.require_equal(query.shape[-1], key.shape[-1], "the head size of `query` and `key`")
    # The CPU's fused kernel does not check this, and reads past the end of the shorter.
    cx.require_equal(key.shape[-2], value.shape[-2], "the length of `key` and `value`")
    scored = broadcast_shapes(cx, query.shape[:-2], batches[0])
    whole = broadcast_shapes(cx, scored, batches[1])
    assert scored is not None and whole is not None
    weights = (*scored, query.shape[-2], key.shape[-2])
    if mask is not None:
        require_broadcastable(cx, mask.shape, weights, "the mask")
    cx.multiply_adds(*weights, query.shape[-1])
    cx.multiply_adds(*whole, *weights[-2:], value.shape[-1])
    return (*whole, query.shape[-2], value.shape[-1]), weights


def _plainly_fits(query: Ranked, key: Ranked, value: Ranked, mask: Tensor | None) -> bool:
    """Whether the operands agree as they stand, with nothing to broadcast and nothing to learn."""
    if not 2 <= query.rank == key.rank == value.rank or key.shape[:-1] != value.shape[:-1]:
        return False
    if query.shape[:-2] != key.shape[:-2] or query.shape[-1] != key.shape[-1]:
        return False
    weights = (*query.shape[:-1], key.shape[-2])
    return mask is None or (
        isinstance(mask, Ranked)
        and mask.rank <= query.rank
        and all(size in (1, other) for size, other in zip(mask.shape[::-1], weights[::-1]))
    )


def _empty_or_not(
    cx: Context, query: Ranked, key: Ranked, value: Ranked, mask: Tensor | None
) -> Shape | None:
    """The query's own sizes, but for those that another operand may stretch."""
    others = [each.shape for each in (key, value, mask) if each]
    if any(shape is None or len(shape) > query.rank for shape in others):
        return None
    require_min_rank(cx, query, "query", 2)
    require_min_rank(cx, value, "value", 2)
    sizes = [*query.shape[:-1], value.shape[-1]]
    for axis in range(-query.rank, -2):
        beside = {shape[axis] for shape in others if shape and -axis <= len(shape)}
        if cx.equal(sizes[axis], 1) is not False and not beside <= {1, sizes[axis]}:
            sizes[axis] = cx.unknown_size()
    return tuple(sizes)


def _counted(cx: Context, shape: Shape | None, key: Ranked, dtype: DType | None) -> Tensor:
    """The result of an attention, whose multiply-adds are stated."""
    if shape is None or key.rank < 2:
        cx.multiply_adds_unknown(UNRANKED)
    else:
        count_attention(cx, shape[:-1], key.shape[-2], key.shape[-1], shape[-1])
    return Tensor(shape, dtype)


def _outline(cx: Context, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    ranks = [operand.rank for operand in (query, key, value)]
    same = ranks[0] is not None and all(rank is not None and rank <= ranks[0] for rank in ranks)
    return query.with_shape(cx.unknown_shape(ranks[0] or 0) if same else None)


@TORCH.rule("aten.scaled_dot_product_attention", dtype_from="query", otherwise=_outline)
def scaled_dot_product_attention(
    cx: Context,
    query: Ranked,
    key: Ranked,
    value: Ranked,
    attn_mask: Tensor | None = None,
    dropout_p: Abstract | None = None,
    is_causal: Abstract | None = None,
    scale: Abstract | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    dtype = shared_dtype(cx, query, key, value)
    cx.may_fail_on_contents()
    if not _plainly_fits(query, key, value, attn_mask):
        if (empty := is_empty(cx, query, key, value)) is False:
            return Tensor(_attended(cx, query, key, value, attn_mask, enable_gqa)[0], dtype)
        if empty is None:
            return _counted(cx, _empty_or_not(cx, query, key, value, attn_mask), key, dtype)
    # With an empty operand, PyTorch checks and broadcasts nothing.
    require_min_rank(cx, query, "query", 2)
    require_min_rank(cx, value, "value", 2)
    return _counted(cx, (*query.shape[:-1], value.shape[-1]), key, dtype)


@TORCH.rule("aten._scaled_dot_product_attention_math", dtype_from="query")
def attention_math(
    cx: Context,
    query: Ranked,
    key: Ranked,
    value: Ranked,
    attn_mask: Tensor | None = None,
    dropout_p: Abstract | None = None,
    is_causal: Abstract | None = None,
    dropout_mask: Abstract | None = None,
    scale: Abstract | None = None,
    enable_gqa: bool = False,
) -> tuple[Tensor, ...]:
    cx.may_fail_on_contents()
    return tuple(map(query.with_shape, _attended(cx, query, key, value, attn_mask, enable_gqa)))


def _fused(cx: Context, query: Tensor, value: Tensor) -> tuple[Tensor, Shape]:
    """A kernel's result, `[batch, heads, length, size]`; and the shape of its rows."""
    *rows, width = shape_at_rank(cx, query, 4, "`query`")
    _, _, keys, value_width = shape_at_rank(cx, value, 4, "`value`")
    count_attention(cx, rows, keys, width, value_width)
    cx.may_fail(OTHER_OPERANDS)
    return query.with_shape((*rows, value_width)), tuple(rows)


def _bookkeeping(cx: Context, *results: Tensor) -> tuple[Abstract, ...]:
    """What follows, such as the state of the random generator, differs by device and version."""
    return (*results, *(cx.unknown(each.type) for each in cx.op.results[len(results) :]))


@TORCH.rule("aten._scaled_dot_product_flash_attention_for_cpu")
def cpu_attention(cx: Context, query: Tensor, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
    result, rows = _fused(cx, query, value)
    return result, Tensor(rows, accumulator(query.dtype))


@TORCH.rule("aten._scaled_dot_product_flash_attention")
def flash_attention(cx: Context, query: Tensor, key: Tensor, value: Tensor) -> tuple[Abstract, ...]:
    result, rows = _fused(cx, query, value)
    return _bookkeeping(cx, result, Tensor(rows, dtypes.FLOAT32))


@TORCH.rule("aten._scaled_dot_product_efficient_attention")
def efficient_attention(
    cx: Context, query: Tensor, key: Tensor, value: Tensor
) -> tuple[Abstract, ...]:
    """How far the log-sum-exp is padded depends on the kind of GPU."""
    result, rows = _fused(cx, query, value)
    return _bookkeeping(cx, result, Tensor((*rows[:2], cx.unknown_size()), dtypes.FLOAT32))


@TORCH.rule(
    "aten._scaled_dot_product_cudnn_attention",
    "aten._scaled_dot_product_fused_attention_overrideable",
)
def vendor_attention(
    cx: Context, query: Tensor, key: Tensor, value: Tensor
) -> tuple[Abstract, ...]:
    return _bookkeeping(cx, _fused(cx, query, value)[0])


@TORCH.rule(
    "aten._flash_attention_forward", "aten._efficient_attention_forward", dtype_from=("query",)
)
def attention_forward(
    cx: Context, query: Ranked, key: Tensor, value: Ranked
) -> tuple[Abstract, ...]:
    """The heads follow the positions here, and sequences may be packed without a batch."""
    cx.may_fail(OTHER_OPERANDS)
    cx.multiply_adds_unknown(NOT_COUNTED)
    return _bookkeeping(cx, query.with_shape((*query.shape[:-1], *value.shape[-1:])))


@TORCH.rule("hop_flex_attention")
def flex_attention(
    cx: Context, query: Tensor, key: Tensor, value: Tensor
) -> tuple[Tensor | None, ...]:
    """A statistic that is not asked for has the type `none`."""
    result, rows = _fused(cx, query, value)
    statistic = Tensor(rows, accumulator(query.dtype))
    return (result, *(None if each.type == NONE_TYPE else statistic for each in cx.op.results[1:]))


@TORCH.retype("hop_flex_attention")
def whatever_its_functions(rx: Retyper, op: Op) -> None:
    """Those that it names take single scores and positions, so none of its types is tied."""
    rx.freely(op)


@TORCH.rule("aten._native_multi_head_attention", dtype_from="query")
def native_multi_head_attention(
    cx: Context,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    embed_dim: Dim,
    num_head: Dim,
    qkv_weight: Abstract,
    qkv_bias: Abstract,
    proj_weight: Abstract,
    proj_bias: Abstract,
    mask: Abstract | None = None,
    need_weights: bool = True,
    average_attn_weights: bool = True,
) -> tuple[Abstract, ...]:
    batch, length, size = shape_at_rank(cx, query, 3, "`query`")
    cx.require_exactly(size, embed_dim, "the last dim of `query`")
    cx.require_divisible(embed_dim, num_head, "`embed_dim`")
    cx.may_fail(OTHER_OPERANDS)
    cx.multiply_adds(4, batch, length, size, size)  # the projections
    count_attention(cx, (batch, length), length, size, size)
    result = query.with_shape((batch, length, size))
    if not need_weights or not cx.proves(dims.at_least(batch * length, 1)):
        return result, query.with_shape(None)
    heads = () if average_attn_weights else (num_head,)
    return result, query.with_shape((batch, *heads, length, length))


@TORCH.rule("onnx.rotary_embedding")
def rotary_embedding(cx: Context, x: Tensor) -> Tensor:
    cx.may_fail(OTHER_OPERANDS)
    return x.with_shape(x.shape)


@TORCH.rule("aten._transformer_encoder_layer_fwd")
def encoder_layer(cx: Context, src: Tensor) -> Tensor:
    cx.may_fail(OTHER_OPERANDS)
    cx.multiply_adds_unknown(NOT_COUNTED)
    return src.with_shape(src.shape)


@TORCH.rule("aten._transform_bias_rescale_qkv", dtype_from="qkv")
def transform_bias_rescale_qkv(
    cx: Context, qkv: Tensor, qkv_bias: Tensor, num_heads: Dim
) -> tuple[Tensor, ...]:
    batch, length, packed = shape_at_rank(cx, qkv, 3, "`qkv`")
    size = cx.require_divisible(packed, 3 * num_heads, "the last dim of `qkv`")
    return (qkv.with_shape((batch, num_heads, length, size)),) * 3
