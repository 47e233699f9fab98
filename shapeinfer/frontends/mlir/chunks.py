"""Finds the pieces of a file that are read each by itself."""

from __future__ import annotations

import re
from collections.abc import Iterator

_MARKER = re.compile(r"^[ \t]*// (?:-----|\*\*\* IR Dump)", re.M)
BOM = "\ufeff"


def chunks(text: str) -> Iterator[tuple[int, int]]:
    """The spans between `// -----` lines, which also head the dumps in a compiler's log."""
    start = at = int(text.startswith(BOM))
    while (at := text.find("// ", at)) >= 0:  # far quicker over weights than a regex search
        line = text.rfind("\n", start, at) + 1
        if line > start and _MARKER.match(text, line):
            yield start, line
            start = line
        at = text.find("\n", at)
        if at < 0:
            break
    yield start, len(text)
