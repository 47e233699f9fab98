"""Small pieces of English."""

from __future__ import annotations

import re
from collections.abc import Iterable


def counted(number: int, noun: str) -> str:
    """`1 value`, `1,024 values`"""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def listed(parts: Iterable[str], most: int = 4) -> str:
    """`a, b and c`, or `a, b, c, d and 9 more`"""
    items = list(dict.fromkeys(parts))
    if len(items) > most:
        items[most:] = [f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def starred(names: Iterable[str], number: re.Pattern[str]) -> str:
    """`layer.*/fc.1` for names that differ only in numbers. The pattern must be one group."""
    pieces = zip(*map(number.split, names))
    return "".join(each[0] if len(set(each)) == 1 else "*" for each in pieces)


def quoted(names: Iterable[str]) -> str:
    return listed(f"`{name}`" for name in names)
