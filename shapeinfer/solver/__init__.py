"""The abstract interpreter: a walk over the ops, with branches, loops and calls."""

from shapeinfer.solver.beliefs import Belief
from shapeinfer.solver.program import solve
from shapeinfer.solver.solution import Options, Solution
from shapeinfer.solver.solutions import Solutions

__all__ = ["Belief", "Options", "Solution", "Solutions", "solve"]
