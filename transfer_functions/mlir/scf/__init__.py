"""The `scf` dialect: structured control flow."""

from transfer_functions.mlir.scf import branches, loops, parallel

__all__ = ["branches", "loops", "parallel"]
