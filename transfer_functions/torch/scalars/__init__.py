"""Ops on Python's own values: numbers, strings and dicts, and those that ask about a tensor."""

from transfer_functions.torch.scalars import arithmetic, assertions, queries, sequences, text

__all__ = ["arithmetic", "assertions", "queries", "sequences", "text"]
