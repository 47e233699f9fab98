"""The abstract interpreter: a worklist over the SSA graph, with branches, loops and calls."""

from shapeinfer.solver.program import solve
from shapeinfer.solver.solution import Options, Solution

__all__ = ["Options", "Solution", "solve"]
