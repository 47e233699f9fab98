"""Runs users' code that declares rules: their files, and the packages that they have installed."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from types import ModuleType

from shapeinfer.ir import InputError
from shapeinfer.ir.user_code import error_at, user_error
from shapeinfer.registry.dialect import Dialect, loading
from shapeinfer.registry.entries import Entry, Rule
from shapeinfer.registry.loose import AMBIENT, declared_by, declaring_on

ENTRY_POINTS = "shapeinfer.rules"
FILE_MODULE = "<rules>"  # the `__name__` of a file that is run


def dialects_in_file(path: str, held: Sequence[Dialect]) -> list[Dialect]:
    """The file is run anew, and may import the modules that lie beside it.

    A dialect that is `held` already, as a built-in one is, is neither found again nor changed.
    """
    from runpy import run_path

    if not os.path.isfile(path):
        raise InputError("there is no such file of rules", file=path)
    with loading:  # running a file changes `sys.path`, `sys.argv` and `sys.modules` for a while
        sys.path.append(folder := os.path.dirname(os.path.abspath(path)))
        try:
            with declaring_on(Dialect(f"<{path}>")) as loose, _diverted(held, loose):
                found = _dialects_among(run_path(path, run_name=FILE_MODULE).values(), held)
                for dialect in found:  # while the modules beside the file can be found
                    dialect.load()
                    dialect.load(rare=True)
        except (Exception, SystemExit) as error:
            raise user_error(error, path) from error
        finally:
            sys.path.remove(folder)
    for dialect in (*found, loose):
        _check_parameters(dialect)
    return [*found, loose]


@contextmanager
def _diverted(held: Sequence[Dialect], loose: Dialect) -> Iterator[None]:
    """Other registries hold those dialects too, so what the file adds to them goes to `loose`."""
    counts = [{key: len(group) for key, group in each.declared.items()} for each in held]
    try:
        yield
    finally:
        for dialect, before in zip(held, counts):
            for key, group in list(dialect.declared.items()):
                for added in filter(_is_from_a_file, group[before.get(key, 0) :]):
                    group.remove(added)
                    loose.declared.setdefault(key, []).append(added)
                if not group:
                    del dialect.declared[key]


def _is_from_a_file(declared: object) -> bool:
    """As opposed to one of the dialect's own modules, which the file may have imported."""
    function = declared.function if isinstance(declared, Entry) else None
    return getattr(function, "__module__", None) == FILE_MODULE


def dialects_of(module: ModuleType, held: Sequence[Dialect]) -> list[Dialect]:
    """Those that the module names, and the loose rules of its package."""
    package = module.__name__.partition(".")[0]
    return [*_dialects_among(vars(module).values(), held), declared_by(package)]


def _dialects_among(values: Iterable[object], held: Sequence[Dialect]) -> list[Dialect]:
    """To import a dialect that is held does not raise it over those that override it."""
    return [value for value in values if isinstance(value, Dialect) and value not in held]


def _check_parameters(dialect: Dialect) -> None:
    """A hint or an option that names nothing should fail now, and not at each op."""
    for entry in dialect.entries("rule", "fold", "contract"):
        try:
            signature = entry.signature
        except Exception as error:
            message = f"this function's parameters cannot be read: {type(error).__name__}: {error}"
            raise error_at(entry.function, message) from error
        operands = {each.name for each in (*signature.positional, signature.rest) if each}
        for name in entry.named_parameters if isinstance(entry, Rule) else ():
            if name not in operands:
                message = f"the rule's options name `{name}`, which is none of its operands"
                raise error_at(entry.function, message)


def installed_dialects(held: Sequence[Dialect]) -> Iterator[Dialect]:
    """Those of each package that names a module in the entry-point group."""
    for name, module in _entry_points(tuple(sys.path)):
        try:
            with declaring_on(AMBIENT):  # a module runs once, so its rules must outlast a registry
                imported = import_module(module)
        except Exception as error:
            message = f"the installed rules `{name}` ({module}) raised {type(error).__name__}"
            raise InputError(f"{message}: {error}") from error
        yield from dialects_of(imported, held)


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
