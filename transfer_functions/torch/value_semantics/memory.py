"""The model of aliasing: blocks of memory, each with a tree of the views that are certain."""

from __future__ import annotations

from dataclasses import dataclass, field
from math import inf
from typing import Literal, NamedTuple

from shapeinfer.dialects import ir
from shapeinfer.rules import Op, Value
from transfer_functions.torch.value_semantics.strides import Strides


@dataclass(eq=False)
class Memory:
    """What one tensor and its certain views hold, or all that a list or a tuple does.

    Times count the function's ops in program order.
    """

    value: Value  # the first to name it
    born: float
    nesting: int  # in how many branches and loops
    # From when on another `Memory` may be the same. One that is not new may be so from the start.
    shared_from: float = inf
    last_read: float = -inf
    writes: list[tuple[int, Op, Value]] = field(default_factory=list)  # when, by what, through what
    overlapping: Op | None = None  # an op that may have put one of its elements at two places
    returning: bool = False  # whether some op may have handed back one of its views as it was
    shows_layout: bool = False  # whether what some op does with it depends on its strides


@dataclass(eq=False)
class View:
    """A tensor. Without a parent it is the whole memory, and otherwise what `op` made of that."""

    memory: Memory
    type: ir.Type  # as a value
    strides: Strides = None
    parent: View | None = None
    op: Op | None = None
    one_way: Op | None = None  # an op on the way here through which nothing can be written back


class Use(NamedTuple):
    """An operand as it was written, and the tensor that it stands for at that op."""

    value: Value
    type: ir.Type
    view: View | None


@dataclass(eq=False)
class Nest:
    """A branch or a loop, and what it does to memory that is older than itself."""

    start: int
    end: int = 0
    touched: dict[Memory, None] = field(default_factory=dict)
    written: dict[Memory, None] = field(default_factory=dict)


Reason = Literal[
    "callers-argument", "may-alias", "one-way", "overlapping", "no-twin", "reshapes", "inspects",
    "own-source", "escapes", "comes-from", "argument", "returned",
]  # fmt: skip


class Obstacle(NamedTuple):
    """Why some memory must stay mutable. `value` is the name by which `op` knows it."""

    reason: Reason
    op: Op
    value: Value
    memory: Memory
    culprit: Op | None = None  # the op that made the tensor what it is
    other: Value | None = None  # the tensor that may see the write
