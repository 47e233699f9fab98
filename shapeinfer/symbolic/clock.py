"""The order in which symbols are made, so that a loop can tell its own from those outside it."""

import threading
from itertools import count

_ticks = count(1)


class Clock(threading.local):
    """No tick comes twice in a process, and `now` moves only with the thread that reads it."""

    def __init__(self) -> None:
        self.now = next(_ticks)

    def tick(self) -> int:
        self.now = next(_ticks)
        return self.now


clock = Clock()
