"""The rules of the upstream dialects of MLIR, a module for each."""
