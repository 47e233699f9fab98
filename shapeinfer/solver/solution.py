"""What the solver is asked, and what it finds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from shapeinfer import limits
from shapeinfer.domain import Abstract
from shapeinfer.ir import Cause, Diagnostic, Function, Op, Value
from shapeinfer.registry import Registry
from shapeinfer.solver.beliefs import Belief
from shapeinfer.solver.work import Work
from shapeinfer.symbolic import Dim, Fact


@dataclass(frozen=True)
class Options:
    registry: Registry
    inputs: Mapping[str, str] = field(default_factory=dict)
    assume: Sequence[str] = ()
    ignore_declared: bool = False
    budget: int = limits.CONSTANT_ELEMENTS
    deny: Set[str] = frozenset()  # the kinds of warnings that are errors
    # The functions that `inputs` and `assume` speak of, if an earlier solution has settled that.
    entries: Set[Function] | None = None
    beliefs: Belief = Belief.NONE
    # The file's names for sizes whose declared range is to be required, and not believed.
    doubted_ranges: Set[str] = frozenset()

    def after(self, solution: Solution) -> Options:
        """For the program once it is rewritten, which may cost it calls and the names of sizes."""
        return replace(self, entries=solution.entries)


class Step(NamedTuple):
    """One op as it was solved."""

    operands: Sequence[Abstract]  # as they are at this op, under the facts from before it
    checks: bool  # whether it may fail: it requires what was not proved, or its rule did not run
    ends: bool = False  # whether no run gets past it


class Constraint(NamedTuple):
    facts: tuple[Fact, ...]  # one of them must hold
    op: Op
    what: str
    guard: tuple[Fact, ...] | None  # a run reaches the op if all these hold; None if we cannot say
    entry: Function | None  # the function at which the runs start

    @property
    def conditional(self) -> bool:
        return self.guard != ()


class Condition(NamedTuple):
    """What an answer rests on, though the program does not check it."""

    fact: Fact
    op: Op
    reason: str


class Record:
    """All that one call of a rule says. The solver commits it when the call ends."""

    __slots__ = (
        "asked", "conditions", "is_personal", "may_fail", "products", "requirements", "results",
        "safe_if", "unchecked",
    )  # fmt: skip

    def __init__(self) -> None:
        self.results: list[Abstract] = []
        # One fact of each must hold. With it is what it is needed for.
        self.requirements: list[tuple[tuple[Fact, ...], str]] = []
        self.conditions: list[Condition] = []
        self.may_fail = False
        self.unchecked: str | None = None  # why it may fail for a size that meets the requirements
        self.safe_if: list[Fact] = []  # if all hold, it does not
        self.products: list[tuple[Dim, ...] | Cause] = []  # whose sum is its multiply-adds
        self.asked: Belief | None = None
        self.is_personal = False  # whether it may differ for another op that is just like this one

    @property
    def says_more(self) -> bool:
        """Whether there is anything to commit."""
        return bool(self.may_fail or self.products or self.asked)


@dataclass(eq=False)
class Solution:
    """A value or an op that no run reaches is in neither `values` nor `steps`."""

    beliefs: Belief = Belief.NONE
    asked: Belief = Belief.NONE  # those that made a difference, or would have
    values: dict[Value, Abstract] = field(default_factory=dict)
    steps: dict[Op, Step] = field(default_factory=dict)
    returned: dict[Function, list[Abstract]] = field(default_factory=dict)
    work: dict[Function, list[Work]] = field(default_factory=dict)  # for what each costs
    # Mutable tensors whose shape may change after their definition, where `values` describes them.
    unstable: dict[Value, Cause] = field(default_factory=dict)
    symbols: dict[Function, dict[str, Dim]] = field(default_factory=dict)  # of inputs, by name
    given: dict[Function, list[Fact]] = field(default_factory=dict)  # what holds of those inputs
    ties: dict[Function, list[Fact]] = field(default_factory=dict)  # that, before any `assume`
    tied_names: dict[Function, set[str]] = field(default_factory=dict)  # of sizes that are not free
    entries: set[Function] = field(default_factory=set)  # only the user calls them
    internal: set[Function] = field(default_factory=set)  # all their callers are known
    constraints: list[Constraint] = field(default_factory=list)
    unchecked: dict[Op, str] = field(default_factory=dict)  # why each may fail for some size
    safe_if: dict[Op, list[Fact]] = field(default_factory=dict)  # it does not, if all these hold
    conditions: dict[Fact, Condition] = field(default_factory=dict)
    # What was believed of the file, in words; each with the `--assume` that would say it, if any.
    assumptions: dict[str, list[str]] = field(default_factory=dict)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    # For the op of each error, where the runs start that fail there. None if we cannot say.
    failing: dict[Op | None, set[Function | None]] = field(default_factory=dict)
    skipped: dict[Op, Cause] = field(default_factory=dict)  # ops without an answer from a rule
    followed: set[Op] = field(default_factory=set)  # whose rules have said when their regions run
    cut_short: dict[Op | None, Cause] = field(default_factory=dict)  # loops, by a limit

    labels: dict[Dim, str] = field(default_factory=dict)  # as the file spells its inputs' sizes
    # For writing types alone: the solutions with what hints add, and as a report would give it.
    hinted: Solution | None = None
    ordinary: Solution | None = None

    @property
    def errors(self) -> list[Diagnostic]:
        return [each for each in self.diagnostics if each.severity == "error"]

    def errors_of(self, function: Function) -> list[Diagnostic]:
        """Without those that only runs from other functions meet."""

        def is_met(error: Diagnostic) -> bool:
            starts = self.failing.get(error.op, set()) - self.internal
            return not starts or function in self.internal or bool(starts & {function, None})

        return list(filter(is_met, self.errors))
