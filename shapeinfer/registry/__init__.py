"""Dialects: how their rules are declared, found, and given their arguments."""

from shapeinfer.registry.dialect import Dialect
from shapeinfer.registry.entries import Entry, Rule
from shapeinfer.registry.registry import Registry

__all__ = ["Dialect", "Entry", "Registry", "Rule"]
