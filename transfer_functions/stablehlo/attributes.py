"""Attributes in each of their spellings."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from shapeinfer.dialects import ir
from shapeinfer.rules import Context, Tensor

_INTEGER = re.compile(r"(?<!\w)-?\d+")
_FIELD = re.compile(r"(\w+)\s*=\s*(\[[^\]]*\]|-?\d+)")
_LAST_WORD = re.compile(r"(\w+)\W*$")


def integers_in(attribute: Any) -> tuple[int, ...] | None:
    """Of `array<i64: 1, 2>`, `[[1, 2]]` or the older `dense<[1, 2]>`, in one flat tuple."""
    if isinstance(attribute, ir.Literal):
        attribute = Tensor.from_literal(attribute).elements
    if not isinstance(attribute, list | tuple):
        return None
    flat = [n for each in attribute for n in (each if isinstance(each, list) else [each])]
    return tuple(flat) if all(isinstance(each, int) for each in flat) else None


def integers(cx: Context, name: str, default: tuple[int, ...] | None = None) -> tuple[int, ...]:
    """The op's attribute of this name."""
    found = integers_in(cx.attrs[name]) if name in cx.attrs else default
    if found is None:
        cx.give_up(f"`{name}` is missing, or is not a list of integers")
    return found


def word(attribute: Any) -> str:
    """The case of an enumeration: `GE` of `#stablehlo<comparison_direction GE>`."""
    found = _LAST_WORD.search(attribute.text) if isinstance(attribute, ir.Raw) else None
    return found[1] if found else ""


@lru_cache(1024)
def fields_in(text: str) -> Mapping[str, tuple[int, ...]]:
    """Of `#stablehlo.gather<offset_dims = [1], index_vector_dim = 2>`. An empty one is left out."""
    pairs = _FIELD.findall(text)
    return {name: tuple(map(int, _INTEGER.findall(value))) for name, value in pairs}


def fields(attribute: ir.Raw, names: str) -> list[tuple[int, ...]]:
    found = fields_in(attribute.text)
    return [found.get(name, ()) for name in names.split()]
