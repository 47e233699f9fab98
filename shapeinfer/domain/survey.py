"""Works out the spans of tensors, under the facts at the op that asks."""

from __future__ import annotations

from math import isfinite, prod
from typing import Any, Protocol

from shapeinfer.domain.bounds import CONTENTS, FEW_ELEMENTS, Bounds, Span
from shapeinfer.domain.data import Array, compact
from shapeinfer.domain.values import Tensor
from shapeinfer.ir import DType
from shapeinfer.lazy import np
from shapeinfer.symbolic import Dim, Shape

MOST_STEPS = 1_000  # ops that one survey looks at


class Facts(Protocol):
    def simplify(self, dim: Dim) -> Dim: ...
    def bounds(self, dim: Dim) -> tuple[float, float]: ...
    def proves(self, flag: Dim) -> bool: ...
    def fits(self, dim: Dim, low: int | None, high: int | None) -> bool: ...


class Survey:
    """Its spans hold if each size in `unwrapped` fits its dtype, which is left to the caller."""

    def __init__(self, facts: Facts, outer: Survey | None = None) -> None:
        self.facts = facts
        self._plain: Survey = outer._plain if outer else self
        self.unwrapped: dict[tuple[Dim, DType], None] = outer.unwrapped if outer else {}
        self._supposed: dict[Bounds, Span] = dict(outer._supposed) if outer else {}
        self._found: dict[Bounds, Span] = {}
        self._steps = MOST_STEPS

    def supposing(self, tensor: Tensor, span: Span) -> Survey:
        """For just those places of an elementwise result at which the tensor has this span."""
        narrowed = Survey(self.facts, self)
        if tensor.bounds and tensor.bounds is not CONTENTS:
            narrowed._supposed[tensor.bounds] = span
        return narrowed

    def shape(self, tensor: Tensor) -> Shape | None:
        return None if tensor.shape is None else tuple(map(self.facts.simplify, tensor.shape))

    def of(self, tensor: Tensor) -> Span:
        bounds = tensor.bounds
        if bounds is None or bounds is CONTENTS:
            return self._listed(tensor) or Span.of_dtype(tensor.dtype, free=bounds is CONTENTS)
        if known := self._supposed.get(bounds) or self._found.get(bounds):
            return known
        span = self._derived(tensor, bounds)
        if span is None or not (span.has_low and span.has_high):
            span = self._listed(tensor) or span
        self._found[bounds] = span = span or Span.of_dtype(tensor.dtype)
        return span

    def _derived(self, tensor: Tensor, bounds: Bounds) -> Span | None:
        self._plain._steps -= 1
        if self._plain._steps < 0:
            return None
        span = bounds.find(self if bounds.is_elementwise else self._plain, tensor, *bounds.operands)
        if span is None or isinstance(span.low, float):
            return span
        low, high = self.facts.simplify(span.low), self.facts.simplify(span.high)
        return Span(low, low, True, True) if low == high else span._replace(low=low, high=high)

    def _listed(self, tensor: Tensor) -> Span | None:
        """From the elements themselves, if they are known."""
        data = tensor.data
        array = None if data is None or data.unknown else data.at_hand()
        if data is None or array is None or not array.size:
            return None
        stored = compact(array)
        if array.dtype == object:
            if data.dtype.is_float or stored.size > FEW_ELEMENTS:
                return None
            each = [Span(size + 0, size + 0) for size in dict.fromkeys(stored.flat)]
            low, high = map(self.facts.simplify, Span.around(each)[:2])
            return Span(low, high, True, True)
        if array.dtype.kind == "f":
            ends = float(stored.min()), float(stored.max())
            return Span(*ends, True, True) if all(map(isfinite, ends)) else None
        if array.dtype.kind not in "biu":
            return None
        low, high = int(stored.min()), int(stored.max())
        is_small = low < high and max(-low, high) < 2**31  # so that differences do not wrap
        return Span(low, high, True, True, line=_line_in(stored) if is_small else None)


def _line_in(array: Array) -> tuple[Dim, Shape] | None:
    """A table of positions is one."""
    steps: list[Any] = []
    for axis in range(array.ndim):
        gaps = np.diff(array.astype("int64"), axis=axis)
        steps.append(int(gaps.flat[0]) if prod(gaps.shape) else 0)
        if (gaps != steps[-1]).any():
            return None
    return int(array.flat[0]), tuple(steps)
