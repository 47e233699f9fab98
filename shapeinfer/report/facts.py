"""What `shapeinfer.infer` returns."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from shapeinfer.analyses.findings import findings_of
from shapeinfer.analyses.shortening import with_short_sizes
from shapeinfer.analysing import analyse
from shapeinfer.diagnostics import Analysis, Finding, denied
from shapeinfer.diagnostics.naming import SizeNames, named_values
from shapeinfer.domain import Abstract, Tensor
from shapeinfer.ir import Error, Program, Value
from shapeinfer.ir.program import no_such
from shapeinfer.limits import on_deep_stack
from shapeinfer.registry import Registry
from shapeinfer.report.constraints import Constraint, assumptions_of, conditions_of, constraints_of
from shapeinfer.report.formats import json_report
from shapeinfer.solver import Options


@dataclass(frozen=True)
class ValueInfo:
    """What is known of one value. For anything but a tensor, `dtype` and `shape` are None.

    A size is an int, a sympy expression over plain `Symbol`s, or None if it is unknown.
    """

    dtype: str | None
    shape: tuple[Any, ...] | None
    text: str

    def __str__(self) -> str:
        return self.text


def info_of(known: Abstract, names: SizeNames) -> ValueInfo:
    def stock_form(dim: Any) -> Any:
        if not isinstance(size := names.size(dim), str):
            return size
        from shapeinfer.symbolic.stock_form import to_sympy

        return to_sympy(names.shorten(dim), names.given)

    text = names.value(known)
    if not isinstance(known, Tensor):
        return ValueInfo(None, None, text)
    shape = None if known.shape is None else tuple(map(stock_form, known.shape))
    return ValueInfo(known.dtype.name if known.dtype else None, shape, text)


class Facts(Mapping[str, ValueInfo]):
    """Maps the names of one function's values to what is known of them."""

    def __init__(self, analysis: Analysis, function: str | None = None) -> None:
        self._analysis, self._program, self._function = analysis, analysis.program, function

    def function(self, name: str) -> Facts:
        """The same for another function of the program."""
        self._program.function(name)
        return Facts(self._analysis, name)

    @cached_property
    @on_deep_stack
    def _values(self) -> dict[str, Value]:
        return named_values(self._program.function(self._function))

    @property
    def _names(self) -> Collection[str]:
        return self._values

    def _find(self, name: object) -> str | None:
        spellings = str(name), f"{self._program.value_prefix}{name}"
        return next(filter(self._names.__contains__, spellings), None)

    def _key(self, name: str) -> str:
        if (key := self._find(name)) is None:
            raise KeyError(no_such("value", str(name), list(self._names)))
        return key

    def __contains__(self, name: object) -> bool:
        return self._find(name) is not None

    def __getitem__(self, name: str) -> ValueInfo:
        return info_of(self._analysis.known(self._values[self._key(name)]), self._analysis.names)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __repr__(self) -> str:
        return f"<facts of {self._program.name!r}>"

    def __len__(self) -> int:
        return len(self._names)

    @cached_property
    @on_deep_stack
    def diagnostics(self) -> list[Finding]:
        """Of the whole program: its conflicts, and warnings such as of ops without a rule."""
        return denied(findings_of(self._analysis), self._analysis.options.deny)

    @cached_property
    @on_deep_stack
    def constraints(self) -> list[Constraint]:
        """What the program needs of its inputs' sizes."""
        return constraints_of(self._analysis)

    @property
    def provided(self) -> list[str]:
        """Conditions on the inputs' sizes. Each answer holds in every run that meets them."""
        return [each.condition for each in conditions_of(self._analysis)]

    @property
    def assumptions(self) -> list[str]:
        """What the answers rest on, though the program does not check it."""
        return assumptions_of(self._analysis, conditions_of(self._analysis))

    @property
    def definitions(self) -> dict[str, str]:
        """What `d0`, `d1`... stand for: sizes too long to read. Each uses only those before it."""
        return self._analysis.names.definitions

    @on_deep_stack
    def explain(self, name: str) -> str:
        """Why the value has its type, or why it has none."""
        from shapeinfer.report.explaining import explanation

        return "\n".join(explanation(self._analysis, self._values[self._key(name)]))

    @on_deep_stack
    def to_json(self) -> dict[str, Any]:
        """The whole program's report, as `shapeinfer infer --format json` prints it."""
        return json_report(self._analysis, self.diagnostics)

    def __reduce__(self) -> tuple[Any, ...]:
        options = self._analysis.solutions.options
        functions = {name: Facts(self._analysis, name) for name, _ in self._program.functions()}
        answers = _Answers(
            {name: dict(facts) for name, facts in functions.items()},
            self.diagnostics,
            self.constraints,
            self.to_json(),
            {f.name: getattr(options, f.name) for f in fields(options) if f.name != "registry"},
        )
        return _UnpickledFacts, (self._program, answers, self._function)


@dataclass
class _Answers:
    values: dict[str, dict[str, ValueInfo]]  # of each function
    diagnostics: list[Finding]
    constraints: list[Constraint]
    report: dict[str, Any]
    options: dict[str, Any]  # but for the rules, which are code


class _UnpickledFacts(Facts):
    """A solution holds closures, so its answers travel in its place."""

    def __init__(self, program: Program, answers: _Answers, function: str | None) -> None:
        self._program, self._answers, self._function = program, answers, function
        self.diagnostics, self.constraints = answers.diagnostics, answers.constraints

    def function(self, name: str) -> Facts:
        self._program.function(name)
        return _UnpickledFacts(self._program, self._answers, name)

    @cached_property
    def _names(self) -> dict[str, ValueInfo]:
        chosen = self._program.function(self._function)
        [name] = (name for name, function in self._program.functions() if function is chosen)
        return self._answers.values[name]

    def __getitem__(self, name: str) -> ValueInfo:
        return self._names[self._key(name)]

    @property
    def provided(self) -> list[str]:
        return list(self._answers.report["provided"])

    @property
    def assumptions(self) -> list[str]:
        return list(self._answers.report["assumptions"])

    @property
    def definitions(self) -> dict[str, str]:
        return dict(self._answers.report["definitions"])

    @cached_property
    def _again(self) -> Facts:
        options = Options(Registry.ambient(), **self._answers.options)
        return Facts(with_short_sizes(analyse(self._program, options)), self._function)

    def explain(self, name: str) -> str:
        """This alone needs the solution, so the program is solved again."""
        if self[name] != self._again.get(name):
            raise Error(f"the type of `{name}` rests on rules that are not loaded here")
        return self._again.explain(name)

    def to_json(self) -> dict[str, Any]:
        return deepcopy(self._answers.report)

    def __reduce__(self) -> tuple[Any, ...]:
        return _UnpickledFacts, (self._program, self._answers, self._function)
