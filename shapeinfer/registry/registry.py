"""Owns the dialects, and finds what they declare about an op."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

from shapeinfer.ir import Family, Op
from shapeinfer.ir.user_code import BUILT_IN
from shapeinfer.registry.dialect import Dialect, loading
from shapeinfer.registry.entries import Clause, Entry, Rule
from shapeinfer.registry.loading import dialects_in_file, dialects_of, installed_dialects
from shapeinfer.registry.loose import AMBIENT, declaring_on


def _namespace(name: str) -> str:
    return name.partition(".")[0]


def _with_patterns(name: str) -> list[str]:
    """`a.b.c`, `a.b.*`, `a.*`"""
    parts = name.split(".")
    return [name, *(".".join([*parts[:n], "*"]) for n in range(len(parts) - 1, 0, -1))]


class Registry:
    """The built-in dialects, under those of installed packages, under those loaded into it.

    The last one loaded wins. With `installed=False`, no package is looked for.
    """

    def __init__(self, *, installed: bool = True) -> None:
        with loading:
            self._dialects: list[Dialect] = list(import_module(BUILT_IN).DIALECTS)
        self._found: dict[tuple[str, str, int], list[Any]] = {}
        self._rules: dict[tuple[str, int], Rule | None] = {}
        self._firsts: dict[tuple[str, str], Any] = {}
        for dialect in installed_dialects(tuple(self._dialects)) if installed else ():
            self._add(dialect)

    @classmethod
    def ambient(cls) -> Registry:
        """With every loose rule of an imported module: what is used if none is given."""
        return cls().load(AMBIENT)

    def load(self, source: str | os.PathLike[str] | ModuleType | Dialect) -> Registry:
        """Add a dialect; or all that a module's package, or a Python file, declares.

        A file is run for this registry alone.
        """
        if isinstance(source, Dialect):
            found = [source]
        elif isinstance(source, ModuleType):
            found = dialects_of(source, self._dialects)
        else:
            found = dialects_in_file(os.fspath(source), self._dialects)
        for dialect in found:
            self._add(dialect)
        return self

    @contextmanager
    def collecting(self) -> Iterator[Registry]:
        """The rules that are declared inside the `with` go to this registry, and to no other."""
        with declaring_on(Dialect("collected")) as collected:
            yield self
        self._add(collected)

    def __reduce__(self) -> tuple[object, ...]:
        """Rules are code, so what arrives is the default registry of the other process."""
        return Registry.ambient, ()

    def _add(self, dialect: Dialect) -> None:
        self._dialects = [dialect, *(each for each in self._dialects if each is not dialect)]
        self._found, self._rules, self._firsts = {}, {}, {}

    # Names

    def short_name(self, name: str) -> str:
        """The name under which a rule for this op is declared."""
        owners = (each for each in self._dialects if each.short_names)
        is_short = any(each.name == _namespace(name) for each in owners)
        return name.partition(".")[2] or name if is_short else name

    def _spellings(self, name: str) -> list[str]:
        short = self.short_name(name)
        return [short, *(f"{each.name}.{short}" for each in self._dialects if each.short_names)]

    def names(self, kind: str = "rule") -> list[str]:
        """Every name with a declaration of this kind, in all dialects."""
        for dialect in self._dialects:
            dialect.load()
            dialect.load(rare=True)
        keys = [key for dialect in self._dialects for key in list(dialect.declared)]
        return sorted({self.short_name(name) for each, name in keys if each == kind})

    # Declarations

    def entries(self, kind: str, name: str, version: int = 0) -> list[Any]:
        """What is declared for this name at this opset, the most binding first. 0 is the newest."""
        key = kind, name, version
        if key not in self._found:
            namespace = _namespace(name) if "." in name or kind != "syntax" else ""
            owners = [each for each in self._dialects if namespace in each.namespaces]
            with loading:
                for dialect in owners:
                    dialect.load()
                found = self._declared(kind, name)
                if not found and kind in ("rule", "syntax") and not name.endswith("*"):
                    for dialect in owners:
                        if not any((kind, key) in dialect.declared for key in _with_patterns(name)):
                            dialect.load(rare=True)
                    found = self._declared(kind, name)
            self._found[key] = [e for e in found if not version or e.since <= version]
        return self._found[key]

    def _declared(self, kind: str, name: str) -> list[Any]:
        spellings = [name] if kind == "syntax" else self._spellings(name)
        found = []
        for dialect in self._dialects:
            own = [each for name in spellings for each in dialect.declared.get((kind, name), ())]
            found += sorted(own, key=lambda each: getattr(each, "since", 0))[::-1]
        return list(dict.fromkeys(found))

    def _first(self, kind: str, name: str) -> Any:
        """For the name itself, or else for its longest prefix."""
        if (kind, name) not in self._firsts:
            found = (each for key in _with_patterns(name) for each in self.entries(kind, key))
            self._firsts[kind, name] = next(found, None)
        return self._firsts[kind, name]

    def rule(self, op: Op) -> Rule | None:
        key = op.name, op.version
        try:
            return self._rules[key]
        except KeyError:
            found = self._rules[key] = self.rule_named(*key)
            return found

    def rule_named(self, name: str, version: int = 0) -> Rule | None:
        own: list[Rule] = self.entries("rule", name, version)
        if own:
            return own[0]
        short = self.short_name(name)
        for entry in self.entries("variants", _namespace(short)):
            derived: Rule | None = entry.function(short, lambda n: self.rule_named(n, version))
            if derived:
                return derived
        return None

    def folds(self, op: Op) -> list[Entry]:
        """The op's own, and then those for its whole namespace."""
        names = op.name, f"{_namespace(self.short_name(op.name))}.*"
        return [each for name in names for each in self.entries("fold", name, op.version)]

    def retyper(self, op: Op) -> Entry | None:
        """For the op's own name, or else for the op that it is written as."""
        found: Entry | None = self._first("retype", op.name)
        return found or (self._first("retype", op.written_as) if op.written_as else None)

    def clauses(self, contract: str) -> list[Clause]:
        """The demands that are declared under this name, in the order of their declaration."""
        for dialect in self._dialects:
            if contract in dialect.contracts:
                dialect.load()
        return self._declared("contract", contract)[::-1]

    def default_contract(self, families: set[Family]) -> str:
        """That of the dialect whose types these are."""
        owners = (each for each in self._dialects if each in families and each.contracts)
        return next((each.contracts[0] for each in owners), "ranked")

    # For the parser

    def syntax_of(self, name: str) -> Any:
        return self._first("syntax", name)

    def family(self, name: str) -> Family | None:
        return next((each for each in self._dialects if each.name == name), None)

    def type_reader(self, family: str) -> Any:
        return next((entry.function for entry in self.entries("type", family)), None)

    def bounds_reader(self, dialect: str) -> Any:
        return next((entry.function for entry in self.entries("bounds", dialect)), None)

    def annotators(self) -> list[Any]:
        """Of the dialects that have been met. Others have nothing to say of a function."""
        return [entry.function for entry in self._declared("annotate", "")]

    def linkers(self) -> list[Any]:
        return [entry.function for entry in self._declared("link", "")]

    def reads_like(self, other: object) -> bool:
        """Whether the other would make the same of any text."""

        def with_syntax(registry: Registry) -> list[Dialect]:
            return [each for each in registry._dialects if each.has_syntax]

        return isinstance(other, Registry) and with_syntax(self) == with_syntax(other)
