"""Which tensors a fold may turn into constants."""

from shapeinfer.dialects import ir
from shapeinfer.rules import Abstract, Tensor


def known_vector(known: Abstract, longest: int, *, signed: bool = False) -> ir.Literal | None:
    """A scalar or a short vector whose elements are all numbers, as an attribute.

    With `signed`, its integers are spelled with their sign.
    """
    data = known.data if isinstance(known, Tensor) else None
    if data is None or data.unknown or len(data.shape) > 1 or sum(data.shape) > longest:
        return None
    array, dtype = data.at_hand(), data.dtype
    if array is None or array.dtype == object:
        return None
    element = f"si{dtype.bits}" if signed and dtype.kind == "int" else None
    return ir.Literal(ir.TensorType(ir.BUILTIN, data.shape, dtype, element=element), lambda: array)
