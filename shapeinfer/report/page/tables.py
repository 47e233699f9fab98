"""A deep model says the same things in each layer, and the page holds each only once."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Generic, TypeVar

Entry = TypeVar("Entry", bound=Hashable)


class Table(Generic[Entry]):
    def __init__(self) -> None:
        self.numbers: dict[Entry, int] = {}

    def number(self, entry: Entry) -> int:
        return self.numbers.setdefault(entry, len(self.numbers))
