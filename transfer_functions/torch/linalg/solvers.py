"""Systems of linear equations. The batches of their two sides broadcast."""

from collections.abc import Sequence

from shapeinfer.rules import NONE, Abstract, Context, Dim, Ranked, Tensor, dims, dtypes
from transfer_functions.common.broadcasting import broadcast_shapes
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import aten
from transfer_functions.torch.linalg.matrices import Matrices, matrices, square
from transfer_functions.torch.promotion import to_real
from transfer_functions.torch.requirements import require_min_rank

Results = tuple[Tensor, ...]


def _solution(cx: Context, A: Tensor, B: Tensor, left: Dim = 1) -> Matrices:
    """Of `AX = B`, or unless `left` of `XA = B`."""
    a, b = square(cx, A), matrices(cx, B, "B")
    cx.require_equal(a.rows, dims.select(left, b.rows, b.columns), "the sizes of `A` and `B`")
    return Matrices(broadcast_shapes(cx, a.batch, b.batch), b.rows, b.columns, a.dtype)


def _holds_vectors(cx: Context, A: Tensor, B: Tensor) -> bool | None:
    """`B` is one vector, or else is taken for a batch of them if its shape allows."""
    if B.rank == 1:
        return True
    if A.shape is None or B.shape is None:
        return None
    if len(B.shape) != len(A.shape) - 1:
        return False
    same = set(map(cx.equal, A.shape, B.shape))
    return False if False in same else None if None in same else True


def _as_columns(B: Tensor) -> Tensor:
    return B.with_shape((*(B.shape or ()), 1))


@TORCH.rule(*aten("linalg_solve linalg_solve_ex _linalg_solve_ex"))
def solve(cx: Context, A: Tensor, B: Tensor, left: Dim = 1) -> Results:
    a, vectors = square(cx, A), _holds_vectors(cx, A, B)
    if vectors is None:
        solution = B.with_shape(None)
    elif vectors:
        x = _solution(cx, A, _as_columns(B), left)
        solution = x.each(x.rows)
    else:
        solution = _solution(cx, A, B, left).tensor
    factors = (a.tensor, a.pivots) if len(cx.result_types) > 2 else ()
    return solution, *factors, a.info


@TORCH.rule("aten.linalg_solve_triangular")
def solve_triangular(
    cx: Context, self: Tensor, B: Tensor, upper: Abstract, left: Dim = 1
) -> Tensor:
    return _solution(cx, self, B, left).tensor


@TORCH.rule(*aten("triangular_solve cholesky_solve _cholesky_solve_helper lu_solve"))
def solve_reversed(cx: Context, self: Tensor, A: Tensor) -> Results:
    """The older solvers take `B` first. `triangular_solve` also returns `A`, broadcast."""
    x = _solution(cx, A, self)
    return x.tensor, x.each(x.rows, x.rows)


@TORCH.rule("aten.linalg_lu_solve")
def lu_solve(cx: Context, LU: Tensor, pivots: Abstract, B: Tensor, left: Dim = 1) -> Tensor:
    return _solution(cx, LU, B, left).tensor


@TORCH.rule("aten.linalg_ldl_solve")
def ldl_solve(cx: Context, LD: Tensor, pivots: Abstract, B: Tensor) -> Tensor:
    return _solution(cx, LD, B).tensor


@TORCH.rule("aten.linalg_lstsq", dtype_from=("self", None, dtypes.INT64))
def lstsq(
    cx: Context, self: Tensor, b: Tensor, rcond: Abstract = NONE, driver: str = "gelsy"
) -> Results:
    """What a driver does not compute is empty. The default is the CPU's."""
    a, vectors, driver = matrices(cx, self), _holds_vectors(cx, self, b), driver.lower()
    real = Tensor((0,), to_real(self.dtype))
    rank = Tensor((0,) if driver == "gels" else a.batch, dtypes.INT64)
    values = real.with_shape(a.each(a.diagonal).shape) if driver in ("gelsd", "gelss") else real
    # Residuals need more equations than unknowns, and from some drivers a full rank too.
    residuals = real if driver == "gelsy" or cx.proves(dims.at_least(a.columns, a.rows)) else None
    if vectors is None:
        return self.with_shape(None), residuals or real.with_shape(None), rank, values
    sides = matrices(cx, _as_columns(b) if vectors else b, "b")
    cx.require_equal(a.rows, sides.rows, "the rows of `self` and `b`")
    x = a._replace(batch=broadcast_shapes(cx, a.batch, sides.batch))
    if driver == "gels" and cx.proves(dims.less(a.columns, a.rows)):
        residuals = real.with_shape(x.each(sides.columns).shape)
    elif residuals is None and x.batch == ():
        residuals = real.with_shape([cx.data_dependent(0, sides.columns)])
    solution = x.each(a.columns) if vectors else x.each(a.columns, sides.columns)
    return solution, residuals or real.with_shape(None), rank, values


@TORCH.rule("aten.linalg_tensorinv", dtype_from="self", rank_from="self")
def tensorinv(cx: Context, self: Ranked, ind: int = 2) -> Tensor:
    cx.require_at_least(ind, 1, "`ind`")
    require_min_rank(cx, self, "self", ind)
    rows, columns = self.shape[:ind], self.shape[ind:]
    square(cx, self.with_shape((dims.product(rows), dims.product(columns))), "self")
    return self.with_shape((*columns, *rows))


@TORCH.rule("aten.linalg_tensorsolve", dtype_from="self")
def tensorsolve(cx: Context, self: Ranked, other: Ranked, axes: Sequence[int] = ()) -> Tensor:
    """The axes are first moved to the end."""
    require_min_rank(cx, self, "self", other.rank)
    moved = cx.normalize_axes(axes, self.rank)
    order = [*(axis for axis in range(self.rank) if axis not in moved), *moved]
    shape = [self.shape[axis] for axis in order[other.rank :]]
    cx.require_equal(dims.product(shape), other.numel, "the numbers of unknowns and equations")
    cx.require_equal(self.numel, other.numel * other.numel, "the size of the system")
    cx.may_fail_on_contents()
    return self.with_shape(shape)
