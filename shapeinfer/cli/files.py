"""Runs a command over its files. One that fails does not stop the rest."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from collections.abc import Callable

from shapeinfer import frontends
from shapeinfer.diagnostics import as_json
from shapeinfer.ir import InputError, Program
from shapeinfer.registry import Registry
from shapeinfer.solver import Options


def options_from(args: Namespace) -> Options:
    registry = Registry()
    for path in args.rules:
        registry.load(path)
    return Options(registry, dict(args.input), args.assume, args.ignore_declared, args.budget)


def complain(error: InputError) -> None:
    print(f"error[{error.diagnostic.kind}]: {error}", file=sys.stderr)


def print_json(report: object) -> None:
    print(json.dumps(report), flush=True)


def read(name: str) -> Program:
    if name == "-":
        return frontends.read_bytes(sys.stdin.buffer.read(), name)
    return frontends.read_file(name)


def for_each(args: Namespace, work: Callable[[Program], int]) -> int:
    """The worst of the files' exit codes."""
    status = 0
    for name in args.files:
        try:
            status = max(status, work(read(name)))
            continue
        except InputError as error:
            failure = error
        except BrokenPipeError:
            raise
        except Exception as error:
            message = f"shapeinfer itself failed, with {type(error).__name__}: {error}"
            failure = InputError(message, kind="internal-error")
        failure.file, status = failure.file or name, 2
        complain(failure)
        if getattr(args, "format", None) == "json":
            print_json({"file": name, "diagnostics": [as_json(failure.diagnostic, None)]})
    return status
