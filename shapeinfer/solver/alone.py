"""Runs one op's rule apart from its program, as on operands that it never had."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from shapeinfer.domain import Abstract
from shapeinfer.ir import Block, Module, Op, Value
from shapeinfer.solver.signals import Conflict
from shapeinfer.solver.solution import Options, Solution
from shapeinfer.solver.solver import Solver


class Rerun(NamedTuple):
    results: Sequence[Abstract]
    solution: Solution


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
    try:
        results = [solver.read(result) for result in solver.apply(op, rule, operands)]
    except Conflict as conflict:
        return conflict
    except Exception:  # the operands are invented, so that a failure says nothing of the program
        return None
    return Rerun(results, solver.solution)
