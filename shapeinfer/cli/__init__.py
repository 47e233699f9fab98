"""The `shapeinfer` command."""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from shapeinfer import lazy
from shapeinfer.cli.arguments import parse


def tune_process() -> None:
    """Savings that a library may not make, since the process is not its own."""
    gc.disable()  # `files` collects between files
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or numpy starts one for each core
    lazy.deferrable.update(["sympy", "onnx"])


def run() -> NoReturn:
    """`main` as a whole process, which has no use for tidying up."""
    tune_process()
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # the shell has closed it
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status: list[int] = []
    atexit.register(_leave_at_once, status)  # first, so that those of a user's rules run before it
    status.append(main(owns_process=True))
    sys.exit(status[0])


def _leave_at_once(status: list[int]) -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    if status:
        os._exit(status[0])


def main(argv: Sequence[str] | None = None, *, owns_process: bool = False) -> int:
    """Exit 0: fine. Exit 1: the program has an error. Exit 2: unreadable input or wrong usage."""
    try:
        status = _command(argv, owns_process)
        sys.stdout.flush()
    except BrokenPipeError:
        return 141
    except OSError as error:  # files are dealt with where they are opened: this is the output
        with suppress(OSError):
            print(f"error[input]: cannot write the output: {error.strerror}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return status


def _command(argv: Sequence[str] | None, owns_process: bool) -> int:
    try:
        args = parse(argv)
    except SystemExit as done:
        return int(done.code or 0)
    from shapeinfer.cli.files import complain
    from shapeinfer.cli.signals import end_tidily
    from shapeinfer.ir import InputError

    if owns_process:
        end_tidily()
    try:
        status: int = import_module(f"shapeinfer.cli.{args.command}").run(args)
    except InputError as error:
        complain(error)
        return 2
    return status
