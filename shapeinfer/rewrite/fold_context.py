"""What a fold is told of its op, and how it edits."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from shapeinfer.domain import Abstract
from shapeinfer.domain.data import budget
from shapeinfer.ir import Op, Type, Value
from shapeinfer.rewrite.rewriter import Rewriter
from shapeinfer.solver.solution import Step
from shapeinfer.symbolic import Dim


class FoldContext:
    """The first argument of a fold. The others are bound as a rule's are.

    They are what was known before the op, so that no op justifies its own removal.

    A fold that declines without having asked for `op`, `operands` or `rewriter` has seen nothing
    that tells its op from an equal one, and is not called for those.
    """

    __slots__ = ("_op", "_rewriter", "is_personal", "may_fail")

    def __init__(self, rewriter: Rewriter, op: Op, step: Step) -> None:
        self._rewriter, self._op = rewriter, op
        self.is_personal = False  # whether the answer may differ for an op that is just like this
        self.may_fail = step.checks  # if so, a fold must decline, or keep the check

    @property
    def op(self) -> Op:
        self.is_personal = True
        return self._op

    @property
    def rewriter(self) -> Rewriter:
        self.is_personal = True
        return self._rewriter

    @property
    def operands(self) -> list[Value]:
        return self.op.operands

    @property
    def result(self) -> Abstract:
        """What is known of the op's first result."""
        return self._rewriter.known(self._op.results[0])

    @property
    def results(self) -> list[Abstract]:
        return list(map(self._rewriter.known, self._op.results))

    @property
    def budget(self) -> int:
        """The most elements of a constant that the user lets us make."""
        return budget.get()

    def bounds(self, size: Dim) -> tuple[float, float]:
        """As `dims.bounds`, but with what has been assumed of the function's inputs."""
        return self._rewriter.bounds(size)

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
