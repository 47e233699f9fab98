"""Affine maps and sets, as the ops of `affine` write them and as rules evaluate them."""

import re
from collections.abc import Sequence
from functools import lru_cache, partial

from shapeinfer.dialects import ir
from shapeinfer.rules import Context, Dim, Value, dtypes
from shapeinfer.syntax import ParseError, Parser, attribute_from
from transfer_functions.common.overflow import wrapped
from transfer_functions.mlir.as_written import VALUE_NAME

_USE = re.compile(rf"symbol\s*\(\s*({VALUE_NAME})\s*\)|({VALUE_NAME})|//[^\n]*+")
_SET = re.compile(r"affine_set<(.*?):\s*\((.*)\)\s*>", re.S)
_RELATION = re.compile(r"([<>=])\s*=")


def applied(cx: Context, map: object, operands: Sequence[Dim]) -> list[Dim]:
    if not isinstance(map, ir.AffineMap):
        cx.give_up("the op lacks an affine map")
    cx.require_exactly(len(operands), map.dims + map.symbols, "the number of operands of the map")
    held = partial(wrapped, cx, dtype=dtypes.INDEX)
    return map.apply(operands[: map.dims], operands[map.dims :], held)


@lru_cache(1024)
def _map_of(text: str) -> ir.AffineMap:
    found: ir.AffineMap = attribute_from(f"affine_map<{text}>")
    return found


def inline_map(parser: Parser, text: str, offset: int) -> tuple[ir.AffineMap, list[Value]]:
    """The map and the operands of a list such as `%i + symbol(%n), 0`, which is at this offset."""
    dims: dict[str, str] = {}
    symbols: dict[str, str] = {}

    def named(use: re.Match[str]) -> str:
        if use[1]:
            return symbols.setdefault(use[1], f"s{len(symbols)}")
        return dims.setdefault(use[2], f"d{len(dims)}") if use[2] else ""

    results = _USE.sub(named, text)
    try:
        map = _map_of(f"({', '.join(dims.values())})[{', '.join(symbols.values())}] -> ({results})")
    except ParseError:
        raise ParseError("expected affine expressions, such as `%i + 1`", offset) from None
    operands = [parser.use(name) for name in (*dims, *symbols)]
    parser.typed(operands, [ir.INDEX] * len(operands))
    return map, operands


def constraints_of(condition: object) -> tuple[ir.AffineMap, list[bool]] | None:
    """A set as a map, each of whose results must be 0 (True) or at least 0 (False)."""
    found = _SET.fullmatch(condition.text) if isinstance(condition, ir.Raw) else None
    if found is None:
        return None
    results, are_equalities = [], []
    try:
        for constraint in found[2].split(",") if found[2].strip() else ():
            left, relation, right = _RELATION.split(constraint)
            results.append(f"({right}) - ({left})" if relation == "<" else f"({left}) - ({right})")
            are_equalities.append(relation == "=")
        return _map_of(f"{found[1]} -> ({', '.join(results)})"), are_equalities
    except (ParseError, ValueError):
        return None
