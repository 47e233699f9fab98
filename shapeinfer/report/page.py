"""`infer --format html`: one page that needs nothing else, and draws only what is in view."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from shapeinfer.diagnostics import Analysis, Finding, Remark, printable
from shapeinfer.diagnostics.places import mlir_of, owner_of
from shapeinfer.diagnostics.roots import Root, Roots
from shapeinfer.diagnostics.wording import help_for, sentence
from shapeinfer.domain import Tensor
from shapeinfer.ir import Op, Value
from shapeinfer.report.constraints import assumptions_of, conditions_of, constraints_of
from shapeinfer.report.formats import is_literal

LINE = 400  # characters that are kept of a line: it may hold megabytes of weights
STEPS = 8  # that are drawn of the way to a conflict


def page(analysis: Analysis, findings: Sequence[Finding]) -> str:
    environment = Environment(
        loader=PackageLoader("shapeinfer.report"), autoescape=True, undefined=StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["printable"] = printable
    listing = _Listing(analysis)
    data, conditions = listing.data(findings), conditions_of(analysis)
    return environment.get_template("page.html").render(
        name=analysis.program.name,
        data=data,
        unknown=sum(value["state"] in ("unknown", "conflict") for value in data["values"]),
        findings=[(each, listing.row_at(each)) for each in findings],
        constraints=[(each, listing.row_at(each)) for each in constraints_of(analysis)],
        definitions=analysis.names.definitions,
        provided=conditions,
        assumptions=assumptions_of(analysis, conditions),
    )


@dataclass
class _Row:
    text: str
    defines: list[int] = field(default_factory=list)
    uses: list[int] = field(default_factory=list)


class _Listing:
    """Rows are the lines of a text, or else one for each op. Values and roots go by numbers."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.numbers = {value: number for number, value in enumerate(analysis.values())}
        self.rows: list[_Row] = []
        self.row_of: dict[Op | Value, int] = {}
        self._row_of_node: dict[str | None, int] = {}
        self._roots = Roots(analysis, sizes=True)
        self._root_numbers: dict[Root, int] = {}
        if text := mlir_of(analysis.program):
            lines = re.finditer(f"(?m)^(.{{0,{LINE}}}).*", text.source.removeprefix("\ufeff"))
            self.rows = [_Row(printable(line[1].expandtabs(2).rstrip())) for line in lines]
        for _, function in analysis.program.functions():
            assert function.body
            self._place(function.op, f"graph {function.name}")
            for arg in function.args if not text else ():
                self.row_of[arg] = len(self.rows)
                self.rows.append(_Row("  input"))
            for op in function.body.walk():
                self._place(op, "" if text else self._spelled(op))

    def _place(self, op: Op, spelling: str) -> None:
        line = self.analysis.program.locate(op).line
        if line is None:
            self._row_of_node.setdefault(op.label, len(self.rows))
            self.rows.append(_Row(printable(spelling[:LINE])))
        self.row_of[op] = row = (line or len(self.rows)) - 1
        self.rows[row].uses += self._numbered(op.operands)

    def _spelled(self, op: Op) -> str:
        depth, outer = 0, op.enclosing
        while outer:
            depth, outer = depth + 1, outer.enclosing
        operands = ", ".join(operand.name for operand in op.operands)
        return f"{'  ' * depth}{op.name}({operands})" + f"  # {op.label}" * bool(op.label)

    def _numbered(self, values: Sequence[Value]) -> list[int]:
        return [self.numbers[each] for each in dict.fromkeys(values) if each in self.numbers]

    def row_at(self, remark: Remark) -> int | None:
        if remark.line:
            return remark.line - 1
        return self._row_of_node.get(remark.node) if remark.node else None

    def data(self, findings: Sequence[Finding]) -> dict[str, Any]:
        values = [self._value(value) for value in self.numbers]
        conflicts = {self.row_at(each): each for each in findings if each.severity == "error"}
        return {
            "rows": [[row.text, row.defines, row.uses] for row in self.rows],
            "values": values,
            "roots": [self._root(root, conflicts) for root in self._root_numbers],
            "errors": [self._conflict(each) for each in conflicts.values()],
        }

    def _value(self, value: Value) -> dict[str, Any]:
        analysis, op = self.analysis, owner_of(value)
        function = analysis.function_of(op)
        assert op and function
        row = self.row_of.get(value, self.row_of[op])
        self.rows[row].defines.append(self.numbers[value])
        makers = function.uses.graph.predecessors(value)
        causes = self._roots.causes(value) if analysis.is_open(value) else []
        roots = [r for r in dict.fromkeys(map(self._roots.root, causes)) if r.cause.kind != "input"]
        return {
            "name": printable(value.name),
            "type": printable(analysis.text(value)),
            "op": printable(value.op.name) if value.op else "argument",
            "row": row,
            "state": self._state(value, roots),
            "from": self._numbered([operand for maker in makers for operand in maker.operands]),
            "roots": [self._root_numbers.setdefault(r, len(self._root_numbers)) for r in roots],
        }

    def _state(self, value: Value, roots: Sequence[Root]) -> str:
        analysis = self.analysis
        if any(root.cause.kind == "conflict" for root in roots):
            return "conflict"
        if not analysis.is_open(value):
            return "literal" if is_literal(analysis, value) else "known"
        known = analysis.known(value)
        if isinstance(known, Tensor) and known.dtype and known.shape is not None:
            if None not in map(analysis.names.size, known.shape):
                return "known"
        return "unknown"

    def _root(self, root: Root, conflicts: dict[int | None, Finding]) -> dict[str, Any]:
        cause = root.cause
        row = self.row_of.get(cause.op) if cause.op else None
        made = [cause.value] if cause.value and cause.op and cause.op.isolated else []
        made += [result for op in root.ops for result in op.results]
        if cause.kind == "conflict" and row in conflicts:
            return self._conflict(conflicts[row]) | {"values": self._numbered(made)}
        return {
            "kind": cause.kind,
            "message": printable(sentence(self.analysis, cause)),
            "help": printable(help_for(self.analysis, root) or ""),
            "row": row,
            "steps": [],
            "values": self._numbered(made),
        }

    def _conflict(self, finding: Finding) -> dict[str, Any]:
        shown = finding.cause[:STEPS]
        steps = [
            {
                "op": printable(step.op or ""),
                "message": printable(step.message),
                "row": self.row_at(step),
                "leadsTo": sorted(set(_next_among(shown, step))),
            }
            for step in shown
        ]
        return {
            "kind": finding.kind,
            "message": printable(finding.message),
            "help": printable(finding.help or ""),
            "row": self.row_at(finding),
            "steps": steps,
        }


def _next_among(shown: Sequence[Remark], step: Remark) -> Iterator[int]:
    """The numbers of the nearest steps that this one leads to. The conflict comes after them."""
    for effect in step._leads_to:
        if effect is None or effect in shown:
            yield [*shown, None].index(effect)
        else:
            yield from _next_among(shown, effect)
