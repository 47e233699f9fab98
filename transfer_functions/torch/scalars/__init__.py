"""Ops on Python's own values: numbers and strings, and those that ask about a tensor."""

from transfer_functions.torch.scalars import arithmetic, assertions, queries, sequences, text

__all__ = ["arithmetic", "assertions", "queries", "sequences", "text"]
