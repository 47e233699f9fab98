"""What the page says first: the summary of each entry function, and the diagnostics."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from shapeinfer.diagnostics import Analysis, Finding, Remark, printable
from shapeinfer.domain import Tensor
from shapeinfer.ir import Function
from shapeinfer.report.formats import bound_text
from shapeinfer.report.page.spelling import Spelling
from shapeinfer.report.summary import COSTS, Summarised
from shapeinfer.symbolic import dims

SUMMARIES = 16  # of one file, since each may take a solver
Data = dict[str, Any]


def summarised_entries(analysis: Analysis) -> dict[Function, Summarised]:
    """The main function first."""
    functions = [function for _, function in analysis.program.functions()]
    main = [analysis.program.function()] if functions else []
    entries = dict.fromkeys([*main, *filter(analysis.solution.entries.__contains__, functions)])
    return {function: Summarised(analysis, function) for function in list(entries)[:SUMMARIES]}


class Overview:
    def __init__(
        self, analysis: Analysis, spelling: Spelling, node_at: Callable[[Remark], int | None]
    ) -> None:
        self._analysis, self._spelling, self._node_at = analysis, spelling, node_at

    def remark(self, remark: Remark) -> Data:
        return {"message": printable(remark.message), "node": self._node_at(remark)}

    def finding(self, finding: Finding) -> Data:
        return self.remark(finding) | {
            "severity": finding.severity,
            "kind": finding.kind,
            "cause": list(map(self.remark, _in_order(finding))),
            "notes": list(map(printable, finding.notes)),
            "help": finding.help and printable(finding.help),
        }

    def summary(self, function: Function, summarised: Summarised) -> Data:
        report, size = summarised.report(), self._spelling.size
        example = (report["example"] or {}).get("sizes", {})
        return {
            "symbols": [
                [name, str(example.get(name, ""))] for name in map(str, self._symbols(function))
            ],
            "outputs": [self._spelling.type(each) for each in summarised.outputs.values()],
            "accepts": [
                self.remark(each) | {"condition": size(each.condition)}
                for each in summarised.accepts
            ],
            "enforced": summarised.is_enforced,
            "bounds": self.bounds(report["bounds"]),
            "unchecked": list(map(self.remark, summarised.unchecked)),
            "provided": list(
                map(size, dict.fromkeys([*self._given(function), *report["provided"]]))
            ),
            "assumptions": list(map(printable, report["assumptions"])),
            "costs": {key: self._cost(report, key) for key in COSTS},
            "heaviest": [
                {"layer": printable(each["layer"]), "ops": each["ops"], "macs": size(each["macs"])}
                for each in report["heaviest"]
                if each["macs"]
            ],
        }

    def bounds(self, bounds: Mapping[str, Mapping[str, object]]) -> list[Data]:
        """Of the sizes that are known only at run time."""
        size = self._spelling.size
        return [
            {"name": name} | {end: size(x) for end, x in ends.items() if x is not None}
            for name, ends in bounds.items()
        ]

    def _cost(self, report: Data, key: str) -> Data:
        if report[key] is not None:
            term = (report["example"] or {}).get("peak_term") if key == "peak_bytes" else None
            is_part = isinstance(term, str) and term != report[key]
            return {"size": self._spelling.size(report[key]), "term": term if is_part else None}
        cause = report["unknown"][key]
        return {"why": printable(cause["message"])}

    def _symbols(self, function: Function) -> list[Any]:
        sizes = self._analysis.solution.symbols.get(function, {}).values()
        return sorted({s for size in sizes for s in dims.symbols_in(size)}, key=lambda s: s.birth)

    def _given(self, function: Function) -> Iterator[str]:
        """What the file and the options say of the inputs. The types rest on that too."""
        analysis = self._analysis
        shapes = (k.shape for k in map(analysis.known, function.args) if isinstance(k, Tensor))
        axes = {s for shape in shapes for size in shape or () for s in dims.symbols_in(size)}
        for symbol in self._symbols(function):
            least = 0 if symbol in axes else -dims.INT64_MAX
            low = symbol.low if symbol.low > least else None
            high = symbol.high if symbol.high < dims.INT64_MAX else None
            if (low, high) != (None, None):
                yield bound_text(str(symbol), {"min": low, "max": high})
        yield from map(analysis.names.fact, analysis.solution.given.get(function, ()))


def _in_order(finding: Finding) -> list[Remark]:
    """The steps towards a conflict, in program order."""
    return sorted(finding.cause, key=lambda step: step._op_number or 0)
