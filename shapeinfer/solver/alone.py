"""Runs one op's rule, or one function, apart from its program: on operands that it never had."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from shapeinfer.domain import Abstract
from shapeinfer.domain.data import budget
from shapeinfer.ir import Block, Function, Module, Op, Value
from shapeinfer.solver.calls import run_function
from shapeinfer.solver.signals import Conflict, Unreachable
from shapeinfer.solver.solution import Options, Solution
from shapeinfer.solver.solver import Solver


class Rerun(NamedTuple):
    results: Sequence[Abstract]
    solution: Solution
    is_personal: bool  # whether the rule has asked for the op itself


def run_alone(
    op: Op, operands: Sequence[Abstract], known: Callable[[Value], Abstract], options: Options
) -> Rerun | Conflict | None:
    """The rule's own answer, without the declared types. The op's regions see what is `known`."""
    rule = options.registry.rule(op)
    if rule is None or rule.calls:
        return None
    solver = Solver(Module(Block()), options, Solution())
    inner = (value for each in op.walk() if each is not op for value in each.operands)
    solver.env.update((value, known(value)) for value in inner)
    solver.records = []
    try:
        results = [solver.read(result) for result in solver.apply(op, rule, operands)]
    except Conflict as conflict:
        return conflict
    except Exception:  # the operands are invented, so that a failure says nothing of the program
        return None
    records = solver.records  # None if they are not all that has come of the op
    is_personal = records is None or any(each.is_personal for each in records)
    return Rerun(results, solver.solution, is_personal)


def solve_call(
    function: Function, args: list[Abstract], module: Module, options: Options, whole: Solution
) -> Solution:
    """The function's body for these arguments. The `whole` knows what stands beside it."""
    beside = (value for op in module.body.ops for value in op.results if value in whole.values)
    solution = Solution(values={value: whole.values[value] for value in beside})
    solution.work[function] = []
    solver, token = Solver(module, options, solution), budget.set(options.budget)
    try:
        with suppress(Unreachable):
            run_function(solver, function, args)
    finally:
        budget.reset(token)
    solver.settle_mutable_types()
    return solution
