"""The main walk: runs each op's rule, in program order.

For each op it reads the operands under the present facts, applies the rule, holds each result
against its declared type, and binds it. An op with regions or a callee comes back here through its
rule, so straight code takes one pass. Loops, calls and cycles of blocks run a block many times. A
pure op that ran in such a pass, learned nothing, stated no cost and touched no mutable object is
`settled`: it is skipped until the facts change, or until an operand does, whose users the
function's SSA graph names. The walk only goes forward: what a later op requires does not sharpen an
earlier value. The regions of an op without a rule are not entered.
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
from shapeinfer.solver.reconciling import as_declared, believed
from shapeinfer.solver.signals import Conflict, Unreachable
from shapeinfer.solver.solution import Options, Solution, Step
from shapeinfer.solver.state import Jumps, SolverState
from shapeinfer.solver.transfer import answer, apply_rule, operand_named, with_named_elements
from shapeinfer.symbolic import dims
from shapeinfer.symbolic.clock import clock

_CONSTANT_STEP = Step((), False)


def _constant_key(op: Op) -> object:
    """What says all there is to say of an op without operands; None if it is not so simple."""
    if len(op.results) != 1 or len(op.attrs) > 1 or op.regions:
        return None
    key = op.name, op.version, id(op.results[0].type)
    if not op.attrs:
        return key
    [(name, value)] = op.attrs.items()
    return (key, name, value, type(value)) if type(value) in (int, bool, str) else None


class Solver(SolverState):
    """Solves one module."""

    def __init__(self, module: Module, options: Options, solution: Solution) -> None:
        super().__init__(module, options, solution)
        self._settled_effort = 0  # what has been paid for, or is free
        self._constants: dict[object, Abstract] = {}

    def run_block(self, block: Block, args: Sequence[Abstract]) -> list[Abstract]:
        if block.args:
            assert block.region and block.region.op
            owner = block.region.op
            missing = [Unknown()] * (len(block.args) - len(args))
            for arg, value in zip(block.args, [*args, *missing]):
                narrowed = self.read(value) if isinstance(value, Tensor) else value
                self._define(owner, arg, narrowed, may_alias=True)
        find_rule = self.options.registry.rule
        for op in block.ops:
            if op.isolated:
                continue
            if not op.operands and self._repeat_constant(op):
                continue
            rule = find_rule(op)
            raw = [self.env.get(operand) or self._foreign(op, operand) for operand in op.operands]
            if op.successors or (rule and rule.terminator):
                if self.recording:
                    self.solution.steps[op] = Step([self.read(each) for each in raw], False)
                return raw
            if self.recording:
                self._earn()
                self.solution.steps[op] = self._standing(op) or self._run_op(op, rule, raw)
                self._settled_effort = self.scope.effort
            elif not self._standing(op):
                self._run_op(op, rule, raw)
                # The joins and facts between the passes are paid for too.
                steps = (self.scope.effort - self._settled_effort) // limits.BOUNDS_PER_STEP
                self._settled_effort += steps * limits.BOUNDS_PER_STEP
                self.fuel -= 1 + steps
            else:
                self.fuel -= 1
        return []

    def _earn(self) -> None:
        self.fuel += limits.TRIAL_STEPS_PER_OP
        self.call_steps += limits.TRIAL_STEPS_PER_OP

    def _repeat_constant(self, op: Op) -> bool:
        """Half the ops of a model are constants that it has had before."""
        found = self._constants.get(_constant_key(op)) if self.recording else None
        if found:
            self._earn()
            self.bind(op.results[0], found)
            self.solution.steps[op] = _CONSTANT_STEP
        return found is not None

    def _standing(self, op: Op) -> Step | None:
        """The op's last step, if it is settled under the present facts."""
        stamp, step = self.settled.get(op, (-1, None))
        if stamp != self.scope.stamp:
            return None
        if self.recording:
            self.solution.values.update((result, self.env[result]) for result in op.results)
        return step

    def _run_op(self, op: Op, rule: Rule | None, raw: list[Abstract]) -> Step:
        outer_checks, self.checks = self.checks, False
        stamp, time, work = self.scope.stamp, clock.now, len(self.work)
        seen = [self._read_operand(operand, value) for operand, value in zip(op.operands, raw)]
        try:
            results = apply_rule(self, op, rule, raw, seen)
            # A rule that is handed objects may give back one of them that it could not tell.
            may_alias = self.checks and any(isinstance(value, Ref) for value in raw)
            for result, value in zip(op.results, results):
                self._define(op, result, value, may_alias=may_alias)
            step = Step(seen, self.checks)
        except Unreachable:
            self.checks = True
            if self.recording:
                self.solution.steps[op] = Step(seen, True, ends=True)
            raise
        finally:
            self.checks |= outer_checks
        if rule and rule.may_return:
            given = tensors_in(operand_named(rule, rule.may_return, raw))
            for pair in product(given, tensors_in([self.env[each] for each in op.results])):
                self.heap.link(*pair)
        if not raw and rule and rule.is_pure and not step.checks and (key := _constant_key(op)):
            value = self.env[op.results[0]]
            if isinstance(value, Constant) or (isinstance(value, Scalar) and value.is_constant):
                self._constants[key] = value
        self.settled.pop(op, None)
        if not self.recording:
            repeatable = rule and rule.is_pure and not (step.checks or op.regions)
            unchanged = (stamp, time, work) == (self.scope.stamp, clock.now, len(self.work))
            values = (*raw, *(self.env[result] for result in op.results))
            if repeatable and unchanged and not any(any(refs_in(value)) for value in values):
                self.settled[op] = stamp, step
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

    def _define(self, op: Op, target: Value, value: Abstract, *, may_alias: bool) -> None:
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
        value = allocated(self.heap, value, target.type, may_alias=may_alias and not lost)
        if lost:
            self.heap.escape(value, lost)
        self.bind(target, value)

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
