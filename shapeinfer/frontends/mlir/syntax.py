"""How an op's custom form is read and written, and what is kept of its text."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from shapeinfer.ir import Op, Region, Type

if TYPE_CHECKING:
    from shapeinfer.frontends.mlir.parser import Parser

# An op's text after its name. A region stands for itself, and is written with its braces.
Parts = str | list[str | Region]

# The module under `dialects` for each dialect. "" is for names without a dot.
_MODULES = {
    "": "builtin", "builtin": "builtin", "func": "builtin",
    "torch": "torch", "torch_c": "torch",
    "arith": "arith", "math": "arith", "index": "arith", "affine": "arith",
    "tensor": "tensor", "shape": "shape", "scf": "scf", "cf": "cf", "tosa": "tosa",
    "linalg": "linalg", "tm_tensor": "linalg",
}  # fmt: skip
# Where ops have gone by other names, which the module `legacy` knows.
_ONCE_OTHERWISE = ("", "std", "arith", "math", "memref", "tensor", "linalg")
_SYNTAX: dict[str, Syntax] = {}
_found: dict[str, Syntax | None] = {}


class Syntax:
    """`read` consumes what follows the op's name, fills in the op, and returns its result types.

    `write` is the reverse, and is only called for an op that is new or has changed.
    `finish` runs after an op is read in either form, custom or generic.
    """

    def __init__(
        self,
        read: Callable[[Parser, Op], Sequence[Type]],
        write: Callable[[Op], Parts],
        finish: Callable[[Parser, Op], None] | None = None,
    ) -> None:
        self.read, self.write, self.finish = read, write, finish

    def serves(self, *names: str) -> Syntax:
        """Use this syntax for these ops. A name may end in `.*`."""
        _SYNTAX.update(dict.fromkeys(names, self))
        return self


def syntax_of(name: str) -> Syntax | None:
    if name not in _found:
        dialect = name.partition(".")[0] if "." in name else ""
        if dialect in _MODULES:
            import_module(f"shapeinfer.frontends.mlir.dialects.{_MODULES[dialect]}")
        if name not in _SYNTAX and dialect in _ONCE_OTHERWISE:
            import_module("shapeinfer.frontends.mlir.dialects.legacy")
        parts = name.split(".")
        patterns = (".".join([*parts[:n], "*"]) for n in range(len(parts) - 1, 0, -1))
        _found[name] = next((_SYNTAX[key] for key in (name, *patterns) if key in _SYNTAX), None)
    return _found[name]


class OpSource:
    """An op's text is `lead` (comments, indentation), the op, its location, and `tail`."""

    __slots__ = ("attributes", "extra", "lead", "location", "name", "syntax", "tail")

    def __init__(self, lead: int, name: str, syntax: Syntax | None) -> None:
        self.lead, self.tail = lead, lead
        self.name = name  # as written: `return`, `torch.operator`
        self.syntax = syntax
        self.attributes: dict[str, str] | None = None  # the entries of its `{...}`, as written
        self.location = ""
        self.extra: Any = None  # for the op's syntax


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
