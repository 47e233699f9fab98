"""What is said of a solved program, with what takes more than the one solution."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from shapeinfer.diagnostics import Analysis, Finding, denied, diagnose, status_of
from shapeinfer.solver import Belief

if TYPE_CHECKING:
    from shapeinfer.analyses.accepted import Accepted


def findings_of(analysis: Analysis, pinned: Iterable[Accepted] = ()) -> list[Finding]:
    """Finding `pinned` sizes can take z3, so it is done where it is asked for, or denied."""
    found = diagnose(analysis)
    if status_of(found):
        from shapeinfer.analyses.nearest import with_nearest

        return with_nearest(analysis, found)
    if not pinned and "pinned-size" in analysis.options.deny:
        pinned = accepted_by_entries(analysis)
    for accepted in pinned:
        from shapeinfer.analyses.pinned import pinned_sizes

        found += map(analysis.reworded, pinned_sizes(accepted))
    return found


def errors_of(analysis: Analysis) -> list[Finding]:
    """For a command that prints no warnings."""
    if not (analysis.solution.errors or analysis.options.deny):
        return []
    found = denied(findings_of(analysis), analysis.options.deny)
    return [each for each in found if each.severity == "error"]


def accepted_by_entries(analysis: Analysis) -> list[Accepted]:
    """Of each entry function that has a symbolic size, and needs anything."""
    solutions, solution = analysis.solutions, analysis.solution
    functions = (function for _, function in analysis.program.functions())
    entries = [f for f in functions if f in solution.entries and solution.symbols.get(f)]
    if not entries or solution.errors:
        return []
    from shapeinfer.analyses.accepted import Accepted

    ordinary = Analysis(solutions, solutions.best(Belief.ORDINARY & ~Belief.HINTS))
    return [Accepted(ordinary, function) for function in entries]
