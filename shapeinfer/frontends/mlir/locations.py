"""Locations, which can be half of a file. They are passed over, and read for a message only."""

from __future__ import annotations

import re
from collections.abc import Iterable

from shapeinfer.frontends.mlir.scanner import FLAT, SUFFIX, TRIVIA, Scanner, token

# What follows `loc`, as tools write it. Any other is left to `Scanner.skip_brackets`.
LOCATION = rf"\({FLAT}(?:(?:\({FLAT}\)|\[{FLAT}\]){FLAT})*+\)"
ALIASES = re.compile(rf"{TRIVIA}(?:\s*+#{SUFFIX} = loc{LOCATION})++")
_NAME = token(rf"#{SUFFIX}")


def aliases_in(text: str, spans: Iterable[tuple[int, int]]) -> dict[str, str]:
    """Each span is known to hold nothing but definitions such as `#name = loc(...)`."""
    aliases = {}
    for start, end in spans:
        scanner = Scanner(text, start, end)
        while name := scanner.match(_NAME):
            scanner.expect("=", "loc")
            aliases[name] = scanner.skip_brackets()
    return aliases
