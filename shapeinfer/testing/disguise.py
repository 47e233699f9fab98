"""Turns the arguments of a real call into what a rule might be told of them."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from math import inf, prod
from typing import Any

import numpy as np
from hypothesis import strategies as st

from shapeinfer.domain import Abstract, Items, Scalar, Tensor, abstract
from shapeinfer.domain.data import Data
from shapeinfer.ir import Cause, DType, dtypes
from shapeinfer.symbolic import Dim, dims

SMALL = 8  # the elements of an integer tensor up to this size may be symbols
_INPUT = Cause("input", None, "a hidden number")
_HIDDEN = Cause("untyped-argument", None, "a hidden rank or dtype")


def is_array(value: object) -> bool:
    return hasattr(value, "shape") and hasattr(value, "dtype")


def dtype_of(array: Any) -> DType:
    """Of a numpy array, or of a tensor whose dtype prints as `library.name`."""
    if getattr(array.dtype, "kind", "") in ("U", "S"):
        return dtypes.STRING
    return dtypes.named(str(array.dtype).rpartition(".")[2])


def contents_of(array: Any) -> Any:
    """A numpy array; None where numpy cannot hold the elements."""
    name = dtype_of(array).numpy_name
    with suppress(RuntimeError, TypeError, ValueError):
        return np.array(array.tolist(), name).reshape(tuple(array.shape)) if name else None


def in_full(value: Any, *, contents: bool = True) -> Abstract:
    if isinstance(value, list | tuple):
        return Items.of(in_full(item, contents=contents) for item in value)
    if not is_array(value):
        return abstract(value)
    shape, dtype = tuple(value.shape), dtype_of(value)
    array = contents_of(value) if contents else None
    return Tensor(shape, dtype, None if array is None else Data(shape, dtype, lambda: array))


class Disguise:
    """Hides some sizes, integers, ranks, dtypes and contents. `truth` holds each symbol's value."""

    def __init__(self, data: st.DataObject) -> None:
        self._random = data.draw(st.randoms(use_true_random=True), label="what to hide")
        self._rate = self._random.choice([0.15, 0.5, 1.0])
        self._numbers = self._random.random() < 0.4  # most rules give up on a hidden axis
        self._types = self._random.random() < 0.3
        self.truth: dict[Any, int] = {}
        self.sizes: list[Any] = []  # the symbols that stand for sizes, and so can be varied

    def _often(self, rate: float) -> bool:
        return self._random.random() < rate

    def _number(self, number: int, low: float) -> Dim:
        if not self._often(self._rate if low == 0 else self._rate / 2):
            return number
        equal = [symbol for symbol, value in self.truth.items() if value == number]
        if equal and self._often(0.6):
            made = self._random.choice(equal)
        else:
            least = 0 if number >= 0 and self._often(0.5) else low
            made = dims.symbol(f"s{len(self.truth)}", least, inf, _INPUT)
            self.truth[made] = number
        if low == 0 and made not in self.sizes:
            self.sizes.append(made)
        return made  # type: ignore[no-any-return]

    def of(self, value: Any) -> Abstract:
        if isinstance(value, list | tuple):
            return Items.of(map(self.of, value))
        if type(value) is int and self._numbers and abs(value) < 2**31:
            return Scalar("int", self._number(value, -inf))
        return self._tensor(value) if is_array(value) else abstract(value)

    def _tensor(self, array: Any) -> Abstract:
        shape, dtype = tuple(array.shape), dtype_of(array)
        if dtype.is_integer and len(shape) <= 1 and 0 < prod(shape) <= SMALL and self._often(0.8):
            numbers = array.reshape(-1).tolist()
            if self._numbers and dtype is dtypes.INT64:
                numbers = [n if abs(n) >= 2**31 else self._number(n, -inf) for n in numbers]
            return Tensor.of(numbers, dtype, shape)
        sizes = None if self._types and self._often(0.4) else [self._number(n, 0) for n in shape]
        if self._types and self._often(0.3):
            return Tensor(sizes, None, None, _HIDDEN)
        if sizes == list(shape) and self._often(0.5):
            return in_full(array)
        hidden = Tensor(sizes, dtype, None, _HIDDEN if sizes is None else None)
        known = contents_of(array) if dtype.is_integer and prod(shape) else None
        if known is None or self._often(0.3):
            return hidden
        # At other sizes, some of the elements are left out.
        return hidden.between(int(known.min()), int(known.max()), attained=sizes == list(shape))

    def other_truth(self) -> dict[Any, int]:
        """Another value for some of the sizes."""
        changed = (symbol for symbol in self.sizes if self._often(0.6))
        return self.truth | {symbol: self._random.randint(0, 7) for symbol in changed}


def realized(value: Any, told: Abstract, truth: Mapping[Any, int]) -> Any:
    """An argument like `value` of which `told` is true, for these values of the symbols.

    Raises `ValueError` if there is nothing to fill a tensor with.
    """
    if isinstance(told, Items):
        items = zip(value, told.items or ())
        return type(value)(realized(item, each, truth) for item, each in items)
    if isinstance(told, Scalar) and dims.is_symbolic(told.value):
        return truth[told.value]
    if not isinstance(told, Tensor) or told.shape is None:
        return value
    if told.data and any(map(dims.is_symbolic, elements := told.elements or ())):
        flat = value.reshape(-1) + 0
        for index, element in enumerate(elements):
            flat[index] = truth.get(element, element)
        return flat.reshape(told.shape)
    shape = tuple(truth.get(size, size) for size in told.shape)
    if shape == tuple(value.shape):
        return value
    count, have = int(dims.product(shape)), prod(value.shape)  # type: ignore[arg-type]
    if count and not have:
        raise ValueError("an empty tensor cannot be enlarged")
    return value.reshape(-1)[[n % have for n in range(count)] or slice(0)].reshape(shape)
