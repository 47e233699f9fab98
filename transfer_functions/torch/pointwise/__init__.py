"""Ops that work on each element by itself. A new one is a word in one of these tables."""

from transfer_functions.torch.pointwise import activations, binary, ternary, unary

__all__ = ["activations", "binary", "ternary", "unary"]
