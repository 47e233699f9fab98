"""The names that a .onnx model gives its dynamic sizes.

onnxruntime gives two values one buffer if their sizes have the same names. So a name belongs to
one size as it is proved. Another size that has the same expression in ordinary runs is `batch #2`.
"""

import re
from collections.abc import Iterable
from itertools import count
from typing import Any

from shapeinfer.protobuf import respelled
from shapeinfer.rules import Dim, dims

# A symbol of another origin stands only for what we failed to find, and gets no name.
WORTH_A_NAME = ("data-dependent", "disagreement")
LONGEST = 300  # characters; a longer expression gets a plain name


class SizeNames:
    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = {word for name in taken for word in re.findall(r"\w+", name)}
        self._numbers = count()
        self._spellings: dict[Any, Dim] = {}  # for symbols without a name
        self._texts: dict[Dim, str | None] = {}  # of sizes as they are in ordinary runs
        self._names: dict[Dim, str] = {}  # of sizes as they are proved
        self._bearers: dict[str, int] = {}  # how many of those have each text
        self._own: dict[str, str] = {}  # the inputs' names, by our identifiers for them
        self._stated: set[Any] = set()  # the symbols that the inputs speak of

    def keep(self, proved: Dim, ordinary: Dim, name: str) -> None:
        """An input's name stays, as it was written."""
        self._texts.setdefault(ordinary, name)
        self._stated |= dims.symbols_in(proved) | dims.symbols_in(ordinary)
        if ordinary in dims.symbols_in(ordinary):
            self._own.setdefault(str(ordinary), name)
        if proved != ordinary and proved in dims.symbols_in(proved):  # a name on a second axis
            self._spellings[proved] = dims.symbol(str(ordinary))
        if name not in self._bearers and proved not in self._names:
            self._names[proved], self._bearers[name] = name, 1

    def adopt(self, ordinary: Dim, name: str) -> None:
        """A size that no input gives takes the name that an output has for it."""
        is_nameless = ordinary in dims.symbols_in(ordinary) and not getattr(ordinary, "name", None)
        is_new = name not in self._bearers and name not in map(str, self._spellings.values())
        if is_nameless and is_new and name.isidentifier() and ordinary not in self._spellings:
            self._spellings[ordinary] = dims.symbol(name)
            self._taken.add(name)

    def text(self, size: Dim) -> str | None:
        if isinstance(size, int):
            return None
        if size not in self._texts:
            self._texts[size] = None
            if all(each in self._spellings or is_nameable(each) for each in size.symbols):
                for each in sorted(size.symbols, key=lambda symbol: symbol.birth):
                    if not each.name and each not in self._spellings:
                        self._spellings[each] = dims.symbol(self._free_name(), each.low)
                # Whoever evaluates a name in plain quotes would get a string, and no error.
                text = respelled(str(dims.substitute(size, self._spellings)), self._own, "`'")
                dangles = any(each.name and each not in self._stated for each in size.symbols)
                self._texts[size] = self._free_name() if dangles or len(text) > LONGEST else text
        return self._texts[size]

    def _free_name(self) -> str:
        return next(name for n in self._numbers if (name := f"u{n}") not in self._taken)

    def name(self, proved: Dim, ordinary: Dim, stated: object) -> str | None:
        """Where we know nothing, the name that the file has `stated` stays, if it is free."""
        if proved not in self._names:
            text = self.text(ordinary)
            if text is None and isinstance(stated, str) and stated not in self._bearers:
                text = stated
            if text is None:
                return None
            name, self._bearers[text] = text, self._bearers.get(text, 0) + 1
            if self._bearers[text] > 1:
                while (name := f"{text} #{self._bearers[text]}") in self._bearers:
                    self._bearers[text] += 1
                self._bearers[name] = 1
            self._names[proved] = name
        return self._names[proved]


def is_nameable(size: Dim) -> bool:
    return all(symbol.name or _is_worth_a_name(symbol) for symbol in dims.symbols_in(size))


def _is_worth_a_name(symbol: Any) -> bool:
    return bool(symbol.origin and symbol.origin.kind in WORTH_A_NAME)
