"""Replaces ops by what is known of them, until nothing is left to replace."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from shapeinfer.domain import Scalar
from shapeinfer.ir import Op, TensorType, Use, Value
from shapeinfer.registry import Entry
from shapeinfer.registry.binding import UnmetError
from shapeinfer.rewrite.dead_code import remove_dead_code
from shapeinfer.rewrite.fold_context import FoldContext
from shapeinfer.rewrite.names import namespaces_of
from shapeinfer.rewrite.prospects import Prospect, Prospects
from shapeinfer.rewrite.rewriter import Rewriter
from shapeinfer.solver.solution import Step
from shapeinfer.solver.transfer import crash_report
from shapeinfer.symbolic import Scope


class Folder:
    def __init__(self, rewriter: Rewriter) -> None:
        self.rewriter = rewriter
        self.count = 0
        self.folded: set[Op] = set()  # some of which stay, in another form
        self._no_facts = Scope()
        self._steps, self._values = rewriter.solution.steps, rewriter.solution.values
        self._find_rule = rewriter.registry.rule
        self._prospects = Prospects(rewriter.solution, rewriter.registry)

    def run(self) -> bool:
        """Returns whether anything was folded."""
        rewriter, before = self.rewriter, self.count
        has_folds = self._prospects.declared
        pending = [op for op in rewriter.body.walk() if op.operands or has_folds(op)]
        holders = [op for op in pending if op.regions]  # which change with the ops inside them
        namespaces = namespaces_of(pending)
        tidiers = [each for name in namespaces for each in rewriter.registry.entries("tidy", name)]
        tidied: dict[Entry, int] = {}  # the count when each has last run
        while pending:
            rewriter.touched.clear()
            earlier = self.count
            for op in pending:
                if op.parent and self.fold(op):
                    self.count += 1
                    self.folded.add(op)
            self._sweep()
            for entry in tidiers if self.count == earlier or not rewriter.touched else ():
                if tidied.get(entry) != self.count:
                    tidied[entry] = self.count = self.count + entry.function(rewriter)
                    self._sweep()
            pending = [*rewriter.touched, *(holders if self.count > earlier else ())]
        return self.count > before

    def _sweep(self) -> None:
        self.rewriter.flush()  # the blocks that go may leave more ops dead
        remove_dead_code(self.rewriter)
        self.rewriter.flush()

    def fold(self, op: Op) -> bool:
        step = self._steps.get(op)
        if step is None:
            return False
        rule = self._find_rule(op) if op.operands else None
        if rule and (self._to_constants(op) or (rule.casts and self._fold_cast(op))):
            return True
        prospect = self._prospects.of(op, step)
        for entry in [*prospect]:
            if (found := self._try(entry, op, step, prospect)) is not None:
                if found is not op:  # which says that the op was changed in place
                    self._replace(op, [found] if isinstance(found, Value) else found)
                return True
        return False

    def _try(self, entry: Entry, op: Op, step: Step, prospect: Prospect) -> Any:
        """What the fold returns. One that would decline every equal op leaves their prospect."""
        if (arguments := prospect[entry]) is None:
            try:
                seen = step.operands
                arguments = entry.signature.bind(seen, seen, op.attrs, self._no_facts)
            except UnmetError:
                del prospect[entry]
                return None
            prospect[entry] = arguments
        cx = FoldContext(self.rewriter, op, step)
        try:
            found = entry.function(cx, *arguments[0], **arguments[1])
        except Exception as error:
            self.rewriter.report(crash_report("fold", op, entry, error))
            self._prospects.withdraw(entry, op)
            return None
        if found is None and not cx.is_personal:
            del prospect[entry]
        return found

    def _replace(self, op: Op, values: Sequence[Value]) -> None:
        for result, value in zip(op.results, values):
            self.rewriter.replace(result, value, before=op)
        self.rewriter.erase(op)

    def _to_constants(self, op: Op) -> bool:
        """Only the uses are replaced: the op itself goes if it then proves to be dead."""
        rewriter, folded = self.rewriter, False
        for result in op.results:
            known = self._values.get(result)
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
