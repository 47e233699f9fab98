"""Ordinary sizes that a function accepts, at which its costs can be shown as numbers."""

from __future__ import annotations

from contextlib import suppress

from shapeinfer.analyses.accepted import Accepted
from shapeinfer.symbolic import Dim, Fact, dims
from shapeinfer.symbolic.clauses import Point, UndecidedError, is_met, unknowns_in

BATCH, LENGTH, SIDE = 1, 128, 224


def typical_sizes(accepted: Accepted) -> Point | None:
    """None if none are found."""
    if (solved := accepted.solved) is None:
        return {}
    clauses = [*solved.clauses, *accepted.safe]
    wished: dict[Dim, int] = {}
    for arg in accepted.function.args:
        shape = getattr(accepted.analysis.known(arg), "shape", None) or ()
        is_image = len(shape) == 4 and sum(map(dims.is_symbolic, shape[1:])) > 1
        for axis, size in enumerate(shape):
            is_batch = axis == 0 and len(shape) > 1
            wished.setdefault(size, BATCH if is_batch else SIDE if is_image else LENGTH)
    point = {}
    for symbol in dict.fromkeys([*accepted.symbols, *unknowns_in(clauses)]):
        low, high = solved.scope.bounds(symbol)
        point[symbol] = int(max(min(wished.get(symbol, 1), high), low))
    if all(is_met(clause, point) for clause in clauses):
        return point
    with suppress(UndecidedError):
        unknowns = unknowns_in(clauses)
        distance = sum(abs(symbol - point[symbol]) for symbol in unknowns)
        filled = [(Fact(">=", each - 1),) for each in accepted.axes if each in unknowns]
        for holding in (clauses + filled, clauses):  # an empty tensor is the last resort
            if (found := solved.prover.least(distance, holding)) is not None:
                return point | found
    return None
