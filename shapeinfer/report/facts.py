"""What `shapeinfer.infer` returns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from shapeinfer.domain import Abstract, Tensor
from shapeinfer.domain.declared import any_of_type
from shapeinfer.ir import Diagnostic, Function, Program, Value
from shapeinfer.ir.program import no_such
from shapeinfer.report.naming import SizeNames, named_values
from shapeinfer.solver import Solution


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

    def __init__(self, program: Program, solution: Solution, function: str | None = None) -> None:
        self._program, self._solution, self._function = program, solution, function
        self._names = SizeNames(solution)

    def function(self, name: str) -> Facts:
        """The same for another function of the program."""
        self._program.function(name)
        return Facts(self._program, self._solution, name)

    @cached_property
    def _values(self) -> dict[str, Value]:
        return named_values(self._program.function(self._function))

    def __getitem__(self, name: str) -> ValueInfo:
        value = self._values.get(name) or self._values.get(self._program.value_prefix + name)
        if value is None:
            raise KeyError(no_such("value", name, list(self._values)))
        known = known_of(self._solution, value)
        text = self._names.value(known)
        if not isinstance(known, Tensor):
            return ValueInfo(None, None, text)
        shape = None if known.shape is None else tuple(map(self._plain, known.shape))
        return ValueInfo(known.dtype.name if known.dtype else None, shape, text)

    def _plain(self, dim: Any) -> Any:
        if not isinstance(size := self._names.size(dim), str):
            return size
        from shapeinfer.symbolic.plain import to_sympy

        return to_sympy(dim, self._names.given)

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return self._solution.diagnostics

    @property
    def constraints(self) -> list[str]:
        return list(dict.fromkeys(self._names.fact(c.fact) for c in self._solution.constraints))

    @property
    def assumptions(self) -> list[str]:
        return list(self._solution.assumptions)


def known_of(solution: Solution, value: Value) -> Abstract:
    """Of a value that no run reaches, only its declared type is known."""
    return solution.values.get(value) or any_of_type(value.type, None)


def each_function(program: Program) -> Iterator[tuple[str, Function, dict[str, Value]]]:
    for name, function in program.functions():
        yield name, function, named_values(function)
