"""The `shapeinfer` command."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from shapeinfer.cli.arguments import parser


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
