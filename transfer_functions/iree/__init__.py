"""IREE's dialects, from its input to the creation of dispatches."""

from shapeinfer.dialects import Dialect

IREE: tuple[Dialect, ...] = ()
