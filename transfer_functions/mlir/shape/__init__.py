"""The `shape` dialect."""

from transfer_functions.mlir.shape import constraints, extents, folds

__all__ = ["constraints", "extents", "folds"]
