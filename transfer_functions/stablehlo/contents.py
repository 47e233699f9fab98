"""The elements of small tensors of integers, in which programs compute their shapes.

They are followed as Python lists. Most ops of an exported model are such, and numpy would cost
more to import than all of them do to solve.
"""

from collections.abc import Callable, Sequence
from itertools import product
from math import prod
from typing import Any

from shapeinfer.rules import Abstract, Dim, Tensor
from transfer_functions.common.elements import is_whole

FEW = 128  # as many as the pads of a tensor of the highest rank


def is_small(tensor: Tensor) -> bool:
    shape = tensor.static_shape
    return bool(tensor.dtype and is_whole(tensor.dtype) and shape is not None) and (
        prod(shape or ()) <= FEW
    )


def listed(tensor: Tensor) -> list[Any] | None:
    return tensor.elements_at_hand if tensor.data and is_small(tensor) else None


def numbers(known: Abstract) -> list[int] | None:
    """The elements, if each is a number."""
    if not (isinstance(known, Tensor) and known.data) or known.data.unknown:
        return None
    elements = listed(known)
    is_constant = elements is not None and all(isinstance(each, int) for each in elements)
    return elements if is_constant else None


def holding(result: Tensor, elements: Sequence[Any] | None, *sources: Tensor) -> Tensor:
    """`result` with these elements. If all `sources` hold run-time numbers alone, so does it."""
    if elements is None or result.dtype is None or any(each is None for each in elements):
        return result
    made = Tensor.of(elements, result.dtype, result.static_shape)
    if made.data and sources:
        made.data.unknown = all(each.data and each.data.unknown for each in sources)
    return made


def picked(
    result: Tensor, source: Tensor, place: Callable[[tuple[int, ...]], Sequence[int]]
) -> Tensor:
    """`result`, whose element at an index is that of `source` at `place(index)`."""
    if not (source.data and is_small(result)) or (elements := listed(source)) is None:
        return result
    sizes: Any = source.shape
    strides = [prod(sizes[axis + 1 :]) for axis in range(len(sizes))]
    indices = product(*map(range, result.static_shape or ()))
    offsets = (sum(map(int.__mul__, place(index), strides)) for index in indices)
    return holding(result, [elements[offset] for offset in offsets], source)


def mapped(result: Tensor, function: Callable[..., Dim | None], *operands: Tensor) -> Tensor:
    """`result`, elementwise. An operand may be a scalar.

    Arithmetic on numbers that only a run gives could overflow, and so would say nothing.
    """
    for each in operands:
        if each.data is None or each.data.unknown:
            return result
    if not is_small(result):
        return result
    count, columns = prod(result.static_shape or ()), []
    for each in operands:
        if (elements := listed(each)) is None or len(elements) not in (1, count):
            return result
        columns.append(
            [+n if type(n) is bool else n for n in elements]
            * (count // len(elements) if elements else 0)
        )
    return holding(result, list(map(function, *columns)))
