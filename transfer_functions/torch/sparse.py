"""Sparse tensors. A layout changes neither shape nor dtype, and we do not follow it."""

from shapeinfer.rules import Context, Tensor, dtypes
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import Code, Sizes, aten, shape_from
from transfer_functions.torch.promotion import chosen_dtype

_FORMATS = ("", ".sparse_dim", "_csr", "_csc", "_bsr", "_bsc")


@TORCH.rule(*(f"aten._to_sparse{format}" for format in _FORMATS), "aten._coalesce")
@TORCH.rule(*(f"aten.to_sparse{format}" for format in _FORMATS), "aten.coalesce", may_return="self")
def to_sparse(cx: Context, self: Tensor) -> Tensor:
    cx.may_fail("how a sparse tensor is stored is not followed")
    return self.without_data()


@TORCH.rule("aten.sparse_mask")
def sparse_mask(cx: Context, self: Tensor, mask: Tensor) -> Tensor:
    if self.shape is not None and mask.shape is not None:
        cx.require_same_shape(self.shape, mask.shape, "`self` and the mask")
    return to_sparse(cx, self)


@TORCH.rule("aten.sparse_coo_tensor.indices_size", "aten._sparse_coo_tensor_unsafe", views="values")
def from_coordinates(
    cx: Context, indices: Tensor, values: Tensor, size: Sizes, dtype: Code = None
) -> Tensor:
    cx.may_fail("how a sparse tensor is stored is not followed")
    return Tensor(shape_from(cx, size), chosen_dtype(cx, dtype, values.dtype))


@TORCH.rule(*aten("values _values"), views="self")
def values(cx: Context, self: Tensor) -> Tensor:
    """The rank depends on how many dims are dense."""
    cx.may_fail("how a sparse tensor is stored is not followed")
    return self.with_shape(None)


@TORCH.rule(*aten("indices _indices"), views="self")
def indices(cx: Context, self: Tensor) -> Tensor:
    cx.may_fail("how a sparse tensor is stored is not followed")
    return Tensor([cx.data_dependent(0, self.rank), cx.data_dependent()], dtypes.INT64)


@TORCH.rule(*aten("crow_indices col_indices ccol_indices row_indices"), views="self")
def compressed_indices(cx: Context, self: Tensor) -> Tensor:
    """Their rank depends on how many dims are batches, and they may have 32 bits or 64."""
    cx.may_fail("how a sparse tensor is stored is not followed")
    return Tensor(cause=cx.cause("data-dependent", "this depends on how the tensor is stored"))
