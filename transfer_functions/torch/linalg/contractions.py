"""Sums of products over numbered axes, and products without a sum."""

from collections.abc import Sequence
from functools import reduce

from shapeinfer.rules import Context, Dim, Ranked, Tensor, dims
from transfer_functions.common.broadcasting import (
    broadcast_shapes,
    broadcast_size,
    require_broadcastable,
    with_rank,
)
from transfer_functions.common.costs import NOT_COUNTED, UNRANKED
from transfer_functions.common.matmul import gemm_shape
from transfer_functions.common.ranks import shape_at_rank
from transfer_functions.common.reductions import reduced
from transfer_functions.common.unchecked import MAYBE_EMPTY, OTHER_OPERANDS
from transfer_functions.torch import TORCH
from transfer_functions.torch.promotion import promote_types, result_type, to_accumulator
from transfer_functions.torch.reductions import reduction
from transfer_functions.torch.requirements import (
    require_min_rank,
    require_numel,
    require_rank,
    shared_dtype,
)


@TORCH.rule("aten.tensordot", dtype_from="self")
def tensordot(
    cx: Context, self: Ranked, other: Ranked, dims_self: Sequence[int], dims_other: Sequence[int]
) -> Tensor:
    cx.require_equal(len(dims_self), len(dims_other), "the numbers of contracted dims")
    left, right = cx.normalize_axes(dims_self, self.rank), cx.normalize_axes(dims_other, other.rank)
    pairs = ((self.shape[a], other.shape[b]) for a, b in zip(left, right))
    summed = [broadcast_size(cx, a, b, "the contracted sizes") for a, b in pairs]
    shape = (*reduced(self.shape, left, False), *reduced(other.shape, right, False))
    cx.multiply_adds(*shape, *summed)
    return Tensor(shape, shared_dtype(cx, self, other))


@TORCH.rule("aten.inner")
def inner(cx: Context, self: Tensor, other: Tensor) -> Tensor:
    """With a scalar it is a plain product."""
    dtype = result_type(self, other)
    if self.shape is None or other.shape is None:
        cx.may_fail(UNRANKED)
        cx.multiply_adds_unknown(UNRANKED)
        return Tensor(None, dtype)
    if not self.shape or not other.shape:
        return Tensor(self.shape or other.shape, dtype)
    cx.require_equal(self.shape[-1], other.shape[-1], "the last sizes")
    cx.multiply_adds(*self.shape, *other.shape[:-1])
    return Tensor((*self.shape[:-1], *other.shape[:-1]), shared_dtype(cx, self, other))


@TORCH.rule("aten.linalg_vecdot")
def vecdot(cx: Context, x: Tensor, y: Tensor, dim: Dim = -1) -> Tensor:
    if x.rank == y.rank == 1:  # two vectors do not broadcast
        return inner(cx, x, y)
    products = Tensor(broadcast_shapes(cx, x.shape, y.shape))
    if products.shape is None:
        cx.multiply_adds_unknown(UNRANKED)
    else:
        cx.multiply_adds(*products.shape)
    return Tensor(reduction(cx, products, dim, 0).shape, shared_dtype(cx, x, y))


@TORCH.rule("aten.outer", "aten.ger")
def outer(cx: Context, self: Tensor, vec2: Tensor) -> Tensor:
    shape = (*shape_at_rank(cx, self, 1, "`self`"), *shape_at_rank(cx, vec2, 1, "`vec2`"))
    return Tensor(shape, promote_types(self.dtype, vec2.dtype))


@TORCH.rule("aten.addr")
def addr(cx: Context, self: Tensor, vec1: Tensor, vec2: Tensor) -> Tensor:
    product = outer(cx, vec1, vec2)
    require_broadcastable(cx, self.shape, product.shape, "`self`")
    cx.may_fail_on_contents()
    return product.with_dtype(promote_types(self.dtype, product.dtype))


@TORCH.rule("aten.kron")
def kron(cx: Context, self: Tensor, other: Tensor) -> Tensor:
    dtype = promote_types(self.dtype, other.dtype)
    if self.shape is None or other.shape is None:
        return Tensor(None, dtype)
    rank = max(len(self.shape), len(other.shape))
    pairs = zip(with_rank(self.shape, rank), with_rank(other.shape, rank))
    return Tensor([a * b for a, b in pairs], dtype)


