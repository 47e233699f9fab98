"""Norms of vectors and matrices, distances, and covariances."""

from collections.abc import Sequence
from math import inf

from shapeinfer.rules import NONE, Abstract, Context, Dim, Ranked, Scalar, Tensor, dims
from transfer_functions.common.broadcasting import broadcast_shapes
from transfer_functions.common.ranks import shape_at_rank
from transfer_functions.common.unchecked import MAYBE_EMPTY, OTHER_OPERANDS
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import Code, aten, checked_axis
from transfer_functions.torch.linalg.matrices import matrices
from transfer_functions.torch.linalg.products import matmul
from transfer_functions.torch.promotion import (
    chosen_dtype,
    promote_types,
    result_type,
    to_float,
    to_real,
)
from transfer_functions.torch.reductions import Axes, reduction
from transfer_functions.torch.requirements import require_rank


@TORCH.rule(
    *aten("""
    linalg_vector_norm linalg__powsum linalg_norm linalg_norm.ord_str norm.Scalar
    norm.ScalarOpt_dim norm.ScalarOpt_dim_dtype
    """)
)
def norm(
    cx: Context,
    self: Tensor,
    ord: Abstract = NONE,
    dim: Axes = None,
    keepdim: Dim = 0,
    dtype: Code = None,
) -> Tensor:
    cx.may_fail_on_contents()
    is_positive = (
        isinstance(ord, Scalar) and isinstance(ord.value, int | float) and 0 <= ord.value < inf
    )
    if not (ord == NONE or is_positive):
        cx.may_fail("some of its orders need an element to reduce")
    shape = reduction(cx, self, dim, keepdim).shape
    given = chosen_dtype(cx, dtype, self.dtype)
    # Most refuse integers, but a sum of the powers of none of them is widened.
    return Tensor(shape, to_real(given) if given and (given.is_float or given.is_complex) else None)


@TORCH.rule("aten.norm.ScalarOpt_dtype")
def norm_in_dtype(cx: Context, self: Tensor, p: Abstract = NONE, dtype: Code = None) -> Tensor:
    return norm(cx, self, dtype=dtype)


@TORCH.rule("aten.linalg_matrix_norm", "aten.linalg_matrix_norm.str_ord")
def matrix_norm(
    cx: Context,
    self: Tensor,
    ord: Abstract = NONE,
    dim: Axes = (-2, -1),
    keepdim: Dim = 0,
    dtype: Code = None,
) -> Tensor:
    matrices(cx, self, "self")
    if isinstance(dim, Sequence):
        cx.require_exactly(len(dim), 2, "the number of dims")
    return norm(cx, self, ord, dim, keepdim, dtype)


@TORCH.rule("aten.frobenius_norm.dim", "aten.nuclear_norm.dim")
def norm_of_dims(cx: Context, self: Tensor, dim: Axes, keepdim: Dim = 0) -> Tensor:
    return norm(cx, self, NONE, dim, keepdim)


@TORCH.rule("aten.nuclear_norm")
def nuclear_norm(cx: Context, self: Tensor, keepdim: Dim = 0) -> Tensor:
    return matrix_norm(cx, self, keepdim=keepdim)


@TORCH.rule("aten.renorm")
def renorm(cx: Context, self: Tensor, p: Abstract, dim: Dim) -> Tensor:
    checked_axis(cx, matrices(cx, self, "self").tensor, dim)
    return self.with_shape(self.shape)


@TORCH.rule("aten.dist")
def dist(cx: Context, self: Tensor, other: Tensor) -> Tensor:
    broadcast_shapes(cx, self.shape, other.shape)
    cx.may_fail(MAYBE_EMPTY)
    return Tensor((), to_real(result_type(self, other)))


@TORCH.rule("aten.cdist", "aten._cdist_forward")
def cdist(cx: Context, x1: Tensor, x2: Tensor) -> Tensor:
    a, b = matrices(cx, x1, "x1"), matrices(cx, x2, "x2")
    cx.require_equal(a.columns, b.columns, "the columns of `x1` and `x2`")
    return a._replace(batch=broadcast_shapes(cx, a.batch, b.batch)).each(a.rows, b.rows)


@TORCH.rule("aten._euclidean_dist")
def euclidean_dist(cx: Context, x1: Tensor, x2: Tensor) -> Tensor:
    """It is a matrix product, so `x1` may be a single point."""
    b = matrices(cx, x2, "x2")
    return matmul(cx, x1, b.each(b.columns, b.rows))


@TORCH.rule("aten.pdist", "aten._pdist_forward")
def pdist(cx: Context, self: Tensor) -> Tensor:
    points = shape_at_rank(cx, self, 2, "`self`")[0]
    cx.may_fail_on_contents()
    return self.with_shape((points * (points - 1) // 2,))


@TORCH.rule("aten.pairwise_distance")
def pairwise_distance(
    cx: Context, x1: Tensor, x2: Tensor, p: Abstract = NONE, eps: Abstract = NONE, keepdim: Dim = 0
) -> Tensor:
    gaps = Tensor(broadcast_shapes(cx, x1.shape, x2.shape), to_float(result_type(x1, x2)))
    return norm(cx, gaps, p, -1, keepdim)


@TORCH.rule("aten.cosine_similarity")
def cosine_similarity(cx: Context, x1: Tensor, x2: Tensor, dim: Dim = 1) -> Tensor:
    return norm(cx, Tensor(broadcast_shapes(cx, x1.shape, x2.shape), result_type(x1, x2)), dim=dim)


@TORCH.rule("aten.cov", "aten.corrcoef")
def cov(
    cx: Context,
    self: Tensor,
    correction: Abstract = NONE,
    fweights: Abstract = NONE,
    aweights: Tensor | None = None,
) -> Tensor:
    """The matrix of a single variable is squeezed."""
    require_rank(cx, self, "self", 0, 1, 2)
    cx.may_fail(OTHER_OPERANDS)
    result = Tensor(None, to_float(promote_types(self.dtype, (aweights or self).dtype)))
    if not isinstance(self, Ranked):
        return result
    variables = dims.product(self.shape[:-1])
    single = cx.equal(variables, 1)
    return result if single is None else result.with_shape(() if single else (variables,) * 2)
