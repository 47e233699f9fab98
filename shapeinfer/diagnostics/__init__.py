"""Wording and rendering of diagnostics."""

from __future__ import annotations

from typing import Any

from shapeinfer.ir import Diagnostic, Location, Op, Program


def _place(op: Op | None, program: Program | None, at: Location | None = None) -> dict[str, Any]:
    at = at or (program.locate(op) if program and op else Location())
    return {"op": op and op.name, "line": at.line, "column": at.column, "node": at.node}


def as_json(diagnostic: Diagnostic, program: Program | None) -> dict[str, Any]:
    return {
        "severity": diagnostic.severity,
        "kind": diagnostic.kind,
        **_place(diagnostic.op, program, diagnostic.location),
        "message": diagnostic.message,
        "cause": [{**_place(c.op, program), "message": c.message} for c in diagnostic.cause],
    }


def as_text(diagnostic: Diagnostic, program: Program) -> str:
    place = _place(diagnostic.op, program, diagnostic.location)
    where = ":".join(str(p) for p in (program.name, place["line"], place["node"]) if p)
    lines = [f"{where}: {diagnostic.severity}[{diagnostic.kind}]: {diagnostic.message}"]
    return "\n".join(lines + [f"  = note: {note}" for note in diagnostic.notes])