@TORCH.rule("aten.linalg_cross", "aten.cross")
def cross(cx: Context, self: Tensor, other: Tensor, dim: Dim | None = -1) -> Tensor:
    """Without a dim, `cross` takes the first of size 3."""
    rank, dtype = self.rank or other.rank, shared_dtype(cx, self, other, lenient=True)
    cx.may_fail_on_contents()
    if self.shape is None or self.shape != other.shape or dim != -1 or self.shape[-1:] != (3,):
        cx.may_fail(OTHER_OPERANDS)
    if rank is None:
        return Tensor(None, dtype)
    a, b = (list(shape_at_rank(cx, each, rank, "`each operand`")) for each in (self, other))
    if isinstance(dim, int):
        axis = cx.normalize_axis(dim, rank)
        for shape in (a, b):
            cx.require_exactly(shape[axis], 3, f"dim {axis} of each operand")
            shape[axis] = 3
    return Tensor(broadcast_shapes(cx, tuple(a), tuple(b)), dtype)


@TORCH.rule("aten.chain_matmul", dtype_from="matrices")
def chain_matmul(cx: Context, matrices: Sequence[Tensor]) -> Tensor:
    cx.require_at_least(len(matrices), 1, "the number of matrices")
    shapes = [shape_at_rank(cx, each, 2, "`each matrix`") for each in matrices]
    if len(shapes) > 2:
        cx.multiply_adds_unknown("PyTorch chooses the order in which the matrices are multiplied")
    return Tensor(reduce(lambda a, b: gemm_shape(cx, a, b), shapes), shared_dtype(cx, *matrices))


@TORCH.rule("aten.linalg_multi_dot", dtype_from="tensors")
def multi_dot(cx: Context, tensors: Sequence[Tensor]) -> Tensor:
    """The first may be a row vector, and the last a column."""
    cx.require_at_least(len(tensors), 2, "the number of tensors")
    first, *middle, last = tensors
    if first.shape is None or last.shape is None:
        cx.give_up("the ranks of the first and the last tensor are not known")
    for end in (first, last):
        require_rank(cx, end, "tensors", 1, 2)
    row, column = first.with_shape(with_rank(first.shape, 2)), last.with_shape((*last.shape, 1)[:2])
    return chain_matmul(cx, [row, *middle, column]).with_shape(first.shape[:-1] + last.shape[1:])


@TORCH.rule("aten.bilinear", dtype_from="input1")
def bilinear(
    cx: Context, input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None
) -> Tensor:
    outputs, *features = shape_at_rank(cx, weight, 3, "`weight`")
    require_numel(cx, bias, outputs, "bias")
    rank = input1.rank or input2.rank
    if not rank:
        cx.give_up("the ranks of the inputs are not known")
    a, b = shape_at_rank(cx, input1, rank, "`input1`"), shape_at_rank(cx, input2, rank, "`input2`")
    cx.require_same_shape((a[-1], b[-1]), tuple(features), "the features of the inputs and weight")
    if cx.equal(dims.product(features), 0) is not False:
        cx.may_fail(MAYBE_EMPTY)
    cx.may_fail_on_contents()
    cx.multiply_adds(*b, outputs, a[-1] + 1)  # the weight by the first input, then by the second
    return input1.with_shape((*cx.require_same_shape(a[:-1], b[:-1], "the batches"), outputs))


@TORCH.rule("aten._trilinear", dtype_from="i1")
def trilinear(
    cx: Context,
    i1: Ranked,
    i2: Ranked,
    i3: Ranked,
    expand1: Sequence[int],
    expand2: Sequence[int],
    expand3: Sequence[int],
    sumdim: Sequence[int],
) -> Tensor:
    """Each operand gets new axes; their product is summed.

    The last operand to have an axis sizes it, and an axis that none has is empty.
    """
    rank = i1.rank + len(expand1)
    sizes: dict[int, Dim] = dict.fromkeys(range(rank), 0)
    for operand, expand in ((i1, expand1), (i2, expand2), (i3, expand3)):
        added = cx.normalize_axes(expand, rank)
        require_min_rank(cx, operand, "each operand", rank - len(added))
        sizes.update(zip((axis for axis in range(rank) if axis not in added), operand.shape))
    cx.may_fail(OTHER_OPERANDS)
    cx.multiply_adds_unknown(NOT_COUNTED)
    shape = tuple(sizes.values())
    return i1.with_shape(reduced(shape, cx.normalize_axes(sumdim, rank), False))


@TORCH.rule("aten.vander")
def vander(cx: Context, x: Tensor, N: Dim | None = None) -> Tensor:
    (count,) = shape_at_rank(cx, x, 1, "`x`")
    return Tensor((count, count if N is None else N), to_accumulator(x.dtype))


@TORCH.rule("aten.linalg_vander")
def linalg_vander(cx: Context, x: Tensor, N: Dim | None = None) -> Tensor:
    if x.shape is None:
        cx.may_fail(UNRANKED)
        return Tensor(None, to_accumulator(x.dtype))
    shape = x.shape or (1,)
    powers = shape[-1] if N is None else N
    cx.require_at_least(powers, 2, "the number of powers")
    return Tensor((*shape, powers), to_accumulator(x.dtype))
