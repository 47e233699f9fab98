"""The report of `infer`, as JSON and as a table."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from shapeinfer.diagnostics import Analysis, Finding, printable
from shapeinfer.diagnostics.naming import SizeNames, named_values
from shapeinfer.diagnostics.phrases import counted
from shapeinfer.diagnostics.remarks import place_of
from shapeinfer.domain import Abstract, Tensor
from shapeinfer.ir import Value
from shapeinfer.report.constraints import assumptions_of, conditions_of, constraints_of

WIDEST_COLUMN = 80
LONGEST_CONSTRAINT = 32  # characters, past which a raw condition tells a reader nothing


def entry_of(known: Abstract, names: SizeNames) -> dict[str, Any]:
    if not isinstance(known, Tensor):
        return {"dtype": None, "shape": None, "value": names.value(known)}
    shape = None if known.shape is None else [names.size(size) for size in known.shape]
    return {"dtype": known.dtype and known.dtype.name, "shape": shape}


def json_report(analysis: Analysis, findings: Sequence[Finding]) -> dict[str, Any]:
    functions = {}
    for name, function in analysis.program.functions():
        values = named_values(function).items()
        entries = {key: entry_of(analysis.known(value), analysis.names) for key, value in values}
        functions[name] = {"values": entries}
    conditions = conditions_of(analysis)
    return {
        "file": analysis.program.name,
        "functions": functions,
        "constraints": [each.to_json() for each in constraints_of(analysis)],
        "provided": [each.condition for each in conditions],
        "assumptions": assumptions_of(analysis, conditions),
        "bounds": analysis.names.bounds(),
        "definitions": analysis.names.definitions,
        "diagnostics": [each.to_json() for each in findings],
    }


def is_literal(analysis: Analysis, value: Value) -> bool:
    """A number or a string as it is written, of which a report has nothing to add."""
    return bool(value.op and not value.op.operands) and not isinstance(
        analysis.known(value), Tensor
    )


def columns(rows: Sequence[Sequence[str]], indent: str = "  ") -> Iterator[str]:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [min(max(map(len, column)), WIDEST_COLUMN) for column in zip(*cells)]
    for row in cells:
        yield indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip()


def table(analysis: Analysis) -> Iterator[str]:
    if not any(analysis.program.functions()):
        yield "(no function with a body)"
    for name, function in analysis.program.functions():
        yield f"@{printable(name)}"
        yield from columns(
            [
                (key, value.op.name if value.op else "argument", _type(analysis, value))
                for key, value in named_values(function).items()
                if not is_literal(analysis, value)
            ]
        )
    bounds = analysis.names.bounds()
    yield from where(analysis.names.definitions)
    if bounds:
        yield "bounds:"
        yield from columns([(bound_text(*each),) for each in bounds.items()])
    if constraints := constraints_of(analysis):
        yield "constraints:"
        yield from columns(
            [
                (c.condition + ", if reached" * c.conditional, place_of(c), f"{c.op}: {c.message}")
                for c in constraints
                if len(c.condition) <= LONGEST_CONSTRAINT
            ]
        )
        long = sum(len(c.condition) > LONGEST_CONSTRAINT for c in constraints)
        more = f"{counted(long, 'long one')} left out" if long else "there may be more"
        yield f"  ({more}: `shapeinfer summary` says which sizes run)"
    if conditions := conditions_of(analysis):
        yield "provided:"
        yield from columns([(c.condition, place_of(c), c.op or "") for c in conditions])
    if assumptions := assumptions_of(analysis, conditions):
        yield "assumptions:"
        yield from columns([(each,) for each in assumptions])


def bound_text(name: str, bounds: Mapping[str, object]) -> str:
    sides = bounds["min"], name, bounds["max"]
    return " <= ".join(str(side) for side in sides if side is not None)


def where(definitions: Mapping[str, str]) -> Iterator[str]:
    if definitions:
        yield "where:"
        yield from columns([(f"{name} = {text}",) for name, text in definitions.items()])


def _type(analysis: Analysis, value: Value) -> str:
    known = analysis.solution.values.get(value)
    if known:
        return analysis.names.in_full(known)
    return "(not analysed)" if analysis.why_unanalysed(value) else "(not reached)"
