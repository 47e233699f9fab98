"""Finds layers that repeat, and cuts into parts what is still too long to draw."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence, Set
from itertools import accumulate, groupby, pairwise
from math import ceil
from operator import eq
from typing import NamedTuple

from shapeinfer.ir import Op
from shapeinfer.report.page.clutter import without_clutter
from shapeinfer.report.page.nodes import Links, Node

READABLE = 30  # ops in a row, among which no repeats are looked for
LEAST_OPS, LEAST_SCOPES = 16, 3  # that a stack stands for
MOST_NODES, PART = 130, 50  # side by side in a group; and in each part of one that has more
PERIODS = 24  # that are tried
_NUMBER = re.compile(r"\d+")


class Run(NamedTuple):
    """From `start` to `end`, each node is like the one that is `period` before it."""

    start: int
    end: int
    period: int

    @property
    def repeats(self) -> int:
        return (self.end - self.start) // self.period


class Repeats:
    def __init__(
        self, links: Links, likeness: Callable[[Node], Hashable], aside: Set[Op | None]
    ) -> None:
        self._links, self._likeness, self._aside = links, likeness, aside

    def arranged(self, nodes: list[Node]) -> list[Node]:
        for node in nodes:
            if node.role == "scope":
                node.children = self.arranged(node.children)
                if len(node.children) == 1 and (only := node.children[0]).role == "stack":
                    node.role, node.title = "stack", f"{node.title}/{only.title}"
                    node.children, node.repeats = only.children, only.repeats
        tidy = without_clutter(self._stacked(nodes), self._links, self._aside)
        for node in tidy:
            if node.role == "part":
                node.children = self._in_parts(node.children)
        return self._in_parts(tidy)

    def _key(self, node: Node) -> Hashable:
        if node.role == "op":
            return self._likeness(node)
        if not node.children:
            return node
        return _NUMBER.sub("*", node.title), self._key(node.children[-1])

    def _stacked(self, nodes: list[Node]) -> list[Node]:
        numbers: dict[Hashable, int] = {}
        keys = [numbers.setdefault(self._key(node), len(numbers)) for node in nodes]
        runs = [run for run in _runs(keys) if _is_worth_it(run, nodes)]
        if not runs:
            return nodes
        crossings, taken = self._crossings(nodes), [False] * len(nodes)
        stacks: dict[int, tuple[int, Node]] = {}
        for run in sorted(runs, key=lambda run: -(run.repeats - 1) * run.period):
            length = run.repeats * run.period
            starts = range(run.start, run.end - length + 1)
            free = [at for at in starts if not any(taken[at : at + length])]
            if free:  # a layer starts where the fewest values pass
                start = min(free, key=lambda at: crossings[at + run.period])
                taken[start : start + length] = [True] * length
                stacks[start] = length, self._stack(nodes[start : start + length], run.period)
        found = list(nodes)
        for start, (length, stack) in sorted(stacks.items(), reverse=True):
            found[start : start + length] = [stack]
        return found

    def _stack(self, nodes: list[Node], period: int) -> Node:
        if period == 1:
            layers, title = nodes, _pattern([node.title for node in nodes])
        else:
            blocks = (nodes[at : at + period] for at in range(0, len(nodes), period))
            title, layers = "repeated block", [
                Node("part", f"block {number}", children=self._in_parts(self._stacked(block)))
                for number, block in enumerate(blocks, 1)
            ]  # fmt: skip
        return Node("stack", title, children=self._in_parts(layers), repeats=len(layers))

    def _crossings(self, nodes: Sequence[Node]) -> list[int]:
        """For each position, how many nodes before it are used from there on."""
        last = dict(sorted(self._links.among(nodes)))
        changes = [0] * (len(nodes) + 1)
        for maker, user in last.items():
            changes[maker + 1] += 1
            changes[max(maker, user) + 1] -= 1
        return list(accumulate(changes))

    def _in_parts(self, nodes: list[Node]) -> list[Node]:
        if len(nodes) <= MOST_NODES:
            return nodes
        inputs, outputs = ([n for n in nodes if n.role == role] for role in ("input", "output"))
        if 0 < len(inputs) + len(outputs) <= PART:
            rest = [node for node in nodes if node.role not in ("input", "output")]
            return [*inputs, *self._in_parts(rest), *outputs]
        size, crossings, cuts = max(PART, ceil(len(nodes) / PART)), self._crossings(nodes), [0]
        while (aim := cuts[-1] + size) + size // 2 < len(nodes):
            near = range(aim - size // 3, aim + size // 3)
            cuts.append(min(near, key=lambda at: (crossings[at], abs(at - aim))))
        return [
            Node("part", f"part {number}", children=self._in_parts(nodes[start:end]))
            for number, (start, end) in enumerate(pairwise([*cuts, len(nodes)]), 1)
        ]


def _is_worth_it(run: Run, nodes: Sequence[Node]) -> bool:
    if run.period == 1 and nodes[run.start].role == "scope":
        return run.repeats >= LEAST_SCOPES
    return len(nodes) > READABLE and run.repeats * run.period >= LEAST_OPS


def _runs(keys: Sequence[int]) -> Iterator[Run]:
    """Those of two repeats or more. Likely periods are the distances between equal stretches."""
    distances = Counter({1: len(keys)})
    for width in (1, 4, 16):
        last: dict[tuple[int, ...], int] = {}
        for at in range(len(keys) - width + 1):
            stretch = tuple(keys[at : at + width])
            if stretch in last:
                distances[at - last[stretch]] += 1
            last[stretch] = at
    for period, _ in distances.most_common(PERIODS):
        at = 0
        for is_alike, flags in groupby(map(eq, keys, keys[period:])):
            length = len(list(flags))
            if is_alike and length >= period:
                yield Run(at, at + length + period, period)
            at += length


def _pattern(titles: Sequence[str]) -> str:
    """The first, with a star for each number in which they differ."""
    columns = zip(*map(_NUMBER.findall, titles))
    return _NUMBER.sub(lambda found: found[0] if len(set(next(columns))) == 1 else "*", titles[0])
