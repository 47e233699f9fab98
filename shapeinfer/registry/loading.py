"""Runs users' code that declares rules: their files, and the packages that they have installed."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module

from shapeinfer.ir import InputError, Location
from shapeinfer.registry.rulesets import RuleSet, capturing, declared

ENTRY_POINTS = "shapeinfer.rules"

# Held while rules are declared, so that no thread finds half of an op's. Running a file also
# changes `sys.path`, `sys.argv` and `sys.modules` for a while.
loading = threading.RLock()


@contextmanager
def captured() -> Iterator[RuleSet]:
    """What is declared inside goes to this set, and to no other."""
    rules: RuleSet = {}
    token = capturing.set(rules)
    try:
        yield rules
    finally:
        capturing.reset(token)


def rules_in_file(path: str) -> RuleSet:
    """The file is run anew, and may import the modules that lie beside it."""
    from runpy import run_path

    if not os.path.isfile(path):
        raise InputError("there is no such file of rules", file=path)
    with loading:
        sys.path.append(folder := os.path.dirname(os.path.abspath(path)))
        try:
            with captured() as rules:
                run_path(path, run_name="<rules>")
        except (Exception, SystemExit) as error:
            raise user_error(error, path) from error
        finally:
            sys.path.remove(folder)
    _read_hints(rules)
    return rules


def _read_hints(rules: RuleSet) -> None:
    """A hint that names nothing should fail now, and not at each op."""
    for entry in (entry for entries in rules.values() for entry in entries):
        try:
            _ = entry.signature
        except Exception as error:
            code = getattr(entry.function, "__code__", None)
            message = f"this function's parameters cannot be read: {type(error).__name__}: {error}"
            file, line = (code.co_filename, code.co_firstlineno) if code else (None, None)
            raise InputError(message, file=file, location=Location(line)) from error


def user_error(error: BaseException, file: str) -> InputError:
    """The exception, at the last line of `file` that it passed through."""
    from traceback import extract_tb

    lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == file]
    text = str(error)
    if isinstance(error, SyntaxError) and error.filename == file:
        lines, text = [error.lineno], error.msg
    location = Location(lines[-1] if lines else None)
    return InputError(f"{type(error).__name__}: {text}", file=file, location=location)


def installed_rules() -> Iterator[RuleSet]:
    """Those of each package that names a module in the entry-point group."""
    for name, module in _entry_points(tuple(sys.path)):
        token = capturing.set(None)  # a module runs once, so its rules must outlast this registry
        try:
            import_module(module)
        except Exception as error:
            message = f"the installed rules `{name}` ({module}) raised {type(error).__name__}"
            raise InputError(f"{message}: {error}") from error
        finally:
            capturing.reset(token)
        yield declared.get(module.partition(".")[0], {})


@cache
def _entry_points(path: tuple[str, ...]) -> list[tuple[str, str]]:
    if not any(map(_mentions_group, path)):  # importlib.metadata costs more than a small run
        return []
    from importlib.metadata import entry_points

    return sorted((each.name, each.module) for each in entry_points(group=ENTRY_POINTS))


def _mentions_group(folder: str) -> bool:
    with suppress(OSError):
        for name in os.listdir(folder or "."):
            if name.endswith((".dist-info", ".egg-info")):
                with suppress(OSError), open(f"{folder or '.'}/{name}/entry_points.txt", "rb") as f:
                    if ENTRY_POINTS.encode() in f.read():
                        return True
    return False
