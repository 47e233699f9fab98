"""The `tensor` dialect."""

from transfer_functions.mlir.tensor import elements, making, reshaping, slices

__all__ = ["elements", "making", "reshaping", "slices"]
