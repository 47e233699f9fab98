"""One step back from each size of each value. The page joins the steps into a whole trace.

A step takes a run of the op's rule. But it speaks of the op's operands by their positions, so ops
that are alike, as in each layer of a deep model, share their steps.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from math import prod
from typing import Any

from shapeinfer.diagnostics import Analysis, Remark, printable
from shapeinfer.diagnostics.places import owner_of
from shapeinfer.diagnostics.probing import SCALES
from shapeinfer.diagnostics.slots import NUMBERS, held, slots
from shapeinfer.diagnostics.tracing import Source, Tracer
from shapeinfer.domain import Abstract, Items, Tensor, Tuple
from shapeinfer.ir import Value
from shapeinfer.report.page.spelling import key_of
from shapeinfer.report.page.tables import Table

SELF = -1  # a reference to the value itself; its op's operands count down from there

# `say` is text between backticks and references; `from` has a reference and a slot for each source.
Step = dict[str, Any]


class Ways:
    def __init__(
        self,
        analysis: Analysis,
        numbers: Mapping[Value, int],
        node_at: Callable[[Remark], int | None],
    ) -> None:
        self._analysis, self._numbers, self._node_at = analysis, numbers, node_at
        self._tracer = Tracer(analysis)
        self.table: list[dict[str, Step]] = []
        self._shared: dict[Hashable, int] = {}
        self._contents: Table[Hashable] = Table()
        self._seen: dict[int, tuple[Abstract, int]] = {}
        self._is_relative = True

    def of(self, value: Value, kind: int | None) -> int | None:
        """The number of its steps, by slot. `kind` stands for its op's name and attributes."""
        if value not in self._analysis.solution.values:
            return None
        key = self._key(value, kind)
        if key not in self._shared:
            self._is_relative = True
            parts = slots(self._analysis.known(value))
            sources = (Source(value, *part) for part in parts if part[0].part in NUMBERS)
            self.table.append({key_of(each.slot): self._step(value, each) for each in sources})
            if not self._is_relative:
                return len(self.table) - 1
            self._shared[key] = len(self.table) - 1
        return self._shared[key]

    def _key(self, value: Value, kind: int | None) -> Hashable:
        """All that a step rests on."""
        analysis, op = self._analysis, value.op
        if op is None or op.regions or op.unread or op in analysis.callees:
            return value
        operands = (
            (
                self._content(seen),
                self._content(analysis.known(each)),
                op.operands.index(each),
                each.op is not None and all(x.op and not x.op.operands for x in each.op.operands),
            )
            for each, seen in zip(op.operands, analysis.operands(op))
        )
        declared = getattr(value.type, "shape", None)
        own = op.results.index(value), len(op.results), self._content(analysis.known(value))
        return kind, op.version, op in analysis.solution.skipped, declared, own, *operands

    def _content(self, known: Abstract) -> int:
        if id(known) not in self._seen:
            self._seen[id(known)] = known, self._contents.number(self._as_key(known))
        return self._seen[id(known)][1]

    def _as_key(self, known: Abstract) -> Hashable:
        if isinstance(known, Items | Tuple) and known.items is not None:
            return isinstance(known, Items), *map(self._content, known.items)
        if not isinstance(known, Tensor):
            return self._analysis.names.value(known), *slots(known)
        is_small = known.data and prod(known.data.shape) <= SCALES
        elements = known.elements_at_hand if is_small else None
        return known.data is None, tuple(elements or ()), *slots(known)

    def _step(self, value: Value, source: Source) -> Step:
        remark, sources = self._tracer.origin(source)
        step: Step = {}
        if remark:
            step["say"] = self._said(value, remark.message)
            if (
                source.value is not value
                or self._analysis.remark(owner_of(value), "")._op_number != remark._op_number
            ):
                step["node"], self._is_relative = self._node_at(remark), False
        if sources := [each for each in sources if each.value in self._numbers]:
            step["from"] = [self._source(value, each) for each in sources]
        return step

    def _source(self, value: Value, source: Source) -> list[Any]:
        """What has changed since its value was defined has no step there, and brings its own."""
        place = [self._reference(value, source.value), key_of(source.slot)]
        is_as_defined = held(self._analysis.known(source.value), source.slot) == source.content
        return place if is_as_defined else [*place, self._step(value, source)]

    def _reference(self, value: Value, other: Value) -> int:
        if other is value:
            return SELF
        if value.op and other in value.op.operands:
            return SELF - 1 - value.op.operands.index(other)
        self._is_relative = False
        return self._numbers[other]

    def _said(self, value: Value, message: str) -> list[str | int]:
        operands = value.op.operands if value.op else ()
        near = {each.name: each for each in (*operands, value) if each in self._numbers}
        pieces = message.split("`")
        self._is_relative &= all(name in near for name in pieces[1::2])
        return [
            self._reference(value, near[piece]) if at % 2 and piece in near else printable(piece)
            for at, piece in enumerate(pieces)
        ]
