"""What there is to say of a solved program, apart from any contract."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from shapeinfer.diagnostics.analysis import Analysis
from shapeinfer.diagnostics.findings import Finding
from shapeinfer.diagnostics.kinds import MISSING
from shapeinfer.diagnostics.limited import lacking
from shapeinfer.diagnostics.phrases import counted
from shapeinfer.diagnostics.remarks import arises_again
from shapeinfer.diagnostics.unread import unread
from shapeinfer.ir import Diagnostic, Op
from shapeinfer.symbolic import dims

TRACED = 20  # conflicts of one file whose sides are traced


def diagnose(analysis: Analysis) -> list[Finding]:
    """What the solver has reported, and a warning for each missing rule, gap and limit."""
    found = reported(analysis, _without_echoes(analysis.solution.diagnostics))
    if any(cause.kind == MISSING for cause in analysis.solution.skipped.values()):
        from shapeinfer.diagnostics.roots import missing_rules
        from shapeinfer.diagnostics.wording import word

        found += [word(analysis, root) for root in missing_rules(analysis) if root.matters]
    return found + unread(analysis) + _limits(analysis)


def _without_echoes(diagnostics: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    """After a conflict, sizes are made up that no run has. A conflict with one says nothing."""
    failed: set[Op] = set()
    for each in diagnostics:
        if each.kind == "conflict" and each.op:
            symbols = (symbol for side in each.sides for symbol in dims.symbols_in(side))
            if any(symbol.name is None for symbol in symbols) and _follows(each.op, failed):
                continue
            failed.add(each.op)
        yield each


def _follows(op: Op, earlier: set[Op]) -> bool:
    """Whether the op uses, by any path, what one of the others makes."""
    pending, seen = [op] * bool(earlier), {op}
    while pending:
        makers = {value.op for value in pending.pop().operands if value.op} - seen
        if makers & earlier:
            return True
        seen |= makers
        pending += makers
    return False


def _limits(analysis: Analysis) -> list[Finding]:
    """A limit that has cost no answer is not worth a word."""
    if not (unknowns := list(lacking(analysis))):
        return []
    from shapeinfer.diagnostics.roots import limits_reached
    from shapeinfer.diagnostics.wording import word

    return [word(analysis, root) for root in limits_reached(analysis, unknowns)]


def reported(analysis: Analysis, diagnostics: Iterable[Diagnostic]) -> list[Finding]:
    """Conflicts get the origins of their sides. What has one cause is said once."""
    groups: dict[Finding, list[Finding]] = {}
    alike: dict[tuple[str, str], list[Finding]] = {}
    traced = 0
    for each in diagnostics:
        if is_traced := each.kind == "conflict" and each.op and traced < TRACED:
            from shapeinfer.diagnostics.conflicts import conflict_finding

            traced += 1
            found = conflict_finding(analysis, each)
        else:
            found = analysis.finding(each)
        if each.kind == "conflict":
            found = replace(found, affected=analysis.lost[each.op])
        earlier = alike.setdefault((each.kind, each.message), [])
        same = (first for first in earlier if not is_traced or _share_a_step(first, found))
        if first := next(same, None):
            groups[first].append(found)
        else:
            groups[found] = []
            earlier += [found] * (each.kind in ("internal-error", "limit") or bool(found.cause))
    return [analysis.reworded(_with_repeats(*group)) for group in groups.items()]


def _share_a_step(a: Finding, b: Finding) -> bool:
    """As when one wrong mask is handed to every layer."""
    return not set(a.cause).isdisjoint(b.cause)


def _with_repeats(first: Finding, repeats: list[Finding]) -> Finding:
    affected, notes = sum(each.affected for each in (first, *repeats)), list(first.notes)
    if affected > 1 + len(repeats):
        notes.append(f"{counted(affected, 'value')} cannot be checked until this is mended")
    if repeats:
        notes.append(arises_again(repeats))
    return replace(first, notes=tuple(notes), affected=affected)
