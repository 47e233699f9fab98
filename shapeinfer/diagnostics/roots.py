"""Gathers unknown values under the few causes that they all go back to."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from shapeinfer.diagnostics.analysis import Analysis
from shapeinfer.diagnostics.budget import over_budget
from shapeinfer.diagnostics.kinds import MISSING
from shapeinfer.diagnostics.places import owner_of
from shapeinfer.diagnostics.probing import lacks_only_numbers
from shapeinfer.diagnostics.slots import slots
from shapeinfer.domain import Abstract, Items, Maybe, Tensor, Tuple, Unknown
from shapeinfer.ir import UNSTATED, Cause, Op, TensorType, Value
from shapeinfer.solver.transfer import cause_in
from shapeinfer.symbolic import dims


@dataclass(eq=False)
class Root:
    """`cause` is what to mend. `because` leads on from it, to what is no fault in itself."""

    cause: Cause
    because: list[Cause] = field(default_factory=list)
    values: dict[Value, None] = field(default_factory=dict)  # those it affects, in program order
    ops: dict[Op, None] = field(default_factory=dict)  # every place where it arises
    starved: dict[Op, Cause] = field(default_factory=dict)  # rules that it kept from answering

    @property
    def matters(self) -> bool:
        """An op without a rule does no harm if it has no tensor to tell of."""
        results = (result for op in self.ops for result in op.results)
        return bool(self.values) or any(isinstance(each.type, TensorType) for each in results)


def is_given(cause: Cause) -> bool:
    """Whether the cause is only that something is not known before the program runs."""
    if cause.kind == "untyped-argument" and cause.value:
        return not (isinstance(cause.value.type, TensorType) or cause.value.type is UNSTATED)
    return cause.kind in ("input", "data-dependent")


def _is_partial(value: Abstract) -> bool:
    if isinstance(value, Items | Tuple):
        inner = value.items or [getattr(value, "element", None)]
        return any(_is_partial(each) for each in inner if each)
    if isinstance(value, Tensor):
        return value.shape is None or value.dtype is None
    return _is_partial(value.value) if isinstance(value, Maybe) else isinstance(value, Unknown)


def key_of(cause: Cause) -> object:
    """Causes with one key are mended by one change."""
    op = cause.op
    if cause.kind == MISSING and op:
        return cause.kind, op.name
    if cause.kind in ("internal-error", "contract", "external-function", "limit"):
        return cause.kind, cause.message
    return cause.kind, op, cause.value if op and op.isolated else None


class Roots:
    """With `sizes`, a size that is not a number counts as unknown, even if an input gives it."""

    def __init__(self, analysis: Analysis, *, sizes: bool) -> None:
        self.analysis, self.sizes = analysis, sizes
        self._roots: dict[object, Root] = {}
        self._found: dict[Cause, Root] = {}
        self._because: dict[Cause, Cause | None] = {}
        self._deepest: dict[Cause, tuple[Cause, Cause]] = {}
        self._too_long: dict[Any, Cause] = {}

    def __iter__(self) -> Iterator[Root]:
        return iter(self._roots.values())

    def add(self, value: Value, causes: Iterable[Cause]) -> None:
        for cause in causes:
            self.root(cause).values[value] = None

    def root(self, cause: Cause) -> Root:
        if cause not in self._found:
            above, deepest = self._ends(cause)
            stops_above = above is not deepest and is_given(deepest) and not self.sizes
            head = above if stops_above else deepest
            root = self._roots.setdefault(key_of(deepest), Root(head, [deepest] * stops_above))
            if head.op:
                root.ops[head.op] = None
            if above is not head and above.op:
                root.starved.setdefault(above.op, above)
            self._found[cause] = root
        return self._found[cause]

    def _ends(self, cause: Cause) -> tuple[Cause, Cause]:
        """The last two causes of the chain; the same one twice, if it has no other."""
        chain: dict[Cause, None] = {}
        link: Cause | None = cause
        while link and link not in chain and link not in self._deepest:
            chain[link] = None
            link = self.because(link)
        links = list(chain)
        if link in self._deepest and link:
            above, deepest = self._deepest[link]
            ends = (links[-1] if links and above is deepest else above), deepest
        else:
            ends = links[-2:][0], links.pop()
            self._deepest[ends[1]] = ends[1], ends[1]
        self._deepest.update(dict.fromkeys(links, ends))
        return ends

    def because(self, cause: Cause) -> Cause | None:
        """Why the rule lacked what it needed. A rule that gives up does not say, so we look."""
        if cause.because or cause.op is None:
            return cause.because
        if cause.kind == "unknown-operand" and cause not in self._because:
            found = self._look_behind(cause.op, cause.value)
            self._because[cause] = found or over_budget(self.analysis, cause.op, cause.value)
        is_branch = cause.kind == "disagreement" and len(cause.op.operands) == 1 < len(
            cause.op.regions
        )
        if (cause.kind == "data-dependent" or is_branch) and cause not in self._because:
            self._because[cause] = over_budget(self.analysis, cause.op)
        return self._because.get(cause)

    def _look_behind(self, op: Op, needed: Value | None) -> Cause | None:
        pairs = list(zip(op.operands, self.analysis.operands(op)))
        pairs = [(operand, seen) for operand, seen in pairs if needed in (None, operand)]
        if found := self._lacked_for(pairs):
            return found
        operands = [seen for _, seen in pairs]
        symbols = {s for seen in operands for _, x in slots(seen) for s in dims.symbols_in(x)}
        ours = [s for s in symbols if s.origin and s.origin.op is not op]
        if not ours or not (needed or lacks_only_numbers(self.analysis, op)):
            return None
        first: Cause = min(ours, key=lambda s: (is_given(s.origin), s.birth)).origin
        return first

    def _lacked_for(self, pairs: list[tuple[Value, Abstract]]) -> Cause | None:
        """Why an operand is not fully known. One that has lost its cause is asked of its op."""
        asked: set[Op] = set()
        pending = deque(pairs)
        while pending:
            operand, seen = pending.popleft()
            if found := cause_in(seen):
                return found
            if operand.op and operand.op not in asked and _is_partial(seen):
                asked.add(operand.op)
                pending += zip(operand.op.operands, self.analysis.operands(operand.op))
        return None

    def causes(self, value: Value) -> list[Cause]:
        """Why the value's type is not fully known. Empty if it is."""
        solution = self.analysis.solution
        known = solution.values.get(value)
        if known is None:
            return [self._unreached(value)]
        if cause := solution.unstable.get(value):
            return [cause]
        found = []
        for each in known.items if isinstance(known, Tuple) else [known]:
            if isinstance(each, Tensor | Unknown | Items) and (cause := cause_in(each)):
                found.append(cause)
            if self.sizes and isinstance(each, Tensor):
                symbols = {symbol for size in each.shape or () for symbol in dims.symbols_in(size)}
                found += [self._origin(s, value) for s in sorted(symbols, key=lambda s: s.birth)]
        return found

    def _origin(self, symbol: Any, value: Value) -> Cause:
        origin: Cause | None = symbol.origin
        if origin is None and symbol not in self._too_long:
            message = "a size has grown too long to follow"
            self._too_long[symbol] = Cause("limit", owner_of(value), message)
        return origin or self._too_long[symbol]

    def _unreached(self, value: Value) -> Cause:
        solution, op = self.analysis.solution, owner_of(value)
        while op and op not in solution.steps and not op.isolated:
            op = op.enclosing
        if op and op in solution.skipped:
            return solution.skipped[op]
        return self.analysis.why_unanalysed(value) or Cause(
            "unreachable", op, "no run reaches part of this"
        )


def limits_reached(analysis: Analysis, lacking: Iterable[tuple[Value, Cause]]) -> list[Root]:
    """One root for each limit that some of these causes go back to."""
    roots = Roots(analysis, sizes=True)
    for value, cause in lacking:
        roots.add(value, [cause])
    return [root for root in roots if root.cause.kind == "limit"]


def missing_rules(analysis: Analysis) -> list[Root]:
    """One root for each op that has no rule, with the values whose type it leaves open."""
    roots = Roots(analysis, sizes=True)
    for cause in analysis.solution.skipped.values():
        if cause.kind == MISSING:
            roots.root(cause)
    for value in filter(analysis.is_open, analysis.values()):
        roots.add(value, roots.causes(value))
    return [root for root in roots if root.cause.kind == MISSING]
