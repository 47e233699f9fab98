"""Imports put off until first use: numpy, sympy and networkx each cost more than a small run."""

from __future__ import annotations

import sys
from contextlib import suppress
from importlib import import_module
from importlib.util import LazyLoader, find_spec, module_from_spec
from itertools import accumulate
from types import ModuleType
from typing import TYPE_CHECKING, Any


def import_in_order(name: str) -> ModuleType:
    """Packages first. Python locks the module first, so two threads can wait for each other."""
    for package in accumulate(name.split("."), "{}.{}".format):
        module = import_module(package)
    return module


class LazyModule:
    """Stands for a module, and imports it when one of its names is first read."""

    def __init__(self, name: str) -> None:
        self.__module_name = name

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        found = self.__dict__[name] = getattr(import_in_order(self.__module_name), name)
        return found


# Packages whose `__init__` may be put off. `LazyLoader` is not safe beside other people's threads,
# so only the command adds to this.
deferrable: set[str] = set()


def import_part(name: str) -> ModuleType:
    """A module, without the rest of its package: sympy's core costs a quarter of the whole."""
    top = name.partition(".")[0]
    if top not in deferrable:
        return import_in_order(name)
    if (package := _not_yet_run(top)) and (loader := package.__loader__):
        with suppress(ImportError, AttributeError):  # a part that needs the whole gets it below
            import_module(name)
        LazyLoader(loader).exec_module(package)
    return import_module(name)


def _not_yet_run(name: str) -> Any:
    """The package, as a plain module that its parts can touch. None if its `__init__` has run."""
    if name not in sys.modules and (spec := find_spec(name)):
        return sys.modules.setdefault(name, module_from_spec(spec))
    if (package := sys.modules.get(name)) is None or type(package) is ModuleType:
        return None
    package.__class__ = ModuleType  # as `LazyLoader` does at the first touch
    return package


if TYPE_CHECKING:
    import networkx as nx
    import numpy as np
else:
    np = LazyModule("numpy")
    nx = LazyModule("networkx")

__all__ = ["LazyModule", "deferrable", "import_in_order", "import_part", "np", "nx"]
