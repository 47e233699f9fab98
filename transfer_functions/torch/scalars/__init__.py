"""Ops on Python's own values: numbers and strings, and those that ask about a tensor."""
