"""Small pieces of English."""

from __future__ import annotations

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


def quoted(names: Iterable[str]) -> str:
    return listed(f"`{name}`" for name in names)
