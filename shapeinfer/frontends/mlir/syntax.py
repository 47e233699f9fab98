"""How an op's custom form is read and written, and what is kept of its text."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from shapeinfer.ir import Bounds, Family, Function, Module, Op, Region, SharedAttributes, Type
from shapeinfer.ir.user_code import guarded

# An op's text after its name. A region stands for itself, and is written with its braces.
Parts = str | list[str | Region]


class Syntax:
    """`read(parser, op)` fills in the op from what follows its name, and returns its result types.

    `write` is the reverse, and is only called for an op that is new or has changed.
    `finish` runs after an op is read in either form, custom or generic.
    The regions of an `isolated` op see no value from outside. A new op takes an `optional` form
    only in a function that has some custom form of its dialect: generic text stays generic.
    """

    def __init__(
        self,
        read: Callable[[Any, Op], Sequence[Type]],
        write: Callable[[Op], Parts],
        finish: Callable[[Any, Op], None] | None = None,
        *,
        isolated: bool = False,
        optional: bool = False,
    ) -> None:
        self.read = guarded(read, list | tuple, "a list of the op's result types")
        self.write = guarded(write, str | list, "a text, or a list of texts and regions")
        self.finish, self.isolated = finish and guarded(finish), isolated
        self.optional = optional

    def then(self, finish: Callable[[Any, Op], None]) -> Syntax:
        """The same form, with one more step after an op is read."""
        steps = [step for step in (self.finish, guarded(finish)) if step]

        def both(parser: Any, op: Op) -> None:
            for step in steps:
                step(parser, op)

        return Syntax(self.read, self.write, both, isolated=self.isolated, optional=self.optional)


class Dialects(Protocol):
    """What reading and writing ask of a registry."""

    def syntax_of(self, name: str) -> Syntax | None: ...

    def rule(self, op: Op) -> object | None: ...

    def family(self, name: str) -> Family | None: ...

    def type_reader(self, family: str) -> Callable[[Any, str], Type] | None: ...

    def bounds_reader(self, dialect: str) -> Callable[[str], Bounds | None] | None: ...

    def annotators(self) -> list[Callable[[Function], None]]: ...

    def linkers(self) -> list[Callable[[Module], None]]: ...

    def reads_like(self, other: object) -> bool: ...


class OpSource:
    """How an op is written. It holds no offset of the op's own, so that many ops can share it."""

    __slots__ = ("after", "attributes", "before", "extra", "location", "name", "syntax")

    def __init__(self, before: int, name: str, syntax: Syntax | None) -> None:
        self.before = before  # how much text leads up to the op: comments and indentation
        self.after = 0  # how much follows it: its location, and a comment
        self.location: tuple[int, int] | None = None  # a span, counted from the op's end
        self.name = name  # as written, such as `return` for `func.return`
        self.syntax = syntax
        self.attributes: dict[str, str] | None = None  # the entries of its `{...}`, as written
        self.extra: Any = None  # for the op's syntax

    def copy(self) -> OpSource:
        """One that may be changed, as may its dicts."""
        made = OpSource(self.before, self.name, self.syntax)
        made.after, made.location = self.after, self.location
        made.attributes = None if self.attributes is None else dict(self.attributes)
        made.extra = dict(self.extra) if isinstance(self.extra, dict) else self.extra
        return made

    def share(self) -> None:
        """From now on, only a copy can be changed."""
        if self.attributes is not None:
            self.attributes = SharedAttributes(self.attributes)
        if isinstance(self.extra, dict):
            self.extra = SharedAttributes(self.extra)
        self.__class__ = SharedSource


class SharedSource(OpSource):
    __slots__ = ()

    def __setattr__(self, name: str, value: object) -> None:
        raise TypeError("other ops share this source; give this one a copy")


def tail_of(op: Op) -> int:
    """Where the text ends that belongs to an op that was read."""
    offset: int = op.start + op.length + op.source.after
    return offset


def location_of(op: Op, text: str) -> str:
    """What follows the word `loc`, or nothing."""
    start, end = (op.source and op.source.location) or (0, 0)
    return text[op.end + start : op.end + end]


class BlockSource:
    """`start` to `end` is the label with its arguments, if the block has one."""

    __slots__ = ("end", "lead", "ops", "start", "suffixes")

    def __init__(self, lead: int, start: int, end: int) -> None:
        self.lead, self.start, self.end = lead, start, end
        self.ops: list[Op] = []  # as they were read
        self.suffixes: dict[str, str] = {}  # what follows each argument's type


class RegionSource:
    """`start` and `end` include the braces. `rest` is where the last block ends."""

    __slots__ = ("end", "rest", "start")

    def __init__(self, start: int, rest: int, end: int) -> None:
        self.start, self.rest, self.end = start, rest, end
