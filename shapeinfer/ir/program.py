"""A whole file, whatever its format."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, BinaryIO

from shapeinfer.ir.dtypes import DType
from shapeinfer.ir.functions import Function, Module
from shapeinfer.ir.ops import Op, Value
from shapeinfer.ir.problems import Diagnostic, InputError, Location, Refusal
from shapeinfer.ir.saving import output

if TYPE_CHECKING:
    import networkx as nx
    from onnx import ModelProto

FEW_NAMES = 6  # that a message may list


class Program(ABC):
    """What `shapeinfer.load` returns. Each frontend has a subclass."""

    format: str
    value_prefix = ""  # what the name of a value starts with
    has_casts = False  # whether its types are checked, or else are only annotations
    names_its_values = False  # whether it speaks of them outside its ops, so that they must stay
    mode = 0o666  # of a new file that it is saved to, less the umask

    def __init__(self, name: str) -> None:
        self.name = name
        self.modules: list[Module] = []
        self.reading_problems: list[Diagnostic] = []
        self.diagnostics: list[Any] = []  # the findings of the `refine` that has made it
        # What a format counts of a file, such as its nodes: as it was last written.
        self.written_counts: dict[str, int] = {}

    def __repr__(self) -> str:
        return f"<{self.format} program {self.name!r}>"

    @abstractmethod
    def write(self, stream: BinaryIO) -> None:
        """Write the program in the format that it came in."""

    @abstractmethod
    def copy(self) -> Program:
        """A program like this one that shares nothing with it that can change."""

    def read_with(self, dialects: Any) -> Program:
        """The program as these dialects would have read it: itself, unless they add a syntax."""
        return self

    @abstractmethod
    def locate(self, op: Op) -> Location:
        """Where the op stands in the user's file."""

    def modules_around(self, op: Op) -> tuple[str, ...] | None:
        """The model's modules that the op came from, outermost first, if the file records them."""
        return None

    def read_counts(self) -> dict[str, int]:
        """As `written_counts`, of the file that the program was read from."""
        return {}

    def refusals(self, dtype_of: Callable[[Value], DType | None]) -> Iterator[Refusal]:
        """The ops that the format's own rules forbid."""
        return iter(())

    def signature_changed(self, function: Function) -> None:  # noqa: B027
        """Called when the types of a function's arguments or results have been changed."""

    def drop_argument(self, function: Function, arg: Value) -> None:
        """Take an unused argument out of a function. Whoever calls this answers for the callers."""
        function.args.remove(arg)

    def rename(self, op: Op, name: str) -> None:
        """Make the op another that is spelled the same way."""
        op.name, op.edited = name, True

    def write_as_itself(self, op: Op) -> None:
        """Write the op in its own form from now on, and not as the op that has stood for it."""
        op.written_as, op.edited = None, True

    def functions(self) -> Iterator[tuple[str, Function]]:
        """Each function with a body. A name that comes again, as in a log, gets `#2`, `#3`..."""
        seen: dict[str, int] = {}
        for module in self.modules:
            for name, function in module.functions.items():
                if function.body:
                    seen[name] = count = seen.get(name, 0) + 1
                    yield name if count == 1 else f"{name}#{count}", function

    def function(self, name: str | None = None) -> Function:
        """The function of this name; by default `main`, or else the first public one."""
        functions = dict(self.functions())
        if name is None:
            ranked = sorted(functions.values(), key=lambda f: (f.name != "main", not f.public))
            if not ranked:
                raise InputError("the program has no function with a body", file=self.name)
            return ranked[0]
        if name.removeprefix("@") not in functions:
            raise InputError(no_such("function", name, list(functions)), file=self.name)
        return functions[name.removeprefix("@")]

    def graph(self, function: str | None = None) -> nx.DiGraph[Any]:
        """A function's SSA graph: edges run from values to ops, and from ops to their results."""
        return self.function(function).uses.graph.copy()

    def to_model(self) -> ModelProto:
        """An ONNX program as a new `onnx.ModelProto`."""
        raise InputError("only an ONNX program has a model; `str` gives MLIR", file=self.name)

    def save(self, path: str | os.PathLike[str]) -> list[Diagnostic]:
        """Write the program to a file, and return the warnings that this gave rise to.

        A failure leaves whatever was there as it was.
        """
        with output(path, self.mode) as stream:
            self.write(stream)
        return []


def no_such(what: str, name: str, known: list[str]) -> str:
    """Say that a name is not in the program, and which one comes nearest or which there are."""
    from difflib import get_close_matches

    names = list(dict.fromkeys(known))
    if len(names) <= FEW_NAMES and not get_close_matches(name, names, n=1, cutoff=0.5):
        there_are = ", ".join(f"`{each}`" for each in names)
        return f"there is no {what} `{name}`" + (f", only {there_are}" if names else "")
    [nearest] = get_close_matches(name, names, n=1, cutoff=0)
    return f"there is no {what} `{name}`; did you mean `{nearest}`?"
