"""The bounds on our own work. Past one, the answer is a `limit` diagnostic or an unknown."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import copy_context
from functools import wraps
from typing import ParamSpec, TypeVar

NESTING = 200  # regions, types or attributes inside one another
RANK = 64  # axes of an inferred tensor
EXPRESSION_SIZE = 300  # symbols and operations in one size
EXPRESSION_NESTING = 32  # operations inside one another, in one size
BROADCAST_OPERANDS = 16  # in one size
SIZE_TEXT = 400  # characters of a size that is written out where it stands
SIZE_STEPS = 5_000  # of one question about sizes
SPELLING_STEPS = 1_000  # in search of the shortest text of one size
PROVER_STEPS = 300_000  # of one question to z3, as it counts them
PROVER_MILLISECONDS = 10_000  # of one, should z3 fail to count
PROVER_QUESTIONS = 1_000  # about one function
PROVER_FAILURES = 8  # questions left open, after which no more are asked
UNROLLED_ROUNDS = 64  # of a loop whose count is known
WIDENING_PASSES = 32  # over one loop or recursion
CALL_DEPTH = 64
LIST_ITEMS = 4096  # that a growing list tells apart
NESTED_ITEMS = 65_536  # in the lists and tuples inside one list or tuple
CONSTANT_ELEMENTS = 65_536  # of one evaluated tensor; the default of `--budget`
SYMBOLIC_ELEMENTS = 256  # of a tensor whose elements are expressions
FOLD_ROUNDS = 16
REMEMBERED_CALLS = 20_000  # of rules. Past it, all are forgotten, which costs only time

# Ops that trial passes over loops and recursion may run: a grant, and a share for each op.
TRIAL_STEPS = 30_000
TRIAL_STEPS_PER_OP = 30
STEPS_KEPT_FROM_PEELING = 15_000  # which only sharpens an answer, and must not starve other loops
BOUNDS_PER_STEP = 10  # reasoning about sizes is paid for in steps too

# Calls have an allowance of their own: the same grant and share, and more for a wide tree of calls.
CALL_STEPS_PER_INLINED_OP = 10
INLINED_OPS = 2_000_000  # a program that would have more, were its calls inlined, gets no more
INLINED_OPS_PER_OP = 1_000


# What the deepest nesting may take.
STACK_FRAMES = 20_000
STACK_BYTES = 32 << 20

P = ParamSpec("P")
T = TypeVar("T")


class _DeepStack:
    """Python has one recursion limit for all threads, so the last call to end puts it back."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._calls = 0
        self._hosts_limit = 0

    def __enter__(self) -> None:
        with self._lock:
            if (limit := sys.getrecursionlimit()) != STACK_FRAMES or not self._calls:
                self._hosts_limit = limit
            sys.setrecursionlimit(max(limit, STACK_FRAMES))
            self._calls += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._calls -= 1
            if not self._calls and sys.getrecursionlimit() == STACK_FRAMES:
                sys.setrecursionlimit(self._hosts_limit)


_deep_stack = _DeepStack()


def deep_stack() -> AbstractContextManager[None]:
    """Leave room on Python's stack for the deepest nesting that the limits above allow."""
    return _deep_stack


class _DeepThread(threading.Thread):
    _starting = threading.Lock()

    def start(self) -> None:
        with self._starting:  # the size is a setting of the process
            before = threading.stack_size(STACK_BYTES)
            try:
                super().start()
            finally:
                threading.stack_size(before)


def on_deep_stack(function: Callable[P, T]) -> Callable[P, T]:
    """As `deep_stack`, with room on the machine's stack too.

    Another's thread may have little, and cannot be asked how much. It waits for one of our own.
    """

    @wraps(function)
    def call(*args: P.args, **options: P.kwargs) -> T:
        thread = threading.current_thread()
        if thread is threading.main_thread() or isinstance(thread, _DeepThread):
            with deep_stack():
                return function(*args, **options)
        from concurrent.futures import Future

        outcome: Future[T] = Future()

        def run() -> None:
            try:
                outcome.set_result(call(*args, **options))
            except BaseException as error:
                outcome.set_exception(error)

        worker = _DeepThread(target=copy_context().run, args=[run], name="shapeinfer")
        worker.start()
        worker.join()
        return outcome.result()

    return call
