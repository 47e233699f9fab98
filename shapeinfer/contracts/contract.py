"""A contract by its name, and the ops and values of a program that break it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple, get_type_hints

from shapeinfer import ir
from shapeinfer.diagnostics import Analysis
from shapeinfer.domain import Tensor, Unknown
from shapeinfer.ir.program import no_such
from shapeinfer.ir.user_code import user_error
from shapeinfer.registry import Registry
from shapeinfer.registry.entries import Clause


class Breach(NamedTuple):
    item: ir.Op | ir.Value
    type: ir.Type | None  # of a value, as it was judged
    reasons: tuple[str, ...]  # noun phrases: what the contract refuses


class Contract:
    def __init__(self, name: str, registry: Registry) -> None:
        self.name = name
        self._clauses = [(each, _subject(each)) for each in _clauses(name, registry, set())]
        self._types: dict[ir.Type, tuple[str, ...]] = {}

    @classmethod
    def default(cls, program: ir.Program, registry: Registry) -> Contract:
        values = (v for _, f in program.functions() if f.body for v in f.body.values())
        return cls(registry.default_contract({each.type.family for each in values}), registry)

    def refusals(self, type: ir.Type) -> tuple[str, ...]:
        """The members of a tuple are judged as if they stood alone, too."""
        if type not in self._types:
            members = type.items if isinstance(type, ir.TupleType) else ()
            inner = (reason for member in members for reason in self.refusals(member))
            self._types[type] = tuple(dict.fromkeys([*self._ask(type), *inner]))
        return self._types[type]

    def cautions(self, program: ir.Program) -> dict[str, list[ir.Op]]:
        """The ops that pass with a warning, by its reason."""
        found: dict[str, list[ir.Op]] = {}
        is_any = any(clause.warns for clause, _ in self._clauses)
        for op in (op for module in program.modules for op in module.walk()) if is_any else ():
            for reason in self._ask(op, warns=True):
                found.setdefault(reason, []).append(op)
        return found

    def _ask(self, item: object, *, warns: bool = False) -> Iterator[str]:
        for clause, subject in self._clauses:
            if clause.warns == warns and isinstance(item, subject):
                try:
                    reason = clause.function(item)
                except Exception as error:
                    raise user_error(error, clause.function.__code__.co_filename) from error
                if reason:
                    yield str(reason)

    def breaches(self, analysis: Analysis, *, as_inferred: bool = False) -> Iterator[Breach]:
        """In program order. The types are those that the file declares, unless `as_inferred`."""
        for module in analysis.program.modules:
            for op in module.walk():
                if reasons := tuple(self._ask(op)):
                    yield Breach(op, None, reasons)
        beside = (op for module in analysis.program.modules for op in module.body.walk())
        for value in (*(result for op in beside for result in op.results), *analysis.values()):
            type = _judged_type(analysis, value, as_inferred)
            if type and value.name and (reasons := self.refusals(type)):
                yield Breach(value, type, reasons)


def _clauses(name: str, registry: Registry, seen: set[str]) -> list[Clause]:
    seen.add(name)
    own = registry.clauses(name)
    if not own:
        raise ir.InputError(no_such("contract", name, registry.names("contract")))
    bases = (base for clause in own for base in clause.extends if base not in seen)
    return [*(clause for base in bases for clause in _clauses(base, registry, seen)), *own]


def _subject(clause: Clause) -> Any:
    """The class of the items that the clause asks for."""
    code = clause.function.__code__
    first = code.co_varnames[0] if code.co_argcount else ""
    return get_type_hints(clause.function).get(first, object)


def _judged_type(analysis: Analysis, value: ir.Value, as_inferred: bool) -> ir.Type | None:
    """None for what has no declared type, and is known to be no tensor."""
    type, known = value.type, analysis.solution.values.get(value)
    if type is ir.UNSTATED:
        if not isinstance(known, Tensor | Unknown):
            return None
        type = ir.TensorType(ir.FOREIGN, None, None)
    if not (as_inferred and isinstance(type, ir.TensorType) and isinstance(known, Tensor)):
        return type
    sizes = tuple(size if isinstance(size, int) else None for size in known.shape or ())
    return replace(type, shape=None if known.shape is None else sizes, dtype=known.dtype)
