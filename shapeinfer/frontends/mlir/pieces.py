"""The pieces of text from which ops are written."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from shapeinfer.frontends.mlir.attributes import spell_entry
from shapeinfer.frontends.mlir.types import spell, spell_all, spell_results
from shapeinfer.ir import Block, Op, Value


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


def arguments(block: Block) -> str:
    suffixes = block.source.suffixes if block.source else {}
    return ", ".join(f"{a.name}: {spell(a.type)}{suffixes.get(a.name, '')}" for a in block.args)


def attr_dict(op: Op, omit: Collection[str] = (), keyword: str = "", prefix: str = "") -> str:
    """` {...}`, or nothing: as it was read, or for a new op its attributes but those to `omit`."""
    if op.source:
        entries = list((op.source.attributes or {}).values())
    else:
        entries = [spell_entry(prefix + k, value) for k, value in op.attrs.items() if k not in omit]
    return f" {keyword}{' ' * bool(keyword)}{{{', '.join(entries)}}}" if entries else ""


def spaced(text: str) -> str:
    return f" {text}" if text else ""
