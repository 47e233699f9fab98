"""A finding for a person: the source lines with markers, then notes and help."""

from __future__ import annotations

from collections.abc import Iterator
from math import inf
from unicodedata import combining, east_asian_width

from shapeinfer.diagnostics.escaping import printable
from shapeinfer.diagnostics.phrases import counted
from shapeinfer.diagnostics.remarks import Account, Excerpt, Remark

STEPS = 10  # of a cause; the JSON has them all
WIDTH = 110  # of a quoted line

_STYLES = {"error": "1;31", "warning": "1;33", "note": "1;36", "frame": "1;34", "bold": "1"}


def render(finding: Account, *, colour: bool = False) -> str:
    return "\n".join(_Renderer(finding, colour).lines())


class _Renderer:
    def __init__(self, finding: Account, colour: bool) -> None:
        self.finding, self.colour = finding, colour
        self.steps = [*finding.cause[:STEPS], *finding.effects]
        self.quoted = [(each, each._excerpt) for each in (finding, *self.steps) if each._excerpt]
        self.margin = " " * len(str(max(each.line or 0 for each in (finding, *self.steps))))

    def paint(self, style: str, text: str) -> str:
        return f"\x1b[{_STYLES[style]}m{printable(text)}\x1b[0m" if self.colour else printable(text)

    def lines(self) -> Iterator[str]:
        finding = self.finding
        title = self.paint(finding.severity, f"{finding.severity}[{finding.kind}]")
        yield title + self.paint("bold", f": {finding.message}")
        place = ":".join(str(part) for part in (finding.file, finding.line, finding.column) if part)
        if finding.node:
            place = f"{place}, node `{finding.node}`".removeprefix(", ")
        if place:
            yield f"{self.margin}{self.paint('frame', '-->')} {printable(place)}"
        if finding.source:
            yield f"{self.margin}{self.paint('frame', ':::')} made from {printable(finding.source)}"
        if self.quoted:
            yield self.gutter()
            yield from self.quotations()
        footer = list(self.footer())
        if self.quoted and footer:
            yield self.gutter()
        for word, text in footer:
            heading = f"{self.paint('frame', '=')} {self.paint('bold', word)}"
            yield f"{self.margin} {heading}: {printable(text)}"

    def gutter(self, number: object = "") -> str:
        return self.paint("frame", f"{number!s:>{len(self.margin)}} |")

    def quotations(self) -> Iterator[str]:
        previous, shown = None, None
        for remark, whole in sorted(self.quoted, key=lambda q: (q[1].row, q[0].column or 0)):
            excerpt = _fitted(whole, WIDTH if remark.line else inf)
            if remark.line and previous and excerpt.row > previous + 1:
                yield self.paint("frame", "...")
            text = excerpt.before + excerpt.marked + excerpt.after
            if (excerpt.row, text) != (previous, shown):
                yield f"{self.gutter(remark.line or '')} {text}"
            previous, shown = excerpt.row, text
            indent = " " * _width(excerpt.before)
            yield f"{self.gutter()} {indent}{self.marker(remark, excerpt)}"

    def marker(self, remark: Remark, excerpt: Excerpt) -> str:
        width = max(_width(excerpt.marked), 1)
        if isinstance(remark, Account):
            return self.paint(remark.severity, f"{'^' * width} {remark._label}".rstrip())
        source = f" ({remark.source})" if remark.source else ""
        return self.paint("frame", f"{'-' * width} {remark.message}{source}")

    def footer(self) -> Iterator[tuple[str, str]]:
        finding = self.finding
        yield from (("note", str(step)) for step in self.steps if not step._excerpt)
        if (hidden := len(finding.cause) - STEPS) > 0:
            yield "note", f"`--format json` shows {counted(hidden, 'more step')} of the cause"
        yield from (("note", note) for note in finding.notes)
        if finding.help:
            yield "help", finding.help


def _fitted(excerpt: Excerpt, width: float) -> Excerpt:
    before, marked, after = (printable(part.replace("\t", "  ")) for part in excerpt[1:])
    if len(before) > width / 2 and len(before + marked) > width - 10:
        before = "..." + before[-int(width / 2) :]
    room = max(width - len(before + marked), 10)
    after = after if len(after) <= room else after[: int(room) - 3] + "..."
    return Excerpt(excerpt.row, before, marked, after)


def _width(text: str) -> int:
    """In a terminal's cells."""
    return sum(0 if combining(each) else 1 + (east_asian_width(each) in "WF") for each in text)
