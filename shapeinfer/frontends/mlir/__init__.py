"""MLIR as text: a lexer, a parser, and a printer that keeps what it was given."""

from shapeinfer.frontends.mlir.program import MlirProgram

__all__ = ["MlirProgram"]
