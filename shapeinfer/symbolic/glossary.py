"""Sizes as texts of bounded length. What is too long to read gets a name, and one definition."""

from __future__ import annotations

from collections.abc import Callable, Container
from itertools import count

from shapeinfer import limits
from shapeinfer.symbolic.nodes import Size, Symbol, abbreviations_in
from shapeinfer.symbolic.printing import Printer


class Glossary:
    """Writes the sizes of one report or file. Two sizes get one text only if they are equal.

    `name_of` names the symbols that no input gives, and `can_name` says which of those may be
    shown at all. Long sizes are called `d0`, `d1`..., but for the names that are `taken`.
    """

    def __init__(
        self,
        name_of: Callable[[Symbol], str],
        can_name: Callable[[Symbol], bool],
        taken: Container[str] = (),
    ) -> None:
        self.names: dict[Size, str] = {}
        self.definitions: dict[str, str] = {}  # each uses only those before it
        self._can_name = can_name
        self._free = (name for n in count() if (name := f"d{n}") not in taken)
        self._printer = Printer(name_of)
        self._can_define: dict[Size, bool] = {}

    def can_write(self, size: Size) -> bool:
        for each in abbreviations_in(size, self._can_define):
            assert each.definition is not None
            self._can_define[each] = all(map(self._can_show, each.definition.symbols))
        return all(map(self._can_show, size.symbols))

    def _can_show(self, symbol: Symbol) -> bool:
        if symbol.definition is not None:
            return self._can_define[symbol]
        return symbol.name is not None or self._can_name(symbol)

    def needs_names(self, size: Size) -> bool:
        if any(each.definition is not None for each in size.symbols):
            return True
        return self._is_too_long(size, self._printer.text(size))

    def _is_too_long(self, size: Size, text: str) -> bool:
        return len(text) > limits.SIZE_TEXT and not isinstance(size, Symbol)

    def text(self, size: Size) -> str:
        for each in abbreviations_in(size, self.names):
            assert each.definition is not None
            self._define(each, self._printer.text(each.definition))
        text = self._printer.text(size)
        return self._define(size, text) if self._is_too_long(size, text) else text

    def _define(self, size: Size, text: str) -> str:
        name = self.names[size] = next(self._free)
        self.definitions[name] = text
        self._printer.call(size, name)
        return name
