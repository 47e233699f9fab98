"""What `summary` says of one function: its signature, the sizes that it accepts, and its cost."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from shapeinfer.analyses import amounts
from shapeinfer.analyses.accepted import Accepted
from shapeinfer.analyses.cost import Amount, costs_of, heaviest
from shapeinfer.analyses.findings import findings_of
from shapeinfer.analyses.loading import unloadable, with_unloadable
from shapeinfer.analyses.typical import typical_sizes
from shapeinfer.diagnostics import Analysis, Finding, Remark, denied
from shapeinfer.diagnostics.conflicts import with_names
from shapeinfer.domain import Abstract, Tensor
from shapeinfer.ir import Cause, Function
from shapeinfer.report.constraints import Constraint, assumptions_of, conditions_of
from shapeinfer.report.facts import ValueInfo, info_of
from shapeinfer.report.formats import bound_text, entry_of
from shapeinfer.report.summary_text import lines_of
from shapeinfer.symbolic import Dim, dims
from shapeinfer.symbolic.clauses import at_point

HEAVIEST = 5
COSTS = ("macs", "weight_bytes", "peak_bytes")


@dataclass(frozen=True)
class Summary:
    """What `shapeinfer.summary` returns. `str` gives the text that the command prints.

    A cost is an int, a sympy expression over the sizes, or None if it is unknown.
    """

    inputs: Mapping[str, ValueInfo]
    outputs: Mapping[str, ValueInfo]
    accepts: list[Constraint]
    unchecked: list[Remark]
    provided: list[str]
    macs: Any
    weight_bytes: Any
    peak_bytes: Any
    diagnostics: list[Finding]
    _report: dict[str, Any] = field(repr=False)

    def __str__(self) -> str:
        return "\n".join(lines_of(self._report))

    def to_json(self) -> dict[str, Any]:
        """As `shapeinfer summary --format json` prints it."""
        return deepcopy(self._report)


class Summarised:
    def __init__(self, analysis: Analysis, function: Function) -> None:
        self._analysis, self._function, self._names = analysis, function, analysis.names
        self._accepted = Accepted(analysis, function)
        self._can_run = not self._accepted.errors
        self._solved = self._accepted.solved if self._can_run else None
        self.costs = costs_of(analysis, self._accepted)

    @cached_property
    def findings(self) -> list[Finding]:
        found = findings_of(self._analysis, pinned=[self._accepted])
        found = with_unloadable(found, unloadable(self._analysis))
        return denied(found, self._analysis.options.deny)

    def summary(self) -> Summary:
        inputs, outputs = (
            {name: info_of(known, self._names) for name, known in side.items()}
            for side in (self._inputs, self.outputs)
        )
        macs, weights, peak = (self._stock_form(self._cost[key]) for key in COSTS)
        said = self.accepts, self.unchecked, self._provided
        return Summary(inputs, outputs, *said, macs, weights, peak, self.findings, self.report())

    def report(self) -> dict[str, Any]:
        names, analysis = self._names, self._analysis
        inputs, outputs = (
            {name: entry_of(known, names) | {"text": names.value(known)} for name, known in each}
            for each in (self._inputs.items(), self.outputs.items())
        )
        causes = {key: getattr(self.costs, key).cause for key in COSTS}
        sizes = [size for known in self.outputs.values() for size in _shape(known)]
        return {
            "file": analysis.program.name,
            "function": self._function.name,
            "inputs": inputs,
            "outputs": outputs,
            "accepts": [each.to_json() for each in self.accepts],
            "unchecked": [each.to_json() for each in self.unchecked],
            "provided": self._provided,
            "assumptions": assumptions_of(analysis, conditions_of(analysis)),
            **{key: self._text(self._cost[key]) for key in COSTS},
            "unknown": {
                key: self._why(cause.root).to_json() for key, cause in causes.items() if cause
            },
            "heaviest": list(self._heaviest()),
            "example": self._example(),
            "bounds": names.bounds([*sizes, *(s for each in self._cost.values() for s in each)]),
            "definitions": names.definitions_for(str([inputs, outputs])),
            "diagnostics": [each.to_json() for each in self.findings],
        }

    def _why(self, cause: Cause) -> Remark:
        return self._analysis.remark(cause.op, with_names(cause.message, self._analysis, cause.op))

    # Signature

    @cached_property
    def _inputs(self) -> dict[str, Abstract]:
        return {arg.name: self._analysis.known(arg) for arg in self._function.args}

    @cached_property
    def outputs(self) -> dict[str, Abstract]:
        assert self._function.body
        exits, found = self._function.body.exits, {}
        values = exits[0].operands if exits else []
        returned = self._analysis.solution.returned.get(self._function)
        for index, known in enumerate(returned or map(self._analysis.known, values)):
            name = values[index].name if len(exits) == 1 and index < len(values) else ""
            if isinstance(known, Tensor) and known.shape and self._can_run:
                known = known.with_shape(map(self._accepted.shortened, known.shape))
            found[name if name and name not in found else f"result {index}"] = known
        return found

    # Accepted sizes

    @cached_property
    def accepts(self) -> list[Constraint]:
        if self._can_run:
            solved = self._accepted.solved.conditions if self._accepted.solved else []
            stated = [(each.text, each.source.op, each.source.what) for each in solved]
        else:
            first = self._accepted.errors[0]
            message = with_names(first.message, self._accepted.analysis, first.op)
            stated = [("False", first.op, message)]
        remarks = ((text, self._analysis.remark(op, what.rstrip(","))) for text, op, what in stated)
        return [Constraint(**vars(at), condition=text, conditional=False) for text, at in remarks]

    @property
    def is_enforced(self) -> bool:
        """Whether every run fails at other sizes. One of IREE may go on with wrong elements."""
        ops = (each.op for _, each in self._accepted.needs)
        return all(map(self._analysis.is_enforced, ops))

    @cached_property
    def unchecked(self) -> list[Remark]:
        """A node that does not fit its opset is among them, since some runtimes do load it."""
        misfits = {each.op: each.message for each in self._analysis.refusals}
        reasons = misfits | self._accepted.unchecked if self._can_run else {}
        return [self._analysis.remark(op, why) for op, why in reasons.items()]

    @cached_property
    def _provided(self) -> list[str]:
        conditions = conditions_of(self._analysis, function=self._function)
        filled = (f"{symbol} >= 1" for symbol in (self._solved.filled if self._solved else ()))
        safe = map(self._names.clause, self._accepted.safe if self._can_run else ())
        declared = (
            bound_text(str(self._names.spelled_out(size)), {"min": low, "max": high})
            for size, low, high in self._accepted.declared.values()
        )
        stated = (each.condition for each in conditions)
        ties = map(self._names.fact, self._accepted.ties)
        return list(dict.fromkeys([*safe, *declared, *ties, *stated, *filled]))

    # Costs

    @cached_property
    def _cost(self) -> dict[str, list[Dim]]:
        """Each is the greatest of its sizes, or unknown if it has none."""
        found: dict[str, Amount] = {key: getattr(self.costs, key) for key in COSTS}
        return {key: list(n.choices) if n.size is None else [n.size] for key, n in found.items()}

    def _text(self, sizes: list[Dim]) -> int | str | None:
        texts = list(map(self._formula, sizes))
        return f"max({', '.join(map(str, texts))})" if texts[1:] else next(iter(texts), None)

    def _formula(self, size: Dim) -> int | str:
        if isinstance(size, int) or not self._solved:
            return self._names.spelled_out(size)
        from shapeinfer.symbolic.sums import over_one_divisor

        return self._names.spelled_out(
            min(size, over_one_divisor(size, self._solved.scope), key=dims.length)
        )

    def _stock_form(self, sizes: list[Dim]) -> Any:
        if all(isinstance(size, int) for size in sizes):
            return max(sizes, default=None)  # type: ignore[type-var]
        from shapeinfer.symbolic.stock_form import greatest_in_sympy

        return greatest_in_sympy(sizes, self._names.given)

    @cached_property
    def _typical(self) -> Mapping[Any, int] | None:
        return typical_sizes(self._accepted) if self._can_run else None

    def _number(self, *sizes: Dim) -> int | None:
        """The greatest of them at the typical sizes."""
        try:
            numbers = [at_point(size, self._typical or {}) for size in sizes]
        except ZeroDivisionError:
            return None
        known = [number for number in numbers if isinstance(number, int)]
        return max(known) if known and len(known) == len(numbers) else None

    def _example(self) -> dict[str, Any] | None:
        if self._typical is None:
            return None
        sizes = {str(symbol): self._typical[symbol] for symbol in self._accepted.symbols}
        numbers = {key: self._number(*self._cost[key]) for key in COSTS}
        open_ones = (key for key in COSTS if numbers[key] is None)
        ceilings = {key: most for key in open_ones if (most := self._ceiling(key)) is not None}
        return {"sizes": sizes, **numbers, "at_most": ceilings, "peak_term": self._peak_term()}

    def _ceiling(self, key: str) -> int | None:
        """Of a cost that depends on contents, at the typical sizes."""
        try:
            tops = [amounts.at_most(size, self._typical or {}) for size in self._cost[key]]
        except ZeroDivisionError:
            return None
        return None if None in tops else max(filter(None, tops), default=0 if tops else None)

    def _peak_term(self) -> int | str | None:
        """Of the sizes whose greatest is the peak, the one that is so at the typical sizes."""
        choices = self._cost["peak_bytes"]
        if (peak := self._number(*choices)) is None:
            return None
        return self._formula(next(each for each in choices if self._number(each) == peak))

    def _heaviest(self) -> Iterator[dict[str, Any]]:
        modules = self._analysis.program.modules_around
        layers = heaviest(self.costs, HEAVIEST, self._typical or {}, modules)
        total = self._number(*self._cost["macs"])
        for label, ops, macs in layers:
            part = self._number(macs)
            share = round(part / total, 4) if total and part is not None else None
            text = self._text([macs])
            yield {"layer": label, "ops": ops, "macs": text, "share": share}


def _shape(known: Abstract) -> tuple[Dim, ...]:
    return known.shape or () if isinstance(known, Tensor) else ()
