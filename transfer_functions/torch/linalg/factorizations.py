"""Factorizations of matrices, and what is read off them: inverses, determinants, spectra.

An op and its `_ex` or private form share a rule, whose further results the plain op drops.
"""

from shapeinfer.rules import NONE, Abstract, Context, Dim, Scalar, Tensor, dims, dtypes
from transfer_functions.common.broadcasting import broadcast_shapes
from transfer_functions.common.unchecked import OTHER_OPERANDS
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import aten
from transfer_functions.torch.linalg.matrices import matrices, square
from transfer_functions.torch.promotion import to_complex, to_real
from transfer_functions.torch.requirements import has_elements, is_empty

Results = tuple[Tensor, ...]


def _real(tensor: Tensor) -> Tensor:
    return tensor.with_dtype(to_real(tensor.dtype))


@TORCH.rule(
    *aten("""
    linalg_cholesky linalg_cholesky_ex cholesky_inverse inverse linalg_inv linalg_inv_ex
    matrix_exp linalg_matrix_exp matrix_power linalg_matrix_power
    """)
)
def of_square(cx: Context, A: Tensor) -> Results:
    a = square(cx, A)
    return a.tensor, a.info


@TORCH.rule("aten.cholesky")
def cholesky(cx: Context, self: Tensor) -> Tensor:
    if self.shape is not None and len(set(self.shape[-2:])) > 1 and not has_elements(cx, self):
        return self.with_shape(self.shape)
    return square(cx, self, "self").tensor


@TORCH.rule(*aten("det logdet linalg_det _linalg_det"))
def det(cx: Context, A: Tensor) -> Results:
    a = square(cx, A)
    return a.each(), a.tensor, a.pivots


@TORCH.rule(*aten("slogdet linalg_slogdet _linalg_slogdet"))
def slogdet(cx: Context, A: Tensor) -> Results:
    sign, *factors = det(cx, A)
    return sign, _real(sign), *factors


@TORCH.rule(*aten("linalg_eig linalg_eigvals _linalg_eigvals"))
def eig(cx: Context, A: Tensor) -> Results:
    a = square(cx, A.with_dtype(to_complex(A.dtype)))
    return a.each(a.rows), a.tensor


@TORCH.rule(*aten("linalg_eigh linalg_eigvalsh _linalg_eigh"), dtype_from=(None, "A"))
def eigh(cx: Context, A: Tensor, UPLO: Abstract = NONE, compute_v: bool = True) -> Results:
    a = square(cx, A)
    return _real(a.each(a.rows)), a.tensor if compute_v else a.nothing


@TORCH.rule("aten.linalg_svd", "prims.svd")
def linalg_svd(cx: Context, A: Tensor, full_matrices: Dim = 1) -> Results:
    a = matrices(cx, A)
    left, right = (dims.select(full_matrices, size, a.diagonal) for size in (a.rows, a.columns))
    return a.each(a.rows, left), _real(a.each(a.diagonal)), a.each(right, a.columns)


@TORCH.rule("aten._linalg_svd", dtype_from=("A", None, "A"))
def optional_svd(
    cx: Context, A: Tensor, full_matrices: Dim = 0, compute_uv: bool = True
) -> Results:
    left, values, right = linalg_svd(cx, A, full_matrices)
    return (left, values, right) if compute_uv else (A.with_shape([0]), values, A.with_shape([0]))


@TORCH.rule("aten.svd")
def svd(cx: Context, self: Tensor, some: Dim = 1, compute_uv: Dim = 1) -> Results:
    """`V` is not transposed. Factors that are not computed are full matrices of zeros."""
    left, values, right = linalg_svd(cx, self, 1 - some * compute_uv)
    v = matrices(cx, right)
    return left, values, v.each(v.columns, v.rows)


@TORCH.rule("aten.linalg_svdvals")
def svdvals(cx: Context, A: Tensor) -> Tensor:
    return linalg_svd(cx, A)[1]


@TORCH.rule("aten.qr")
def qr(cx: Context, self: Tensor, some: Dim = 1) -> Results:
    a = matrices(cx, self)
    inner = dims.select(some, a.diagonal, a.rows)
    return a.each(a.rows, inner), a.each(inner, a.columns)


