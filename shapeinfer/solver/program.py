"""Solves a whole program: each function once for the record, callers before their callees."""

from __future__ import annotations

from contextlib import suppress
from functools import reduce

from shapeinfer import limits
from shapeinfer.domain import Abstract, Heap, Tensor, Tuple
from shapeinfer.domain.data import budget
from shapeinfer.domain.join import Join
from shapeinfer.ir import Cause, Function, InputError, Module, Program, TensorType, Type
from shapeinfer.ir.program import no_such
from shapeinfer.solver.call_graph import CallGraph
from shapeinfer.solver.calls import run_function
from shapeinfer.solver.inputs import Inputs, matches, unknown_assumption
from shapeinfer.solver.signals import Unreachable
from shapeinfer.solver.solution import Options, Solution
from shapeinfer.solver.solver import Solver


def solve(program: Program, options: Options) -> Solution:
    args = [arg for _, function in program.functions() for arg in function.args]
    for name in options.inputs:
        if not any(matches(name, arg) for arg in args):
            raise InputError(no_such("input", name, [arg.name for arg in args]), file=program.name)
    run = _Run(options)
    run.solution.diagnostics += program.diagnostics
    token = budget.set(options.budget)
    try:
        with limits.deep_stack():
            for module in program.modules:
                run.solve_module(module)
    finally:
        budget.reset(token)
    for text in options.assume:
        if text not in run.assumed:
            raise unknown_assumption(text, run.names)
    return run.solution


class _Run:
    def __init__(self, options: Options) -> None:
        self.options, self.solution = options, Solution()
        self.assumed: set[str] = set()
        self.names: list[str] = []

    def solve_module(self, module: Module) -> None:
        solver = Solver(module, self.options, self.solution)
        with suppress(Unreachable):
            solver.run_block(module.body, [])
        solver.settle_mutable_types()
        calls = CallGraph(module, self.options.registry)
        for function in calls.callers_first():
            solver.heap, solver.env, solver.settled = Heap(), {}, {}
            with solver.scope.trial(), suppress(Unreachable):
                args = self._passed(solver, calls, function) or self._given(solver, calls, function)
                results = run_function(solver, function, args)
                self.solution.returned[function] = [solver.read(result) for result in results]
            solver.settle_mutable_types()

    def _given(self, solver: Solver, calls: CallGraph, function: Function) -> list[Abstract]:
        is_entry = calls.is_entry(function)
        inputs = Inputs(solver, function, is_entry=is_entry)
        args = inputs.arguments()
        if is_entry:
            self.assumed.update(text for text in self.options.assume if inputs.assume(text))
            self.names += inputs.symbols
            self.solution.symbols[function] = inputs.symbols
        return [solver.read(arg) for arg in args]

    def _passed(
        self, solver: Solver, calls: CallGraph, function: Function
    ) -> list[Abstract] | None:
        """The join of the arguments of all calls, if we have seen them all."""
        sites = calls.sites.get(function, [])
        if not calls.is_internal(function) or not all(op in solver.arguments for op in sites):
            return None
        self.solution.internal.add(function)
        cause = Cause("disagreement", function.op, "the callers disagree")
        passed: list[Abstract] = [Tuple(tuple(solver.arguments[op])) for op in sites]
        joined = reduce(lambda a, b: Join(cause).values(a, b), passed)
        assert isinstance(joined, Tuple)
        return [_detached(value, arg.type) for value, arg in zip(joined.items, function.args)]


def _detached(value: Abstract, type: Type) -> Abstract:
    """Other names for a mutable object are not seen from inside the callee."""
    mutable = isinstance(value, Tensor) and isinstance(type, TensorType) and type.mutable
    return value.without_data() if isinstance(value, Tensor) and mutable else value
