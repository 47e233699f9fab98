"""Sparse tensors. A layout changes neither shape nor dtype, and we do not follow it."""

from shapeinfer.rules import Context, Tensor, dtypes, rule
from transfer_functions.torch.arguments import aten

_FORMATS = ("", ".sparse_dim", "_csr", "_csc", "_bsr", "_bsc")


@rule(*(f"aten._to_sparse{format}" for format in _FORMATS), "aten._coalesce")
@rule(*(f"aten.to_sparse{format}" for format in _FORMATS), "aten.coalesce", may_return="self")
def to_sparse(cx: Context, self: Tensor) -> Tensor:
    cx.may_fail()
    return self.without_data()


@rule(*aten("values _values"), views="self")
def values(cx: Context, self: Tensor) -> Tensor:
    """The rank depends on how many dims are dense."""
    cx.may_fail()
    return self.with_shape(None)


@rule(*aten("indices _indices"), views="self")
def indices(cx: Context, self: Tensor) -> Tensor:
    cx.may_fail()
    return Tensor([cx.data_dependent(0, self.rank), cx.data_dependent()], dtypes.INT64)
