"""Runs users' code that declares rules: their files, and the packages that they have installed."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from types import ModuleType

from shapeinfer.ir import InputError, Location
from shapeinfer.registry.dialect import Dialect, loading
from shapeinfer.registry.loose import AMBIENT, declared_by, declaring_on

ENTRY_POINTS = "shapeinfer.rules"


def dialects_in_file(path: str) -> list[Dialect]:
    """The file is run anew, and may import the modules that lie beside it."""
    from runpy import run_path

    if not os.path.isfile(path):
        raise InputError("there is no such file of rules", file=path)
    with loading:  # running a file changes `sys.path`, `sys.argv` and `sys.modules` for a while
        sys.path.append(folder := os.path.dirname(os.path.abspath(path)))
        try:
            with declaring_on(Dialect(path)) as loose:
                names = run_path(path, run_name="<rules>")
        except (Exception, SystemExit) as error:
            raise user_error(error, path) from error
        finally:
            sys.path.remove(folder)
    found = [*_dialects_among(names.values()), loose]
    for dialect in found:
        _read_hints(dialect)
    return found


def dialects_of(module: ModuleType) -> list[Dialect]:
    """Those that the module names, and the loose rules of its package."""
    package = module.__name__.partition(".")[0]
    return [*_dialects_among(vars(module).values()), declared_by(package)]


def _dialects_among(values: Iterable[object]) -> list[Dialect]:
    return [value for value in values if isinstance(value, Dialect)]


def _read_hints(dialect: Dialect) -> None:
    """A hint that names nothing should fail now, and not at each op."""
    for entry in dialect.entries():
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


def installed_dialects() -> Iterator[Dialect]:
    """Those of each package that names a module in the entry-point group."""
    for name, module in _entry_points(tuple(sys.path)):
        try:
            with declaring_on(AMBIENT):  # a module runs once, so its rules must outlast a registry
                imported = import_module(module)
        except Exception as error:
            message = f"the installed rules `{name}` ({module}) raised {type(error).__name__}"
            raise InputError(f"{message}: {error}") from error
        yield from dialects_of(imported)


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
