"""How much work one question about sizes may take.

Bounds, simplification and learning call one another, and each can branch at every atom of a size.
So the outermost question gets one allowance, which all that it asks in turn must share. Once that
is spent, each algorithm gives its simplest answer, which is still true and takes one pass over the
size. A step is one term that is built or looked at, so no answer depends on the machine's speed.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import wraps
from math import inf
from typing import ParamSpec, TypeVar

from shapeinfer import limits

P = ParamSpec("P")
T = TypeVar("T")


class Budget(threading.local):
    steps = 0  # all that this thread has taken
    end = inf  # of the allowance; there is none between questions

    def is_spent(self) -> bool:
        return self.steps > self.end


budget = Budget()


def budgeted(question: Callable[P, T]) -> Callable[P, T]:
    """Give the function an allowance, unless it is called within one."""

    @wraps(question)
    def ask(*args: P.args, **options: P.kwargs) -> T:
        if budget.end is not inf:
            return question(*args, **options)
        try:
            budget.end = budget.steps + limits.SIZE_STEPS
            return question(*args, **options)
        finally:
            budget.end = inf

    return ask
