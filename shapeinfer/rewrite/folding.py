"""Replaces ops by what is known of them, until nothing is left to replace."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from shapeinfer.domain import Abstract, Scalar
from shapeinfer.domain.data import budget
from shapeinfer.ir import Op, TensorType, Type, Use, Value
from shapeinfer.registry import Entry
from shapeinfer.registry.binding import UnmetError
from shapeinfer.rewrite.dead_code import remove_dead_code
from shapeinfer.rewrite.rewriter import Rewriter
from shapeinfer.solver.solution import Step
from shapeinfer.solver.transfer import crash_report
from shapeinfer.symbolic import Dim, Scope


class FoldContext:
    """The first argument of a fold. The others are bound as a rule's are.

    They are what was known before the op, so that no op justifies its own removal.
    """

    def __init__(self, rewriter: Rewriter, op: Op, step: Step) -> None:
        self.rewriter, self.op = rewriter, op
        self.may_fail = step.checks  # if so, a fold must decline, or keep the check

    @property
    def operands(self) -> list[Value]:
        return self.op.operands

    @property
    def result(self) -> Abstract:
        """What is known of the op's first result."""
        return self.rewriter.known(self.op.results[0])

    @property
    def budget(self) -> int:
        """The most elements of a constant that the user lets us make."""
        return budget.get()

    def bounds(self, size: Dim) -> tuple[float, float]:
        """As `dims.bounds`, but with what has been assumed of the function's inputs."""
        return self.rewriter.bounds(size)

    def build(
        self,
        name: str,
        operands: Sequence[Value],
        type: Type,
        attrs: dict[str, Any] | None = None,
        *,
        hint: str = "v",
        checks: bool = False,
    ) -> Value:
        """The one result of a new op, which stands before the folded one."""
        made = self.rewriter.build(self.op, name, operands, [type], attrs, hint=hint, checks=checks)
        return made.results[0]

    def constant(self, value: Abstract, type: Type) -> Value | None:
        return self.rewriter.constant(self.op, value, type)


class Folder:
    def __init__(self, rewriter: Rewriter) -> None:
        self.rewriter = rewriter
        self.count = 0
        self._no_facts = Scope()
        self._entries: dict[tuple[str, int], list[Entry]] = {}

    def run(self) -> bool:
        """Returns whether anything was folded."""
        rewriter, before = self.rewriter, self.count
        pending = [op for op in rewriter.body.walk() if op.operands or self._folds(op)]
        holders = [op for op in pending if op.regions]  # which change with the ops inside them
        namespaces = dict.fromkeys(op.name.partition(".")[0] for op in pending)
        tidiers = [each for name in namespaces for each in rewriter.registry.entries("tidy", name)]
        while pending:
            rewriter.touched.clear()
            earlier = self.count
            for op in pending:
                if op.parent and self.fold(op):
                    self.count += 1
            self._sweep()
            for entry in tidiers if self.count == earlier or not rewriter.touched else ():
                self.count += entry.function(rewriter)
                self._sweep()
            pending = [*rewriter.touched, *(holders if self.count > earlier else ())]
        return self.count > before

    def _sweep(self) -> None:
        self.rewriter.flush()  # the blocks that go may leave more ops dead
        remove_dead_code(self.rewriter)
        self.rewriter.flush()

    def fold(self, op: Op) -> bool:
        rewriter = self.rewriter
        step = rewriter.solution.steps.get(op)
        if step is None:
            return False
        rule = rewriter.rule(op) if op.operands else None
        if rule and (self._to_constants(op) or (rule.casts and self._fold_cast(op))):
            return True
        for entry in self._folds(op):
            try:
                args, keywords = entry.signature.bind(
                    step.operands, step.operands, op.attrs, self._no_facts
                )
            except UnmetError:
                continue
            try:
                found = entry.function(FoldContext(rewriter, op, step), *args, **keywords)
            except Exception as error:
                rewriter.solution.diagnostics.append(crash_report("fold", op, entry, error))
                self._entries[op.name, op.version] = [e for e in self._folds(op) if e is not entry]
                continue
            if found is not None:
                if found is not op:  # which says that the op was changed in place
                    self._replace(op, [found] if isinstance(found, Value) else found)
                return True
        return False

    def _folds(self, op: Op) -> list[Entry]:
        key = op.name, op.version
        if key not in self._entries:
            self._entries[key] = self.rewriter.registry.folds(op)
        return self._entries[key]

    def _replace(self, op: Op, values: Sequence[Value]) -> None:
        for result, value in zip(op.results, values):
            self.rewriter.replace(result, value, before=op)
        self.rewriter.erase(op)

    def _to_constants(self, op: Op) -> bool:
        """Only the uses are replaced: the op itself goes if it then proves to be dead."""
        rewriter, folded = self.rewriter, False
        for result in op.results:
            known = rewriter.known(result)
            if isinstance(known, Scalar) and known.is_constant:
                uses = [use for use in rewriter.uses(result) if self._takes_constant(use)]
                if uses and (constant := rewriter.constant(op, known, result.type)):
                    rewriter.replace(result, constant, before=op, only=uses)
                    folded = True
        return folded

    def _takes_constant(self, use: Use) -> bool:
        """An op that always fails might no longer verify, were its operand a constant."""
        user, step = use[0], self.rewriter.solution.steps.get(use[0])
        fails = step is not None and step.ends and bool(user.results) and not user.regions
        return not (fails or use in self.rewriter.pinned)

    def _fold_cast(self, op: Op) -> bool:
        if op.unread:
            return False
        source, wanted = op.operands[0], op.results[0].type
        if source.type == wanted:
            self._replace(op, [source])
            return True
        inner = source.op
        rule = inner and self.rewriter.rule(inner)
        step = inner and self.rewriter.solution.steps.get(inner)
        if not (inner and rule and rule.casts and inner.name == op.name and step) or step.checks:
            return False
        first = inner.operands[0].type
        if isinstance(first, TensorType) and isinstance(wanted, TensorType):
            if first.is_compatible(wanted):
                self.rewriter.set_operand(op, 0, inner.operands[0])
                return True
        return False
