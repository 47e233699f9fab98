"""The range of an elementwise function's values, from the ranges of its operands."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple, TypeAlias

from shapeinfer.rules import Dim, DType, Shape, Span, Survey, Tensor, dims, dtypes
from transfer_functions.common.spans import held, of_stretched, on_line


class Site(NamedTuple):
    """One op on integers. Its operands' spans are stretched to the shape of the result."""

    survey: Survey
    shape: Shape | None
    operands: Sequence[Tensor]

    def proves(self, flag: Dim) -> bool:
        return self.survey.facts.proves(flag)

    def sign(self, span: Span) -> int | None:
        """1 if no element is negative, or else -1 if none is positive."""
        if self.proves(dims.at_least(span.low, 0)):
            return 1
        return -1 if self.proves(dims.at_least(0, span.high)) else None

    def are_independent(self, spans: Sequence[Span]) -> bool:
        """Whether each element of one meets each of the others: they vary along different axes."""
        varying = [x for x, span in zip(self.operands, spans) if not span.is_constant]
        shapes = [self.survey.shape(each) for each in varying]
        if len(varying) < 2 or None in shapes:
            return len(varying) < 2
        axes = [at for shape in shapes for at, n in enumerate((shape or ())[::-1]) if n != 1]
        return len(axes) == len(set(axes))


Rule: TypeAlias = Callable[..., Span | None]  # of a `Site`, and a span for each operand


def of_integers(survey: Survey, rule: Rule | None, result: Tensor, *operands: Tensor) -> Span:
    spans = [of_stretched(survey, result, each) for each in operands]
    found = rule and rule(Site(survey, survey.shape(result), operands), *spans)
    span = held(survey, found, result.dtype) if found else Span.of_dtype(result.dtype)
    return span._replace(free=Span.are_free(spans))


def _monotone(
    site: Site, function: Callable[..., Dim], spans: Sequence[Span], signs: Sequence[int]
) -> Span:
    """The function rises with each operand whose sign is 1, and falls with the others."""
    turned = [span if sign > 0 else _turned(span) for span, sign in zip(spans, signs)]
    meet = site.are_independent(spans)
    return Span(
        function(*(each.low for each in turned)),
        function(*(each.high for each in turned)),
        meet and all(each.has_low for each in turned),
        meet and all(each.has_high for each in turned),
    )


def _turned(span: Span) -> Span:
    return Span(span.high, span.low, span.has_high, span.has_low)


def _line(site: Site, span: Span) -> tuple[Dim, Shape] | None:
    if site.shape is None:
        return None
    return (span.low, (0,) * len(site.shape)) if span.is_constant else span.line


def linear(function: Callable[..., Dim], *signs: int) -> Rule:
    def rule(site: Site, *spans: Span) -> Span:
        lines = [line for span in spans if (line := _line(site, span))]
        if len(lines) < len(spans):
            return _monotone(site, function, spans, signs)
        firsts, steps = zip(*lines)
        return on_line(site.survey, site.shape or (), function(*firsts), [*map(function, *steps)])

    return rule


def same(site: Site, span: Span) -> Span:
    return span


def multiplied(site: Site, a: Span, b: Span) -> Span:
    for factor, other in ((a, b), (b, a)):
        if factor.is_constant and other.line and site.shape is not None:
            first, steps = other.line
            return on_line(
                site.survey, site.shape, first * factor.low, [x * factor.low for x in steps]
            )
    signs = site.sign(b), site.sign(a)
    if signs[0] and (signs[1] or b.is_constant):
        return _monotone(site, operator.mul, (a, b), (signs[0], signs[1] or 1))
    if signs[1] and a.is_constant:
        return _monotone(site, operator.mul, (a, b), (1, signs[1]))
    return Span.around(Span(x * y, x * y) for x, y in product(a[:2], b[:2]))


def divided(function: Callable[[Dim, Dim], Dim]) -> Rule:
    def rule(site: Site, a: Span, b: Span) -> Span | None:
        if not site.proves(dims.at_least(b.low, 1)):
            return None
        if b.is_constant:
            return _monotone(site, function, (a, b), (1, 1))
        return Span(dims.minimum(a.low, 0), dims.maximum(a.high, 0))

    return rule


def remainder(*, floored: bool) -> Rule:
    def rule(site: Site, a: Span, b: Span) -> Span | None:
        if site.sign(b) != 1:  # a run that divides by 0 fails
            return None
        if site.sign(a) != 1:
            return Span(0 if floored else 1 - b.high, b.high - 1)
        if site.proves(dims.less(a.high, b.low)):
            return a
        return Span(0, dims.minimum(a.high, b.high - 1))

    return rule


def extreme(function: Callable[[Dim, Dim], Dim]) -> Rule:
    return lambda site, a, b: _monotone(site, function, (a, b), (1, 1))


def absolute(site: Site, a: Span) -> Span:
    if sign := site.sign(a):
        return a if sign > 0 else linear(operator.neg, -1)(site, a) or a
    return Span(0, dims.maximum(-a.low, a.high), False, a.has_low and a.has_high)


def masked(site: Site, a: Span, b: Span) -> Span | None:
    """`a & b` is no more than a side that is not negative."""
    return next((Span(0, each.high) for each in (b, a) if site.sign(each) == 1), None)