@TORCH.rule("aten.linalg_qr", dtype_from="A")
def linalg_qr(cx: Context, A: Tensor, mode: str = "reduced") -> Results:
    if mode not in ("reduced", "complete", "r"):
        cx.fail(f"the mode must be `reduced`, `complete` or `r`, but is `{mode}`")
    q, r = qr(cx, A, int(mode != "complete"))
    return A.with_shape([0]) if mode == "r" else q, r


@TORCH.rule("aten.geqrf")
def geqrf(cx: Context, self: Tensor) -> Results:
    a = matrices(cx, self)
    return a.tensor, a.each(a.diagonal)


@TORCH.rule("aten.linalg_householder_product", "aten.orgqr")
def householder_product(cx: Context, input: Tensor) -> Tensor:
    a = matrices(cx, input, "input")
    cx.require_at_least(a.rows, a.columns, "the number of rows")
    cx.may_fail(OTHER_OPERANDS)
    return a.tensor


@TORCH.rule("aten.ormqr")
def ormqr(cx: Context, self: Tensor, tau: Abstract, other: Tensor) -> Tensor:
    cx.may_fail(OTHER_OPERANDS)
    return matrices(cx, other, "other").tensor


@TORCH.rule(*aten("linalg_lu_factor linalg_lu_factor_ex _lu_with_info"))
def lu_factor(cx: Context, A: Tensor) -> Results:
    a = matrices(cx, A)
    return a.tensor, a.pivots, a.info


@TORCH.rule("aten.linalg_ldl_factor", "aten.linalg_ldl_factor_ex")
def ldl_factor(cx: Context, A: Tensor) -> Results:
    return lu_factor(cx, square(cx, A).tensor)


@TORCH.rule("aten.linalg_lu", dtype_from="A")
def lu(cx: Context, A: Tensor, pivot: bool = True) -> Results:
    a = matrices(cx, A)
    permutation = a.each(a.rows, a.rows) if pivot else a.nothing
    return permutation, a.each(a.rows, a.diagonal), a.each(a.diagonal, a.columns)


@TORCH.rule("aten.lu_unpack", dtype_from="LU_data")
def lu_unpack(
    cx: Context,
    LU_data: Tensor,
    LU_pivots: Abstract,
    unpack_data: bool = True,
    unpack_pivots: bool = True,
) -> Results:
    permutation, *factors = lu(cx, LU_data, unpack_pivots)
    return permutation, *(factors if unpack_data else [LU_data.with_shape([0])] * 2)


def _tolerated(cx: Context, A: Tensor, options: tuple[object, ...]) -> Tensor:
    """The matrices, repeated for each of a batch of tolerances."""
    a = matrices(cx, A)
    tolerances = [each.shape for each in options if isinstance(each, Tensor)]
    if a.batch is None or None in tolerances:
        return A.with_shape(None)
    if not any(tolerances) or (empty := is_empty(cx, A)):
        return A
    if empty is None:
        return A.with_shape(None)
    return a._replace(batch=broadcast_shapes(cx, a.batch, *tolerances)).tensor


@TORCH.rule(
    *aten("""
    pinverse linalg_pinv linalg_pinv.atol_rtol_float linalg_pinv.atol_rtol_tensor
    linalg_pinv.rcond_tensor
    """),
    dtype_from="self",
)
def pinv(cx: Context, self: Tensor, *options: Tensor | Scalar | None) -> Tensor:
    a = matrices(cx, _tolerated(cx, self, options))
    return a.each(a.columns, a.rows)


@TORCH.rule(
    *aten("""
    linalg_matrix_rank linalg_matrix_rank.atol_rtol_float linalg_matrix_rank.atol_rtol_tensor
    linalg_matrix_rank.tol_tensor
    """),
    dtype_from=dtypes.INT64,
)
def matrix_rank(cx: Context, self: Tensor, *options: Tensor | Scalar | None) -> Tensor:
    return Tensor(matrices(cx, _tolerated(cx, self, options)).batch, dtypes.INT64)


@TORCH.rule("aten.linalg_cond", "aten.linalg_cond.p_str")
def cond(cx: Context, self: Tensor) -> Tensor:
    a = matrices(cx, self)
    if not cx.equal(a.rows, a.columns):
        cx.may_fail("some of its norms take only square matrices")
    return _real(a.each())
