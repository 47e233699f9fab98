"""From what is known of a tensor to the constant that a fold writes."""

from typing import Any

from shapeinfer.dialects import ir
from shapeinfer.rules import Abstract, Tensor, dtypes


def numbers_in(known: Abstract) -> Any:
    """The tensor's elements as an array, if they are all numbers; otherwise None."""
    data = known.data if isinstance(known, Tensor) else None
    array = None if data is None or data.unknown else data.at_hand()
    return None if array is None or array.dtype == object else array


def literal_of(array: Any, *, signed: bool = False) -> ir.Literal:
    """With `signed`, its integers are spelled with their sign."""
    dtype = dtypes.named(array.dtype.name)
    element = f"si{dtype.bits}" if signed and dtype.kind == "int" else None
    return ir.Literal(ir.TensorType(ir.BUILTIN, array.shape, dtype, element=element), lambda: array)


def known_vector(known: Abstract, longest: int, *, signed: bool = False) -> ir.Literal | None:
    """A scalar or a short vector whose elements are all numbers, as an attribute."""
    data = known.data if isinstance(known, Tensor) else None
    if data is None or len(data.shape) > 1 or sum(data.shape) > longest:
        return None
    array = numbers_in(known)
    if array is None:
        return None
    element = f"si{data.dtype.bits}" if signed and data.dtype.kind == "int" else None
    type = ir.TensorType(ir.BUILTIN, data.shape, data.dtype, element=element)
    return ir.Literal(type, lambda: array)
