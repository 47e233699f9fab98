"""Sizes in pickles.

A size travels as a flat table of its parts, oldest first, so that its terms keep their order and a
long chain of definitions needs no recursion. A symbol travels without its origin, which leads to
the whole program, and with a key that makes it one symbol however often it arrives.
"""

from __future__ import annotations

import threading
from typing import Any
from uuid import uuid4
from weakref import WeakValueDictionary

from shapeinfer.symbolic import nodes
from shapeinfer.symbolic.expression import Operations
from shapeinfer.symbolic.nodes import Atom, Dim, Placeholder, Polynomial, Size, Symbol, by_age

Row = tuple[Any, ...]  # a kind of atom, and what it is made of
Spelled = list[tuple[list[int], int]]  # a sum, with the rows of its atoms

_travelled: WeakValueDictionary[object, Symbol] = WeakValueDictionary()
_lock = threading.Lock()


def flattened(size: Size) -> tuple[list[Row], Spelled]:
    rows = {part: row for row, part in enumerate(_atoms_within(size))}

    def spelled(dim: Dim) -> Spelled:
        return [([rows[part] for part in term], f) for term, f in nodes.terms_of(dim).items()]

    def row(part: Atom) -> Row:
        if isinstance(part, Placeholder):
            return Placeholder, part.key
        if not isinstance(part, Symbol):
            return type(part), *map(spelled, part.operands)
        definition = None if part.definition is None else spelled(part.definition)
        return Symbol, _key(part), part.name, part.low, part.high, definition

    return [row(part) for part in rows], spelled(size)


def _atoms_within(size: Size) -> list[Atom]:
    found: set[Atom] = set()
    pending: list[Dim | None] = [size]
    while pending:
        dim = pending.pop()
        if isinstance(dim, Polynomial):
            pending += nodes.atoms_of(dim)
        elif isinstance(dim, Atom) and dim not in found:
            found.add(dim)
            pending += [dim.definition] if isinstance(dim, Symbol) else dim.operands
    return sorted(found, key=by_age)


def _key(symbol: Symbol) -> object:
    with _lock:
        if symbol.key is None:
            symbol.key = uuid4().bytes
            _travelled[symbol.key] = symbol
    return symbol.key


def restored(table: tuple[list[Row], Spelled], operations: Operations) -> Dim:
    rows, whole = table
    parts: list[Atom] = []

    def size(spelled: Spelled) -> Any:
        terms = ((sorted((parts[row] for row in term), key=by_age), f) for term, f in spelled)
        return nodes.whole_sum({tuple(term): factor for term, factor in terms})

    for kind, *fields in rows:
        if kind is Placeholder:
            parts.append(nodes.placeholder(operations, *fields))
        elif kind is Symbol:
            key, name, low, high, definition = fields
            made = nodes.symbol(operations, name, low, high)
            made.key, made.definition = key, size(definition) if definition else None
            with _lock:
                parts.append(_travelled.setdefault(key, made))
        else:
            parts.append(nodes.whole_atom(kind, tuple(map(size, fields))))
    found: Dim = size(whole)
    return found
