"""Findings as a SARIF 2.1.0 log."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from shapeinfer.diagnostics.escaping import printable
from shapeinfer.diagnostics.findings import Finding
from shapeinfer.diagnostics.kinds import KINDS
from shapeinfer.diagnostics.remarks import Remark

SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
Json = dict[str, object]


def sarif_log(findings: Sequence[Finding], version: str, *, all_read: bool) -> Json:
    kinds = {kind: index for index, kind in enumerate(dict.fromkeys(f.kind for f in findings))}
    rules = [{"id": kind, "shortDescription": _message(KINDS.get(kind, kind))} for kind in kinds]
    run = {
        "tool": {"driver": {"name": "shapeinfer", "version": version, "rules": rules}},
        "invocations": [{"executionSuccessful": all_read}],
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, kinds) for finding in findings],
    }
    return {"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}


def _result(finding: Finding, kinds: Mapping[str, int]) -> Json:
    notes = (f"note: {note}" for note in finding.notes)
    made_from = [f"note: made from {finding.source}"] if finding.source else []
    help = [f"help: {finding.help}"] if finding.help else []
    related = [
        _location(finding.file, step) | {"id": number, "message": _message(step.message)}
        for number, step in enumerate((*finding.cause, *finding.effects))
    ]
    return {
        "ruleId": finding.kind,
        "ruleIndex": kinds[finding.kind],
        "level": finding.severity,
        "message": _message(finding.message, *made_from, *notes, *help),
        "locations": [_location(finding.file, finding)],
        "relatedLocations": related,
        "properties": {"op": finding.op, "affected": finding.affected},
    }


def _message(*lines: str) -> Json:
    """A viewer reads `{0}` as a placeholder and `[text](target)` as a link, even in plain text."""
    text = "\n".join(map(printable, lines))
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _location(file: str | None, at: Remark) -> Json:
    path = Path(file or "-")
    uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
    physical: Json = {"artifactLocation": {"uri": uri}}
    if at.line:
        physical["region"] = {"startLine": at.line, "startColumn": at.column or 1}
    location: Json = {"physicalLocation": physical}
    if at.node:
        location["logicalLocations"] = [{"name": printable(at.node), "kind": "element"}]
    return location
