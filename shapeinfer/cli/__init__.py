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

from shapeinfer.cli.arguments import parser


def run() -> NoReturn:
    """`main` as a whole process, which has no use for collecting garbage or tidying up."""
    gc.disable()  # `files` collects between files
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status = main()
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    atexit._run_exitfuncs()  # a user's rules may have registered some
    os._exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    """Exit 0: fine. Exit 1: the program has an error. Exit 2: unreadable input or wrong usage."""
    args = parser().parse_args(argv)
    from shapeinfer.cli.files import complain
    from shapeinfer.ir import InputError

    try:
        status: int = import_module(f"shapeinfer.cli.{args.command}").run(args)
        sys.stdout.flush()
    except InputError as error:
        complain(error)
        return 2
    except BrokenPipeError:
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, sys.stdout.fileno())  # or Python's last flush fails
        return 141
    except KeyboardInterrupt:
        return 130
    return status
