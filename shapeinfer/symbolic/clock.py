"""The order in which symbols are made, so that a loop can tell its own from those outside it."""

from itertools import count


class Clock:
    def __init__(self) -> None:
        self._ticks = count(1)
        self.now = 0

    def tick(self) -> int:
        self.now = tick = next(self._ticks)
        return tick


clock = Clock()
