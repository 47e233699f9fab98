"""Meet: what holds of a value of which two things are true."""

from __future__ import annotations

from collections.abc import Callable

from shapeinfer.domain.values import Tensor
from shapeinfer.symbolic import Dim


def meet(a: Tensor, b: Tensor, equate: Callable[[Dim, Dim], Dim | None]) -> Tensor | None:
    """None if no tensor is both. `equate` does the same for two sizes, and may learn from it."""
    if a.dtype and b.dtype and a.dtype is not b.dtype:
        return None
    shape = b.shape if a.shape is None else a.shape
    if a.shape is not None and b.shape is not None:
        if len(a.shape) != len(b.shape):
            return None
        sizes = [x if x == y else equate(x, y) for x, y in zip(a.shape, b.shape)]
        shape = tuple(size for size in sizes if size is not None)
        if len(shape) < len(sizes):
            return None
    dtype = a.dtype or b.dtype
    complete = shape is not None and dtype is not None
    cause = None if complete else a.cause or b.cause
    return Tensor(shape, dtype, a.data or b.data, cause, a.bounds or b.bounds)
