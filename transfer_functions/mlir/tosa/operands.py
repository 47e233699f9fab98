"""What the TOSA rules share."""

from collections.abc import Iterable

from shapeinfer.rules import Context, Dim, Shape, Tensor
from transfer_functions.mlir.operands import result_dtype


def names(words: str) -> list[str]:
    return [f"tosa.{word}" for word in words.split()]


def sizes(cx: Context, tensor: Tensor, rank: int, what: str) -> Shape:
    """The shape of an operand to which the op allows only one rank."""
    if tensor.shape is None:
        cx.may_fail()
        return cx.unknown_shape(rank)
    cx.require_exactly(len(tensor.shape), rank, f"the rank of {what}")
    return tensor.shape


def made(cx: Context, shape: Iterable[Dim] | None, index: int = 0) -> Tensor:
    """A result whose dtype the op does not derive: its type states it."""
    return Tensor(shape, result_dtype(cx, index))