@dataclass(frozen=True, slots=True)
class Comparison:
    """`sign * (a - b) >= gap`"""

    sign: int
    gap: int

    def __call__(self, site: Site, a: Span, b: Span) -> Span | None:
        greater, lesser = (a, b) if self.sign > 0 else (b, a)
        if site.proves(dims.at_least(greater.low - lesser.high, self.gap)):
            return Span(1, 1)
        return Span(0, 0) if site.proves(dims.less(greater.high - lesser.low, self.gap)) else None

    def everywhere(self, a: Span, b: Span) -> tuple[Dim, bool]:
        """A flag under which it holds of all elements, and whether it does only then."""
        greater, lesser = (a, b) if self.sign > 0 else (b, a)
        meet = greater.has_low and lesser.has_high and (a.is_constant or b.is_constant)
        return dims.at_least(greater.low - lesser.high, self.gap), meet

    def supposed(self, survey: Survey, holds: bool, a: Tensor, b: Tensor) -> Survey:
        """For the places at which it holds, or does not."""
        sign, gap = (self.sign, self.gap) if holds else (-self.sign, 1 - self.gap)
        own, other = survey.of(a).thinned, survey.of(b)
        if sign > 0:
            return survey.supposing(a, own._replace(low=dims.maximum(own.low, other.low + gap)))
        return survey.supposing(a, own._replace(high=dims.minimum(own.high, other.high - gap)))


@dataclass(slots=True)
class Elementwise:
    """Finds the span of a function of integers. A choice can tell from it what was compared."""

    rule: Rule | None

    def __call__(self, survey: Survey, result: Tensor, *operands: Tensor) -> Span:
        return of_integers(survey, self.rule, result, *operands)


def comparison_in(flags: Tensor) -> tuple[Comparison, Sequence[Tensor]] | None:
    """The comparison of integers that made these flags, and its operands."""
    made = flags.bounds
    rule = made.find.rule if made and isinstance(made.find, Elementwise) else None
    return (rule, made.operands) if made and isinstance(rule, Comparison) else None


def of_choice(survey: Survey, result: Tensor, condition: Tensor, yes: Tensor, no: Tensor) -> Span:
    """Each side is seen only where it is chosen: `where(x < 8, x, 8)` is at most 8."""
    flags = survey.of(condition)
    if flags.is_constant and isinstance(flags.low, int):
        return of_stretched(survey, result, yes if flags.low else no)
    if flags.is_constant:  # the sizes choose
        a, b = (of_stretched(survey, result, side) for side in (yes, no))
        if not isinstance(a.low, float):
            low, high = (dims.select(flags.low, x, y) for x, y in zip(a[:2], b[:2]))
            return Span(
                low, high, a.has_low and b.has_low, a.has_high and b.has_high, a.free and b.free
            )
    sides = [survey.of(yes), survey.of(no)]
    is_free = Span.are_free([flags, *sides])
    if compared := comparison_in(condition):
        rule, operands = compared
        sides = [
            rule.supposed(survey, holds, *operands).of(side)
            for holds, side in ((True, yes), (False, no))
        ]
    return Span.around(sides)._replace(free=is_free)


# Floats, through which models put the distances between positions into buckets. Their ends are
# numbers, and are moved outward by more than any rounding.

REAL = (dtypes.FLOAT32, dtypes.FLOAT64)
# These are at their extremes where their operands are. A divisor must not pass through 0.
MONOTONE: dict[object, Callable[..., float]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "true_divide": operator.truediv,
    "negative": operator.neg,
    "minimum": min,
    "maximum": max,
    "log": math.log,
    "log2": math.log2,
    "sqrt": math.sqrt,
}
_ROUNDING, _SMALLEST, _LARGEST = 1e-5, 1e-30, 1e30


def rounded_outward(values: Sequence[Any]) -> Span | None:
    if not all(math.isfinite(each) and abs(each) < _LARGEST for each in values):
        return None
    low, high = float(min(values)), float(max(values))
    return Span(low - abs(low) * _ROUNDING - _SMALLEST, high + abs(high) * _ROUNDING + _SMALLEST)


def of_floats(survey: Survey, name: str, *operands: Tensor) -> Span | None:
    ends = [survey.of(each)[:2] for each in operands]
    if not all(isinstance(end, float) and math.isfinite(end) for pair in ends for end in pair):
        return None
    if name == "true_divide" and ends[1][0] <= 0 <= ends[1][1]:
        return None
    try:
        return rounded_outward([MONOTONE[name](*corner) for corner in product(*ends)])
    except ValueError:  # a run gives a NaN, or an infinity
        return None


def of_cast(survey: Survey, result: Tensor, source: Tensor) -> Span | None:
    """As C casts: integers wrap, and floats are cut toward 0."""
    span, old, new = survey.of(source), source.dtype, result.dtype
    anything = Span.of_dtype(new, free=span.free)
    if old is None or new is None or new.kind == "bool":
        return anything
    if old.is_integer or old.kind == "bool":
        if new.is_integer:
            return held(survey, span, new)
        found = rounded_outward(_as_numbers(survey, span, old))
    elif not (math.isfinite(span.low) and math.isfinite(span.high)):
        return anything
    elif new.is_integer:
        return held(survey, Span(math.trunc(span.low), math.trunc(span.high), free=span.free), new)
    else:
        found = rounded_outward(span[:2])
    return found._replace(free=span.free) if found and new in REAL else anything


def _as_numbers(survey: Survey, span: Span, dtype: DType) -> tuple[float, float]:
    low, high = dtype.limits
    bounds = survey.facts.bounds
    return max(bounds(span.low)[0], low), min(bounds(span.high)[1], high)
