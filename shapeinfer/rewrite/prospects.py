"""The folds that may still apply to an op, found once for all the ops that are alike.

Ops are alike if the solver has given them one `Step` and the same results, and no edit has since
set their names or attributes apart. A fold is told no more than that, until it asks for the op.
"""

from __future__ import annotations

from typing import Any

from shapeinfer import limits
from shapeinfer.domain import Abstract, Scalar
from shapeinfer.ir import Op
from shapeinfer.registry import Entry, Registry
from shapeinfer.solver import Solution
from shapeinfer.solver.solution import Step

Arguments = tuple[list[Any], dict[str, Any]]


class Prospect:
    __slots__ = ("folds", "gives_constants", "is_cast", "kept_alive")

    def __init__(
        self, op: Op, step: Step, results: list[Abstract | None], registry: Registry
    ) -> None:
        self.kept_alive = step, results, [*op.attrs.values()]  # which the key knows by `id`
        rule = registry.rule(op) if op.operands else None
        self.is_cast = bool(rule and rule.casts)
        self.gives_constants = bool(rule) and any(map(_is_constant, results))
        # In the order of trial, each with its arguments once they have been bound.
        self.folds: dict[Entry, Arguments | None] = dict.fromkeys(registry.folds(op))


def _is_constant(known: Abstract | None) -> bool:
    return isinstance(known, Scalar) and known.is_constant


class Prospects:
    def __init__(self, solution: Solution, registry: Registry) -> None:
        self._known, self._registry = solution.values.get, registry
        self._found: dict[tuple[object, ...], Prospect] = {}

    def of(self, op: Op, step: Step) -> Prospect:
        results, attrs = [*map(self._known, op.results)], op.attrs
        key: tuple[object, ...] = id(step), op.name, op.version, *map(id, results)
        if attrs:
            key += *attrs, *map(id, attrs.values())
        if (found := self._found.get(key)) is None:
            if len(self._found) >= limits.REMEMBERED_CALLS:
                self._found.clear()
            found = Prospect(op, step, results, self._registry)
            if limits.REMEMBERED_CALLS:
                self._found[key] = found
        return found
