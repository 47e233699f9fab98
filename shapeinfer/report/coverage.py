"""`coverage`: the ops without a rule, ranked by the harm that they do."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile
from textwrap import wrap

from shapeinfer.diagnostics import Analysis
from shapeinfer.diagnostics.escaping import backticks_around, markdown_code, printable
from shapeinfer.diagnostics.phrases import counted
from shapeinfer.diagnostics.roots import missing_rules
from shapeinfer.report.formats import columns
from shapeinfer.report.stubs import IMPORTS, Use, stub, use_of

SIGNATURES = 3  # of one op that are shown


@dataclass
class Gap:
    """An op without a rule. `values` counts those whose types it leaves open."""

    op: str
    rule_name: str  # what a rule for it is declared as
    values: int
    files: list[str]
    uses: list[Use]

    def _signatures(self) -> list[tuple[tuple[str, ...], int]]:
        return Counter(use.seen for use in self.uses).most_common()

    def seen(self) -> list[str]:
        return [f"({', '.join(types)})" for types, _ in self._signatures()[:SIGNATURES]]

    def to_json(self) -> dict[str, object]:
        return {
            "op": self.op,
            "values": self.values,
            "uses": len(self.uses),
            "files": self.files,
            "operands": [{"types": types, "uses": count} for types, count in self._signatures()],
            "stub": rules_file([self]) + "\n",
        }


def gaps_in(analysis: Analysis) -> list[Gap]:
    found = []
    for root in missing_rules(analysis):
        first, uses = next(iter(root.ops)), [use_of(analysis, op) for op in root.ops]
        rule_name = analysis.options.registry.short_name(first.name)
        found.append(Gap(first.name, rule_name, len(root.values), [analysis.program.name], uses))
    return found


def ranked(gaps: Iterable[Gap]) -> list[Gap]:
    """One for each op, over all files."""
    merged: dict[str, Gap] = {}
    for gap in gaps:
        whole = merged.setdefault(gap.op, Gap(gap.op, gap.rule_name, 0, [], []))
        whole.values += gap.values
        whole.files += gap.files
        whole.uses += gap.uses
    return sorted(merged.values(), key=lambda gap: (-gap.values, -len(gap.files), gap.op))


def rules_file(gaps: Sequence[Gap]) -> str:
    return "\n\n\n".join([IMPORTS, *(stub(gap.rule_name, gap.uses) for gap in gaps)])


def _summary(gaps: Sequence[Gap], files: int) -> str:
    if not gaps:
        return f"Every op in {counted(files, 'file')} has a rule."
    return f"{counted(len(gaps), 'op')} without a rule in {counted(files, 'file')}:"


_HEADINGS = ("op", "values", "files", "uses", "operands")


def _counts(gap: Gap) -> list[str]:
    return [f"{number:,}" for number in (gap.values, len(gap.files), len(gap.uses))]


def as_text(gaps: Sequence[Gap], files: int) -> Iterator[str]:
    """The table is a comment, so that the whole loads as a file of rules."""
    yield f"# {_summary(gaps, files)}"
    if gaps:
        rows: list[Sequence[str]] = [_HEADINGS]
        for gap in gaps:
            first, *others = gap.seen()
            rows += [(gap.op, *_counts(gap), first), *(("", "", "", "", each) for each in others)]
        yield from ("#", *columns(rows, "#   "), "#")
        yield "# Save this as rules.py, fill in the rules, and pass `--rules rules.py`."
        yield from ("", rules_file(gaps))


def as_markdown(gaps: Sequence[Gap], files: int) -> Iterator[str]:
    yield _summary(gaps, files)
    if gaps:
        yield from ("", f"| {' | '.join(_HEADINGS)} |", "|---|--:|--:|--:|---|")
        for gap in gaps:
            seen = ", ".join(map(markdown_code, gap.seen()))
            yield f"| {' | '.join([markdown_code(gap.op), *_counts(gap), seen])} |"
        code = rules_file(gaps)
        fence = backticks_around(code, 3)
        yield from ("", "Rules to fill in:", "", f"{fence}python", code, fence)


def _by_namespace(names: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Ops that are alone in their namespace come last, together."""
    alone = []
    for namespace, group in groupby(sorted(names), key=lambda name: name.partition(".")[0]):
        if len(members := list(group)) > 1:
            pairs = zip(members[0].split(".")[:-1], members[-1].split("."))
            shared = [part for part, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
            yield ".".join(shared) or namespace, members
        else:
            alone += members
    if alone:
        yield "others", alone


def supported_as_text(names: Sequence[str]) -> Iterator[str]:
    for namespace, members in _by_namespace(names):
        yield f"{printable(namespace)} ({len(members):,})"
        listing = " ".join(map(printable, members))
        yield from wrap(listing, 100, initial_indent="  ", subsequent_indent="  ")


def supported_as_markdown(names: Sequence[str]) -> Iterator[str]:
    yield from ("# Supported ops", "")
    yield f"{counted(len(names), 'op')} with a rule, as `shapeinfer coverage` lists them."
    yield "Each is named as its rule is declared, which may leave out the name of its dialect."
    for namespace, members in _by_namespace(names):
        yield from ("", f"## {markdown_code(namespace)} ({len(members):,})", "")
        yield from wrap(", ".join(map(markdown_code, members)), 100, break_on_hyphens=False)
