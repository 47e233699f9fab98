"""All that the page shows, as JSON. Nodes, values, types and sizes go by their numbers."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

from shapeinfer.analyses.loading import unloadable, with_unloadable
from shapeinfer.diagnostics import Analysis, Finding, Remark, printable
from shapeinfer.diagnostics.conflicts import with_names
from shapeinfer.diagnostics.kinds import MISSING
from shapeinfer.diagnostics.places import mlir_of, ops_of
from shapeinfer.diagnostics.roots import Root
from shapeinfer.diagnostics.wording import sides
from shapeinfer.domain import Abstract, Tensor
from shapeinfer.ir import Op, Value
from shapeinfer.report.gaps import Gaps
from shapeinfer.report.page.expressions import tree_of
from shapeinfer.report.page.nodes import Node
from shapeinfer.report.page.outline import Outline
from shapeinfer.report.page.overview import Data, Overview, summarised_entries
from shapeinfer.report.page.spelling import ELEMENTS, Spelling, attributes_of, cut
from shapeinfer.report.page.tables import Table
from shapeinfer.report.page.ways import Ways


def data_of(analysis: Analysis, findings: Sequence[Finding]) -> Data:
    return _Page(analysis, findings).data()


class _Page:
    def __init__(self, analysis: Analysis, findings: Sequence[Finding]) -> None:
        self._analysis, self._ops = analysis, ops_of(analysis.program)
        self._entries = summarised_entries(analysis)
        later = (each for entry in self._entries.values() for each in entry.findings)
        pinned = (each for each in later if each.kind == "pinned-size" and each not in findings)
        self._findings = with_unloadable([*findings, *pinned], unloadable(analysis))
        self._macs = {op: n for e in self._entries.values() for op, n in e.costs.by_op.items()}
        solution = analysis.solution
        self._conflicts = {each.op: each for each in solution.errors if each.kind == "conflict"}
        self._missing = {cause.op for cause in solution.skipped.values() if cause.kind == MISSING}
        marked = {*map(self._op_at, self._findings), *self._conflicts, *self._missing}
        self._outline = Outline(analysis, marked | {op for op, n in self._macs.items() if n != 0})
        nodes = self._outline.nodes
        self._nodes = {node: number for number, node in enumerate(nodes)}
        self._node_of = {node.op: self._nodes[node] for node in reversed(nodes) if node.op}
        self._values = {v: n for n, v in enumerate(v for node in nodes for v in node.results)}
        self._spelling, self._gaps = Spelling(analysis), Gaps(analysis)
        self._overview = Overview(analysis, self._spelling, self._node_at)
        self._ways = Ways(analysis, self._values, self._node_at)
        self._kinds: Table[Any] = Table()
        self._roots: Table[Root] = Table()

    def _op_at(self, remark: Remark) -> Op | None:
        return None if remark._op_number is None else self._ops[remark._op_number]

    def _node_at(self, remark: Remark) -> int | None:
        return self._node_of.get(op) if (op := self._op_at(remark)) else None

    def data(self) -> Data:
        overview, spelling, names = self._overview, self._spelling, self._analysis.names
        nodes = list(map(self._node, self._nodes))
        values = [
            self._value(value, data.get("kind"))
            for node, data in zip(self._nodes, nodes)
            for value in node.results
        ]
        summaries = [
            overview.summary(function, entry) | {"node": self._node_of[function.op]}
            for function, entry in self._entries.items()
        ]
        return {
            "nodes": nodes,
            "values": values,
            "summaries": summaries,
            "entries": [
                self._node_of[each.op]
                for each in self._outline.functions
                if each in self._analysis.solution.entries
            ],
            "findings": list(map(overview.finding, self._findings)),
            "roots": list(map(self._root, self._roots.numbers)),
            "ways": self._ways.table,
            "kinds": list(self._kinds.numbers),
            "types": list(spelling.types.numbers),
            "bounds": overview.bounds(names.bounds()),
            "definitions": [[f"{n} = {x}", tree_of(x)] for n, x in names.definitions.items()],
            "sizes": [[printable(text), tree_of(text)] for text in spelling.sizes.numbers],
        }

    def _node(self, node: Node) -> Data:
        data = {
            "role": node.role,
            "title": printable(node.title),
            "operands": [self._values.get(value) for value in node.operands],
            "results": [self._values[value] for value in node.results],
            "children": [self._nodes[child] for child in node.children],
            "host": node.host and self._nodes[node.host],
            "repeats": node.repeats or None,
        }
        if node.op:
            data |= (
                self._place(node.op) if node.role in ("output", "function") else self._op(node.op)
            )
        return _filled(data)

    def _op(self, op: Op) -> Data:
        callee, macs = self._analysis.callees.get(op), self._macs.get(op, 0)
        return self._place(op) | {
            "title": None,
            "kind": self._kinds.number((printable(op.name), attributes_of(op))),
            "name": printable(self._outline.names.get(op, "")) or None,
            "module": printable((self._outline.scopes.get(op) or [""])[-1]) or None,
            "callee": callee and self._node_of[callee.op],
            "macs": self._spelling.size(self._analysis.names.text(macs)) if macs != 0 else None,
            "missing": op in self._missing or None,
        }

    def _place(self, op: Op) -> Data:
        conflict = self._conflicts.get(op)
        said = conflict and printable(with_names(conflict.message, self._analysis, op))
        data: Data = {"conflict": said}
        if text := mlir_of(self._analysis.program):
            end = text.source.find("\n", op.start)
            line = text.source[op.start : end if end >= 0 else None]
            data |= {"line": text.locate(op).line, "text": cut(line.expandtabs(2).rstrip())}
        return data

    def _value(self, value: Value, kind: int | None) -> Data:
        known, gaps = self._analysis.known(value), self._gaps
        handed = self._analysis.handed_back(value) if value.op else ()
        return _filled(
            {
                "name": printable(value.name),
                "type": self._spelling.type_of(value, known),
                "elements": self._spelling.elements(known),
                "constant": _is_large_constant(known) or None,
                "way": self._ways.of(value, kind),
                "unknown": gaps.is_unknown(value) or None,
                "unreached": value not in self._analysis.solution.values or None,
                "roots": list(map(self._roots.number, gaps.roots_of(value))),
                "counters": list(map(self._overview.remark, gaps.counters_in(value))),
                "handed": [self._values.get(op.operands[at]) for op, at in handed],
            }
        )

    def _root(self, root: Root) -> Data:
        def worded(is_unknown: bool) -> list[str]:
            return [printable(x or "") for x in self._gaps.worded(root, is_unknown=is_unknown)]

        return {
            "unknown": worded(True),
            "varies": worded(False),
            "nodes": [self._node_of[op] for op in root.ops if op in self._node_of],
            "sides": list(map(self._overview.remark, sides(self._analysis, root))),
        }


def _is_large_constant(known: Abstract) -> bool:
    data = known.data if isinstance(known, Tensor) else None
    return bool(data and not data.unknown and prod(data.shape) > ELEMENTS)


def _filled(data: Data) -> Data:
    return {key: entry for key, entry in data.items() if entry is not None and entry != []}
