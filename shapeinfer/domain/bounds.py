"""The range of a tensor's elements, where they are too many to list or the shape is symbolic.

Few tensors are ever used as indices. So a tensor only carries `Bounds`, which say how its `Span`
follows from those of the operands, and a `Survey` works that out for the op that asks.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from math import inf
from typing import Any, NamedTuple

from shapeinfer.ir import DType
from shapeinfer.symbolic import Dim, Shape, dims

DEEPEST = 200  # ops in a row through which bounds are followed
FEW_ELEMENTS = 16  # so many say all that bounds could, even if they are symbolic


class Span(NamedTuple):
    """Each element lies from `low` to `high`. Of an empty tensor it says nothing.

    The ends are sizes, or for floats numbers. If a float's end is infinite, it may be a NaN too.
    """

    low: Any
    high: Any
    has_low: bool = False  # whether some element is `low`
    has_high: bool = False
    free: bool = False  # whether the elements are up to the inputs' contents, and no size has a say
    # The element at `[i, j]` is `first + i*steps[0] + j*steps[1]`.
    line: tuple[Dim, Shape] | None = None
    # A short axis, and what holds at each place along it: coordinates have a range each.
    columns: tuple[int, tuple[Span, ...]] | None = None

    @staticmethod
    def of_dtype(dtype: DType | None, *, free: bool = False) -> Span:
        is_whole = dtype is not None and dtype.kind in ("bool", "int", "uint")
        low, high = dtype.limits if dtype and is_whole else (-inf, inf)
        return Span(low, high, free=free)

    @staticmethod
    def around(spans: Iterable[Span]) -> Span:
        """For elements that come from any of these."""
        spans = list(spans)
        lows, highs = [each.low for each in spans], [each.high for each in spans]
        if any(isinstance(end, float) for end in lows):
            return Span(min(lows), max(highs), free=Span.are_free(spans))
        low, high = reduce(dims.minimum, lows), reduce(dims.maximum, highs)
        return Span(low, high, free=Span.are_free(spans))

    @staticmethod
    def are_free(spans: Sequence[Span]) -> bool:
        """Whether what is made of these is `free`: numbers take nothing from that."""
        fixed = (each for each in spans if not each.free)
        return any(each.free for each in spans) and all(
            each.has_low and each.has_high and not any(map(dims.is_symbolic, each[:2]))
            for each in fixed
        )

    @property
    def is_constant(self) -> bool:
        return bool(self.low == self.high)

    @property
    def shuffled(self) -> Span:
        """For the same elements in other places."""
        return self._replace(line=None, columns=None)

    @property
    def thinned(self) -> Span:
        """For some of the elements."""
        return Span(self.low, self.high, free=self.free)


class Bounds:
    """`find(survey, result, *operands)` gives the result's span, or None."""

    __slots__ = ("depth", "find", "is_elementwise", "operands")

    def __init__(
        self,
        find: Callable[..., Span | None],
        operands: Sequence[Any] = (),
        is_elementwise: bool = False,
    ) -> None:
        self.find, self.operands, self.is_elementwise = find, operands, is_elementwise
        self.depth: int = 1 + max((x.bounds.depth for x in operands if x.bounds), default=0)


def picked(survey: Any, result: Any, *sources: Any) -> Span:
    return Span.around(map(survey.of, sources))


# Those of an input, and of all that only moves its elements.
CONTENTS = Bounds(lambda _, result: Span.of_dtype(result.dtype, free=True))
CONTENTS.depth = 0
