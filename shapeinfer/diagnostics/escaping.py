"""Text from a user's file stays text, wherever it is shown."""

from __future__ import annotations

import re


def printable(text: str) -> str:
    """One line that cannot steer a terminal: `\\x1b` stands for the control character."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def backticks_around(text: str, least: int = 1) -> str:
    """A Markdown fence that nothing in the text can close."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def markdown_code(text: str) -> str:
    """A code span, which may stand in a table's cell."""
    text = printable(text).replace("|", r"\x7c") or " "
    fence = backticks_around(text)
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"
