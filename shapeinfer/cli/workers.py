"""Works on files in other processes, so that a crash or a time-out costs one file alone."""

from __future__ import annotations

import io
import multiprocessing
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stderr, redirect_stdout
from typing import Any, TextIO, TypeVar

from pebble import ProcessExpired, ProcessPool

from shapeinfer.ir import InputError

T = TypeVar("T")

_attempt: Callable[[str], Any]  # a worker's task, which it inherits: a closure cannot be pickled


class _Recording(io.TextIOWrapper):
    """Stands for one of the parent's streams, and is coloured if that one would be."""

    def __init__(self, real: TextIO) -> None:
        self.written = io.BytesIO()
        super().__init__(self.written, real.encoding, real.errors, write_through=True)
        self._is_terminal = real.isatty()

    def isatty(self) -> bool:
        return self._is_terminal


def _adopt(attempt: Callable[[str], Any]) -> None:
    global _attempt
    _attempt = attempt


def _recorded(name: str, piped: bytes) -> tuple[Any, bytes, str]:
    sys.stdin = io.TextIOWrapper(io.BytesIO(piped))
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
    pool = ProcessPool(max(min(jobs, len(names)), 1), 0, _adopt, [attempt], context)
    try:
        tasks = ([name, piped if name == "-" else b""] for name in names)
        pending = [pool.schedule(_recorded, task, timeout=timeout) for task in tasks][::-1]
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


def _relay(output: bytes) -> None:
    if sys.stdout.isatty():
        sys.stdout.write(output.decode(errors="replace"))
    else:
        sys.stdout.buffer.write(output)
    sys.stdout.flush()
