"""From what is known of a tensor to the constant that a fold writes."""

from math import prod
from typing import Any

from shapeinfer.dialects import ir
from shapeinfer.rules import Abstract, DType, FoldContext, Tensor, dtypes

LONGEST_LIST = 128  # as long as the pads of a tensor of the highest rank


def numbers_in(known: Abstract) -> Any:
    """The tensor's elements as an array, if they are all numbers; otherwise None."""
    data = known.data if isinstance(known, Tensor) else None
    array = None if data is None or data.unknown else data.at_hand()
    return None if array is None or array.dtype == object else array


def literal_of(array: Any, dtype: DType | None = None, *, signed: bool = False) -> ir.Literal:
    """With `signed`, its integers are spelled with their sign."""
    dtype = dtype or dtypes.named(array.dtype.name)
    element = f"si{dtype.bits}" if signed and dtype.kind == "int" else None
    return ir.Literal(ir.TensorType(ir.BUILTIN, array.shape, dtype, element=element), lambda: array)


def known_literal(known: Abstract, most: int, *, signed: bool = False) -> ir.Literal | None:
    """A tensor of up to so many elements, which are all numbers, as an attribute."""
    data = known.data if isinstance(known, Tensor) else None
    if data is None or prod(data.shape) > most or (array := numbers_in(known)) is None:
        return None
    return literal_of(array, data.dtype, signed=signed)


def most_in_text(cx: FoldContext) -> int:
    """The elements of a constant that is spelled out in MLIR, where each takes many bytes."""
    return max(cx.budget // 16, LONGEST_LIST)
