"""Warnings of the ops that a contract lets pass, though a backend may not."""

from __future__ import annotations

from dataclasses import replace

from shapeinfer.contracts.contract import Contract
from shapeinfer.diagnostics import Analysis, Finding
from shapeinfer.diagnostics.phrases import counted, quoted
from shapeinfer.ir import Diagnostic


def cautions(analysis: Analysis, contract: Contract) -> list[Finding]:
    """One for each reason, at the first of its ops."""
    found = []
    for reason, ops in contract.cautions(analysis.program).items():
        warning = Diagnostic(
            "warning",
            "contract",
            f"`{ops[0].name}` is {reason}",
            ops[0],
            notes=[f"so are {counted(len(ops), 'op')} in all: {quoted(op.name for op in ops)}"]
            * (len(ops) > 1),
            help="lower or decompose it before the program goes to a backend",
        )
        found.append(replace(analysis.finding(warning), affected=len(ops)))
    return found
