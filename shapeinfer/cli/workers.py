"""Works on files in other processes, so that a crash or a time-out costs one file alone."""

from __future__ import annotations

import io
import multiprocessing
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from typing import Any, TextIO, TypeVar

from pebble import ProcessExpired, ProcessPool

from shapeinfer.cli import signals
from shapeinfer.ir import InputError

T = TypeVar("T")
GRACE = 3  # seconds that a worker has to end by itself

_attempt: Callable[[str], Any]  # a worker's task, which it inherits: a closure cannot be pickled


class _Recording(io.TextIOWrapper):
    """Stands for one of the parent's streams, and is coloured if that one would be."""

    def __init__(self, real: TextIO) -> None:
        self.written = io.BytesIO()
        super().__init__(self.written, real.encoding, real.errors, write_through=True)
        self._is_terminal = real.isatty()

    def isatty(self) -> bool:
        return self._is_terminal


def _adopt(attempt: Callable[[str], Any], piped: bytes) -> None:
    global _attempt
    _attempt, sys.stdin = attempt, io.TextIOWrapper(io.BytesIO(piped))
    signals.last_steps.clear()  # they are the parent's
    signals.end_tidily()  # SIGTERM is how the pool ends a worker


def _dismiss(pool: ProcessPool) -> None:
    """Unlike `pool.join`, this waits for no thread, which a signal's handler must not do."""
    pool.stop()  # type: ignore[no-untyped-call]
    workers = multiprocessing.active_children()
    for worker in workers:
        worker.terminate()
    for worker in workers:
        worker.join(GRACE)
        worker.kill()


def _recorded(name: str) -> tuple[Any, bytes, str]:
    with redirect_stdout(_Recording(sys.stdout)) as output:
        with redirect_stderr(_Recording(sys.stderr)) as errors:
            result = _attempt(name)
    return result, output.written.getvalue(), errors.written.getvalue().decode(errors.encoding)


def in_processes(
    attempt: Callable[[str], T],
    names: Sequence[str],
    piped: bytes,
    jobs: int,
    timeout: float | None,
) -> Iterator[T | InputError]:
    """`piped` is the standard input of the file named `-`."""
    context: Any = multiprocessing.get_context("fork")
    sys.stdout.flush()
    pool = ProcessPool(max(min(jobs, len(names)), 1), 0, _adopt, [attempt, piped], context)
    signals.last_steps.append(dismiss := partial(_dismiss, pool))
    try:
        pending = [pool.schedule(_recorded, [name], timeout=timeout) for name in names][::-1]
        while pending:
            try:
                result, output, errors = pending.pop().result()
            except TimeoutError:
                yield InputError(f"gave up after {timeout:g} s (`--timeout`)", kind="limit")
            except ProcessExpired as crash:
                message = f"the process for this file ended with status {crash.exitcode}"
                yield InputError(message, kind="internal-error")
            else:
                _relay(output)
                sys.stderr.write(errors)
                yield result
    finally:
        pool.stop()  # type: ignore[no-untyped-call]
        pool.join()
        signals.last_steps.remove(dismiss)


def _relay(output: bytes) -> None:
    if sys.stdout.isatty():
        sys.stdout.write(output.decode(errors="replace"))
    else:
        sys.stdout.buffer.write(output)
    sys.stdout.flush()
