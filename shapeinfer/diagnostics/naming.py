"""How sizes and values are named in reports."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any

from shapeinfer.diagnostics.slots import shape_elements
from shapeinfer.domain import Abstract, Constant, Items, Maybe, Scalar, Tensor, Tuple
from shapeinfer.ir import Function, Value
from shapeinfer.solver import Solution
from shapeinfer.symbolic import Dim, Fact, dims
from shapeinfer.symbolic.clauses import unknowns_of

if TYPE_CHECKING:
    from shapeinfer.symbolic.glossary import Glossary
    from shapeinfer.symbolic.printing import Printer

# A symbol of another origin stands only for what we failed to find, and is shown as unknown.
_MEANINGFUL = ("data-dependent", "disagreement")
_WORD = re.compile(r"(?<![%\w])\w+")


def _is_meaningful(symbol: Any) -> bool:
    return bool(symbol.origin and symbol.origin.kind in _MEANINGFUL)


class SizeNames:
    """Symbols that no input gives are `u0`, `u1`..., and sizes too long to read `d0`, `d1`...

    Each kind is named all at once, in the order of the values, so that all reports agree.
    """

    def __init__(self, solution: Solution) -> None:
        self._solution = solution
        self._taken = {name for symbols in solution.symbols.values() for name in symbols}
        self._free = (name for n in count() if (name := f"u{n}") not in self._taken)
        self._texts: dict[Dim, int | str | None] = {}
        self._unnamed: dict[Any, str] = {}
        self._all_written = False
        self.shorten: Callable[[Dim], Dim] = lambda size: size  # applied to each that is written

    @cached_property
    def _sizes(self) -> list[Any]:
        """The symbolic sizes of all tensors, but for those that are shown as unknown."""
        shapes = (getattr(known, "shape", None) for known in self._solution.values.values())
        sizes = dict.fromkeys(size for shape in shapes for size in shape or ())
        symbolic: list[Any] = [size for size in sizes if not isinstance(size, int)]
        return [size for size in symbolic if self._glossary.can_write(size)]

    def _name(self, symbol: Any) -> str:
        if not self._unnamed:
            for size in self._sizes:
                for each in sorted(dims.symbols_in(size), key=lambda s: s.birth):
                    if each.name is None and _is_meaningful(each) and each not in self._unnamed:
                        self._unnamed[each] = next(self._free)
        if symbol not in self._unnamed:
            self._unnamed[symbol] = next(self._free)
        return self._unnamed[symbol]

    @cached_property
    def _glossary(self) -> Glossary:
        return dims.glossary(self._name, _is_meaningful, self._taken)

    @cached_property
    def _printer(self) -> Printer:
        from shapeinfer.symbolic.printing import Printer

        return Printer.in_full(self._name)

    def _write_all(self) -> None:
        if not self._all_written:
            self._all_written = True
            for size in self._sizes:
                self.size(size)

    @property
    def definitions(self) -> dict[str, str]:
        """What `d0`, `d1`... stand for. Read it last: what else is shown may add to it."""
        self._write_all()
        return dict(self._glossary.definitions) if "_glossary" in vars(self) else {}

    def definitions_for(self, text: str) -> dict[str, str]:
        """Those of the names in the text, and of the names in those."""
        if "_glossary" not in vars(self):
            return {}
        wanted, found = set(_WORD.findall(text)), {}
        for name, definition in reversed(self._glossary.definitions.items()):
            if name in wanted:
                found[name] = definition
                wanted.update(_WORD.findall(definition))
        return dict(reversed(found.items()))

    def size(self, dim: Dim) -> int | str | None:
        """A number, an expression, or None for unknown."""
        if isinstance(dim, int):
            return dim
        if dim not in self._texts:
            self._texts[dim] = self._written(self.shorten(dim))
        return self._texts[dim]

    def _written(self, dim: Dim) -> int | str | None:
        if isinstance(dim, int):
            return dim
        if not self._glossary.can_write(dim):
            return None
        if self._glossary.needs_names(dim):
            self._write_all()
        return self._glossary.text(dim)

    def spelled_out(self, dim: Dim) -> int | str:
        """However long it is, with no name that needs a definition."""
        return dim if isinstance(dim, int) else self._printer.text(dim)

    def bounds(self, sizes: Iterable[Dim] | None = None) -> dict[str, dict[str, int | str | None]]:
        """What is known of `u0`, `u1`...: of those in these sizes, or else in any tensor's."""
        symbols = {
            s for size in (self._sizes if sizes is None else sizes) for s in unknowns_of(size)
        }
        found: dict[str, dict[str, int | str | None]] = {}
        for each in sorted(symbols, key=lambda s: s.birth):
            if each.name is None and _is_meaningful(each):
                low, high = (n if isinstance(n, int) else None for n in (each.low, each.high))
                most = high if each.at_most is None else self.size(each.at_most) or high
                if most is not None or low:
                    found[self._name(each)] = {"min": low, "max": most}
        return found

    @property
    def given(self) -> Mapping[Any, str]:
        """The names of the symbols and long sizes that have been shown."""
        return ChainMap(self._unnamed, self._glossary.names)

    def text(self, dim: Dim) -> str:
        size = self.size(dim)
        return "?" if size is None else str(size)

    def fact(self, fact: Fact) -> str:
        """In full, so that it can be evaluated, or given to `--assume`."""
        return self._printer.relation(fact.size, fact.relation)

    def clause(self, facts: Iterable[Fact]) -> str:
        return self._printer.clause(facts)

    def value(self, value: Abstract) -> str:
        """`f32[batch, 8]`, `int 3`, `[int 2, int n]`"""
        if isinstance(value, Tensor):
            return value.text(self.text)
        if isinstance(value, Scalar):
            number: Any = value.value
            if value.kind == "bool" and isinstance(number, int):
                return f"bool {str(bool(number)).lower()}"
            if value.kind in ("int", "bool") and dims.is_symbolic(number):
                number = None if number is Items.varies() else self.size(number)
            elif any(symbol.name is None for symbol in dims.symbols_in(number)):
                number = None  # a float that is made of sizes which may have no name
            return value.kind if number is None else f"{value.kind} {number}"
        if isinstance(value, Items) and value.element:
            return f"list of {self.text(value.length)} {self.value(value.element)}"
        if isinstance(value, Items | Tuple):
            items = value.items or ()
            shown = ", ".join([*map(self.value, items[:8]), *["..."] * (len(items) > 8)])
            return f"[{shown}]" if isinstance(value, Items) else f"({shown})"
        if isinstance(value, Maybe):
            return f"{self.value(value.value)} or None"
        return repr(value.value) if isinstance(value, Constant) else "?"

    def in_full(self, value: Abstract) -> str:
        """With the elements of what may be a shape: `i64[2] = [batch, 8]`."""
        text = self.value(value)
        if isinstance(value, Tensor) and value.data and not value.data.unknown:
            if shown := ", ".join(map(self.text, shape_elements(value) or ())):
                return f"{text} = [{shown}]" if value.rank else f"{text} = {shown}"
        return text


def named_values(function: Function) -> dict[str, Value]:
    """Regions side by side may use one name. The outermost has it; the others add `@2`, `@3`..."""
    assert function.body
    values = [value for value in function.body.values() if value.name]
    entry = function.body.blocks[0]
    holders = {value.name: value for op in entry.ops for value in op.results}
    named: dict[str, Value] = {}
    repeats: dict[str, int] = {}
    for value in values:
        if holders.setdefault(value.name, value) is value:
            named[value.name] = value
        else:
            repeats[value.name] = repeats.get(value.name, 1) + 1
            named[f"{value.name}@{repeats[value.name]}"] = value
    return named
