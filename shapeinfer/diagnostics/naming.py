"""How sizes and values are named in reports."""

from __future__ import annotations

from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any

from shapeinfer.diagnostics.slots import shape_elements
from shapeinfer.domain import Abstract, Constant, Items, Maybe, Scalar, Tensor, Tuple, varies
from shapeinfer.ir import Function, Value
from shapeinfer.solver import Solution
from shapeinfer.symbolic import Dim, Fact, dims

if TYPE_CHECKING:
    from shapeinfer.symbolic.printing import Printer

# A symbol of another origin stands only for what we failed to find, and is shown as unknown.
_MEANINGFUL = ("data-dependent", "disagreement")


def _is_meaningful(dim: Dim) -> bool:
    origins = (symbol.origin for symbol in dims.symbols_in(dim) if symbol.name is None)
    return all(origin and origin.kind in _MEANINGFUL for origin in origins)


class SizeNames:
    """Symbols that no input gives are `u0`, `u1`... in the order of the values that have them."""

    def __init__(self, solution: Solution) -> None:
        self._solution = solution
        taken = {name for symbols in solution.symbols.values() for name in symbols}
        self._free = (name for n in count() if (name := f"u{n}") not in taken)
        self._texts: dict[Dim, str | None] = {}
        self.given: dict[Any, str] = {}

    def _name(self, symbol: Any) -> str:
        if not self.given:  # name them all at once, so that every report calls them the same
            shapes = (getattr(known, "shape", None) for known in self._solution.values.values())
            for size in dict.fromkeys(size for shape in shapes for size in shape or ()):
                if _is_meaningful(size):
                    for each in sorted(dims.symbols_in(size), key=lambda s: s.birth):
                        if each.name is None and each not in self.given:
                            self.given[each] = next(self._free)
        if symbol not in self.given:
            self.given[symbol] = next(self._free)
        return self.given[symbol]

    @cached_property
    def _printer(self) -> Printer:
        from shapeinfer.symbolic.printing import Printer

        return Printer(self._name)

    def size(self, dim: Dim) -> int | str | None:
        """A number, an expression, or None for unknown."""
        if isinstance(dim, int):
            return dim
        if dim not in self._texts:
            self._texts[dim] = self._printer.text(dim) if _is_meaningful(dim) else None
        return self._texts[dim]

    def text(self, dim: Dim) -> str:
        size = self.size(dim)
        return "?" if size is None else str(size)

    def fact(self, fact: Fact) -> str:
        return self._printer.relation(fact.size, fact.relation)

    def value(self, value: Abstract) -> str:
        """`f32[batch, 8]`, `int 3`, `[int 2, int n]`"""
        if isinstance(value, Tensor):
            return value.text(self.text)
        if isinstance(value, Scalar):
            number: Any = value.value
            if value.kind == "bool" and isinstance(number, int):
                return f"bool {str(bool(number)).lower()}"
            if value.kind in ("int", "bool") and dims.is_symbolic(number):
                number = None if number is varies() else self.size(number)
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
