"""What there is to say of a solved program, apart from any contract."""

from __future__ import annotations

from collections.abc import Iterable

from shapeinfer.diagnostics.analysis import Analysis
from shapeinfer.diagnostics.findings import Finding
from shapeinfer.diagnostics.kinds import MISSING
from shapeinfer.diagnostics.phrases import counted
from shapeinfer.ir import Diagnostic

TRACED = 20  # conflicts of one file whose sides are traced


def diagnose(analysis: Analysis) -> list[Finding]:
    """What the solver has reported, and a warning for each op without a rule."""
    found = reported(analysis, analysis.solution.diagnostics)
    if any(cause.kind == MISSING for cause in analysis.solution.skipped.values()):
        from shapeinfer.diagnostics.roots import missing_rules
        from shapeinfer.diagnostics.wording import word

        found += [word(analysis, root) for root in missing_rules(analysis) if root.matters]
    return found


def reported(analysis: Analysis, diagnostics: Iterable[Diagnostic]) -> list[Finding]:
    """Conflicts get the origins of their sides. A rule that raises at many ops is said once."""
    groups: dict[object, list[Diagnostic]] = {}
    for each in diagnostics:
        groups.setdefault(each.message if each.kind == "internal-error" else each, []).append(each)
    found, traced = [], 0
    for first, *others in groups.values():
        if first.kind == "conflict" and first.op and traced < TRACED:
            from shapeinfer.diagnostics.conflicts import conflict_finding

            traced += 1
            found.append(conflict_finding(analysis, first))
        elif others:
            notes = [*first.notes, f"the same happens at {counted(len(others), 'more op')}"]
            again = Diagnostic(first.severity, first.kind, first.message, first.op, notes=notes)
            found.append(analysis.finding(again))
        else:
            found.append(analysis.finding(first))
    return found
