"""Changing a program: new types, casts, folds and dead code."""

from shapeinfer.rewrite.pipeline import Refinement, refine_in_place

__all__ = ["Refinement", "refine_in_place"]
