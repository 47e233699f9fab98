"""Finds the IR in a file: the pieces that are read each by itself, and the noise around them."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import chain, pairwise
from typing import NamedTuple

BOM = "\ufeff"
_LANDMARK = (
    r"[ \t]*+(?:(?P<fence>```|~~~)|// (?:(?P<dump>(?:-----//|\*\*\*) IR Dump)|-----))"
    r"|(?P<message>(?!//)(?:[^\s:]{1,500}+(?::\d++)*+: |loc\(.{0,2000}?\): )?(?:error|warning): )"
)
_FIRST_LANDMARK, _NEXT_LANDMARK = (
    re.compile(f"()(?:{_LANDMARK})"),
    re.compile(f"\n()(?:{_LANDMARK})"),
)

# A compiler's message quotes IR too: a line above a caret, or the whole op that it was at.
_QUOTED_OR_UNIT = re.compile(
    r"see current operation:\s*+[^\n]*\{\r?\n(?:(?!\})[^\n]*+\n)*+"
    r"|see current operation:\s*+[^\n]*+"
    r"|^[^\n]*+\n[ \t]*+\^[~ ]*+\r?$"
    r"|^\ufeff?[ \t]*+(?P<unit>(?:builtin\.)?module\s*+(?:[@{]|attributes\b)"
    r"|(?P<function>(?:\w++\.)?func)\s++(?:\w++\s++)?@"
    r'|"(?:builtin\.module|\w++\.func)"\(|[#!][\w$.]++ = |\{-#)'
    r'|^[ \t]*+(?P<stray>%[\w$.:, %-]+ = "?\w++\.\w|\w++\.[\w.]++ [^\n]*\{\r?$)',
    re.M,
)


class Chunks(NamedTuple):
    spans: list[tuple[int, int]]
    noisy: bool  # a log or a bug report, in which text stands between the modules and functions


def chunks(text: str) -> Chunks:
    """A file is cut at `// -----` lines, which also head the dumps in a log, and at fences."""
    start = int(text.startswith(BOM))
    first = _FIRST_LANDMARK.match(text, start)
    marks = list(chain(filter(None, [first]), _NEXT_LANDMARK.finditer(text, start)))
    noisy = any(mark["fence"] or mark["dump"] or mark["message"] for mark in marks)
    cuts = [(start, False)]
    for mark in marks:
        if not mark["message"]:
            cuts.append((mark.start(1), cuts[-1][1] != bool(mark["fence"])))
    spans = [(a, b, fenced) for (a, fenced), (b, _) in pairwise([*cuts, (len(text), False)])]
    fenced = {(a, b): next_unit(text, a, b) for a, b, inside in spans if inside}
    if any(unit.start < b for (_, b), unit in fenced.items()):
        return Chunks([(a, b) for (a, b), unit in fenced.items() if unit != (b, None)], noisy)
    return Chunks([(a, b) for a, b, _ in spans if a < b], noisy)


class Unit(NamedTuple):
    start: int
    stray: int | None  # where some IR starts that was passed over on the way, and is no quotation


def next_unit(
    text: str, start: int, end: int, is_known: Callable[[str], object] = lambda name: True
) -> Unit:
    """Where the next module, function, alias or resource section of a noisy file starts."""
    at, stray = 0 if start == 1 and text.startswith(BOM) else start, None
    while found := _QUOTED_OR_UNIT.search(text, at, end):
        if found["unit"] and (not found["function"] or is_known(found["function"])):
            return Unit(found.start("unit"), stray)
        if stray is None and found.lastgroup:
            stray = found.start(found.lastgroup)
        at = found.end()
    return Unit(end, stray)
