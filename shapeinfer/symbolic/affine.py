"""Sizes as the expressions of MLIR's affine maps."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

from shapeinfer.symbolic import ranges
from shapeinfer.symbolic.nodes import Atom, Dim, FloorDiv, Mod, Symbol, terms_of


def expression(dim: Dim, symbols: Sequence[Symbol]) -> Any:
    """An `ir.AffineMap`'s result over these symbols, or None if the size has a choice in it."""
    total = None
    for term, factor in sorted(terms_of(dim).items(), key=lambda item: item[1] < 0):
        parts = [_atom(part, symbols) for part in term]
        if None in parts:
            return None
        number = factor if total is None else abs(factor)
        if number != 1 or not parts:
            parts.append(number)
        product = reduce(lambda a, b: ("*", a, b), parts)
        total = product if total is None else ("+" if factor > 0 else "-", total, product)
    return 0 if total is None else total


def _atom(part: Atom, symbols: Sequence[Symbol]) -> Any:
    if isinstance(part, Symbol):
        return "s", symbols.index(part)
    if not isinstance(part, FloorDiv | Mod):
        return None
    top, bottom = part.operands
    sides = expression(top, symbols), expression(bottom, symbols)
    if None in sides or ranges.FREE.of(bottom)[0] < 0:
        return None
    return "floordiv" if isinstance(part, FloorDiv) else "mod", *sides
