"""The folds that may still apply to an op, found once for all the ops that are alike.

Ops are alike if they have one name and the very same attributes and abstract values, as the solver
gives to equal ops. A fold is told no more than that, until it asks for the op itself.
"""

from __future__ import annotations

from typing import Any

from shapeinfer import limits
from shapeinfer.ir import Op, UnreadAttributes
from shapeinfer.registry import Entry, Registry
from shapeinfer.solver import Solution
from shapeinfer.solver.solution import Step

# In the order of trial, each with its arguments once they have been bound.
Prospect = dict[Entry, tuple[list[Any], dict[str, Any]] | None]


class Prospects:
    def __init__(self, solution: Solution, registry: Registry) -> None:
        self._known, self._registry = solution.values.get, registry
        self._declared: dict[tuple[str, int], list[Entry]] = {}
        # With each is what its key knows by `id`, which must stay alive.
        self._found: dict[tuple[object, ...], tuple[Prospect, object]] = {}

    def declared(self, op: Op) -> list[Entry]:
        if (folds := self._declared.get(kind := (op.name, op.version))) is None:
            folds = self._declared[kind] = self._registry.folds(op)
        return folds

    def of(self, op: Op, step: Step) -> Prospect:
        """The caller strikes out each fold that has declined for all such ops."""
        if not (folds := self.declared(op)):
            return {}
        attrs, results = op.attrs, op.results
        parts = *step.operands, *map(self._known, results), *attrs.values()
        own = attrs.operands if type(attrs) is UnreadAttributes else None
        key = op.name, op.version, step.checks, len(results), own, *attrs, *map(id, parts)
        if found := self._found.get(key):
            return found[0]
        if len(self._found) >= limits.REMEMBERED_CALLS:
            self._found.clear()
        prospect: Prospect = dict.fromkeys(folds)
        if limits.REMEMBERED_CALLS:
            self._found[key] = prospect, parts
        return prospect

    def withdraw(self, fold: Entry, op: Op) -> None:
        """From every op of this name."""
        others = [each for each in self.declared(op) if each is not fold]
        self._declared[op.name, op.version] = others
        self._found.clear()
