"""Finds out what a result rests on by running the op's rule again, on changed operands.

A rule says nothing of where its sizes come from. But given a symbol in the place of each number,
it answers with the formula.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import inf, prod
from typing import Any, NamedTuple

from shapeinfer.diagnostics.analysis import Analysis
from shapeinfer.diagnostics.slots import Slot, held, refilled, shape_elements
from shapeinfer.domain import Abstract, Items, Tensor
from shapeinfer.ir import Op, Value
from shapeinfer.solver.alone import Rerun, run_alone
from shapeinfer.solver.answers import key_of
from shapeinfer.solver.signals import Conflict
from shapeinfer.symbolic import Dim, dims

ENDLESS = 2**31 - 1  # a number from here on means "to the end"
LONGEST_FORMULA = 48
SCALES = 8  # elements, up to which a tensor of floats may decide a size


class Term(NamedTuple):
    """A number in an operand."""

    operand: int
    slot: Slot
    number: Dim


class Formula(NamedTuple):
    text: str | None  # None if it is too long to help
    terms: list[Term]  # those on which the result depends
    result: Dim


def rerun(analysis: Analysis, op: Op, operands: Sequence[Abstract]) -> Rerun | None:
    """The rule's own answer, without the declared types. None if it fails."""
    found = _outcome(analysis, op, operands)
    return found if isinstance(found, Rerun) else None


def _outcome(analysis: Analysis, op: Op, operands: Sequence[Abstract]) -> Rerun | Conflict | None:
    return run_alone(op, operands, analysis.known, analysis.options)


def reliefs(
    analysis: Analysis, op: Op, places: Sequence[tuple[Value, Slot]], wanted: Any
) -> list[int]:
    """With `wanted` in each place in turn, the op's conflict stays (0), changes (1) or goes (2)."""
    operands = analysis.operands(op)
    before = _outcome(analysis, op, operands)

    def relief(value: Value, slot: Slot) -> int:
        pairs = zip(op.operands, operands)
        changed = [_with(seen, slot, wanted) if each is value else seen for each, seen in pairs]
        after = _outcome(analysis, op, changed)
        if isinstance(before, Conflict) and isinstance(after, Conflict):
            return int(before.message != after.message)
        return 2 if isinstance(after, Rerun) else 1

    return [relief(*place) for place in places]


def _with(value: Abstract, slot: Slot, wanted: Any) -> Abstract:
    if isinstance(value, Tensor) and slot.part == "dim":
        value = value.without_data()  # whose count would fix the size
    return refilled(value, lambda at, old: wanted if at == slot else old)


def sets_by_itself(analysis: Analysis, op: Op, result: int, slot: Slot) -> bool:
    """Whether the result has its dtype, or its rank, whatever those of the operands are."""

    def erased(value: Abstract) -> Abstract:
        if isinstance(value, Items) and value.items:
            return Items.of(map(erased, value.items))
        if not isinstance(value, Tensor):
            return value
        if slot.part == "dtype":
            return value.with_dtype(None)
        return value if shape_elements(value) else value.with_shape(None)

    again = rerun(analysis, op, [erased(each) for each in analysis.operands(op)])
    return again is not None and held(again.results[result], slot) is not None


def lacks_only_numbers(analysis: Analysis, op: Op) -> bool:
    """Whether the rule would get further if the symbols in its operands were numbers."""

    def fix(slot: Slot, old: Any) -> Any:
        least = {each: int(min(max(each.low, 1), each.high)) for each in dims.symbols_in(old)}
        return dims.substitute(old, least) if least else old

    try:
        again = rerun(analysis, op, [refilled(each, fix) for each in analysis.operands(op)])
    except ZeroDivisionError:
        return True
    if again is None:
        return True
    tensors = (each for each in again.results if isinstance(each, Tensor))
    return op not in again.solution.skipped and all(t.static_shape is not None for t in tensors)


def formula(analysis: Analysis, op: Op, result: int, slot: Slot) -> Formula | None:
    """How the op computes one number of its result. Ops that are alike share the answer."""
    operands = analysis.operands(op)
    call = key_of(op, operands, 0, None)
    key = call, result, slot, *map(_few_elements, operands)
    if call and key in analysis.formulas:
        shared: Formula = analysis.formulas[key]
        return shared
    fixed: set[int] = set()  # the operands that the rule must be given as they are
    while len(fixed) <= len(operands):
        terms: dict[Any, Term] = {}
        disguised = [
            each if index in fixed else _disguised(analysis, index, each, terms)
            for index, each in enumerate(operands)
        ]
        again = rerun(analysis, op, disguised)
        found = held(again.results[result], slot) if again else None
        if found is not None and dims.symbols_in(found) <= terms.keys():
            made = _formula(found, terms)
            hidden = (operands[n] for n in fixed if _few_elements(operands[n]) is None)
            if made and again and not (again.is_personal or any(map(_has_elements, hidden))):
                analysis.formulas[key] = made
            return made
        skipped = again.solution.skipped.get(op) if again else None
        asked_for = {n for n, each in enumerate(op.operands) if skipped and each is skipped.value}
        numbers = {term.operand for term in terms.values() if term.slot.part != "dim"}
        constants = {n for n, each in enumerate(operands) if getattr(each, "data", None)}
        needed = asked_for - fixed or numbers - fixed or constants - fixed
        if not needed:
            break
        fixed |= needed
    return None


def _has_elements(value: Abstract) -> bool:
    return isinstance(value, Tensor) and value.data is not None


def _few_elements(value: Abstract) -> object:
    """Floats that may be scales, which the key of a call leaves out."""
    data = value.data if isinstance(value, Tensor) else None
    return data if data and prod(data.shape) <= SCALES else None


def _disguised(analysis: Analysis, index: int, value: Abstract, terms: dict[Any, Term]) -> Abstract:
    def stand_in(slot: Slot, old: Any) -> Any:
        if slot.part == "dtype":
            return old
        # 0, -1 and a size of 1 choose among the rule's cases, and must stay what they are.
        if isinstance(old, int) and not (slot.part == "dim") < old < ENDLESS:
            return old
        if dims.is_symbolic(old):  # a size that stands twice must still cancel
            for symbol, term in terms.items():
                if term.number == old:
                    return symbol
        text = analysis.names.text(old)
        low = min(dims.bounds(old)[0], 2)
        low = max(low, 0) if slot.part == "dim" else low
        made = dims.symbol(text if text.isalnum() or text.isidentifier() else f"({text})", low, inf)
        terms[made] = Term(index, slot, old)
        return made

    return refilled(value, stand_in)


def _formula(found: Dim, terms: dict[Any, Term]) -> Formula | None:
    actual = {symbol: term.number for symbol, term in terms.items()}

    def matters(symbol: Any) -> bool:
        others = (actual[symbol] + 1, 2 * actual[symbol] + 8)
        return any(dims.substitute(found, actual | {symbol: x}) != result for x in others)

    try:
        result = dims.substitute(found, actual)
        present = [each for each in terms if each in dims.symbols_in(found)]
        used = [terms[each] for each in list(filter(matters, present)) or present]
    except ZeroDivisionError:
        return None
    # A stride of 1 is only noise, but a padding of 1 is what the reader looks for.
    ones = [each for each in dims.symbols_in(found) if actual[each] == 1]
    noise = [each for each in ones if each in dims.symbols_in(found - each)]
    found = dims.substitute(found, dict.fromkeys(noise, 1))
    text = str(found)
    helps = len(text) <= LONGEST_FORMULA and found not in terms and dims.is_symbolic(found)
    return Formula(text if helps else None, used, result)
