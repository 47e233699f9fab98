"""The bytes that a value takes."""

from __future__ import annotations

from shapeinfer.analyses.amounts import UncountedError, total
from shapeinfer.domain import Abstract, Items, Maybe, Ranked, Tensor, Tuple, Unknown
from shapeinfer.domain.values import is_varying
from shapeinfer.ir import Cause, DType, Op, dtypes
from shapeinfer.symbolic import Dim, dims


def bytes_of(count: Dim, dtype: DType, op: Op | None) -> Dim:
    """Of so many elements. A bool takes a byte, and other narrow types are packed."""
    if not dtype.bits:
        what = "a string" if dtype is dtypes.STRING else f"an element of `{dtype.name}`"
        raise UncountedError(Cause("unknown-operand", op, f"the bytes of {what} cannot be told"))
    bits = 8 if dtype is dtypes.BOOL else dtype.bits
    return count * (bits // 8) if bits % 8 == 0 else dims.ceil_div(count * bits, 8)


def bytes_in(known: Abstract, op: Op | None) -> Dim:
    """Of the tensors in a value, which this op makes."""
    if isinstance(known, Ranked) and known.dtype:
        return bytes_of(known.numel, known.dtype, op)
    if isinstance(known, Items | Tuple) and known.items is not None:
        return total(bytes_in(item, op) for item in known.items)
    if isinstance(known, Items):
        return _of_alike(known, op)
    if isinstance(known, Maybe) and bytes_in(known.value, op) != 0:
        raise UncountedError(Cause("data-dependent", op, "a tensor may be absent"))
    if isinstance(known, Tensor | Unknown):
        unknown = Cause("unknown-operand", op, "the type of a tensor cannot be told")
        raise UncountedError(known.cause or unknown)
    return 0


def _of_alike(items: Items, op: Op | None) -> Dim:
    element = items.element or Unknown()
    if not (isinstance(element, Ranked) and any(map(is_varying, element.shape))):
        return items.length * bytes_in(element, op)
    axis, *others = (at for at, size in enumerate(element.shape) if is_varying(size))
    if others or (length := items.total(axis)) is None:
        raise UncountedError(Cause("disagreement", op, "the items of a list differ"))
    shape = (*element.shape[:axis], length, *element.shape[axis + 1 :])
    return bytes_in(element.with_shape(shape), op)
