"""Holds what a rule claims against what a run gave."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from math import inf
from operator import mul
from typing import Any

import numpy as np

from shapeinfer.domain import (
    NONE,
    Abstract,
    Items,
    Maybe,
    Scalar,
    Span,
    Survey,
    Tensor,
    Tuple,
    Unknown,
)
from shapeinfer.symbolic import Dim, Fact, Ratio, Scope, dims
from shapeinfer.testing.disguise import contents_of, dtype_of, is_array


class Judge:
    """Each method raises `AssertionError` at a false claim."""

    def __init__(self, truth: Mapping[Any, int]) -> None:
        self._truth = dict(truth)
        self._scope = Scope()  # what the run says of the symbols that the rule has made

    def trial(self) -> AbstractContextManager[object]:
        """What the run says of symbols inside this block is forgotten after it."""
        return self._scope.trial()

    def _number(self, claimed: Any, real: Any, what: str) -> None:
        if isinstance(claimed, Ratio):
            if any(self._is_outside(*need) for need in claimed.needs):
                return  # a ratio stands for its float only where it has what it needs
            top, bottom = self._known(claimed.top), self._known(claimed.bottom)
            if not (isinstance(top, int) and isinstance(bottom, int) and bottom):
                return
            claimed = top / bottom
        if not dims.is_symbolic(claimed):
            exactly = isinstance(claimed, int) and isinstance(real, int)
            close = claimed == real or (not exactly and _close(np.array(claimed), np.array(real)))
            assert close, f"{what} is {real}, not {claimed}"
        elif Items.varies() not in claimed.symbols:
            holds = self._scope.learn(Fact("==", self._known(claimed) - int(real)))
            assert holds, f"{what} is {real}, not {claimed}"

    def _is_outside(self, size: Dim, low: int, high: int) -> bool:
        known = self._known(size)
        return isinstance(known, int) and not low <= known <= high

    def _known(self, dim: Dim) -> Dim:
        try:
            return dims.substitute(dim, self._truth)
        except ZeroDivisionError:
            raise AssertionError(f"{dim} divides by 0") from None

    def breaks(self, condition: Fact) -> bool:
        return self._scope.decide(Fact(condition.relation, self._known(condition.size))) is False

    def meets(self, choices: Sequence[Fact]) -> bool | None:
        """Whether one of them holds. None if that depends on more than is known."""
        decided: list[bool | None] = []
        for relation, size in choices:
            try:
                decided.append(self._scope.decide(Fact(relation, self._known(size))))
            except AssertionError:
                decided.append(False)
        return True if True in decided else None if None in decided else False

    def facts(self, facts: Sequence[Fact]) -> None:
        for relation, size in facts:
            holds = self._scope.learn(Fact(relation, self._known(size)))
            assert holds, f"the rule requires {size} {relation} 0, but the op runs without"

    def value(self, claim: Abstract, real: Any) -> None:
        if isinstance(claim, Tensor):
            if real is not None:  # a reference may leave out a result that nobody asked for
                self._tensor(claim, real)
        elif isinstance(claim, Scalar) and claim.value is not None:
            self._number(claim.value, real, "the result")
        elif isinstance(claim, Items):
            self._number(claim.length, len(real), "the length")
            for item, each in zip(claim.items or [claim.element or Unknown()] * len(real), real):
                self.value(item, each)
            for axis, total in enumerate(claim.totals or ()):
                self._number(total, sum(each.shape[axis] for each in real), "a sum of sizes")
            for index, each in enumerate(real if claim.indexed else ()):
                self._truth[Items.position()] = index
                self.value(claim.indexed or Unknown(), each)
        elif isinstance(claim, Tuple):
            self.value(Items.of(claim.items), real)
        elif isinstance(claim, Maybe) and real is not None:
            self.value(claim.value, real)
        elif claim == NONE:
            assert real is None, f"the result is {real}, not None"

    def _tensor(self, claim: Tensor, real: Any) -> None:
        assert is_array(real), f"the result is {real!r}, not a tensor"
        shown = Tensor(real.shape, dtype_of(real))
        assert claim.dtype in (None, shown.dtype), f"the result is {shown}, not {claim}"
        assert claim.rank in (None, shown.rank), f"the result is {shown}, not {claim}"
        for axis, size in enumerate(claim.shape or ()):
            self._number(size, real.shape[axis], f"dim {axis} of {claim}")
        computed, actual = claim.array, contents_of(real)
        if claim.bounds and actual is not None and actual.size and actual.dtype.kind in "biuf":
            span = (survey := Survey(_NoFacts())).of(claim)
            if not any(self._is_outside(end, *dtype.limits) for end, dtype in survey.unwrapped):
                self._span(span, actual)  # which says nothing of a run in which its ends wrap
        if computed is None or actual is None:
            return
        if computed.dtype == object:
            for element, each in zip(computed.ravel().tolist(), actual.ravel().tolist()):
                self._number(element, each, "an element")
        else:
            same = _close(computed, actual) if actual.dtype.kind in "fc" else computed == actual
            assert np.all(same), f"the elements are {actual.tolist()}, not {computed.tolist()}"

    def _span(self, span: Span, actual: Any) -> None:
        least, most = actual.min().item(), actual.max().item()
        if actual.dtype.kind == "f":
            holds = span.low <= least and most <= span.high
            assert holds or inf in (-span.low, span.high), f"{actual.tolist()} is not in {span}"
            return
        for gap, is_attained in (
            (least - span.low, span.has_low),
            (span.high - most, span.has_high),
        ):
            holds = self._scope.learn(Fact("==" if is_attained else ">=", self._known(gap)))
            assert holds, f"{actual.tolist()} is not as {span} says"
        for place, element in np.ndenumerate(actual) if span.line else ():
            first, steps = span.line or (0, ())
            self._number(first + sum(map(mul, steps, place)), int(element), "an element of a line")
        for at, column in enumerate(span.columns[1] if span.columns else ()):
            self._span(column, actual.take([at], span.columns and span.columns[0]))


class _NoFacts(Scope):
    def proves(self, flag: Dim) -> bool:
        return self.decide(Fact("!=", flag)) is True

    def fits(self, dim: Dim, low: int | None, high: int | None) -> bool:
        least, most = self.bounds(dim)
        return (low is None or low <= least) and (high is None or most <= high)


def _close(a: Any, b: Any) -> bool:
    """Two libraries may round the last places differently."""
    tolerance = 1e-2 if b.dtype == np.float16 else 1e-4
    return bool(np.allclose(a, b, rtol=tolerance, atol=tolerance, equal_nan=True))


def gaps(claim: Abstract, path: str = "") -> Iterator[str]:
    """What a claim leaves open. A size that depends on contents is no gap."""
    if isinstance(claim, Unknown):
        yield from (path + part for part in ("dtype", "rank", "sizes"))
    elif isinstance(claim, Tensor):
        if claim.dtype is None:
            yield path + "dtype"
        if claim.shape is None:
            yield path + "rank"
        symbols = (symbol for size in claim.shape or () for symbol in dims.symbols_in(size))
        if claim.shape is None or any(map(_is_blank, symbols)):
            yield path + "sizes"
    elif isinstance(claim, Items | Tuple):
        element = [claim.element] if isinstance(claim, Items) and claim.element else []
        for item in claim.items or element:
            yield from gaps(item, path)


def _is_blank(symbol: Any) -> bool:
    return not (symbol.name or (symbol.origin and symbol.origin.kind == "data-dependent"))
