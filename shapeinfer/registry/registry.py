"""Finds what has been declared about an op."""

from __future__ import annotations

import os
from importlib import import_module
from types import ModuleType

from shapeinfer.ir import InputError, Op
from shapeinfer.registry.entries import Entry, Rule
from shapeinfer.registry.rulesets import RuleSet, declared

BUILT_IN = "transfer_functions"
_PRIVATE = "<rules "


class Registry:
    """The built-in rules, under those that are loaded into it. The last one loaded wins."""

    def __init__(self) -> None:
        self._built_in = import_module(BUILT_IN)
        self._sets: list[RuleSet] = [declared.setdefault(BUILT_IN, {})]
        self._found: dict[tuple[str, str, int], list[Entry]] = {}
        self._rules: dict[tuple[str, int], Rule | None] = {}
        self._retypers: dict[str, Entry | None] = {}

    @classmethod
    def ambient(cls) -> Registry:
        """With every rule that an imported module has declared: what is used if none is given."""
        registry = cls()
        for name, rules in declared.items():
            if name != BUILT_IN and not name.startswith(_PRIVATE):
                registry._add(rules)
        return registry

    def load(self, source: str | os.PathLike[str] | ModuleType) -> Registry:
        """Add the rules of a Python file, which is run for this registry alone, or of a module."""
        if isinstance(source, ModuleType):
            return self._add(declared.get(source.__name__.partition(".")[0], {}))
        from runpy import run_path

        name = f"{_PRIVATE}{id(self)}>"
        try:
            run_path(os.fspath(source), run_name=name)
        except OSError as error:
            raise InputError(f"cannot read: {error.strerror}", file=str(source)) from error
        except Exception as error:
            raise InputError(f"{type(error).__name__}: {error}", file=str(source)) from error
        finally:
            rules = declared.pop(name, {})
        return self._add(rules)

    def _add(self, rules: RuleSet) -> Registry:
        self._sets.insert(0, rules)
        self._found.clear()
        self._rules.clear()
        self._retypers.clear()
        return self

    def entries(self, kind: str, name: str, version: int = 0) -> list[Entry]:
        """What is declared for this name at this opset, the most binding first. 0 is the newest."""
        key = kind, name, version
        if key not in self._found:
            self._built_in.load(name.partition(".")[0])
            short = name.removeprefix("torch.")
            self._found[key] = [
                entry
                for rules in self._sets
                for entry in sorted(rules.get((kind, short), ()), key=lambda e: e.since)[::-1]
                if entry.since <= version or not version
            ]
        return self._found[key]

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
        return self._retyper(op.name) or (self._retyper(op.carrier) if op.carrier else None)

    def _retyper(self, name: str) -> Entry | None:
        if name not in self._retypers:
            parts = name.split(".")
            prefixes = (".".join([*parts[:n], "*"]) for n in range(len(parts) - 1, 0, -1))
            found = (e for each in (name, *prefixes) for e in self.entries("retype", each))
            self._retypers[name] = next(found, None)
        return self._retypers[name]

    def names(self, kind: str = "rule") -> list[str]:
        """Every name with a declaration of this kind, in all dialects."""
        self._built_in.load_all()
        return sorted({name for rules in self._sets for each, name in rules if each == kind})
