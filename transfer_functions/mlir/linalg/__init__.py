"""`linalg`, and torch-mlir's `tm_tensor`. Each result has the type of one of the `outs`."""

from transfer_functions.mlir.linalg import others, structured

__all__ = ["others", "structured"]
