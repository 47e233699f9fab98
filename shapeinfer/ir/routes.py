"""How values travel through an op's regions. The solver, the retyper and the tracer all read it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from shapeinfer.ir.ops import Op, Region, Use, Value

# Where a run of values starts: in every region alike, or by the index of the region.
Starts = int | Mapping[int, int] | None


class Lane(NamedTuple):
    """One travelling value: each of its `values` is what one of its `uses` hands on."""

    values: list[Value]
    uses: list[Use]


@dataclass(frozen=True)
class Route:
    """Values that travel side by side. Each field says at which position they start, if at all.

    They come from the op's `operands`, or from the operands of a terminator that `yields` them,
    and become the `args` of a region or the op's `results`. A loop whose three bounds come first,
    and whose body takes a counter, is `Route(operands=3, args=1, yields=0, results=0)`.
    """

    operands: int | None = None
    args: Starts = None
    yields: Starts = None
    results: int | None = None

    def lanes(self, op: Op) -> list[Lane]:
        """As many as all the places have, so that a malformed op has no lane that is cut short."""
        rows = [] if self.results is None else [op.results[self.results :]]
        for region, start in _regions(op, self.args):
            rows += [block.args[start:] for block in region.blocks[:1] if block.args]
        senders = [] if self.operands is None else [(op, self.operands)]
        for region, start in _regions(op, self.yields):
            senders += [(last, start) for last in region.exits]
        widths = [*map(len, rows), *(len(each.operands) - start for each, start in senders)]
        return [
            Lane([row[at] for row in rows], [(each, start + at) for each, start in senders])
            for at in range(min(widths) if rows else 0)
        ]

    def yield_count(self, op: Op, region: Region) -> int | None:
        """How many operands the region's terminator must have; None if the route is not its."""
        for start in (start for each, start in _regions(op, self.yields) if each is region):
            if self.results is not None:
                return start + len(op.results) - self.results
            if self.operands is not None:
                return start + len(op.operands) - self.operands
        return None


def _regions(op: Op, starts: Starts) -> Iterator[tuple[Region, int]]:
    for index, region in enumerate(op.regions if starts is not None else ()):
        start = starts if isinstance(starts, int) else (starts or {}).get(index)
        if start is not None:
            yield region, start
