"""Functions, and the modules in which they can call one another."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from shapeinfer.ir.attributes import Literal
from shapeinfer.ir.ops import Block, Op, Region, Trust, Value
from shapeinfer.ir.types import Family, TensorType, Type
from shapeinfer.ir.uses import Uses


@dataclass(eq=False)
class Function:
    name: str
    op: Op
    result_types: list[Type]
    public: bool = True
    result_trust: Trust = "promise"
    # What the file says of arguments apart from their types: bounds, and names for their sizes.
    # An argument of another type, such as a handle, is described as a tensor if it has an entry.
    bounds: dict[Value, list[TensorType]] = field(default_factory=dict)
    symbol_ranges: dict[str, tuple[int | None, int | None]] = field(default_factory=dict)
    # Names of the arguments' dynamic axes that nothing checks. No fold or conflict rests on one.
    labels: dict[Value, dict[int, str]] = field(default_factory=dict)
    host: Family | None = None  # the dialect that is asked first for a constant, or a builtin cast
    can_be_entry: bool = True  # or else no user calls it, even if nothing in the file does
    defaults: dict[Value, Literal] = field(default_factory=dict)  # that arguments have
    # The only ops that end a run which does not meet their requirements, unless all do. Past any
    # other it goes on with wrong elements, so what that needs is a constraint, but no fact.
    enforced: frozenset[str] | None = None
    # What only carries sizes, and goes once `refine` has no use for it: arguments; the function.
    size_arguments: set[Value] = field(default_factory=set)
    is_disposable: bool = False

    def enforces(self, op: Op) -> bool:
        return self.enforced is None or op.name in self.enforced

    @property
    def body(self) -> Region | None:
        """None in a declaration."""
        return self.op.regions[0] if self.op.regions and self.op.regions[0].blocks else None

    @property
    def args(self) -> list[Value]:
        return self.body.blocks[0].args if self.body else []

    @cached_property
    def uses(self) -> Uses:
        """Made when it is first asked for: solving straight code needs none."""
        assert self.body
        return Uses(self.body)


@dataclass(eq=False)
class Module:
    """The functions that can call one another, and the ops that stand beside them."""

    body: Block
    functions: dict[str, Function] = field(default_factory=dict)
    # Symbols that the file names from another module, or inside an attribute that is only text.
    mentioned: set[str] = field(default_factory=set)
    chunk: int = 0  # the modules of one chunk are one program, as one dump in a log is

    def walk(self) -> Iterator[Op]:
        yield from self.body.walk()
        for function in self.functions.values():
            if function.body:
                yield from function.body.walk()
