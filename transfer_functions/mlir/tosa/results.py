"""What the TOSA rules share."""

from collections.abc import Iterable

from shapeinfer.rules import Context, Dim, DType, Tensor
from transfer_functions.mlir.op_parts import result_dtype


def names(words: str) -> list[str]:
    return [f"tosa.{word}" for word in words.split()]


def made(cx: Context, shape: Iterable[Dim] | None, index: int = 0) -> Tensor:
    """A result whose dtype the op does not derive: its type states it."""
    return Tensor(shape, result_dtype(cx, index))


def is_quantized(dtype: DType | None) -> bool:
    return dtype is not None and dtype.name.startswith("!quant.")


def requantized(cx: Context, result: Tensor) -> Tensor:
    """For an op that keeps the stored type, but may give it other scales or zero points."""
    declared = result_dtype(cx)
    differs = declared is not result.dtype and any(map(is_quantized, (declared, result.dtype)))
    return result.with_dtype(declared) if differs else result


def stored_alike(cx: Context, a: Tensor, b: Tensor, what: str) -> DType | None:
    """The dtype of two operands, whose scales may differ."""
    if is_quantized(a.dtype) or is_quantized(b.dtype):
        return a.dtype
    return cx.require_same_dtype(a.dtype, b.dtype, what=what)
