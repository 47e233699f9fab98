"""Diagnostics as users get them: plain data, which needs no program beside it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field, replace
from typing import TextIO

from shapeinfer.diagnostics.remarks import Account, Remark
from shapeinfer.diagnostics.text import render
from shapeinfer.ir import Diagnostic, Error, Location


@dataclass(frozen=True, kw_only=True)
class Finding(Account):
    """One diagnostic, which stands at its root. `str` renders it as the command line does.

    `cause` leads back to where the sizes or dtypes at fault were made, and `effects` on to where
    the fault shows. `affected` counts the values that it leaves unknown or unfit.
    `example` has sizes at which the program fails, in a finding on a profile.
    """

    example: Mapping[str, int] | None = field(default=None, hash=False)

    def __str__(self) -> str:
        return render(self)

    def to_json(self) -> dict[str, object]:
        return {
            "severity": self.severity,
            "kind": self.kind,
            **super().to_json(),
            "cause": [step.to_json() for step in self.cause],
            "effects": [step.to_json() for step in self.effects],
            "affected": self.affected,
            "notes": list(self.notes),
            "help": self.help,
            **({} if self.example is None else {"example": dict(self.example)}),
        }


class ConflictError(Error):
    """The program cannot run, so it is not refined. `diagnostics` says why."""

    def __init__(self, diagnostics: list[Finding]) -> None:
        super().__init__(diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))


def finding_of(
    diagnostic: Diagnostic,
    file: str | None = None,
    at: Remark | None = None,
    *,
    cause: Iterable[Remark] = (),
    effects: Iterable[Remark] = (),
    affected: int = 0,
) -> Finding:
    """What the engine has reported, at the place of `at`, whose words label the marker."""
    if at is None:
        where, op = diagnostic.location or Location(), diagnostic.op
        at = Remark("", op.name if op else None, where.line, where.column, where.node)
    return Finding(
        **vars(replace(at, message=diagnostic.message)),
        severity=diagnostic.severity,
        kind=diagnostic.kind,
        file=file,
        cause=tuple(cause),
        effects=tuple(effects),
        affected=affected,
        notes=tuple(diagnostic.notes),
        help=diagnostic.help,
        _label=at.message,
    )


def denied(findings: Iterable[Finding], kinds: Set[str]) -> list[Finding]:
    """With those of these kinds as errors."""
    return [replace(each, severity="error") if each.kind in kinds else each for each in findings]


def status_of(findings: Iterable[Finding]) -> int:
    """The exit code that they call for."""
    return int(any(finding.severity == "error" for finding in findings))


def show(findings: Iterable[Finding], stream: TextIO) -> None:
    """Print them for a person, in colour only on a terminal."""
    for finding in findings:
        wanted = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        print(render(finding, colour=wanted and stream.isatty()), end="\n\n", file=stream)
