"""The main walk: runs each op's rule, in program order.

For each op it reads the operands under the present facts, applies the rule, holds each result
against its declared type, and binds it. If an equal op has been through that, its answer is given
again. An op with regions or a callee comes back here through its rule, so straight code takes one
pass. Loops, calls and cycles of blocks run a block many times. A pure op that ran in such a pass,
learned nothing, stated no cost and touched no mutable object is `settled`: it is skipped until the
facts change, or until an operand does, whose users the function's SSA graph names. The walk only
goes forward: what a later op requires does not sharpen an earlier value. The regions of an op
without a rule are not entered.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import Any

from shapeinfer import limits
from shapeinfer.domain import (
    Abstract,
    Constant,
    Items,
    Ref,
    Scalar,
    Tensor,
    Unknown,
)
from shapeinfer.domain.allocation import allocated
from shapeinfer.domain.heap import refs_in, tensors_in
from shapeinfer.domain.most_general import any_of_type
from shapeinfer.ir import Block, Cause, Module, Op, Value, dtypes
from shapeinfer.registry import Rule
from shapeinfer.solver.answers import Answer, Answers, Question, key_of, may_share
from shapeinfer.solver.reconciling import as_declared, believed
from shapeinfer.solver.signals import Conflict, Unreachable
from shapeinfer.solver.solution import Options, Solution, Step
from shapeinfer.solver.state import Jumps, SolverState
from shapeinfer.solver.transfer import answer, apply_rule, operand_named, with_named_elements
from shapeinfer.symbolic import dims
from shapeinfer.symbolic.clock import clock


def _holds_objects(operands: Sequence[Abstract]) -> bool:
    """A rule that is handed objects may give back one of them that it could not tell."""
    return any(isinstance(value, Ref) for value in operands)


class Solver(SolverState):
    """Solves one module."""

    def __init__(self, module: Module, options: Options, solution: Solution) -> None:
        super().__init__(module, options, solution)
        self._settled_effort: int | None = None  # what has been paid for; None if all is
        self._answers = Answers()

    def run_block(self, block: Block, args: Sequence[Abstract]) -> list[Abstract]:
        if block.args:
            assert block.region and block.region.op
            owner = block.region.op
            missing = [Unknown()] * (len(block.args) - len(args))
            for arg, value in zip(block.args, [*args, *missing]):
                narrowed = self.read(value) if isinstance(value, Tensor) else value
                self._define(owner, arg, narrowed, may_alias=True)
        find_rule, env = self.options.registry.rule, self.env
        for op in block.ops:
            if op.isolated:
                continue
            rule = find_rule(op)
            raw = [env.get(operand) or self._foreign(op, operand) for operand in op.operands]
            if op.successors or (rule and rule.terminator):
                if self.recording:
                    self.solution.steps[op] = Step([self.read(each) for each in raw], False)
                return raw
            step = self._standing(op) if self.settled else None
            if self.recording:
                self.fuel += limits.TRIAL_STEPS_PER_OP
                self.call_steps += limits.TRIAL_STEPS_PER_OP
                self.solution.steps[op] = step or self._run_op(op, rule, raw)
                self._settled_effort = None
            elif step:
                self.fuel -= 1
            else:
                self._pay_for(op, rule, raw)
        return []

    def _pay_for(self, op: Op, rule: Rule | None, raw: list[Abstract]) -> None:
        """Run an op of a trial pass. The joins and facts between the passes are paid for too."""
        if self._settled_effort is None:
            self._settled_effort = self.scope.effort
        self._run_op(op, rule, raw)
        steps = (self.scope.effort - self._settled_effort) // limits.BOUNDS_PER_STEP
        self._settled_effort += steps * limits.BOUNDS_PER_STEP
        self.fuel -= 1 + steps

    def _standing(self, op: Op) -> Step | None:
        """The op's last step, if it is settled under the present facts."""
        stamp, epoch, step = self.settled.get(op, (-1, None, None))
        if stamp != self.scope.stamp or not self.scope.has_witnesses(epoch):
            return None
        if self.recording:
            self.solution.values.update((result, self.env[result]) for result in op.results)
        return step

    def _run_op(self, op: Op, rule: Rule | None, raw: list[Abstract]) -> Step:
        scope, time, work = self.scope, clock.now, len(self.work)
        stamp, witnesses = scope.stamp, (scope.epoch, scope.inquiries)
        key = key_of(op, raw, stamp, self.function) if rule and not rule.writes else None
        if key and (known := self._answers.find(key, raw, scope.epoch)):
            step = self._replay(op, raw, known)
        else:
            question = key and Question(op, raw, scope)
            step, results = self._call_rule(op, rule, raw)
            if key and question and rule and self.records is not None:
                given_again = question.answer(self.records, results, step, is_pure=rule.is_pure)
                self._answers.keep(key, given_again)
            self.records = None
        if rule and rule.may_return:
            given = tensors_in(operand_named(rule, rule.may_return, raw))
            for pair in product(given, tensors_in([self.env[each] for each in op.results])):
                self.heap.link(*pair)
        if self.settled:
            self.settled.pop(op, None)
        if not self.recording:
            repeatable = rule and rule.is_pure and not (step.checks or op.regions)
            unchanged = (stamp, time, work) == (scope.stamp, clock.now, len(self.work))
            made = [self.env[result] for result in op.results]
            if repeatable and unchanged and not any(any(refs_in(each)) for each in (*raw, *made)):
                if may_share(raw, made, is_pure=True):
                    self.settled[op] = stamp, scope.heard_since(*witnesses), step
        return step

    def _call_rule(
        self, op: Op, rule: Rule | None, raw: list[Abstract]
    ) -> tuple[Step, list[Abstract]]:
        """With the results as they are before they have a place on the heap."""
        outer_checks, self.checks, self.records = self.checks, False, []
        seen, results = list(map(self._read_operand, op.operands, raw)), []
        try:
            found = apply_rule(self, op, rule, raw, seen)
            may_alias = self.checks and _holds_objects(raw)
            for target, value in zip(op.results, found):
                results.append(self._define(op, target, value, may_alias=may_alias))
            return Step(seen, self.checks), results
        except Unreachable:
            self.checks = True
            if self.recording:
                self.solution.steps[op] = Step(seen, True, ends=True)
            raise
        finally:
            self.checks |= outer_checks

    def _replay(self, op: Op, raw: list[Abstract], known: Answer) -> Step:
        for record in known.records:
            self.commit_record(op, record)
        self.checks |= known.checks
        self.scope.inquiries += known.is_of_epoch
        step = known.step or Step(list(map(self.read, raw)), known.checks)
        for target, value in zip(op.results, known.results):
            if known.epoch != self.scope.epoch:
                self.witness(value)
            if known.allocates:
                may_alias = known.checks and _holds_objects(raw)
                value = allocated(self.heap, value, target.type, may_alias=may_alias)
            self.bind(target, value)
        return step

    def apply(self, op: Op, rule: Rule, raw: Sequence[Abstract]) -> Sequence[Abstract]:
        return answer(self, op, rule, raw, [self.read(value) for value in raw])

    def jumps_of(self, op: Op, raw: Sequence[Abstract]) -> Jumps:
        self.jumps = {}
        if rule := self.options.registry.rule(op):
            apply_rule(self, op, rule, raw, [self.read(value) for value in raw])
        return self.jumps

    def _foreign(self, op: Op, operand: Value) -> Abstract:
        """A value that is used before it is defined, or whose definition we did not enter."""
        return any_of_type(operand.type, Cause("unknown-operand", op, "its origin is not known"))

    def _define(self, op: Op, target: Value, value: Abstract, *, may_alias: bool) -> Abstract:
        """Returns the value as it is before it has a place on the heap."""
        lost = value.cause if isinstance(value, Unknown) else None
        try:
            value = as_declared(self, op, value, target.type, target.trust, f"`{target.name}`")
        except Conflict as conflict:
            # Neither side can be believed, and what follows from either would only be noise.
            rule = self.options.registry.rule(op)  # a cast checks its type; others only state it
            value = Unknown((self.failure if rule and rule.casts else self.conflict)(op, conflict))
        if isinstance(value, Tensor) and target.type.family.buffers:
            value = value.without_data()
        elif isinstance(value, Tensor) and value.data is None and value.shape is not None:
            named = with_named_elements(op, target, value) if len(value.shape) <= 1 else value
            if named is not value:
                value = named.with_bounds(value.bounds)
                clock.tick()  # as good as a new symbol
        self.witness(value)
        placed = allocated(self.heap, value, target.type, may_alias=may_alias and not lost)
        if lost:
            self.heap.escape(placed, lost)
        self.bind(target, placed)
        return value

    def witness(self, value: Abstract) -> None:
        """That the value exists bounds the sizes in it."""
        if isinstance(value, Tensor):
            if value.shape:
                self.scope.witness(value.shape)
        elif isinstance(value, Scalar):
            number: Any = value.value
            if value.kind == "int" and dims.is_symbolic(number):
                self.scope.witness((number,), (value.dtype or dtypes.INT64).limits)
        elif isinstance(value, Items) and value.items is None:
            self.scope.witness((value.length,))

    def bind(self, target: Value, value: Abstract) -> None:
        old = self.env.get(target)
        self.env[target] = value
        if self.settled and old is not None and old != value:
            self._unsettle_users(target)
        if self.recording:
            seen = value
            if not isinstance(value, (Tensor, Scalar, Constant)):
                seen = self._read_operand(target, value)
                if isinstance(value, Ref) and isinstance(seen, Tensor):
                    self._mutable_tensors.append((target, value))
            self.solution.values[target] = seen

    def _unsettle_users(self, value: Value) -> None:
        function = self.function
        if function is None or function.body is None:
            self.settled.clear()
            return
        for user in function.uses.graph.successors(value):
            self.settled.pop(user, None)

    def _read_operand(self, operand: Value, value: Abstract) -> Abstract:
        if isinstance(value, Ref) and value.escaped:
            stated = believed(self, operand.type, operand.trust, value.escaped)
            left = self.contents(value)
            if isinstance(stated, Tensor) and isinstance(left, Tensor):
                return Tensor(stated.shape, stated.dtype or left.dtype, None, stated.cause)
            return stated
        return self.read(value)
