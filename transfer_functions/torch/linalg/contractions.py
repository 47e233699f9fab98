"""Sums of products over named or numbered axes, and products without a sum."""

from collections.abc import Sequence
from functools import reduce

from shapeinfer.rules import Context, Tensor, rule
from transfer_functions.common.einsum import einsum_shape
from transfer_functions.torch.promotion import promote_types


@rule("aten.einsum")
def einsum(cx: Context, equation: str, tensors: Sequence[Tensor]) -> Tensor:
    shape = einsum_shape(cx, equation, [tensor.shape for tensor in tensors])
    return Tensor(shape, reduce(promote_types, (tensor.dtype for tensor in tensors)))
