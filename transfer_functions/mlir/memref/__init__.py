"""Buffers. One is a tensor whose sizes never change, and whose elements may at any time."""
