"""A size that is declared dynamic, but runs at one value only."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from shapeinfer.analyses.accepted import Accepted
from shapeinfer.diagnostics import Analysis, Finding, Remark, finding_of
from shapeinfer.diagnostics.tracing import Tracer, in_operands
from shapeinfer.ir import Diagnostic, Op
from shapeinfer.symbolic import Scope
from shapeinfer.symbolic.clauses import unknowns_in

if TYPE_CHECKING:
    from shapeinfer.symbolic.nodes import Symbol

NUMBERS_TRACED = 3


def pinned_sizes(accepted: Accepted) -> Iterator[Finding]:
    solved = accepted.solved if accepted.needs and not accepted.errors else None
    if solved is None or not solved.is_possible:
        return
    declared = Scope(accepted.given)
    provided = Scope([*accepted.given, *(each.fact for each in accepted.provided)])
    for symbol in accepted.axes:
        low, high = solved.ranges.get(symbol, (0, 0))
        least, most = declared.bounds(symbol)
        # Of sizes that are too small for what is provided, we cannot say that they fail.
        if (
            max(low, 1) == high
            and max(least, 1) < most
            and provided.bounds(symbol)[0] <= max(least, 1)
        ):
            own = [each for each in solved.conditions if unknowns_in(each.clauses) == [symbol]]
            if own:
                yield _finding(accepted.analysis, symbol, int(high), own[-1].source.op)


def _finding(analysis: Analysis, symbol: Symbol, value: int, op: Op) -> Finding:
    name, runs = str(symbol), "runs" if analysis.is_enforced(op) else "is right"
    warning = Diagnostic(
        "warning",
        "pinned-size",
        f"the size `{name}` is declared dynamic, but the program {runs} only where it is {value}",
        help="make the number that pins it follow the size, or fix the size with `--input`",
    )
    at = analysis.remark(op, f"this needs `{name}` to be {value}")
    return finding_of(warning, analysis.program.name, at, cause=_constants(analysis, op, value))


def _constants(analysis: Analysis, op: Op, value: int) -> list[Remark]:
    """Where the numbers that the size is held against come from."""
    numbers = [
        each
        for each in in_operands(analysis, op)
        if each.slot.part != "rank" and isinstance(each.content, int) and each.content > 0
    ]
    written = [each for each in numbers if each.slot.part != "dim"]
    equal = [each for each in written or numbers if each.content == value]
    traced = (equal or written)[:NUMBERS_TRACED]
    return list(dict.fromkeys(step for each in traced for step in Tracer(analysis).trace(each)))
