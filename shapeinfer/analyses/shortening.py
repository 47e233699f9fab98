"""Reports use what later ops require: a type need only hold in the runs that succeed."""

from __future__ import annotations

from functools import cached_property

from shapeinfer.diagnostics import Analysis
from shapeinfer.symbolic import Dim, Scope, dims
from shapeinfer.symbolic.clauses import unknowns_in


def with_short_sizes(analysis: Analysis) -> Analysis:
    """The same analysis, which from now on writes `max(h//2, 1)` as `h//2` if h must be even."""
    if not analysis.solution.errors:
        analysis.names.shorten = _Shortener(analysis).shortened
    return analysis


class _Shortener:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis

    def shortened(self, size: Dim) -> Dim:
        """A plain product or sum stays: it says more than the number that it may be pinned to."""
        if dims.is_polynomial(size) or not self._analysis.solution.constraints:
            return size
        return min(self._scope.simplify(size), size, key=dims.length)

    @cached_property
    def _scope(self) -> Scope:
        """Of conditions on one size alone. Those on several would seldom repay their time."""
        from shapeinfer.analyses.accepted import Accepted
        from shapeinfer.symbolic.deciding.solving import Need, Solved

        solution, needs, given = self._analysis.solution, [], []
        for function in filter(solution.symbols.get, solution.symbols):
            accepted = Accepted(self._analysis, function)
            given += [*accepted.given, *(each.fact for each in accepted.provided)]
            alone = (each for each in accepted.needs if len(unknowns_in([each[0]])) == 1)
            needs += [Need(*each) for each in alone if self._analysis.is_enforced(each[1].op)]
        return Solved(needs, given, may_fill=False).scope
