"""Follows one size, rank or dtype back to the ops that made it, past those that only hand it on."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from shapeinfer.diagnostics import probing
from shapeinfer.diagnostics.analysis import Analysis
from shapeinfer.diagnostics.phrases import listed
from shapeinfer.diagnostics.places import owner_of
from shapeinfer.diagnostics.remarks import Remark
from shapeinfer.diagnostics.slots import NUMBERS, Slot, held, rank_at, slots
from shapeinfer.ir import DType, Op, TensorType, Value
from shapeinfer.symbolic import dims

REMARKS = 64  # in one trace
VISITS = 20_000
SPARED = 2  # ops that reshape a tensor but spare the size, which are told last of all


class Source(NamedTuple):
    """What a slot of a value holds, as some op has read it."""

    value: Value
    slot: Slot
    content: Any


Origin = tuple[Remark | None, list[Source]]  # what to say of a source, and where to go on


def in_operands(analysis: Analysis, op: Op) -> Iterator[Source]:
    for operand, seen in zip(op.operands, analysis.operands(op)):
        yield from (Source(operand, slot, content) for slot, content in slots(seen))


def same_sort(a: Slot, b: Slot) -> bool:
    return a.part == b.part or (a.part in NUMBERS and b.part in NUMBERS)


class Tracer:
    """It also tells of the first few `moves` that it meets: a size is kept, on another axis."""

    def __init__(self, analysis: Analysis, *, moves: int = 0) -> None:
        self.analysis, self._moves = analysis, moves
        self._spared: list[Remark] = []

    def trace(self, source: Source) -> list[Remark]:
        """The steps by which the slot came to hold what it does, the latest first."""
        return self._follow(self.origin(source))

    def trace_result(self, source: Source) -> list[Remark]:
        """The same for what a rule has answered, where the solver then had to drop it."""
        assert source.value.op
        return self._follow(self._computed(source.value.op, source))

    def _follow(self, first: Origin) -> list[Remark]:
        remarks = [first[0]] if first[0] else []
        pending, seen = deque((source, first[0]) for source in first[1]), set(first[1])
        while pending and len(remarks) < REMARKS and len(seen) < VISITS:
            source, effect = pending.popleft()
            remark, sources = self.origin(source)
            if remark:
                remarks.append(effect := replace(remark, _leads_to=(effect,)))
            pending += [(each, effect) for each in sources if each not in seen]
            seen.update(sources)
        return sorted(dict.fromkeys(remarks), key=lambda remark: remark in self._spared)

    def show(self, content: Any) -> str:
        return content.short if isinstance(content, DType) else self.analysis.names.text(content)

    def _say(self, source: Source, how: str = "") -> Remark:
        value = source.value
        said = f"{source.slot.text(value.name)} is {how or self.show(source.content)}"
        return self.analysis.remark(owner_of(value), said, None if value.op else value)

    def origin(self, source: Source) -> Origin:
        """One step of a trace."""
        value = source.value
        defined = held(self.analysis.known(value), source.slot)
        if defined != source.content:
            return self._changed(source, defined)
        if value.op is None:
            return self._argument(source)
        for symbol in dims.symbols_in(source.content):
            if symbol.name is None and symbol.origin and symbol.origin.op is value.op:
                return self._say(source, f"{self.show(defined)}: {symbol.origin.message}"), []
        return self._returned(value.op, source) or self._computed(value.op, source)

    def _changed(self, source: Source, defined: Any) -> Origin:
        """Since the value was defined, some op has taught a fact about it, or written into it."""
        analysis = self.analysis
        for (fact, *others), op, *_ in analysis.solution.constraints:
            if not others and dims.symbols_in(fact.size) & dims.symbols_in(defined):
                said = (
                    f"after this, {self.show(defined)} is known to be {self.show(source.content)}"
                )
                return analysis.remark(op, said), [source._replace(content=defined)]
        if dims.is_symbolic(defined):
            return None, [source._replace(content=defined)]
        said = f"`{source.value.name}` is made here, and later changed in place"
        return analysis.remark(owner_of(source.value), said), []

    def _argument(self, source: Source) -> Origin:
        analysis, owner = self.analysis, owner_of(source.value)
        function = analysis.function_of(owner)
        passed: Iterable[Source] = ()
        if function and function.op is owner:
            if function in analysis.solution.internal and source.value in function.args:
                at = function.args.index(source.value)
                calls = analysis.calls_of(function)
                passed = (s for op in calls for s in self._of_operand(op, at, source.slot))
        elif owner:
            passed = (each for each in in_operands(analysis, owner) if each.slot == source.slot)
        same = [each for each in passed if each.content == source.content]
        if same:
            return None, same[:1]
        if owner and not owner.isolated:
            how = f"{self.show(source.content)} inside this op"
            return self._say(source, how), self._at_entry(owner, source)
        return self._say(source, f"{self.show(source.content)}, as the argument is given"), []

    def _at_entry(self, op: Op, source: Source) -> list[Source]:
        """What a value that a loop carries is before the first round."""
        rule = self.analysis.options.registry.rule(op)
        lanes = (lane for route in (rule.routes if rule else ()) for lane in route.lanes(op))
        uses = (use for lane in lanes if source.value in lane.values for use in lane.uses)
        return [
            each for use in uses if use[0] is op for each in self._of_operand(*use, source.slot)
        ]

    def _of_operand(self, op: Op, index: int, slot: Slot) -> list[Source]:
        operands = self.analysis.operands(op)
        content = held(operands[index], slot) if -len(operands) <= index < len(operands) else None
        return [] if content is None else [Source(op.operands[index], slot, content)]

    def _returned(self, op: Op, source: Source) -> Origin | None:
        """A result that a region or a callee hands back."""
        places = self.analysis.handed_back(source.value)
        given = [each for place in places for each in self._of_operand(*place, source.slot)]
        if not given:
            return None
        same = [each for each in given if each.content == source.content]
        if same:
            return None, same[:1]
        return self._say(source), given if op.regions else []

    def _computed(self, op: Op, source: Source) -> Origin:
        analysis, slot = self.analysis, source.slot
        index = op.results.index(source.value)
        alike = [each for each in in_operands(analysis, op) if same_sort(each.slot, slot)]
        carriers = [each for each in alike if each.content == source.content]
        carriers.sort(key=lambda each: each.slot[:2] != slot[:2])
        if op in analysis.solution.skipped and _declares(source):
            return self._declared(source)
        if slot.part not in NUMBERS:
            if not alike or probing.sets_by_itself(analysis, op, index, slot):
                converted = alike[:1] if slot.part == "dtype" and not carriers else []
                return self._say(source, self._made_from(source, converted)), []
            if not carriers:
                return self._say(source, self._made_from(source, alike[:1])), alike[:1]
            if slot.part == "rank" and not self._plainly_kept(op, source, carriers):
                return self._spare(source, carriers[0])
            return None, carriers[:1]
        if carriers and self._plainly_kept(op, source, carriers):
            return None, carriers[:1]
        found = probing.formula(analysis, op, index, slot) if alike else None
        if found and (found.result == source.content or dims.is_symbolic(source.content)):
            terms = [Source(op.operands[n], at, number) for n, at, number in found.terms]
            computed = [term for term in terms if not self._is_literal(term)]
            kept = (computed if slot.part != "dim" else []) or terms or carriers
            if kept and all(term.content == source.content for term in kept):
                return self._handed_on(op, source, kept[0])
            if found.text and found.text != self.show(source.content):
                how = f"{found.text} = {self.show(source.content)}"
            else:
                how = self._made_from(source, terms)
            return self._say(source, how), computed
        if op.operands and _declares(source) and (found or not carriers):
            return self._declared(source)
        if carriers:
            return self._handed_on(op, source, carriers[0])
        nearest = [each for each in alike if each.slot == slot][:1]
        return self._say(source, self._made_from(source, nearest)), nearest

    def _handed_on(self, op: Op, source: Source, written_as: Source) -> Origin:
        """An op with a wrong axis changes no size: it moves one, or leaves the wrong one alone."""
        slot, before = source.slot, written_as.slot
        is_number = before.part != "dim"
        if slot.part != "dim" or slot.items or (is_number and dims.is_symbolic(source.content)):
            return None, [written_as]
        seen = self.analysis.operands(op)[op.operands.index(written_as.value)]
        old, new = rank_at(seen, before), rank_at(self.analysis.known(source.value), slot)
        if self._moves and (is_number or (slot.at, new) != (before.at, old)):
            self._moves -= 1
            return self._say_whence(source, written_as), [written_as]
        return self._spare(source, written_as)

    def _spare(self, source: Source, written_as: Source) -> Origin:
        if not self._moves or len(self._spared) == SPARED:
            return None, [written_as]
        self._spared.append(self._say_whence(source, written_as))
        return self._spared[-1], [written_as]

    def _say_whence(self, source: Source, written_as: Source) -> Remark:
        whence = written_as.slot.text(written_as.value.name)
        return self._say(source, f"{self.show(source.content)}, from {whence}")

    def _plainly_kept(self, op: Op, source: Source, carriers: list[Source]) -> bool:
        """Whether nothing is to be learned from probing, as at each `add` of a long model."""
        if any(each.slot != source.slot for each in carriers):
            return False
        shape = getattr(self.analysis.known(source.value), "shape", None)
        tensors = [each for each in self.analysis.operands(op) if hasattr(each, "shape")]
        lists = len(tensors) < len(op.operands) and any(
            each.slot.items for each in in_operands(self.analysis, op)
        )
        return not lists and all(getattr(each, "shape", None) == shape for each in tensors)

    def _declared(self, source: Source) -> Origin:
        return self._say(source, f"{self.show(source.content)}, as its type is declared"), []

    def _made_from(self, source: Source, terms: list[Source]) -> str:
        terms = [term for term in terms if not self._is_literal(term)] or terms
        parts = (f"{self.show(t.content)} ({t.slot.text(t.value.name)})" for t in terms)
        return self.show(source.content) + (f", made from {listed(parts, 3)}" if terms else "")

    def _is_literal(self, source: Source) -> bool:
        """Whether it is a number as written, perhaps put in a list: the formula has shown it."""
        op = source.value.op
        if op is None or source.slot.part == "dim" or not isinstance(source.content, int):
            return False
        return all(operand.op and not operand.op.operands for operand in op.operands)


def _declares(source: Source) -> bool:
    declared, slot = source.value.type, source.slot
    if not isinstance(declared, TensorType):
        return False
    shape = declared.shape or ()
    stated = {
        "dim": shape[slot.at : slot.at + 1],
        "rank": (len(shape),),
        "dtype": (declared.dtype,),
    }
    return source.content in stated.get(slot.part, ())
