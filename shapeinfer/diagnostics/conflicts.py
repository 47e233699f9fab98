"""A conflict, with where each of its sides came from."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, product, zip_longest

from shapeinfer.diagnostics import probing
from shapeinfer.diagnostics.analysis import Analysis
from shapeinfer.diagnostics.findings import Finding, finding_of
from shapeinfer.diagnostics.remarks import Remark
from shapeinfer.diagnostics.slots import NUMBERS, held, rank_at, slots
from shapeinfer.diagnostics.tracing import Source, Tracer, in_operands
from shapeinfer.diagnostics.wording import operands_note
from shapeinfer.domain import Abstract
from shapeinfer.domain.most_general import any_of_type
from shapeinfer.ir import Diagnostic, DType, Op, Type, Value
from shapeinfer.symbolic import dims

CANDIDATES = 40  # places in the operands that are considered for each side
MOVES = 6  # transposes and the like that are told of each side
SIDES = 6  # numbers that are traced, where the conflict does not say which are at fault


def conflict_finding(analysis: Analysis, conflict: Diagnostic) -> Finding:
    op = conflict.op
    assert op
    message = conflict.message
    if false := _false_claim(analysis, op):
        tracer = Tracer(analysis)
        trace = tracer.trace_result if false.value.op is op else tracer.trace
        traces = [trace(false)]
        help = "correct the declared type, or drop all but the arguments' with `--ignore-declared`"
    else:
        sides = _sides(analysis, op, conflict.sides)
        traces = [Tracer(analysis, moves=MOVES).trace(side) for side in sides]
        message = _with_holders(analysis, message, sides)
        help = "the mistake is in this op, or in one of the steps that lead to it"
        if op.isolated:
            help = "make `--input` agree with the type that the file gives the argument"
    cause = _merged(traces)
    worded = replace(
        conflict,
        message=with_names(message, analysis, op),
        notes=[*conflict.notes, *operands_note(analysis, op)],
        help=conflict.help or (help if cause or false or op.isolated else None),
    )
    at = analysis.remark(op, "the declared type is false" if false else analysis.unmet(op))
    return finding_of(worded, analysis.program.name, at, cause=cause)


def _merged(traces: list[list[Remark]]) -> list[Remark]:
    """The sides take turns, so that a renderer which cuts the list shows some of each."""
    effects: dict[Remark, tuple[Remark | None, ...]] = {}
    for step in filter(None, chain(*zip_longest(*traces))):
        effects[step] = effects.get(step, ()) + step._leads_to
    return [replace(step, _leads_to=leads_to) for step, leads_to in effects.items()]


def _claims(analysis: Analysis, op: Op) -> Iterator[tuple[Value, Abstract, Type]]:
    """What the op computes or returns, each with the type that is declared for it."""
    function, operands = analysis.function_of(op), analysis.operands(op)
    rule = analysis.options.registry.rule(op)
    if rule and rule.terminator:
        if function and op.enclosing is function.op:
            yield from zip(op.operands, operands, function.result_types)
    elif again := probing.rerun(analysis, op, operands):
        yield from zip(op.results, again.results, (result.type for result in op.results))


def _false_claim(analysis: Analysis, op: Op) -> Source | None:
    """The first part of a result that is not as it is declared."""
    for value, computed, declared in _claims(analysis, op):
        stated = any_of_type(declared, None)
        differing = [
            Source(value, slot, content)
            for slot, content in slots(computed)
            if isinstance(claim := held(stated, slot), int | DType) and claim != content
        ]
        order = ("dtype", "rank", *NUMBERS)
        differing.sort(key=lambda d: (order.index(d.slot.part), dims.is_symbolic(d.content)))
        if differing:
            return differing[0]
    return None


def _sides(analysis: Analysis, op: Op, sides: Sequence[object]) -> list[Source]:
    """Where the operands hold the sizes or dtypes that disagree."""
    everything = list(in_operands(analysis, op))
    options = [
        [each for each in everything if each.slot.part != "rank" and each.content == side]
        for side in sides[:2]
    ]
    options = [found[:CANDIDATES] for found in options if found]
    if len(options) == 2:
        options = [_involved(analysis, op, *pair) for pair in zip(options, sides[1::-1])]
        return list(max(product(*options), key=lambda pair: _likelihood(analysis, op, *pair)))
    if len(options) == len(sides) == 1:
        return options[0][:1]
    ranks = [each for each in everything if each.slot.part == "rank"]
    if ranks and all(side in [each.content for each in ranks] for side in sides[:1]):
        return [each for each in ranks if not sides or each.content in sides][:2]
    return [*(found[0] for found in options), *_unshared(everything)][:SIDES]


def _involved(analysis: Analysis, op: Op, found: list[Source], other: object) -> list[Source]:
    """A place may hold the same number by chance. The true one matters to the conflict."""
    if len(found) == 1 or op.regions:
        return found
    reliefs = probing.reliefs(analysis, op, [(each.value, each.slot) for each in found], other)
    return [each for each, relief in zip(found, reliefs) if relief == max(reliefs)]


def _likelihood(analysis: Analysis, op: Op, a: Source, b: Source) -> tuple[bool, ...]:
    """Sides that disagree tend to stand in two operands, at the same axis."""

    def from_end(source: Source) -> int:
        seen = analysis.operands(op)[op.operands.index(source.value)]
        return source.slot.at - rank_at(seen, source.slot)

    apart = (a.value, a.slot.items) != (b.value, b.slot.items)
    both_dims = a.slot.part == b.slot.part == "dim"
    return apart, both_dims, a.value is not b.value, from_end(a) == from_end(b), from_end(a) == -1


def _unshared(everything: list[Source]) -> list[Source]:
    """For a computed side, such as a count of elements: numbers that the operands do not share."""
    shapes = {each.value for each in everything if each.slot.part == "element"}
    numbers = [
        each
        for each in everything
        if each.slot.part in NUMBERS and not (each.slot.part == "dim" and each.value in shapes)
    ]
    counts = Counter((each.value, each.content) for each in numbers)
    holders = {each.value for each in numbers}

    def is_unshared(each: Source) -> bool:
        others = (counts[value, each.content] for value in holders if value is not each.value)
        return counts[each.value, each.content] > max(others, default=0)

    candidates = (each for each in numbers[:CANDIDATES] if each.content not in (-1, 0, 1))
    return list(filter(is_unshared, candidates))


def _with_holders(analysis: Analysis, message: str, sides: list[Source]) -> str:
    """Name the two values, where the engine could only speak of sides."""
    if len(sides) != 2:
        return message
    a, b = (f"{side.content} in {_holder(analysis, side)}" for side in sides)
    anonymous = f"{sides[0].content} on one side and {sides[1].content} on the other"
    return message.replace(anonymous, f"{a} and {b}")


def _holder(analysis: Analysis, source: Source) -> str:
    """An item goes by its own name, if the list was made of the operands of its op."""
    value, slot, content = source
    if value.op and slot.items and slot.items[0] < len(value.op.operands):
        index, inner = slot.items[0], slot._replace(items=slot.items[1:])
        if held(analysis.operands(value.op)[index], inner) == content:
            return _holder(analysis, Source(value.op.operands[index], inner, content))
    inside = "".join(f"item {index} of " for index in reversed(slot.items))
    return f"{inside}`{value.name}`"


def with_names(message: str, analysis: Analysis, op: Op | None) -> str:
    """The engine numbers symbols as it makes them. Call them what the reports do."""
    sources = in_operands(analysis, op) if op else ()
    symbols = (s for each in sources for s in dims.symbols_in(each.content))
    names = {str(symbol): analysis.names.text(symbol) for symbol in symbols if symbol.name is None}
    return re.sub(r"(?<![%`\w])u\d+\b", lambda found: names.get(found[0], found[0]), message)
