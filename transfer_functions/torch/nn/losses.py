"""Losses. Each has a value for every sample, of which a reduction may leave the mean or the sum."""

from collections.abc import Callable, Sequence
from functools import reduce

from shapeinfer.rules import NONE, Abstract, Context, Dim, DType, Ranked, Shape, Tensor, dims
from transfer_functions.common.broadcasting import broadcast_shapes, require_broadcastable
from transfer_functions.common.ranks import shape_at_rank
from transfer_functions.common.unchecked import OTHER_OPERANDS
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import aten
from transfer_functions.torch.linalg.norms import pairwise_distance
from transfer_functions.torch.promotion import (
    promote_types,
    result_type,
    to_accumulator,
    to_float,
    to_real,
)
from transfer_functions.torch.requirements import require_min_rank, require_rank

Results = tuple[Tensor, ...]
UNREDUCED, MEAN, SUM = 0, 1, 2


def _loss(cx: Context, samples: Shape | None, dtype: DType | None, reduction: Dim) -> Tensor:
    cx.may_fail(OTHER_OPERANDS)
    kept, summed = cx.equal(reduction, UNREDUCED), cx.equal(reduction, SUM)
    if summed is not False and to_accumulator(dtype) is not dtype:
        dtype = to_accumulator(dtype) if summed else None
    return Tensor(samples if kept else () if kept is False or samples == () else None, dtype)


def _elementwise(gives: Callable[[DType | None], DType | None]) -> Callable[..., Tensor]:
    def loss(cx: Context, self: Tensor, target: Tensor, reduction: Dim = MEAN) -> Tensor:
        samples = broadcast_shapes(cx, self.shape, target.shape)
        return _loss(cx, samples, gives(result_type(self, target)), reduction)

    return loss


_of_floats = _elementwise(to_float)
TORCH.rule(*aten("mse_loss smooth_l1_loss kl_div"))(_of_floats)
TORCH.rule("aten.l1_loss")(_elementwise(to_real))


@TORCH.rule("aten.huber_loss")
def huber_loss(cx: Context, self: Tensor, target: Tensor, reduction: Dim = MEAN) -> Tensor:
    return _of_floats(cx, self, target, reduction).with_dtype(self.dtype)


@TORCH.rule("aten.soft_margin_loss")
def soft_margin_loss(cx: Context, self: Tensor, target: Tensor, reduction: Dim = MEAN) -> Tensor:
    require_broadcastable(cx, target.shape, self.shape, "`target`")
    return _loss(cx, self.shape, self.dtype, reduction)


@TORCH.rule("aten.hinge_embedding_loss")
def hinge_embedding_loss(
    cx: Context, self: Tensor, target: Tensor, margin: Abstract = NONE, reduction: Dim = MEAN
) -> Tensor:
    return _loss(cx, broadcast_shapes(cx, self.shape, target.shape), self.dtype, reduction)


@TORCH.rule("aten.poisson_nll_loss")
def poisson_nll_loss(
    cx: Context,
    input: Tensor,
    target: Tensor,
    log_input: Abstract,
    full: Abstract,
    eps: Abstract,
    reduction: Dim,
) -> Tensor:
    return _of_floats(cx, input.with_dtype(to_float(input.dtype)), target, reduction)


@TORCH.rule("aten.binary_cross_entropy")
def binary_cross_entropy(
    cx: Context, self: Tensor, target: Tensor, weight: Abstract = NONE, reduction: Dim = MEAN
) -> Tensor:
    return _loss(cx, self.shape, self.dtype, reduction)


@TORCH.rule("aten.binary_cross_entropy_with_logits")
def binary_cross_entropy_with_logits(
    cx: Context,
    self: Tensor,
    target: Tensor,
    weight: Abstract = NONE,
    pos_weight: Abstract = NONE,
    reduction: Dim = MEAN,
) -> Tensor:
    """PyTorch computes it in place, in `1 - target`."""
    require_broadcastable(cx, self.shape, target.shape, "`self`")
    return _loss(cx, target.shape, target.dtype, reduction)


@TORCH.rule("aten.margin_ranking_loss")
def margin_ranking_loss(
    cx: Context,
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: Abstract = NONE,
    reduction: Dim = MEAN,
) -> Tensor:
    samples = broadcast_shapes(cx, input1.shape, input2.shape, target.shape)
    dtype = promote_types(promote_types(input1.dtype, input2.dtype), target.dtype)
    return _loss(cx, samples, to_float(dtype), reduction)


@TORCH.rule("aten.cosine_embedding_loss")
def cosine_embedding_loss(
    cx: Context,
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: Abstract = NONE,
    reduction: Dim = MEAN,
) -> Tensor:
    require_rank(cx, target, "target", 0, 1)
    pairs = broadcast_shapes(cx, input1.shape, input2.shape)
    samples = broadcast_shapes(cx, pairs and pairs[:-1], target.shape)
    dtype = promote_types(to_float(input1.dtype), to_float(input2.dtype))
    return _loss(cx, samples, dtype, reduction)


