"""Checks that the operands of products, layers and solvers have in common."""

from collections.abc import Sequence

from shapeinfer.rules import Context, Dim, DType, Ranked, Shape, Tensor, dims, dtypes
from transfer_functions.common.emptiness import may_fail_if_empty
from transfer_functions.common.ranks import shape_at_rank
from transfer_functions.common.unchecked import UNRANKED
from transfer_functions.torch.promotion import declared_dtype

_NARROW = (dtypes.INT8, dtypes.UINT8, dtypes.INT16)


def require_rank(cx: Context, tensor: Tensor, name: str, *ranks: int) -> None:
    if tensor.rank is None:
        cx.may_fail(UNRANKED)
    elif tensor.rank not in ranks:
        wanted = " or ".join(map(str, ranks))
        cx.fail(f"`{name}` must have rank {wanted}, but is {tensor}")


def require_min_rank(cx: Context, tensor: Ranked, name: str, least: int) -> None:
    if tensor.rank < least:
        cx.fail(f"`{name}` must have rank {least} or more, but is {tensor}")


def require_shape(cx: Context, tensor: Tensor | None, wanted: Shape, name: str) -> None:
    """An operand that is left out passes."""
    if tensor is not None and tensor.shape != wanted:
        shape = shape_at_rank(cx, tensor, len(wanted), f"`{name}`")
        for axis, (size, other) in enumerate(zip(shape, wanted)):
            cx.require_exactly(size, other, f"dim {axis} of `{name}`")


def require_numel(cx: Context, tensor: Tensor | None, wanted: Dim, name: str) -> None:
    if isinstance(tensor, Ranked):
        cx.require_exactly(tensor.numel, wanted, f"the number of elements of `{name}`")
    elif tensor is not None:
        cx.may_fail(UNRANKED)


def repeated(cx: Context, values: Sequence[Dim], count: int, name: str) -> Sequence[Dim]:
    """A list with an entry for each axis, where one entry stands for all."""
    if len(values) == 1:
        return tuple(values) * count
    if len(values) != count:
        cx.fail(f"`{name}` must have 1 or {count} entries, but has {len(values)}")
    return values


def is_empty(cx: Context, *tensors: Tensor) -> bool | None:
    """Whether one has no elements, for which many kernels skip their checks or bend their rules.

    Ask only where it makes a difference: a no may rest on a condition. None if we cannot tell.
    """
    flags = [dims.at_least(size, 1) for tensor in tensors for size in tensor.shape or ()]
    if False in map(cx.decide, flags):
        return True
    reason = f"the operands of `{cx.op_name}` are not empty"
    are_ranked = all(tensor.shape is not None for tensor in tensors)
    if are_ranked and all(cx.provided_filled(flag, reason) for flag in flags):
        return False
    for tensor in tensors:
        may_fail_if_empty(cx, tensor.shape)
    return None


def has_elements(cx: Context, *tensors: Tensor) -> bool:
    """Whether to check what PyTorch skips for empty operands. Ask only if something is left to."""
    return is_empty(cx, *tensors) is False


def shared_dtype(cx: Context, *tensors: Tensor | None, lenient: bool = False) -> DType | None:
    """The dtype of operands that are not promoted. If `lenient`, empty ones may differ."""
    given = [tensor for tensor in tensors if tensor is not None]
    found = {tensor.dtype for tensor in given}
    if len(found) == 1 and given[0].dtype and given[0].dtype.kind != "quantized":
        return given[0].dtype
    cx.may_fail_on_contents()
    # torch-mlir lets these ops take quantized operands, and accumulates in a wider type.
    if any(dtype and dtype.kind == "quantized" for dtype in found):
        return None
    if lenient and (None in found or not has_elements(cx, *given)):
        return None
    return cx.require_same_dtype(*(tensor.dtype for tensor in given), what="the operands")


def widened_dtype(cx: Context, a: Tensor, b: Tensor) -> DType | None:
    """torch-mlir adds up products of narrow integers in 32 bits, if the result is declared so."""
    if any(each.dtype and each.dtype not in _NARROW for each in (a, b)):
        return None
    declared = declared_dtype(cx)
    return declared if declared in (dtypes.INT32, dtypes.QINT32) else None


def is_half(dtype: DType | None) -> bool:
    return dtype is dtypes.FLOAT16 or dtype is dtypes.BFLOAT16


def accumulator(dtype: DType | None) -> DType | None:
    """The dtype in which kernels add up numbers of this one."""
    return dtypes.FLOAT32 if is_half(dtype) else dtype
