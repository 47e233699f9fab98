"""Where symbols are made, with the algorithms that all sizes built from them call."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from shapeinfer.lazy import LazyModule
from shapeinfer.symbolic import algebra, nodes, ranges
from shapeinfer.symbolic.nodes import Bound, Size, Symbol

if TYPE_CHECKING:
    from shapeinfer.symbolic import pickling, printing, stock_form, trees
else:
    pickling, printing, stock_form, trees = (
        LazyModule(f"shapeinfer.symbolic.{name}")
        for name in ("pickling", "printing", "stock_form", "trees")
    )


class SizeOperations:
    """The `Operations` of every size."""

    floor_div = staticmethod(algebra.floor_div)
    modulo = staticmethod(algebra.modulo)
    ramp = staticmethod(algebra.ramp)
    bounds_of_definition = staticmethod(ranges.of_definition)

    def text(self, size: Size) -> str:
        return printing.text(size)

    def reduced_for_pickle(self, size: Size) -> tuple[Any, ...]:
        return pickling.restored, (pickling.flattened(size), self)

    def stock_form(self, size: Size, *, by_name: bool) -> Any:
        return stock_form.to_sympy(size) if by_name else stock_form.with_own_symbols(size)

    def arguments(self, size: Size) -> tuple[Any, ...]:
        return trees.arguments(size)

    def with_arguments(self, size: Size, arguments: tuple[Any, ...]) -> Any:
        return trees.with_arguments(size, arguments)

    def substituted(self, size: Size, changes: Any, *, simultaneous: bool) -> Any:
        return trees.substituted(size, changes, simultaneous=simultaneous)


_OPERATIONS = SizeOperations()


def symbol(name: str | None, low: Bound, high: Bound, origin: object) -> Symbol:
    return nodes.symbol(_OPERATIONS, name, low, high, origin)


def placeholder(role: str) -> Symbol:
    return nodes.placeholder(_OPERATIONS, role)
