"""The facts that hold at one point of a program."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from shapeinfer.lazy import LazyModule
from shapeinfer.symbolic.dims import COMPARISONS, Dim, Fact, Shape, numbers

if TYPE_CHECKING:
    from shapeinfer.symbolic import ceilings, knowledge
else:
    ceilings = LazyModule("shapeinfer.symbolic.ceilings")
    knowledge = LazyModule("shapeinfer.symbolic.knowledge")


class Scope:
    """Facts are added as ops require them, and taken back when a `trial` ends."""

    def __init__(self, facts: Iterable[Fact] = ()) -> None:
        self.facts: list[Fact] = []
        self.stamp = 0  # the same number whenever the same facts hold
        self.epoch = 0  # and whenever the same witnesses exist
        self.inquiries = 0  # how often witnesses have been heard
        self._stamps: dict[tuple[int, object], int] = {}
        self._shapes: dict[Shape, Shape] = {}
        self._implications: dict[tuple[int, Fact, Fact], bool] = {}
        self._witnesses: dict[ceilings.Witness, None] = {}  # what exists at this point
        self._unindexed: list[ceilings.Witness] = []
        for fact in facts:
            self.learn(fact)

    @cached_property
    def _known(self) -> knowledge.Knowledge:
        return knowledge.Knowledge()

    @property
    def effort(self) -> int:
        """How many bounds have been sought: a measure of time that is the same in each run."""
        return self._known.effort if "_known" in vars(self) else 0

    def simplify(self, dim: Dim) -> Dim:
        return dim if isinstance(dim, int) else self._known.simplify(dim)

    def simplify_shape(self, shape: Shape) -> Shape:
        found = self._shapes.get(shape)
        if found is None:
            found = self._shapes[shape] = tuple(map(self.simplify, shape))
        return found

    def bounds(self, dim: Dim) -> tuple[float, float]:
        return (dim, dim) if isinstance(dim, int) else self._known.of(self.simplify(dim))

    def decide(self, fact: Fact) -> bool | None:
        """Yes, no, or None where the facts do not tell."""
        relation, size = fact
        if isinstance(size, int):
            return COMPARISONS[relation](size, 0)
        return self._known.decide(fact)

    def learn(self, fact: Fact) -> bool:
        """Add a fact. If it cannot hold, add nothing and return False."""
        decided = self.decide(fact)
        if decided is not None:
            return decided
        mark = self._known.mark()
        try:
            self._known.learn(*fact)
        except knowledge.ContradictionError:
            self._known.rewind(mark)
            return False
        self.facts.append(fact)
        self.stamp = self._after(self.stamp, fact)
        self._shapes = {}
        return True

    def _after(self, stamp: int, news: object) -> int:
        return self._stamps.setdefault((stamp, news), len(self._stamps) + 1)

    def implies(self, given: Fact, then: Fact) -> bool:
        key = self.stamp, given, then
        if key not in self._implications:
            with self.trial():
                self._implications[key] = not self.learn(given) or self.decide(then) is True
        return self._implications[key]

    def witness(self, sizes: Shape, held_in: tuple[int, int] | None = None) -> None:
        """Note that there is a tensor of these sizes; or one number, in a type of this range."""
        if (key := (sizes, held_in)) not in self._witnesses and numbers(sizes) is None:
            self._witnesses[key], self.epoch = None, self._after(self.epoch, key)
            self._unindexed.append(key)

    def heard_since(self, epoch: int, inquiries: int) -> int | None:
        """The epoch that an answer rests on, given both as they were before it. None for any."""
        return epoch if self.inquiries > inquiries else None

    def has_witnesses(self, epoch: int | None) -> bool:
        """Whether an answer that rests on this epoch may be given again, which hears them too."""
        if epoch is None:
            return True
        self.inquiries += 1
        return epoch == self.epoch

    @cached_property
    def _index(self) -> ceilings.WitnessIndex:
        return ceilings.WitnessIndex()

    def finite_bounds(self, dim: Dim) -> tuple[float, float]:
        """As `bounds`, but with all that the witnesses add."""
        if isinstance(dim, int):
            return dim, dim
        self.inquiries += 1
        self._index.add(self._unindexed)
        self._unindexed.clear()
        ranges = ceilings.Ceilings(self._known, self._index, self._witnesses)
        # A witness is found by its form, which facts may since have changed.
        lows, highs = zip(*map(ranges.of, {dim, self.simplify(dim)}))
        return max(lows), min(highs)

    @contextmanager
    def trial(self) -> Iterator[list[Fact]]:
        """Take back what is learned inside. Those facts are in the list afterwards."""
        count, stamp, shapes = len(self.facts), self.stamp, self._shapes
        mark = self._known.mark() if count else None
        witnesses, epoch = len(self._witnesses), self.epoch
        learned: list[Fact] = []
        try:
            yield learned
        finally:
            self.epoch = epoch
            while len(self._witnesses) > witnesses:
                self._witnesses.popitem()
            if len(self.facts) > count:
                learned += self.facts[count:]
                del self.facts[count:]
                self._known.rewind(mark)
                self.stamp, self._shapes = stamp, shapes
