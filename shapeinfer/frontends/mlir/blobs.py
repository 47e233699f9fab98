"""Keeps long strings of hex digits, which are weights, out of the text that is parsed and copied.

They stay in the bytes of the file. In the text, a ticket stands for the middle of each.
"""

from __future__ import annotations

import os
import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import SupportsIndex

LONG = 1 << 12  # digits
_KEPT = 512  # at each end, which is more than a message or a page quotes
_STRIDE = 1 << 20


class Blobs:
    def __init__(self, content: bytes, spans: list[tuple[int, int]]) -> None:
        self.content, self.spans, self._stamp = content, spans, f"_{os.urandom(16).hex()}_"

    def ticket(self, number: int) -> str:
        return f"{self._stamp}{number}_"

    def pieces(self, text: str) -> Iterator[bytes | memoryview]:
        """The text in UTF-8, with the digits in place of their tickets."""
        first, *others = text.split(self._stamp)
        yield first.encode()
        for other in others:
            number, _, rest = other.partition("_")
            yield memoryview(self.content)[slice(*self.spans[int(number)])]
            yield rest.encode()

    def gaps(self, text: str) -> tuple[list[int], list[int]]:
        """Where the tickets are, and how many characters are missing before each and after all."""
        offsets, missing = [], [0]
        for found in re.finditer(rf"{self._stamp}(\d+)_", text):
            start, end = self.spans[int(found[1])]
            offsets.append(found.start())
            missing.append(missing[-1] + end - start - len(found[0]))
        return offsets, missing


class Abridged(str):
    """A text with tickets. A long slice of it is one too, so that it can be made whole."""

    blobs: Blobs
    _gaps: tuple[list[int], list[int]] | None = None

    @staticmethod
    def of(text: str, blobs: Blobs) -> Abridged:
        made = Abridged(text)
        made.blobs = blobs
        return made

    def __getitem__(self, where: SupportsIndex | slice) -> str:
        part = str.__getitem__(self, where)
        return Abridged.of(part, self.blobs) if len(part) > _KEPT else part

    def missing(self, start: int, end: int) -> int:
        """How many more characters the file has between these offsets."""
        offsets, missing = self._gaps = self._gaps or self.blobs.gaps(self)
        return missing[bisect_left(offsets, end)] - missing[bisect_left(offsets, start)]


def whole(text: str) -> str:
    return b"".join(text.blobs.pieces(text)).decode() if isinstance(text, Abridged) else text


def abridged(content: bytes) -> str:
    """`content.decode()`, but for the weights."""
    blobs, parts, at = Blobs(content, list(_spans(content))), [], 0
    if not blobs.spans:
        return content.decode()
    for number, (start, end) in enumerate(blobs.spans):
        parts += [content[at:start], blobs.ticket(number).encode()]
        at = end
    return Abridged.of(b"".join([*parts, content[at:]]).decode(), blobs)


def _spans(content: bytes) -> Iterator[tuple[int, int]]:
    """The middles of the long strings in `dense<"0x...">` and in a resource's `name: "0x..."`."""
    end = 0
    while (start := content.find(b'"0x', end)) >= 0 and (end := content.find(b'"', start + 1)) >= 0:
        if end - start >= LONG and content[max(start - 8, 0) : start].rstrip()[-1:] in (b"<", b":"):
            strides = (content[at : min(at + _STRIDE, end)] for at in range(start, end, _STRIDE))
            if all(each.isascii() and b"\n" not in each and b"\\" not in each for each in strides):
                yield start + 1 + _KEPT, end - _KEPT
