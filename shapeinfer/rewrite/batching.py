"""Hands a function for one sample to its dialect, which makes it take a batch."""

from __future__ import annotations

from shapeinfer import limits
from shapeinfer.domain.data import budget
from shapeinfer.ir import Program, Value
from shapeinfer.rewrite.dead_code import remove_dead_code
from shapeinfer.rewrite.rewriter import Rewriter
from shapeinfer.solver import Options, Solution


def free_batch_in_place(program: Program, solution: Solution, options: Options) -> list[Value]:
    """The arguments whose axis 0 is now the batch. A refusal is among the solution's errors.

    The solution is the proved one. Afterwards it describes the program no longer.
    """
    rewriter = Rewriter(program, program.modules[0], program.function(), solution, options.registry)
    dialects = dict.fromkeys(op.name.partition(".")[0] for op in rewriter.body.walk())
    entry, *_ = (each for name in dialects for each in options.registry.entries("free-batch", name))
    token = budget.set(options.budget)
    try:
        with limits.deep_stack():
            freed: list[Value] = entry.function(rewriter)
            if freed:
                remove_dead_code(rewriter)
            rewriter.flush()
    finally:
        budget.reset(token)
    return freed
