"""The bounds on our own work. Past one, the answer is a `limit` diagnostic or an unknown."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager

NESTING = 200  # regions, types or attributes inside one another
RANK = 64  # axes of an inferred tensor
EXPRESSION_SIZE = 300  # symbols and operations in one size
UNROLLED_ROUNDS = 64  # of a loop whose count is known
WIDENING_PASSES = 32  # over one loop or recursion
CALL_DEPTH = 64
LIST_ITEMS = 4096  # that a growing list tells apart
NESTED_ITEMS = 65_536  # in the lists and tuples inside one list or tuple
CONSTANT_ELEMENTS = 65_536  # of one evaluated tensor; the default of `--budget`
SYMBOLIC_ELEMENTS = 256  # of a tensor whose elements are expressions
FOLD_ROUNDS = 16

# Ops that trial passes over loops and calls may run: a grant, and a share for each op of the file.
TRIAL_STEPS = 30_000
TRIAL_STEPS_PER_OP = 30
STEPS_KEPT_FROM_PEELING = 15_000  # which only sharpens an answer, and must not starve other loops
BOUNDS_PER_STEP = 10  # reasoning about sizes is paid for in steps too


@contextmanager
def deep_stack() -> Iterator[None]:
    """Leave room on Python's stack for the deepest nesting that the limits above allow."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, 20_000))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)
