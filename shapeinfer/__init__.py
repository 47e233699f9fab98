"""Infer the shapes and dtypes of tensor programs, and write them back."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from shapeinfer.api import check, infer, load, parse, refine, summary
    from shapeinfer.diagnostics import ConflictError, Finding, Remark
    from shapeinfer.ir import Error, InputError, Program
    from shapeinfer.registry import Registry
    from shapeinfer.report.constraints import Constraint
    from shapeinfer.report.facts import Facts, ValueInfo
    from shapeinfer.report.summary import Summary

__all__ = [
    "ConflictError",
    "Constraint",
    "Error",
    "Facts",
    "Finding",
    "InputError",
    "Program",
    "Registry",
    "Remark",
    "Summary",
    "ValueInfo",
    "check",
    "infer",
    "load",
    "parse",
    "refine",
    "summary",
]

_HOMES = ("ir", "registry", "diagnostics", "report.facts", "api", "report.summary")


def __getattr__(name: str) -> object:
    """Each name is imported on first use, so that `shapeinfer --help` answers at once."""
    if name in __all__:
        for home in _HOMES:
            if found := getattr(import_module(f"shapeinfer.{home}"), name, None):
                return found
    raise AttributeError(f"module 'shapeinfer' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
