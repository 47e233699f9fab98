"""Finds what has been declared about an op."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType

from shapeinfer.ir import Op
from shapeinfer.registry.entries import Clause, Entry, Rule
from shapeinfer.registry.loading import captured, installed_rules, loading, rules_in_file
from shapeinfer.registry.rulesets import RuleSet, declared

BUILT_IN = "transfer_functions"


class Registry:
    """The built-in rules, under those of installed packages, under those that are loaded into it.

    The last one loaded wins. With `installed=False`, no package is looked for.
    """

    def __init__(self, *, installed: bool = True) -> None:
        self._built_in = import_module(BUILT_IN)
        self._sets: list[RuleSet] = [declared.setdefault(BUILT_IN, {})]
        self._found: dict[tuple[str, str, int], list[Entry]] = {}
        self._rules: dict[tuple[str, int], Rule | None] = {}
        self._retypers: dict[tuple[str, str | None], Entry | None] = {}
        for rules in installed_rules() if installed else ():
            self._add(rules)

    @classmethod
    def ambient(cls) -> Registry:
        """With every rule that an imported module has declared: what is used if none is given."""
        registry = cls()
        for rules in list(declared.values()):
            if not any(rules is each for each in registry._sets):
                registry._add(rules)
        return registry

    def load(self, source: str | os.PathLike[str] | ModuleType) -> Registry:
        """Add the rules of a Python file, which is run for this registry alone, or of a package."""
        if isinstance(source, ModuleType):
            return self._add(declared.get(source.__name__.partition(".")[0], {}))
        return self._add(rules_in_file(os.fspath(source)))

    @contextmanager
    def collecting(self) -> Iterator[Registry]:
        """The rules that are declared inside the `with` go to this registry, and to no other."""
        with captured() as rules:
            yield self
        self._add(rules)

    def _add(self, rules: RuleSet) -> Registry:
        self._sets.insert(0, rules)
        self._found.clear()
        self._rules.clear()
        self._retypers.clear()
        return self

    def entries(self, kind: str, name: str, version: int = 0) -> list[Entry]:
        """What is declared for this name at this opset, the most binding first. 0 is the newest."""
        key = kind, name, version
        if (found := self._found.get(key)) is not None:
            return found
        dialect, short = name.partition(".")[0], name.removeprefix("torch.")
        with loading:
            self._built_in.load(dialect)
            if kind == "rule" and (kind, short) not in declared[BUILT_IN]:
                self._built_in.load(dialect, rare=True)
            found = self._found[key] = [
                entry
                for rules in self._sets
                for entry in sorted(rules.get((kind, short), ()), key=lambda e: e.since)[::-1]
                if entry.since <= version or not version
            ]
        return found

    def rule(self, op: Op) -> Rule | None:
        key = op.name, op.version
        try:
            return self._rules[key]
        except KeyError:
            found = self._rules[key] = self.rule_named(*key)
            return found

    def rule_named(self, name: str, version: int = 0) -> Rule | None:
        for entry in self.entries("rule", name, version):
            assert isinstance(entry, Rule)
            return entry
        short = name.removeprefix("torch.")
        for entry in self.entries("variants", short.partition(".")[0]):
            derived: Rule | None = entry.function(short, lambda n: self.rule_named(n, version))
            if derived:
                return derived
        return None

    def retyper(self, op: Op) -> Entry | None:
        """The function for the op's own name, or else for the longest prefix, or its carrier."""
        key = op.name, op.carrier
        if key not in self._retypers:
            found = (e for name in key if name for e in self._retypers_for(name))
            self._retypers[key] = next(found, None)
        return self._retypers[key]

    def _retypers_for(self, name: str) -> Iterator[Entry]:
        parts = name.split(".")
        prefixes = (".".join([*parts[:n], "*"]) for n in range(len(parts) - 1, 0, -1))
        return (entry for each in (name, *prefixes) for entry in self.entries("retype", each))

    def clauses(self, contract: str) -> list[Clause]:
        """The demands that are declared under this name, in the order of their declaration."""
        with loading:
            import_module(f"{BUILT_IN}.contracts")
        found = (
            each for rules in self._sets[::-1] for each in rules.get(("contract", contract), ())
        )
        return [each for each in found if isinstance(each, Clause)]

    def names(self, kind: str = "rule") -> list[str]:
        """Every name with a declaration of this kind, in all dialects."""
        with loading:
            self._built_in.load_all()
        keys = [key for rules in self._sets for key in list(rules)]
        return sorted({name for each, name in keys if each == kind})
