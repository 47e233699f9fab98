"""The report of `infer`, as JSON and as a table."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from shapeinfer.diagnostics import as_json
from shapeinfer.domain import Abstract, Tensor
from shapeinfer.ir import Program
from shapeinfer.report.facts import Facts, each_function, known_of
from shapeinfer.report.naming import SizeNames
from shapeinfer.solver import Solution


def _entry(known: Abstract, names: SizeNames) -> dict[str, Any]:
    if not isinstance(known, Tensor):
        return {"dtype": None, "shape": None, "value": names.value(known)}
    shape = None if known.shape is None else [names.size(size) for size in known.shape]
    return {"dtype": known.dtype and known.dtype.name, "shape": shape}


def json_report(program: Program, solution: Solution) -> dict[str, Any]:
    names, facts = SizeNames(solution), Facts(program, solution)
    functions = {
        name: {"values": {k: _entry(known_of(solution, v), names) for k, v in values.items()}}
        for name, _, values in each_function(program)
    }
    return {
        "file": program.name,
        "functions": functions,
        "constraints": facts.constraints,
        "assumptions": facts.assumptions,
        "diagnostics": [as_json(each, program) for each in solution.diagnostics],
    }


def table(program: Program, solution: Solution) -> Iterator[str]:
    """Constants are left out: the file shows them already."""
    names, facts = SizeNames(solution), Facts(program, solution)
    for name, _, values in each_function(program):
        rows = []
        for key, value in values.items():
            known = known_of(solution, value)
            if isinstance(known, Tensor) or not value.op or value.op.operands:
                text = names.value(known) if value in solution.values else "(not reached)"
                rows.append((key, value.op.name if value.op else "argument", text))
        widths = [min(max((len(row[i]) for row in rows), default=0), 44) for i in (0, 1)]
        yield f"@{name}"
        yield from (f"  {key:{widths[0]}}  {op:{widths[1]}}  {text}" for key, op, text in rows)
    for title, lines in (("constraints", facts.constraints), ("assumptions", facts.assumptions)):
        if lines:
            yield f"{title}:"
            yield from (f"  {line}" for line in lines)
