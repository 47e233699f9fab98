"""Ends the process on SIGTERM or a hang-up, as would happen anyway, but leaves nothing behind."""

from __future__ import annotations

import signal
from collections.abc import Callable

from shapeinfer.ir.saving import discard_drafts

last_steps: list[Callable[[], None]] = []


def end_tidily() -> None:
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under `nohup`
            signal.signal(number, _end)


def _end(number: int, _: object) -> None:
    """An exception could be caught on its way out, or be cut short by a second signal."""
    try:
        discard_drafts()
        for step in last_steps:
            step()
    finally:
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
        raise SystemExit(128 + number)  # the first process of a container outlives its signal
