"""`arith`, `math`, `index` and `affine`: numbers, alone and in tensors."""

from transfer_functions.mlir.arith import rules

__all__ = ["rules"]
