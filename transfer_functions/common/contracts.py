"""The contracts that know no dialect."""

from shapeinfer.dialects import ir
from transfer_functions.common import COMMON


@COMMON.contract("ranked")
def has_rank(type: ir.TensorType) -> str | None:
    return "a tensor without a rank" if type.shape is None else None


@COMMON.contract("ranked")
def has_dtype(type: ir.TensorType) -> str | None:
    return None if type.dtype or type.element else "a tensor without a dtype"


@COMMON.contract("static", extends="ranked")
def has_fixed_sizes(type: ir.TensorType) -> str | None:
    return None if type.shape is None or type.is_static else "a size that is not a number"
