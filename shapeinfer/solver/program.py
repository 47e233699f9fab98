"""Solves a whole program: each function once for the record, callers before their callees.

A function whose calls have all been seen starts from the join of their arguments. Any other starts
from its declared types, and an entry function also from what the user says of its inputs.
"""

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
from shapeinfer.solver.inputs import Inputs, by_spelling, matches, unknown_assumption
from shapeinfer.solver.signals import Unreachable
from shapeinfer.solver.solution import Options, Solution
from shapeinfer.solver.solver import Solver


@limits.on_deep_stack
def solve(program: Program, options: Options) -> Solution:
    run = _Run(options)
    run.solution.diagnostics += program.reading_problems
    token = budget.set(options.budget)
    try:
        for module in program.modules:
            run.solve_module(module)
    finally:
        budget.reset(token)
    if options.entries is None:
        _refuse_unused_options(program, run)
    return run.solution


def _refuse_unused_options(program: Program, run: _Run) -> None:
    functions = [function for _, function in program.functions()]
    args = [arg for each in functions if each in run.solution.entries for arg in each.args]
    named = by_spelling(args)
    for name in run.options.inputs:
        if f"%{name}" in run.options.inputs and program.value_prefix:
            raise InputError(f"the input `%{name}` is given twice")
        if name not in named:
            message = no_such("input", name, [arg.name for arg in args])
            for owner in (f for f in functions if any(matches(name, arg) for arg in f.args)):
                message = f"`{name}` is an argument of `@{owner.name}`, which is no entry function"
            raise InputError(message, file=program.name)
    for text in run.options.assume:
        if text not in run.assumed:
            raise unknown_assumption(text, run.names)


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
        settled = self.options.entries
        self.solution.entries.update(calls.entries() if settled is None else settled)
        order = calls.callers_first()
        solver.call_steps += limits.CALL_STEPS_PER_INLINED_OP * calls.steps_needed(order)
        only_once = (each for each in order if len(calls.sites.get(each, ())) == 1)
        solver.sole_calls = {calls.sites[each][0] for each in only_once if calls.is_internal(each)}
        for function in order:
            if function in self.solution.internal:  # it was recorded at its one call
                continue
            solver.heap, solver.env, solver.settled = Heap(), {}, {}
            with solver.scope.trial(), suppress(Unreachable):
                passed = self._passed(solver, calls, function)
                args = passed or self._given(solver, calls, function)
                # Its failures have been judged at its calls, all of which runs can avoid.
                is_avoidable = passed is not None and function not in solver.surely_called
                solver.failures = [] if is_avoidable else None
                results = run_function(solver, function, args)
                self.solution.returned[function] = [solver.read(result) for result in results]
            solver.settle_mutable_types()

    def _given(self, solver: Solver, calls: CallGraph, function: Function) -> list[Abstract]:
        is_entry = function in self.solution.entries
        inputs = Inputs(solver, function, is_entry=is_entry)
        args = inputs.arguments()
        if is_entry:
            self.solution.tied_names[function] = inputs.tied_names()
            self.solution.ties[function] = list(solver.scope.facts)
            self.assumed.update(text for text in self.options.assume if inputs.assume(text))
            self.names += inputs.symbols
            solver.hinted_sizes = inputs.hinted_sizes()
        if function not in calls.sites:
            self.solution.symbols[function] = inputs.symbols
            self.solution.given[function] = list(solver.scope.facts)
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
