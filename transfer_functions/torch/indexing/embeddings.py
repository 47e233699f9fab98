"""Rows of a table, and bags of such rows."""

from shapeinfer.rules import Context, Dim, DType, Ranked, Tensor, dims, dtypes
from transfer_functions.common.gathering import require_in_range, taken
from transfer_functions.common.unchecked import UNRANKED
from transfer_functions.torch import TORCH
from transfer_functions.torch.indexing.checks import count_of, require_integers
from transfer_functions.torch.indexing.gathers import from_the_start
from transfer_functions.torch.movement.compiler_uses import declared_shape
from transfer_functions.torch.promotion import promote_types

SUM, MEAN, MAX = range(3)  # the modes of a bag


def _table(cx: Context, weight: Tensor) -> tuple[Dim, Dim]:
    if weight.shape is None:
        cx.may_fail(UNRANKED)
        return cx.unknown_size(), cx.unknown_size()
    cx.require_exactly(len(weight.shape), 2, "the rank of `weight`")
    return weight.shape[0], weight.shape[1]


@TORCH.rule("aten.embedding", dtype_from="weight")
def embedding(cx: Context, weight: Tensor, indices: Ranked) -> Tensor:
    rows, width = _table(cx, weight)
    require_integers(cx, indices)
    require_in_range(cx, indices, rows, wrap=False, unless_empty=(width,))
    if not isinstance(weight, Ranked) or weight.data is None:
        return weight.with_shape((*indices.shape, width)).picked_from(weight)
    return taken(weight, from_the_start(indices), 0)


@TORCH.rule("aten.embedding_renorm")
def embedding_renorm(cx: Context, self: Tensor, indices: Tensor) -> Tensor:
    require_integers(cx, indices)
    require_in_range(cx, indices, _table(cx, self)[0])
    cx.may_fail_on_contents()
    return self.with_shape(_table(cx, self))


def _index_dtype(indices: Tensor, offsets: Tensor) -> DType | None:
    dtype = promote_types(indices.dtype, offsets.dtype)
    return dtype if dtype in (dtypes.INT32, dtypes.INT64) else None


def _may_skip_offset2bag(cx: Context, weight: Tensor, mode: Dim, padding_idx: Dim | None) -> bool:
    """The CPU's fast kernel leaves it empty. Whether that one runs depends on strides too."""
    if cx.equal(mode, SUM) is False or weight.dtype is dtypes.FLOAT64:
        return False
    if padding_idx is None:
        return True
    counts_from_the_end = cx.op_name.endswith("padding_idx")  # in the others, -1 is "no padding"
    return not (counts_from_the_end or cx.proves(dims.at_least(padding_idx, 0)))


def _as_declared(cx: Context, result: int) -> list[int] | None:
    """Each device, and torch-mlir too, has its own shapes for what the backward pass needs."""
    declared = declared_shape(cx, result)
    return None if declared is None else dims.numbers(declared)


@TORCH.rule(
    "aten.embedding_bag", "aten.embedding_bag.padding_idx",
    "aten._embedding_bag", "aten._embedding_bag_forward_only",
    dtype_from=("weight", None, None, None),
)  # fmt: skip
def embedding_bag(
    cx: Context,
    weight: Tensor,
    indices: Tensor,
    offsets: Tensor,
    scale_grad_by_freq: Dim = 0,
    mode: Dim = SUM,
    sparse: Dim = 0,
    per_sample_weights: Tensor | None = None,
    include_last_offset: Dim = 0,
    padding_idx: Dim | None = None,
) -> tuple[Tensor, ...]:
    """The bags, and for the backward pass: `offset2bag`, `bag_size`, `max_indices`."""
    _, width = _table(cx, weight)
    cx.may_fail("the offsets and the indices of its bags are not followed")
    if offsets.shape is not None:
        cx.require_exactly(len(offsets.shape), 1, "the rank of `offsets`")
    starts, count = count_of(cx, offsets), count_of(cx, indices)
    bags = starts - include_last_offset
    cx.require_at_least(bags, 0, "the number of bags")
    if _may_skip_offset2bag(cx, weight, mode, padding_idx):
        count *= cx.unknown_size(0, 1)

    def one_for_each_bag() -> list[Dim]:  # some kernels count the last offset too
        return [bags if include_last_offset == 0 else cx.unknown_size(bags, starts)]

    has_maxima = cx.equal(mode, MAX)
    maxima = None if has_maxima is None else [bags, width] if has_maxima else one_for_each_bag()
    shapes = [count], one_for_each_bag(), maxima
    dtype = _index_dtype(indices, offsets)
    kept = (Tensor(_as_declared(cx, at) or shape, dtype) for at, shape in enumerate(shapes, 1))
    return weight.with_shape([bags, width]), *kept
