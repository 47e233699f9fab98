"""A size that has become a float, as in `floor(height * 0.5)`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import isfinite
from typing import TypeAlias

from shapeinfer.symbolic.dims import Dim, ceil_div, symbols_in, trunc_div

Real: TypeAlias = "Ratio | Dim | float"


@dataclass(frozen=True, slots=True)
class Ratio:
    """`top / bottom`, which stands for a float where its `needs` hold.

    The operators are exact, and give a bare ratio. What rounding does is kept by the rules.
    """

    top: Dim
    bottom: Dim = 1
    needs: tuple[tuple[Dim, int, int], ...] = ()  # sizes, each with the range it must be in
    error: Dim = 0  # the float is at most `error / (2**53 * bottom)` from the ratio
    precision: int = 53  # the fewest bits in which it has been held

    def with_sizes(self, change: Callable[[Dim], Dim]) -> Ratio:
        needs = tuple((change(size), low, high) for size, low, high in self.needs)
        return Ratio(
            change(self.top), change(self.bottom), needs, change(self.error), self.precision
        )

    @staticmethod
    def of(value: Real) -> Ratio:
        if isinstance(value, Ratio):
            return value
        if isinstance(value, float):
            if not isfinite(value):
                raise ArithmeticError("no ratio is infinite")
            return Ratio(*value.as_integer_ratio())
        return Ratio(value)

    @property
    def symbols(self) -> frozenset[object]:
        return symbols_in(self.top) | symbols_in(self.bottom)

    def __add__(self, other: Real) -> Ratio:
        that = Ratio.of(other)
        if that.bottom == self.bottom:
            return Ratio(self.top + that.top, self.bottom)
        return Ratio(self.top * that.bottom + that.top * self.bottom, self.bottom * that.bottom)

    def __mul__(self, other: Real) -> Ratio:
        that = Ratio.of(other)
        return Ratio(self.top * that.top, self.bottom * that.bottom)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Ratio:
        return replace(self, top=-self.top)

    def __sub__(self, other: Real) -> Ratio:
        return self + -Ratio.of(other)

    def __rsub__(self, other: Real) -> Ratio:
        return -self + other

    def __truediv__(self, other: Real) -> Ratio:
        that = Ratio.of(other)
        return Ratio(self.top * that.bottom, self.bottom * that.top)

    def __rtruediv__(self, other: Real) -> Ratio:
        return Ratio.of(other) / self

    def floor(self) -> Dim:
        return self.top // self.bottom

    def ceil(self) -> Dim:
        return ceil_div(self.top, self.bottom)

    def trunc(self) -> Dim:
        return trunc_div(self.top, self.bottom)

    def __str__(self) -> str:
        return str(self.top) if self.bottom == 1 else f"({self.top})/({self.bottom})"
