"""Why the inputs' sizes do not settle a value's type, and whether that is anything to mend."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property

from shapeinfer.diagnostics import Analysis, Remark
from shapeinfer.diagnostics.remarks import place_of
from shapeinfer.diagnostics.roots import Root, Roots
from shapeinfer.diagnostics.slots import slots
from shapeinfer.diagnostics.wording import help_for, sentence
from shapeinfer.domain import Tensor
from shapeinfer.ir import Op, Value
from shapeinfer.solver.work import Branched, Entered, Repeated, Work
from shapeinfer.symbolic import Dim, dims


class Gaps:
    """A size that follows from the inputs, and from the round that a loop is in, leaves no gap."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._loops = dict(_counters(w for work in analysis.solution.work.values() for w in work))

    def is_unknown(self, value: Value) -> bool:
        """Whether a report shows a `?` for some part of the tensor's type."""
        analysis, known = self._analysis, self._analysis.known(value)
        if isinstance(known, Tensor) and known.dtype and known.shape is not None:
            return analysis.is_open(value) and None in map(analysis.names.size, known.shape)
        return analysis.is_open(value)

    def roots_of(self, value: Value) -> list[Root]:
        """Each with all the values that it affects."""
        return self._roots.get(value, []) if self._has_gap(value) else []

    def worded(self, root: Root, *, is_unknown: bool) -> tuple[str, str | None]:
        """A title and a help. A program whose sizes vary from run to run needs no repair."""
        cause, help = sentence(self._analysis, root.cause), help_for(self._analysis, root)
        if is_unknown:
            return f"unknown because {cause}", help
        return f"a size varies because {cause}", help and f"if you need a fixed size, {help}"

    def counters_in(self, value: Value) -> Iterator[Remark]:
        """What each symbol means that stands for the round of a loop."""
        analysis = self._analysis
        contents = slots(analysis.known(value)) if self._loops else ()
        for symbol in dict.fromkeys(s for _, each in contents for s in dims.symbols_in(each)):
            if loop := self._loops.get(symbol):
                name, place = analysis.names.text(symbol), place_of(analysis.remark(loop, ""))
                yield analysis.remark(loop, f"`{name}` counts the rounds of the loop at {place}")

    def _has_gap(self, value: Value) -> bool:
        analysis = self._analysis
        if not analysis.is_open(value):
            return False
        shape = getattr(analysis.known(value), "shape", None) or ()
        symbols = (symbol for size in shape for symbol in dims.symbols_in(size))
        return (
            any(each.name is None and each not in self._loops for each in symbols)
            or value in analysis.solution.unstable
            or self.is_unknown(value)
        )

    @cached_property
    def _roots(self) -> dict[Value, list[Root]]:
        roots, found = Roots(self._analysis, sizes=True), dict[Value, list[Root]]()
        for value in filter(self._has_gap, self._analysis.values()):
            roots.add(value, roots.causes(value))
        for root in roots:
            for value in root.values if root.cause.kind != "input" or root.starved else ():
                found.setdefault(value, []).append(root)
        return found


def _counters(work: Iterable[Work]) -> Iterator[tuple[Dim, Op]]:
    for each in work:
        if isinstance(each, Repeated):
            yield each.number, each.op
            yield from _counters(each.body)
        elif isinstance(each, Branched):
            yield from _counters([*each.then, *each.otherwise])
        elif isinstance(each, Entered):
            yield from _counters(each.inside)
