"""How rules are declared, found, and given their arguments."""

from shapeinfer.registry.entries import Entry, Rule
from shapeinfer.registry.registry import Registry

__all__ = ["Entry", "Registry", "Rule"]
