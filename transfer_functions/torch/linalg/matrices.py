"""A tensor seen as a batch of matrices, even if its rank is unknown."""

from typing import NamedTuple

from shapeinfer.rules import Context, Dim, DType, Shape, Tensor, dims, dtypes
from transfer_functions.common.unchecked import UNRANKED


class Matrices(NamedTuple):
    batch: Shape | None
    rows: Dim
    columns: Dim
    dtype: DType | None

    @property
    def diagonal(self) -> Dim:
        return dims.minimum(self.rows, self.columns)

    @property
    def tensor(self) -> Tensor:
        return self.each(self.rows, self.columns)

    @property
    def pivots(self) -> Tensor:
        return self.each(self.diagonal).with_dtype(dtypes.INT32)

    @property
    def info(self) -> Tensor:
        """LAPACK's error code for each matrix."""
        return Tensor(self.batch, dtypes.INT32)

    @property
    def nothing(self) -> Tensor:
        """What stands in for a result that was not asked for."""
        return Tensor((0,), self.dtype)

    def each(self, *sizes: Dim) -> Tensor:
        """A tensor with these sizes for each matrix."""
        return Tensor(None if self.batch is None else (*self.batch, *sizes), self.dtype)


def matrices(cx: Context, tensor: Tensor, name: str = "A") -> Matrices:
    cx.may_fail_on_contents()  # a matrix can be singular, or an iteration not converge
    if tensor.shape is None:
        cx.may_fail(UNRANKED)
        return Matrices(None, cx.unknown_size(), cx.unknown_size(), tensor.dtype)
    if len(tensor.shape) < 2:
        cx.fail(f"`{name}` must be a matrix or a batch of them, but is {tensor}")
    return Matrices(tensor.shape[:-2], tensor.shape[-2], tensor.shape[-1], tensor.dtype)


def square(cx: Context, tensor: Tensor, name: str = "A") -> Matrices:
    batch, rows, columns, dtype = matrices(cx, tensor, name)
    size = cx.require_equal(rows, columns, f"the rows and columns of `{name}`")
    return Matrices(batch, size, size, dtype)
