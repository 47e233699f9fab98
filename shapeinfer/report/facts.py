"""What `shapeinfer.infer` returns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from shapeinfer.diagnostics import Analysis, Finding, diagnose
from shapeinfer.diagnostics.naming import named_values
from shapeinfer.domain import Tensor
from shapeinfer.ir import Value
from shapeinfer.ir.program import no_such
from shapeinfer.report.constraints import Constraint, assumptions_of, conditions_of, constraints_of
from shapeinfer.report.formats import json_report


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


class Facts(Mapping[str, ValueInfo]):
    """Maps the names of one function's values to what is known of them."""

    def __init__(self, analysis: Analysis, function: str | None = None) -> None:
        self._analysis, self._function = analysis, function

    def function(self, name: str) -> Facts:
        """The same for another function of the program."""
        self._analysis.program.function(name)
        return Facts(self._analysis, name)

    @cached_property
    def _values(self) -> dict[str, Value]:
        return named_values(self._analysis.program.function(self._function))

    def _find(self, name: object) -> Value | None:
        prefix = self._analysis.program.value_prefix
        return self._values.get(str(name)) or self._values.get(f"{prefix}{name}")

    def _value(self, name: str) -> Value:
        if value := self._find(name):
            return value
        raise KeyError(no_such("value", str(name), list(self._values)))

    def __contains__(self, name: object) -> bool:
        return self._find(name) is not None

    def __getitem__(self, name: str) -> ValueInfo:
        known = self._analysis.known(self._value(name))
        text = self._analysis.names.value(known)
        if not isinstance(known, Tensor):
            return ValueInfo(None, None, text)
        shape = None if known.shape is None else tuple(map(self._plain, known.shape))
        return ValueInfo(known.dtype.name if known.dtype else None, shape, text)

    def _plain(self, dim: Any) -> Any:
        names = self._analysis.names
        if not isinstance(size := names.size(dim), str):
            return size
        from shapeinfer.symbolic.plain import to_sympy

        return to_sympy(dim, names.given)

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __repr__(self) -> str:
        return f"<facts of {self._analysis.program.name!r}>"

    def __len__(self) -> int:
        return len(self._values)

    @cached_property
    def diagnostics(self) -> list[Finding]:
        """Of the whole program: its conflicts, and warnings such as of ops without a rule."""
        return diagnose(self._analysis)

    @cached_property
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

    def explain(self, name: str) -> str:
        """Why the value has its type, or why it has none."""
        from shapeinfer.report.explaining import explanation

        return "\n".join(explanation(self._analysis, self._value(name)))

    def to_json(self) -> dict[str, Any]:
        """The whole program's report, as `shapeinfer infer --format json` prints it."""
        return json_report(self._analysis, self.diagnostics)
