"""hypothesis strategies for small operands. Sizes of 0 and 1 find most faults."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from hypothesis import strategies as st
from numpy.typing import NDArray

T = TypeVar("T")
Sizes = tuple[int, ...]


def sizes(least: int = 0, most: int = 5) -> st.SearchStrategy[int]:
    return st.integers(least, most)


def shapes(
    min_rank: int = 0, max_rank: int = 4, *, least: int = 0, most: int = 5
) -> st.SearchStrategy[Sizes]:
    return st.lists(sizes(least, most), min_size=min_rank, max_size=max_rank).map(tuple)


def axes(rank: int) -> st.SearchStrategy[int]:
    """An axis, counted from either end. At rank 0 it is 0 or -1, as PyTorch allows."""
    return st.integers(-max(rank, 1), max(rank, 1) - 1)


@st.composite
def stretchable(draw: st.DrawFn, shape: Sequence[int]) -> Sizes:
    """A shape that broadcasts to this one."""
    kept = shape[draw(st.integers(0, len(shape))) :]
    return tuple(draw(st.sampled_from([size, size, 1])) for size in kept)


@st.composite
def arrays(
    draw: st.DrawFn,
    shape: Sequence[int] | st.SearchStrategy[Sizes] | None = None,
    dtype: str | st.SearchStrategy[str] = "float32",
    *,
    low: int = -4,
    high: int = 4,
) -> NDArray[Any]:
    """A numpy array of numbers from `low` to `high`: whole ones, or quarters in a float dtype."""
    chosen = np.dtype(_drawn(draw, dtype))
    dims = _drawn(draw, shapes() if shape is None else shape)
    random = np.random.default_rng(draw(st.integers(0, 255)))
    if chosen.kind == "b":
        return np.asarray(random.integers(0, 2, dims), chosen)
    if chosen.kind in "iu":
        least = max(low, 0) if chosen.kind == "u" else low
        return np.asarray(random.integers(least, high + 1, dims), chosen)
    return np.asarray(random.integers(4 * low, 4 * high + 1, dims) / 4).astype(chosen)


def _drawn(draw: st.DrawFn, given: T | st.SearchStrategy[T]) -> T:
    return draw(given) if isinstance(given, st.SearchStrategy) else given
