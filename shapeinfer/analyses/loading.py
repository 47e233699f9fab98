"""A node that does not fit its format is an error under every contract."""

from __future__ import annotations

from dataclasses import replace

from shapeinfer.diagnostics import Analysis, Finding
from shapeinfer.diagnostics.remarks import arises_again
from shapeinfer.ir import Diagnostic

_EFFECTS = ("conflict", "unknown-operand", "internal-error")  # of a node that its rule cannot read


def unloadable(analysis: Analysis) -> dict[Finding, bool]:
    """Each error, and whether it is the root of all else that is wrong with its op."""
    found = {}
    for op, message, help, is_root in analysis.refusals:
        error = Diagnostic("error", "unloadable", message, op, help=help)
        found[analysis.finding(error)] = is_root
    return found


def with_unloadable(said: list[Finding], refused: dict[Finding, bool]) -> list[Finding]:
    """An op has one error, and the same fault at many ops is said once."""
    roots = {(each.op, each.node) for each, is_root in refused.items() if is_root}
    said = [each for each in said if each.kind not in _EFFECTS or (each.op, each.node) not in roots]
    errors = [each for each in said if each.severity == "error"]
    places = {(each.op, each.node if each.kind == "conflict" else None) for each in errors}
    alike: dict[str, list[Finding]] = {}
    for each, is_root in refused.items():
        if is_root or places.isdisjoint([(each.op, each.node), (each.op, None)]):
            alike.setdefault(each.message, []).append(each)
    firsts = [
        replace(first, notes=(arises_again(others),)) if others else first
        for first, *others in alike.values()
    ]
    return [*firsts, *said]
