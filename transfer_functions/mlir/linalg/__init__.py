"""`linalg`, and torch-mlir's `tm_tensor`. Each result has the type of one of the `outs`."""
