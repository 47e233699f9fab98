"""Arithmetic on shapes that the dialects share. Nothing here names an op."""
