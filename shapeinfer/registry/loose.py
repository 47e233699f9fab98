"""Rules, folds and contracts that are declared on no dialect: the short way to add a few ops.

They gather in a dialect all the same. That is the one which a registry has opened, while it runs a
file or is `collecting`; and otherwise the one of this process, which is used by default.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from shapeinfer.registry.dialect import Dialect

P = ParamSpec("P")
T = TypeVar("T")

AMBIENT = Dialect("ambient")
_open: ContextVar[Dialect] = ContextVar("open", default=AMBIENT)


@contextmanager
def declaring_on(dialect: Dialect) -> Iterator[Dialect]:
    token = _open.set(dialect)
    try:
        yield dialect
    finally:
        _open.reset(token)


def declared_by(package: str) -> Dialect:
    """The part of `AMBIENT` whose functions are defined in this top-level package."""
    part = Dialect(f"<{package}>")  # the package may have a dialect of its own name
    for key, entries in list(AMBIENT.declared.items()):
        homes = (getattr(entry.function, "__module__", "").partition(".")[0] for entry in entries)
        if own := [entry for entry, home in zip(entries, homes) if home == package]:
            part.declared[key] = own
    return part


def _on_the_open_dialect(method: Callable[Concatenate[Dialect, P], T]) -> Callable[P, T]:
    @wraps(method)
    def declare(*args: P.args, **options: P.kwargs) -> T:
        return method(_open.get(), *args, **options)

    return declare


rule = _on_the_open_dialect(Dialect.rule)
fold = _on_the_open_dialect(Dialect.fold)
contract = _on_the_open_dialect(Dialect.contract)