@TORCH.rule("aten.triplet_margin_loss")
def triplet_margin_loss(
    cx: Context,
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: Abstract = NONE,
    p: Abstract = NONE,
    eps: Abstract = NONE,
    swap: Abstract = NONE,
    reduction: Dim = MEAN,
) -> Tensor:
    near, far = pairwise_distance(cx, anchor, positive), pairwise_distance(cx, anchor, negative)
    return _of_floats(cx, near, far, reduction)


def _classified(cx: Context, scores: Tensor, target: Tensor) -> Shape | None:
    """The scores have the classes on axis 1, or are those of one sample. `target` names classes."""
    if not isinstance(scores, Ranked):
        shape = target.shape
        return None if shape and len(shape) == 1 and cx.equal(shape[0], 1) is not False else shape
    require_min_rank(cx, scores, "self", 1)
    if scores.rank == 1:
        return ()
    samples = (scores.shape[0], *scores.shape[2:])
    given = shape_at_rank(cx, target, len(samples), "`target`")
    return cx.require_same_shape(samples, given, "the samples of `self` and `target`")


@TORCH.rule(*aten("nll_loss nll_loss_nd nll_loss_forward nll_loss2d nll_loss2d_forward"))
def nll_loss(
    cx: Context, self: Tensor, target: Tensor, weight: Abstract = NONE, reduction: Dim = MEAN
) -> Results:
    """The total weight comes second."""
    return _loss(cx, _classified(cx, self, target), self.dtype, reduction), self.with_shape(())


@TORCH.rule("aten.cross_entropy_loss")
def cross_entropy_loss(
    cx: Context, self: Tensor, target: Tensor, weight: Tensor | None = None, reduction: Dim = MEAN
) -> Tensor:
    """The target names a class for each sample, or is a float with the chances of all."""
    samples = self.shape and (*self.shape[:1][: len(self.shape) - 1], *self.shape[2:])
    if target.dtype and target.dtype.is_integer and (self.rank or 0) != target.rank:
        samples = samples if None in (self.rank, target.rank) else _classified(cx, self, target)
    dtype = promote_types(promote_types(self.dtype, target.dtype), (weight or self).dtype)
    return _loss(cx, samples, dtype, reduction)


@TORCH.rule("aten.multi_margin_loss")
def multi_margin_loss(
    cx: Context,
    self: Tensor,
    target: Tensor,
    p: Abstract = NONE,
    margin: Abstract = NONE,
    weight: Abstract = NONE,
    reduction: Dim = MEAN,
) -> Tensor:
    require_rank(cx, self, "self", 0, 1, 2)
    require_rank(cx, target, "target", 0, 1)
    if isinstance(self, Ranked) and isinstance(target, Ranked):
        cx.require_exactly(target.numel, dims.product(self.shape[:-1]), "the number of targets")
    return _loss(cx, target.shape, self.dtype, reduction)


@TORCH.rule("aten.multilabel_margin_loss", "aten.multilabel_margin_loss_forward")
def multilabel_margin_loss(
    cx: Context, self: Tensor, target: Tensor, reduction: Dim = MEAN
) -> Results:
    """Which classes are targets comes second."""
    require_rank(cx, self, "self", 0, 1, 2)
    loss = _loss(cx, self.shape and self.shape[:-1], self.dtype, reduction)
    return loss, self.with_shape(target.shape)


@TORCH.rule("aten.ctc_loss.IntList", "aten.ctc_loss.Tensor")
def ctc_loss(
    cx: Context,
    log_probs: Tensor,
    targets: Abstract,
    input_lengths: Abstract,
    target_lengths: Abstract,
    blank: Abstract = NONE,
    reduction: Dim = MEAN,
) -> Tensor:
    require_rank(cx, log_probs, "log_probs", 2, 3)
    return _loss(cx, log_probs.shape and log_probs.shape[1:-1], log_probs.dtype, reduction)


@TORCH.rule("aten._ctc_loss", "aten._ctc_loss.Tensor")
def ctc_loss_and_paths(
    cx: Context,
    log_probs: Tensor,
    targets: Abstract,
    input_lengths: Abstract,
    target_lengths: Sequence[Dim] | Abstract,
) -> Results:
    """A path has a blank around each label of the longest target."""
    time, batch, _ = shape_at_rank(cx, log_probs, 3, "`log_probs`")
    cx.may_fail(OTHER_OPERANDS)
    if isinstance(target_lengths, Sequence):
        longest = reduce(dims.maximum, [0, *target_lengths])
    else:
        longest = cx.data_dependent()
    return log_probs.with_shape((batch,)), log_probs.with_shape((batch, time, 2 * longest + 1))
