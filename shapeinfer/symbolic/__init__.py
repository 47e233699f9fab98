"""Symbolic sizes: one normal form, ranges, and facts that hold within a scope.

This is the only package that imports sympy, and it does so when the first symbol is made.
"""

from shapeinfer.symbolic.dims import Dim, Fact, Shape
from shapeinfer.symbolic.ratio import Ratio
from shapeinfer.symbolic.scope import Scope

__all__ = ["Dim", "Fact", "Ratio", "Scope", "Shape"]
