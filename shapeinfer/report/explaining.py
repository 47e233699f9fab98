"""`explain`: how one value came by its type, or why it has none."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from shapeinfer.diagnostics import Analysis, Remark, printable
from shapeinfer.diagnostics.phrases import counted
from shapeinfer.diagnostics.places import owner_of
from shapeinfer.diagnostics.remarks import place_of
from shapeinfer.diagnostics.roots import Root
from shapeinfer.diagnostics.slots import Slot, slots
from shapeinfer.diagnostics.tracing import Source, Tracer
from shapeinfer.diagnostics.wording import operands_note, path_to, sides
from shapeinfer.domain import Tensor
from shapeinfer.ir import Value
from shapeinfer.report.formats import columns, where
from shapeinfer.report.gaps import Gaps
from shapeinfer.symbolic import dims

STEPS = 6  # of one derivation: its start and its end
PARTS = 10  # sizes and items of one value
ROOTS = 3


def explanation(analysis: Analysis, value: Value) -> Iterator[str]:
    lines = list(_account(analysis, value))
    yield from lines
    if definitions := analysis.names.definitions_for("\n".join(lines)):
        yield ""
        yield from where(definitions)


def _account(analysis: Analysis, value: Value) -> Iterator[str]:
    op = owner_of(value)
    at = analysis.remark(op, "", None if value.op else value)
    yield printable(f"`{value.name}` is `{analysis.names.in_full(analysis.known(value))}`")
    made = f"made by `{value.op.name}`" if value.op else "an argument"
    where = [place_of(at) if at.line or at.node else None, at.source]
    yield printable(f"  {', '.join(filter(None, [made, *where]))}")
    if value.op:
        yield from (printable(f"  {note}") for note in operands_note(analysis, value.op))
    gaps = Gaps(analysis)
    for remark in gaps.counters_in(value):
        yield printable(f"  {remark.message}")
    for root in gaps.roots_of(value)[:ROOTS]:
        title, help = gaps.worded(root, is_unknown=gaps.is_unknown(value))
        yield from _section(title)
        yield from _steps([*sides(analysis, root), *_spread(analysis, root, value)])
        if help:
            yield printable(f"  help: {help}")
    if value in analysis.solution.values:
        yield from _derivations(analysis, value)


def _spread(analysis: Analysis, root: Root, value: Value) -> list[Remark]:
    """From the root to the value."""
    cause = root.cause
    path = path_to(analysis, root, value)
    steps = [analysis.remark(cause.op, "it starts here", cause.value)]
    if path and owner_of(path[0]) is cause.op:
        steps.clear()
    for each in path:
        starved = root.starved.get(each.op) if each.op else None
        said = f"`{each.name}` is {analysis.text(each)}"
        steps.append(
            analysis.remark(owner_of(each), said + (f": {starved.message}" if starved else ""))
        )
    return steps


def _derivations(analysis: Analysis, value: Value) -> Iterator[str]:
    known, tracer = analysis.known(value), Tracer(analysis)
    parts = [
        Source(value, slot, content)
        for slot, content in slots(known)
        if (slot.part != "rank" or (isinstance(known, Tensor) and not known.shape))
        and not (dims.is_symbolic(content) and analysis.names.size(content) is None)
    ]
    for part in parts[:PARTS]:
        yield from _section(f"{_title(part.slot)} is {tracer.show(part.content)}")
        yield from _steps(tracer.trace(part)[::-1])
    if len(parts) > PARTS:
        yield from _section(f"and {counted(len(parts) - PARTS, 'more part')}")


def _title(slot: Slot) -> str:
    return slot.text("").removesuffix("``").removesuffix(" of ") or "the value"


def _section(title: str) -> Iterator[str]:
    yield ""
    yield printable(title)


def _steps(steps: Sequence[Remark]) -> Iterator[str]:
    rows = [(place_of(s) if s.line or s.node else "", s.op or "", s.message) for s in steps]
    if len(rows) > STEPS + 1:
        rows[STEPS // 2 : -STEPS // 2] = [("...", "", counted(len(rows) - STEPS, "more step"))]
    return columns(rows)
