"""The worklist: runs each op's rule, in program order, and again when what it reads has changed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, Any

from shapeinfer import limits
from shapeinfer.domain import (
    Abstract,
    Constant,
    Heap,
    Items,
    Maybe,
    Ref,
    Scalar,
    Tensor,
    Tuple,
    Unknown,
)
from shapeinfer.domain.declared import any_of_type
from shapeinfer.domain.heap import State, refs_in, tensors_in
from shapeinfer.ir import Block, Cause, Diagnostic, Function, Module, Op, Value, dtypes
from shapeinfer.registry import Rule
from shapeinfer.solver.beliefs import Belief
from shapeinfer.solver.declared import allocated, as_declared, believed
from shapeinfer.solver.lists import read_list
from shapeinfer.solver.signals import Conflict, Unreachable
from shapeinfer.solver.solution import Constraint, Options, Record, Solution, Step
from shapeinfer.solver.transfer import answer, apply_rule, with_named_elements
from shapeinfer.symbolic import Dim, Fact, Ratio, Scope, Shape, dims
from shapeinfer.symbolic.clock import clock

if TYPE_CHECKING:
    from shapeinfer.solver.calls import Activation

_CONSTANT_STEP = Step((), False)


def _constant_key(op: Op) -> object:
    """What says all there is to say of an op without operands; None if it is not so simple."""
    if len(op.results) != 1 or len(op.attrs) > 1 or op.regions:
        return None
    key = op.name, op.version, id(op.results[0].type)
    for name, value in op.attrs.items():
        return (key, name, value, type(value)) if type(value) in (int, bool, str) else None
    return key


class Solver:
    """Solves one module.

    A block may be run many times: by trial passes over a loop, or for each call of its function.
    Exactly one of those runs covers all the others, and that one is `recording`.
    """

    def __init__(self, module: Module, options: Options, solution: Solution) -> None:
        self.module, self.options, self.solution = module, options, solution
        solution.beliefs = options.beliefs
        self.scope, self.heap = Scope(), Heap()
        self.env: dict[Value, Abstract] = {}
        self.function: Function | None = None
        self.recording = self.reporting = True
        self.uncertainty = 0  # how many undecided branches and loops we are inside
        self.checks = False  # whether the op at hand may fail
        self.failures: list[Diagnostic] | None = None  # a list, in code that runs can avoid
        self.surely_called: set[Function] = set()  # from code that runs cannot avoid
        self.hinted_sizes: dict[str, Dim] | None = {}  # by name; None if the hints are outdated
        self._settled_effort = 0  # what has been paid for, or is free
        self.fuel = limits.TRIAL_STEPS  # for trial passes over loops and recursion
        self.call_steps = limits.TRIAL_STEPS  # for following calls
        self.in_trial = False
        self.sole_calls: set[Op] = set()  # whose callees have no other
        self.stack: list[Activation] = []
        self.arguments: dict[Op, list[Abstract]] = {}  # of each recorded call
        self.jumps: dict[int, tuple[Dim, Sequence[Abstract]]] = {}
        self.changing_loops: set[Op] = set()
        self.call_memo: dict[Any, list[Abstract]] = {}
        self.valid_shapes: dict[tuple[int, Shape], Shape] = {}  # by the stamp of the facts
        # Ops whose results still stand, each with the facts under which it ran.
        self.settled: dict[Op, tuple[int, Step]] = {}
        self._constants: dict[object, Abstract] = {}
        self._mutable: list[tuple[Value, Ref]] = []
        self._reported: set[tuple[str, Op | None]] = set()

    @contextmanager
    def unrecorded(self, *, reporting: bool, trial: bool = True) -> Iterator[None]:
        before = self.recording, self.reporting, self.in_trial
        self.recording, self.reporting = False, reporting and self.reporting
        self.in_trial |= trial
        try:
            yield
        finally:
            self.recording, self.reporting, self.in_trial = before

    def commit(self, facts: Sequence[Fact], heap: State) -> None:
        """Keep, after all, what a trial has taken back."""
        for fact in facts:
            self.scope.assume(fact)
        for ref, contents in heap.items():
            self.heap.store(ref, contents)

    def commit_record(self, op: Op, record: Record) -> None:
        solution = self.solution
        self.checks |= record.may_fail
        for fact, what in record.requirements if self.reporting else ():
            solution.constraints.append(Constraint(fact, op, what, self.uncertainty > 0))
        if record.asked:
            solution.asked |= record.asked
            for condition in record.conditions:  # of trial passes too: an invariant rests on them
                solution.conditions.setdefault(condition.fact, condition)

    def believes(self, belief: Belief) -> bool:
        """Ask only where the answer makes a difference."""
        self.solution.asked |= belief
        return belief in self.options.beliefs

    def report(self, diagnostic: Diagnostic) -> None:
        key = diagnostic.kind, diagnostic.op
        if self.reporting and key not in self._reported:
            self._reported.add(key)
            self.solution.diagnostics.append(diagnostic)

    def cut_short(self, op: Op, message: str) -> None:
        """Say why what the op's rounds disagree on might have been known."""
        if self.reporting:
            self.solution.cut_short.setdefault(op, Cause("limit", op, message))

    def conflict(self, op: Op, conflict: Conflict) -> Cause:
        self.checks = True
        self.report(Diagnostic("error", "conflict", conflict.message, op, sides=conflict.sides))
        return Cause("conflict", op, conflict.message)

    def failure(self, op: Op, conflict: Conflict) -> Cause:
        """The op fails wherever it is reached. That is a conflict, unless runs can avoid it."""
        if self.failures is None:
            return self.conflict(op, conflict)
        if self.reporting:
            found = Diagnostic("error", "conflict", conflict.message, op, sides=conflict.sides)
            self.failures.append(found)
        raise Unreachable

    @contextmanager
    def avoidable(self) -> Iterator[None]:
        """Around all the ways through a branch. Their failures count only if no way is left."""
        outer, self.failures = self.failures, []
        failures = self.failures
        try:
            yield
        except Unreachable:
            for found in failures:
                if outer is None:
                    self.report(found)
                else:
                    outer.append(found)
            raise
        finally:
            self.failures = outer
        for found in failures:
            self.report(replace(found, severity="warning", kind="dead-branch"))

    # Running

    def run_block(self, block: Block, args: Sequence[Abstract]) -> list[Abstract]:
        """Solve a block, and return the operands of its terminator."""
        if block.args:
            assert block.region and block.region.op
            owner = block.region.op
            given = [*args, *[Unknown()] * (len(block.args) - len(args))]
            for arg, value in zip(block.args, given):
                narrowed = self.read(value) if isinstance(value, Tensor) else value
                self._define(owner, arg, narrowed, stranger=True)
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
        stamp, step = self.settled.get(op, (-1, None))
        if stamp != self.scope.stamp:
            return None
        if self.recording:
            self.solution.values.update((result, self.env[result]) for result in op.results)
        return step

    def _run_op(self, op: Op, rule: Rule | None, raw: list[Abstract]) -> Step:
        outer_checks, self.checks = self.checks, False
        stamp, time = self.scope.stamp, clock.now
        seen = [self._read_operand(operand, value) for operand, value in zip(op.operands, raw)]
        try:
            results = apply_rule(self, op, rule, raw, seen)
            # A rule that is handed objects may give back one of them that it could not tell.
            stranger = self.checks and any(isinstance(value, Ref) for value in raw)
            for result, value in zip(op.results, results):
                self._define(op, result, value, stranger=stranger)
            step = Step(seen, self.checks)
        except Unreachable:
            self.checks = True
            if self.recording:
                self.solution.steps[op] = Step(seen, True, ends=True)
            raise
        finally:
            self.checks |= outer_checks
        if rule and rule.may_return:
            given = tensors_in(raw[rule.signature.position(rule.may_return) :][:1])
            for pair in product(given, tensors_in([self.env[each] for each in op.results])):
                self.heap.link(*pair)
        if not raw and rule and rule.is_pure and not step.checks and (key := _constant_key(op)):
            value = self.env[op.results[0]]
            if isinstance(value, Constant) or (isinstance(value, Scalar) and value.is_constant):
                self._constants[key] = value
        self.settled.pop(op, None)
        if not self.recording:
            repeatable = rule and rule.is_pure and not (step.checks or op.regions)
            unchanged = stamp == self.scope.stamp and time == clock.now
            values = (*raw, *(self.env[result] for result in op.results))
            if repeatable and unchanged and not any(any(refs_in(value)) for value in values):
                self.settled[op] = stamp, step
        return step

    def apply(self, op: Op, rule: Rule, raw: Sequence[Abstract]) -> Sequence[Abstract]:
        return answer(self, op, rule, raw, [self.read(value) for value in raw])

    def jumps_of(
        self, op: Op, raw: Sequence[Abstract]
    ) -> dict[int, tuple[Dim, Sequence[Abstract]]]:
        """For each successor that the op's rule names: when it is taken, and its arguments."""
        self.jumps = {}
        if rule := self.options.registry.rule(op):
            apply_rule(self, op, rule, raw, [self.read(value) for value in raw])
        return self.jumps

    def _foreign(self, op: Op, operand: Value) -> Abstract:
        """A value that is used before it is defined, or whose definition we did not enter."""
        return any_of_type(operand.type, Cause("unknown-operand", op, "its origin is not known"))

    def _define(self, op: Op, target: Value, value: Abstract, *, stranger: bool) -> None:
        lost = value.cause if isinstance(value, Unknown) else None
        try:
            value = as_declared(self, op, value, target.type, target.trust, f"`{target.name}`")
        except Conflict as conflict:
            # Neither side can be believed, and what follows from either would only be noise.
            rule = self.options.registry.rule(op)  # a cast checks its type; others only state it
            value = Unknown((self.failure if rule and rule.casts else self.conflict)(op, conflict))
        if isinstance(value, Tensor) and value.data is None and value.shape is not None:
            named = with_named_elements(op, target, value) if len(value.shape) <= 1 else value
            if named is not value:
                value = named
                clock.tick()  # as good as a new symbol
        self.witness(value)
        value = allocated(self, value, target.type, stranger=stranger and not lost)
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
                    self._mutable.append((target, value))
            self.solution.values[target] = seen

    def _unsettle_users(self, value: Value) -> None:
        function = self.function
        if function is None or function.body is None:
            self.settled.clear()
            return
        for user in function.uses.graph.successors(value):
            self.settled.pop(user, None)

    @contextmanager
    def own_mutable_types(self) -> Iterator[None]:
        """Around a callee, whose values' lives end with it."""
        outer, self._mutable = self._mutable, []
        try:
            yield
        finally:
            self.settle_mutable_types()
            self._mutable = outer

    def settle_mutable_types(self) -> None:
        """A mutable tensor's type must hold all its life, so one that is reshaped has no shape."""
        for target, ref in self._mutable:
            seen = self.solution.values[target]
            assert isinstance(seen, Tensor)
            self.solution.values[target] = seen.without_data()
            if ref.reshaped:
                self.solution.unstable[target] = ref.reshaped
        self._mutable.clear()

    # Reading

    def contents(self, value: Abstract) -> Abstract:
        if not isinstance(value, Ref):
            return value
        if not value.escaped:
            return value.contents
        if isinstance(value.contents, Tensor):
            return Tensor(None, value.contents.dtype, None, value.escaped)
        return Unknown(value.escaped)

    def _read_operand(self, operand: Value, value: Abstract) -> Abstract:
        if isinstance(value, Ref) and value.escaped:
            stated = believed(self, operand.type, operand.trust, value.escaped)
            left = self.contents(value)
            if isinstance(stated, Tensor) and isinstance(left, Tensor):
                return Tensor(stated.shape, stated.dtype or left.dtype, None, stated.cause)
            return stated
        return self.read(value)

    def read(self, value: Abstract, room: int = limits.NESTED_ITEMS) -> Abstract:
        """The value as it is now: mutable objects read out, and sizes as the facts make them."""
        if isinstance(value, Tensor):
            if self.scope.facts and value.shape:
                shape = self.scope.simplify_shape(value.shape)
                if shape != value.shape:
                    return Tensor(shape, value.dtype, value.data, value.cause)
            return value
        if isinstance(value, Scalar):
            number: Any = value.value
            if (
                type(number) is not int
                and dims.is_symbolic(number)
                and not isinstance(number, Ratio)
            ):
                return Scalar(value.kind, self.scope.simplify(number), value.dtype, value.cause)
            return value
        if isinstance(value, Constant):
            return value
        if isinstance(value, Ref):
            value.watched |= room < limits.NESTED_ITEMS
            return self.read(self.contents(value), room)
        if isinstance(value, Items) and value.items and room == limits.NESTED_ITEMS:
            return read_list(self, value)
        if isinstance(value, Items | Tuple) and value.items is not None:
            if not room:  # a list may hold itself, or one that holds another twice, and so on
                return Unknown()
            share = room // (len(value.items) + 1)
            items = tuple([self.read(item, share) for item in value.items])
            return Tuple(items) if isinstance(value, Tuple) else Items(items, value.length)
        if isinstance(value, Items):
            return replace(value, length=self.scope.simplify(value.length))
        if isinstance(value, Maybe):
            return Maybe(self.read(value.value, room))
        return value
