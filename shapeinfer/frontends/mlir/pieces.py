"""The pieces of text from which ops are written."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping

from shapeinfer.frontends.mlir.attributes import spell_entry
from shapeinfer.frontends.mlir.types import spell, spell_all, spell_results
from shapeinfer.ir import Block, FunctionType, Op, Value

_INTEGER_ARRAY = re.compile(r"\w+\s*=\s*array<i(?:32|64)")


def names(values: Iterable[Value]) -> str:
    return ", ".join([value.name for value in values])


def types(values: Iterable[Value]) -> str:
    return spell_all([value.type for value in values])


def typed(values: Collection[Value]) -> str:
    """`%a, %b : A, B`, or nothing."""
    return f"{names(values)} : {types(values)}" if values else ""


def signature(op: Op) -> str:
    """`(A, B) -> C`"""
    return f"({types(op.operands)}) -> {spell_results(result.type for result in op.results)}"


def arguments(block: Block, only: Iterable[Value] | None = None) -> str:
    suffixes = block.source.suffixes if block.source else {}
    args = block.args if only is None else only
    return ", ".join(f"{a.name}: {spell(a.type)}{suffixes.get(a.name, '')}" for a in args)


def entries(op: Op, written: Mapping[str, str]) -> list[str]:
    """Attributes as they were written, but for the two kinds that a rewrite changes."""

    def entry(key: str, text: str) -> str:
        value = op.attrs.get(key)
        if isinstance(value, FunctionType):
            return spell_entry(key, value)
        if isinstance(value, list) and (array := _INTEGER_ARRAY.match(text)):
            return f"{array[0]}{': ' * bool(value)}{', '.join(map(str, value))}>"
        return text

    return [entry(key, text) for key, text in written.items()]


def attr_dict(op: Op, omit: Collection[str] = (), keyword: str = "", prefix: str = "") -> str:
    """` {...}`, or nothing: as it was read, or for a new op its attributes but those to `omit`."""
    if op.source:
        listed = entries(op, op.source.attributes or {})
    else:
        listed = [spell_entry(prefix + k, value) for k, value in op.attrs.items() if k not in omit]
    return f" {keyword}{' ' * bool(keyword)}{{{', '.join(listed)}}}" if listed else ""


def assignments(args: Iterable[Value], values: Iterable[Value]) -> str:
    """`(%a = %x, %b = %y)`"""
    return f"({', '.join(f'{arg.name} = {value.name}' for arg, value in zip(args, values))})"


def arrow(op: Op) -> str:
    """` -> (A, B)`, or nothing."""
    return f" -> ({types(op.results)})" if op.results else ""


def spaced(text: str) -> str:
    return f" {text}" if text else ""
