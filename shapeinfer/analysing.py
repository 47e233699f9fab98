"""Where solving starts, for every report and for refinement."""

from shapeinfer.diagnostics import Analysis
from shapeinfer.ir import Program
from shapeinfer.solver import Belief, Options, Solutions


def analyse(program: Program, options: Options, beliefs: Belief = Belief.ORDINARY) -> Analysis:
    """The solution that shows the program's conflicts, or else the best under these beliefs."""
    solutions = Solutions(program, options)
    return Analysis(solutions, solutions.with_conflicts or solutions.best(beliefs))
