"""Runs a command over its files. One that fails does not stop the rest."""

from __future__ import annotations

import gc
import json
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

from shapeinfer import frontends
from shapeinfer.cli.progress import with_progress
from shapeinfer.diagnostics import finding_of, printable
from shapeinfer.diagnostics.kinds import known_kinds
from shapeinfer.ir import InputError, Program
from shapeinfer.registry import Registry
from shapeinfer.solver import Options
from shapeinfer.specialising import Request

T = TypeVar("T")
# It pays to collect before the next file after so many new objects, or bytes of files.
GARBAGE_OBJECTS, GARBAGE_BYTES = 100_000, 4 << 20


def options_from(args: Namespace) -> Options:
    """The registry is kept in `args` too: its dialects read the files."""
    registry = args.registry = Registry()
    for path in args.rules:
        registry.load(path)
    inputs, deny = dict(args.input), known_kinds(args.deny)
    return Options(registry, inputs, args.assume, args.ignore_declared, args.budget, deny)


def request_from(args: Namespace) -> Request:
    keep_inputs = getattr(args, "keep_signatures", False)
    return Request(dict(args.values), args.freeze_defaults, args.until, keep_inputs)


def complain(error: InputError) -> None:
    print(printable(f"error[{error.diagnostic.kind}]: {error}"), file=sys.stderr)


def print_json(report: object) -> None:
    print(json.dumps(report), flush=True)


def standard_input() -> bytes:
    try:
        return sys.stdin.buffer.read()
    except OSError as error:
        raise InputError(f"cannot read: {error.strerror}", file="-") from None


class _Reader:
    """Frees the programs that it has read, which are full of cycles, before it reads more."""

    def __init__(self, registry: Registry) -> None:
        self._registry, self._bytes_read = registry, 0

    def read(self, name: str) -> Program:
        has_many_objects = self._bytes_read and gc.get_count()[0] > GARBAGE_OBJECTS
        if has_many_objects or self._bytes_read > GARBAGE_BYTES:
            gc.collect()
            self._bytes_read = 0
        self._bytes_read += os.path.getsize(name) if os.path.isfile(name) else GARBAGE_BYTES + 1
        if name == "-":
            return frontends.read_bytes(standard_input(), name, self._registry)
        return frontends.read_file(name, self._registry)


def _attempt(work: Callable[[Program], T], reader: _Reader, name: str) -> T | InputError:
    try:
        return work(reader.read(name))
    except InputError as error:
        if isinstance(error.__cause__, BrokenPipeError):  # behind `-o /dev/stdout`
            raise error.__cause__ from None
        error.__context__ = error.__cause__ = None  # their frames hold the file
        return error.with_traceback(None)
    except OSError:  # the output is closed or full, so that the other files would fare no better
        raise
    except MemoryError:
        return InputError("there is not enough memory for this file", kind="limit")
    except Exception as error:
        message = f"shapeinfer itself failed, with {type(error).__name__}: {error}"
        return InputError(message, kind="internal-error")


def _outcomes(args: Namespace, work: Callable[[Program], T]) -> Iterator[T | InputError]:
    """What `work` returns for each file, in order, or the error that has been printed for it.

    `work` may run in another process. What it prints is relayed, and its result is pickled.
    """
    names, attempt = args.files, partial(_attempt, work, _Reader(args.registry))
    results: Iterator[T | InputError] = map(attempt, names)
    if (args.jobs > 1 and len(names) > 1) or args.timeout:
        from shapeinfer.cli.workers import in_processes

        piped = standard_input() if "-" in names else b""
        results = in_processes(attempt, names, piped, args.jobs, args.timeout)
    for name, result in zip(names, with_progress(results, len(names)), strict=True):
        if isinstance(result, InputError):
            result.file = result.file or name
            complain(result)
        yield result


def gather(args: Namespace, work: Callable[[Program], T]) -> list[T | InputError]:
    """For a command that makes one report of all its files."""
    return list(_outcomes(args, work))


def for_each(args: Namespace, work: Callable[[Program], int]) -> int:
    """For a command that reports as it goes. Returns the worst of the files' exit codes."""
    status = 0
    for name, result in zip(args.files, _outcomes(args, work), strict=True):
        if isinstance(result, InputError) and getattr(args, "format", None) == "json":
            print_json({"file": name, "diagnostics": [finding_of(result.diagnostic).to_json()]})
        status = max(status, 2 if isinstance(result, InputError) else result)
    return status
