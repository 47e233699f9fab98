"""Imports put off until first use: numpy, sympy and networkx each cost more than a small run."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any


class LazyModule:
    """Stands for a module, and imports it when one of its names is first read."""

    def __init__(self, name: str) -> None:
        self.__module_name = name

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        found = self.__dict__[name] = getattr(import_module(self.__module_name), name)
        return found


if TYPE_CHECKING:
    import networkx as nx
    import numpy as np
else:
    np = LazyModule("numpy")
    nx = LazyModule("networkx")

__all__ = ["LazyModule", "np", "nx"]
