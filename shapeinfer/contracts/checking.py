"""`check`: one error for each root of what refining cannot mend, and one warning for the rest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from shapeinfer.analyses.findings import accepted_by_entries, findings_of
from shapeinfer.analyses.loading import unloadable, with_unloadable
from shapeinfer.analysing import analyse
from shapeinfer.contracts.blame import Blame
from shapeinfer.contracts.cautions import cautions
from shapeinfer.contracts.contract import Breach, Contract
from shapeinfer.diagnostics import Analysis, Finding, denied, finding_of, reported, status_of
from shapeinfer.diagnostics.kinds import MISSING, UNREAD
from shapeinfer.diagnostics.phrases import counted, listed, quoted
from shapeinfer.diagnostics.places import owner_of
from shapeinfer.diagnostics.roots import Root
from shapeinfer.diagnostics.unread import unread
from shapeinfer.diagnostics.wording import word
from shapeinfer.ir import Diagnostic, Op, Program, Value
from shapeinfer.rewrite import refine_in_place
from shapeinfer.solver import Belief, Options


def check_in_place(
    program: Program, options: Options, contract: Contract | None, profile: str | None = None
) -> list[Finding]:
    """The program is refined on the way, if it needs that."""
    contracts = [contract] if contract else Contract.defaults(program, options.registry)
    analysis = analyse(program, options, Belief.HINTS)
    refused = unloadable(analysis)
    said = findings_of(analysis, pinned=accepted_by_entries(analysis))
    judgements: list[Finding] = []
    if profile is not None and not status_of(said):
        from shapeinfer.analyses.profile import judged

        judgements += map(analysis.reworded, judged(analysis, profile))
    gaps = unread(analysis, effects=True)
    found = with_unloadable(_breaches(analysis, options, contracts, said), refused)
    if not status_of(found):
        told = {each.message for each in found}
        found += [each for each in gaps if each.message not in told]  # no error explains them
        found += [each for contract in contracts for each in cautions(analysis, contract)]
    return denied([*found, *judgements], {UNREAD, *options.deny})


def _breaches(
    analysis: Analysis, options: Options, contracts: Sequence[Contract], said: list[Finding]
) -> list[Finding]:
    errors: list[Finding] = []
    if status_of(said):
        # It cannot be refined. Of the other faults, these are sure to outlast the conflict.
        for blame in (Blame(analysis, contract) for contract in contracts):
            roots = blame.roots(blame.contract.breaches(analysis, as_inferred=True))
            lasting = [root for root in roots if root.cause.kind in (MISSING, "untyped-argument")]
            errors += _errors(blame, lasting)
        return _merged(errors, said)
    before = {contract: list(contract.breaches(analysis)) for contract in contracts}
    if not any(before.values()):
        return said
    done = refine_in_place(analysis.solutions)
    said += reported(analysis, done.diagnostics)
    after = {contract: list(contract.breaches(analysis)) for contract in contracts}
    left = {breach.item for breaches in after.values() for breach in breaches}
    for contract, breaches in before.items():
        if mended := [breach for breach in breaches if breach.item not in left]:
            said.append(_unrefined(analysis, contract, mended))
    if not left:
        return said
    refined = analyse(analysis.program, options.after(analysis.solution), Belief.HINTS)
    for contract, breaches in after.items():
        blame = Blame(refined, contract, done.diagnostics)
        errors += _errors(blame, blame.roots(breaches))
    return _merged(errors, said)


def _errors(blame: Blame, roots: Sequence[Root]) -> list[Finding]:
    settling = _settling_note(roots)
    errors = []
    for root in (root for root in roots if root.cause.kind != UNREAD):  # which is said anyway
        notes = []
        if reasons := blame.reasons[root]:
            notes.append(f"the contract `{blame.contract.name}` refuses {listed(reasons)}")
        if root.cause.kind == "input":
            notes.append(settling)
        errors.append(word(blame.analysis, root, "error", notes))
    return errors


def _settling_note(roots: Sequence[Root]) -> str:
    """How far fixed sizes of the arguments would get the program."""
    inputs = [root for root in roots if root.cause.kind == "input"]
    names = quoted(root.cause.value.name for root in inputs if root.cause.value)
    others = {value for root in roots if root.cause.kind != "input" for value in root.values}
    settled = {value for root in inputs for value in root.values} - others
    if not others:
        return f"fixing {names} would settle every size"
    return f"fixing {names} would settle {len(settled):,} of {len(settled) + len(others):,} values"


def _merged(errors: list[Finding], said: list[Finding]) -> list[Finding]:
    """An error takes the place of a warning of the same thing, and keeps what that knew."""

    def key(finding: Finding) -> object:
        if finding.kind in (MISSING, "internal-error"):
            return finding.kind, finding.op
        return finding.kind, finding.line, finding.column, finding.node

    warnings = {key(each): each for each in said if each.severity != "error"}
    merged = []
    for error in errors:
        if (old := warnings.get(key(error))) and error.kind != MISSING:
            cause, notes = (*old.cause, *error.cause), (*old.notes, *error.notes)
            error = replace(error, cause=cause, notes=notes, help=old.help or error.help)
        merged.append(error)
    raised = set(map(key, errors))
    raised |= {key(replace(each, kind="mutation")) for each in errors if each.kind == MISSING}
    merged += [each for each in said if each.severity == "error" or key(each) not in raised]
    return sorted(merged, key=lambda each: (each.severity != "error", each.line or 0))


def _unrefined(analysis: Analysis, contract: Contract, mended: Sequence[Breach]) -> Finding:
    ops = sum(isinstance(breach.item, Op) for breach in mended)
    counts = {"value": len(mended) - ops, "op": ops}
    what = listed(counted(number, noun) for noun, number in counts.items() if number)
    reasons = listed(reason for breach in mended for reason in breach.reasons)
    warning = Diagnostic(
        "warning",
        "unrefined",
        f"as it is written, the program breaks the contract `{contract.name}` at {what}",
        notes=[f"the contract refuses {reasons}"],
        help="`shapeinfer refine` mends " + ("this" if len(mended) == 1 else "these"),
    )
    first = mended[0].item
    op, value = (owner_of(first), first) if isinstance(first, Value) else (first, None)
    at = analysis.remark(op, "the first of them" * (len(mended) > 1), value)
    return finding_of(warning, analysis.program.name, at, affected=len(mended))
