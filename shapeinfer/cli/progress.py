"""A progress bar for many files, on a terminal, once the work proves to be long."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from typing import Any, TypeVar

T = TypeVar("T")
PATIENCE = 1.0  # seconds before the bar shows


def with_progress(results: Iterator[T], total: int) -> Iterator[T]:
    started = time.monotonic()
    for done, result in enumerate(results, 1):
        yield result
        if done < total and time.monotonic() - started > PATIENCE and sys.stderr.isatty():
            yield from _under_bar(results, done, total)


def _under_bar(results: Iterator[T], done: int, total: int) -> Iterator[T]:
    from tqdm import tqdm
    from tqdm.contrib import DummyTqdmFile

    bar = tqdm(results, initial=done, total=total, unit="file", leave=False, file=sys.stderr)
    # These print above the bar, and not across it.
    errors: Any = DummyTqdmFile(sys.stderr)
    output: Any = DummyTqdmFile(sys.stdout) if sys.stdout.isatty() else sys.stdout
    with bar, redirect_stderr(errors), redirect_stdout(output):
        yield from bar
