"""Operands whose rank the op prescribes."""

from shapeinfer.rules import Context, Shape, Tensor
from transfer_functions.common.unchecked import UNRANKED


def shape_at_rank(cx: Context, tensor: Tensor, rank: int, what: str) -> Shape:
    """The shape of an operand that can have only this rank, even if its type does not say so."""
    if tensor.shape is None:
        cx.may_fail(UNRANKED)
        return cx.unknown_shape(rank)
    if tensor.rank != rank:
        cx.fail(f"the rank of {what} must be {rank}, but is {tensor.rank}")
    return tensor.shape
