"""Finds the answers that a bound on the work has cost."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from shapeinfer.diagnostics.analysis import Analysis
from shapeinfer.diagnostics.places import owner_of
from shapeinfer.domain import Abstract, Items, Maybe, Scalar, Tensor, Tuple
from shapeinfer.ir import Cause, Op, Value
from shapeinfer.symbolic import dims


def lacking(analysis: Analysis) -> Iterator[tuple[Value, Cause]]:
    """Each value with each reason for what it lacks, but for the inputs' own sizes."""
    solution = analysis.solution

    @cache
    def origins(numbers: tuple[object, ...]) -> list[Cause]:
        symbols = {symbol for number in numbers for symbol in dims.symbols_in(number)}
        found = (symbol.origin for symbol in sorted(symbols, key=lambda symbol: symbol.birth))
        return [cause for cause in dict.fromkeys(found) if cause and cause.kind != "input"]

    def causes(known: Abstract | None) -> list[Cause]:
        own = [known.cause] if known and known.cause else []
        if isinstance(known, Tensor):
            return own + origins(known.shape) if known.shape else own
        if isinstance(known, Scalar) and dims.is_symbolic(known.value):
            return own + origins((known.value,))
        if isinstance(known, Items):  # items that it tells apart are values in their own right
            return origins((known.length,)) + causes(known.element)
        if isinstance(known, Tuple):
            return [cause for item in known.items for cause in causes(item)]
        return causes(known.value) if isinstance(known, Maybe) else own

    distinct = {id(known): known for known in solution.values.values()}  # equal ops share theirs
    lacks = {key: found for key, known in distinct.items() if (found := causes(known))}
    for value, known in solution.values.items() if lacks else ():
        for cause in lacks.get(id(known), ()):
            cut = solution.cut_short.get(cause.op) if cause.kind == "disagreement" else None
            # Inside a loop, one description must cover all rounds in any case.
            yield value, cut if cut and not _is_inside(value, cause.op) else cause
    for value, cause in solution.unstable.items():
        if cause.kind == "limit":
            yield value, cause


def _is_inside(value: Value, holder: Op | None) -> bool:
    op = value.op.enclosing if value.op else owner_of(value)
    while op and op is not holder:
        op = op.enclosing
    return op is not None
