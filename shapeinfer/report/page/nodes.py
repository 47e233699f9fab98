"""What the graph is made of: ops, inputs and outputs, and the groups that hold them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from shapeinfer.ir import Op, Value

Drawn = Literal["op", "input", "output"]
# A `pack` only puts tensors in a list, and a `check` gives nothing back.
Folded = Literal["weight", "size", "literal", "pack", "check"]
# A `stack` holds layers that are alike. A `part` is a piece of what is too long to draw.
Group = Literal["function", "scope", "stack", "part"]
Role = Drawn | Folded | Group


@dataclass(eq=False)
class Node:
    """An op with regions has children too."""

    role: Role
    title: str = ""
    op: Op | None = None
    operands: Sequence[Value] = ()
    results: Sequence[Value] = ()
    children: list[Node] = field(default_factory=list)
    host: Node | None = None  # the drawn node that it is folded into, or stands beside
    repeats: int = 0  # of a stack

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()

    def needs(self) -> Iterator[Value]:
        """The values that it, or anything in it, uses."""
        return (value for node in self.walk() for value in node.operands)


class Links:
    """Which nodes use what others make. A pack is looked through, and other folds are left out."""

    def __init__(self) -> None:
        self.packed: dict[Value, Sequence[Value]] = {}

    def among(self, nodes: Sequence[Node]) -> set[tuple[int, int]]:
        """Pairs of positions: a maker, and a user."""
        makers = {
            value: at
            for at, node in enumerate(nodes)
            for each in node.walk()
            for value in each.results
        }
        return {
            (makers[value], at)
            for at, node in enumerate(nodes)
            for needed in node.needs()
            for value in self.packed.get(needed, [needed])
            if makers.get(value, at) != at
        }
