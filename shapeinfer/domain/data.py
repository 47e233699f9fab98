"""The elements of a tensor, computed by numpy when someone asks for them.

An array of Python objects holds sizes and ratios among its numbers. A splat is an array whose
strides are all 0, so it costs nothing whatever its shape.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from math import prod
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from shapeinfer import limits
from shapeinfer.ir import DType, InputError
from shapeinfer.lazy import np
from shapeinfer.symbolic import Ratio
from shapeinfer.symbolic.dims import is_symbolic

if TYPE_CHECKING:
    from numpy.typing import NDArray

Array: TypeAlias = "NDArray[Any]"

# What a function does with elements: needs numbers, only moves them, or takes them one by one.
Style = Literal["computes", "moves", "maps"]

budget: ContextVar[int] = ContextVar("budget", default=limits.CONSTANT_ELEMENTS)


class Data:
    __slots__ = (
        "_array", "_compute", "_listed", "_operands", "_style", "_symbolic", "dtype", "listing",
        "shape", "symbolic", "too_symbolic", "unknown", "uses",
    )  # fmt: skip

    def __init__(
        self,
        shape: tuple[int, ...],
        dtype: DType,
        compute: Callable[..., Any],
        operands: Sequence[Data] = (),
        style: Style = "computes",
        symbolic: Callable[..., Any] | None = None,
    ) -> None:
        self.shape, self.dtype = shape, dtype
        self._compute: Callable[..., Any] | None = compute
        self._operands, self._style, self._symbolic = operands, style, symbolic
        self._array: Array | None = None
        # Whether it rests on contents that only a run gives. Such data is not worth folding.
        self.unknown: bool = any(operand.unknown for operand in operands)
        self.symbolic: bool = any(operand.symbolic for operand in operands)  # may hold symbols
        self.too_symbolic = False  # whether it was asked for, and had too many expressions
        self.uses = 0  # how often the elements have been read, or built on
        for operand in operands:
            operand.uses += 1
        # Gives the same elements without numpy, whose import costs more than most shapes do.
        self.listing: Callable[[], Sequence[Any] | None] | None = None
        self._listed: Sequence[Any] | None = None

    @classmethod
    def of(cls, shape: tuple[int, ...], dtype: DType, elements: Sequence[object]) -> Data:
        data = cls(shape, dtype, lambda: objects(elements).reshape(shape))
        data.symbolic = any(map(is_symbolic, elements))
        data.listing = lambda: elements
        return data

    @property
    def listed(self) -> Sequence[Any] | None:
        """The elements in row-major order, if they are integers or sizes and need no numpy."""
        self.uses += 1
        if self.listing:
            self._listed, self.listing = self._as_held(self.listing()), None
        return self._listed

    def _as_held(self, elements: Sequence[Any] | None) -> Sequence[Any] | None:
        is_whole = self.dtype.is_integer or self.dtype.kind == "bool"
        if elements is None or not is_whole or len(elements) != prod(self.shape):
            return None
        low, high = self.dtype.limits
        numbers = [each for each in elements if not is_symbolic(each) or isinstance(each, Ratio)]
        if not all(isinstance(each, int) and low <= each <= high for each in numbers):
            return None
        if len(numbers) < len(elements):
            return elements
        return list(map(int if self.dtype.is_integer else bool, elements))

    @property
    def is_settled_constant(self) -> bool:
        return self._compute is None and (self._array is None or self._array.dtype != object)

    @property
    def has_failed(self) -> bool:
        """Whether the elements were asked for in vain."""
        return self._compute is None and self._array is None

    def get(self) -> Array | None:
        """The elements; None if they are over the budget, or cannot be computed after all."""
        self.uses += 1
        pending = [self]  # not recursion: a chain of constants can be of any length
        while pending:
            data = pending[-1]
            waiting = [each for each in data._operands if each._compute is not None]
            if waiting:
                pending += waiting
                continue
            pending.pop()
            if data._compute is not None:
                data._array = data._evaluate(data._compute)
                data._compute, data._operands, data._symbolic = None, (), None
                data.symbolic = data._array is not None and data._array.dtype == object
        return self._array

    def at_hand(self) -> Array | None:
        """As `get`, for a caller that can do without: a missing data file is no error."""
        try:
            return self.get()
        except InputError:
            return None

    def _evaluate(self, compute: Callable[..., Any]) -> Array | None:
        arrays = [operand._array for operand in self._operands if operand._array is not None]
        if len(arrays) < len(self._operands):
            return None
        count = prod(self.shape)
        if self._style == "maps":
            arrays = [compact(array) for array in arrays]
            count = prod(np.broadcast_shapes(*(array.shape for array in arrays)))
        elif self._style == "moves" and len(arrays) == 1 and is_splat(arrays[0]):
            return np.broadcast_to(compact(arrays[0]).reshape(()), self.shape)
        elif arrays:
            count = max(count, *(array.size for array in arrays))
        if arrays and count > budget.get():
            return None
        if any(array.dtype == object for array in arrays):
            if count > limits.SYMBOLIC_ELEMENTS and self._style != "moves":
                self.too_symbolic = self._symbolic is not None
                return None
            if self._style != "moves":
                if self._symbolic is None:
                    return None
                compute = self._symbolic
                if self._style == "maps":
                    compute = np.frompyfunc(compute, len(arrays), 1)
                arrays = [array.astype(object) for array in arrays]
        try:
            with np.errstate(all="ignore"):
                return self._fitted(compute(*arrays))
        except (ArithmeticError, IndexError, TypeError, ValueError):
            return None  # a run would fail here, or the symbols do not allow it

    def _fitted(self, result: Any) -> Array | None:
        """The result in the op's own dtype and shape."""
        if result is None:
            return None
        array = objects([result]).reshape(()) if is_symbolic(result) else np.asarray(result)
        if self._style != "maps" and array.shape != self.shape:
            return None
        stored = compact(array)
        if stored.dtype == object:
            if any(element is None for element in stored.flat):
                return None
            if any(map(is_symbolic, stored.flat)):
                return np.broadcast_to(array, self.shape)
            stored = np.array(stored.tolist()).reshape(stored.shape)
        name = self.dtype.numpy_name
        if name is None:
            return None
        stored = stored.astype(name, copy=False)
        return stored if stored.shape == self.shape else np.broadcast_to(stored, self.shape)


def objects(elements: Sequence[object]) -> Array:
    """A flat array of exactly these Python objects."""
    return np.fromiter(elements, dtype=object, count=len(elements))


def compact(array: Array) -> Array:
    """The array with each broadcast axis cut to one element."""
    if 0 not in array.strides:
        return array
    return array[tuple(slice(None) if stride else slice(1) for stride in array.strides)]


def is_splat(array: Array) -> bool:
    return compact(array).size == 1
