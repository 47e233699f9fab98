"""What one run of a function costs: multiply-adds, weights, and memory at its peak."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from shapeinfer import limits
from shapeinfer.analyses.accepted import Accepted
from shapeinfer.analyses.amounts import (
    Amount,
    UncountedError,
    cause_of,
    greatest,
    leaves,
    simplified,
    substituted,
    total,
)
from shapeinfer.analyses.callees import Callees
from shapeinfer.analyses.memory import Memory
from shapeinfer.analyses.multiply_adds import MultiplyAdds
from shapeinfer.analyses.weights import weight_bytes
from shapeinfer.diagnostics import Analysis
from shapeinfer.diagnostics.phrases import starred
from shapeinfer.ir import Cause, Function, Op
from shapeinfer.symbolic import Dim, dims

__all__ = ["Amount", "Costs", "costs_of", "heaviest"]

TYPICAL_SIZE = 128  # of each symbol, when costs are ranked
_SHOWN = ("data-dependent", "disagreement")  # the origins of symbols that reports have names for
_NUMBER = re.compile(r"(?<![A-Za-z0-9])(\d+)(?![A-Za-z0-9])")


@dataclass(frozen=True)
class Costs:
    """`by_op` has each op's multiply-adds in all its calls and rounds, if `macs` is known."""

    macs: Amount
    weight_bytes: Amount
    peak_bytes: Amount
    by_op: dict[Op, Dim]


@limits.on_deep_stack
def costs_of(analysis: Analysis, accepted: Accepted) -> Costs:
    """At the sizes that are accepted, and in their symbols."""
    solution, options, function = analysis.solution, analysis.options, accepted.function
    module = next(m for m in analysis.program.modules if function in m.functions.values())
    weights = _amount(lambda: [weight_bytes(module, solution)], function)
    if function not in solution.returned:
        never = Amount(None, Cause("unreachable", function.op, "no run of the function ends"))
        return Costs(never, weights, never, {})
    scope, callees = accepted.scope, Callees(module, options, solution)
    by_op: dict[Op, Dim] = {}

    def short(size: Dim) -> Dim:
        return simplified(accepted.adopted(size), scope)

    def multiply_adds() -> list[Dim]:
        counts = MultiplyAdds(callees).of_function(solution, function)
        simple = {count: short(count) for count in set(counts.values())}
        by_op.update((op, simple[count]) for op, count in counts.items())
        return [total(by_op.values())]

    def peaks() -> list[Dim]:
        points = Memory(callees, options.registry, scope).of_entry(solution, function)
        left = greatest(map(short, points), scope)
        return sorted(left, key=lambda size: _typically(size, {}), reverse=True)

    macs = _amount(multiply_adds, function)
    return Costs(macs, weights, _amount(peaks, function), {} if macs.cause else by_op)


def _amount(find: Callable[[], Sequence[Dim]], function: Function) -> Amount:
    try:
        sizes = find()
    except UncountedError as error:
        return Amount(None, error.cause)
    for symbol in leaves(sizes):
        if symbol.name is None and not (symbol.origin and symbol.origin.kind in _SHOWN):
            return Amount(None, cause_of(symbol, function.op))
    return Amount(sizes[0]) if len(sizes) == 1 else Amount(None, None, tuple(sizes))


def heaviest(
    costs: Costs,
    count: int,
    at: Mapping[Any, int],
    modules_around: Callable[[Op], Sequence[str] | None] = lambda op: None,
) -> list[tuple[str, int, Dim]]:
    """The layers that cost most at these sizes: each a label, a count of ops, and multiply-adds.

    Ops are one layer if their names, or the modules around them, differ only in numbers; or, if
    nothing says where they stand, if they are of one kind and cost the same.
    """
    groups: dict[object, dict[Op, str]] = {}
    for op, macs in costs.by_op.items():
        modules = modules_around(op)
        name = "/".join([*modules, op.name.rpartition(".")[2]]) if modules else op.label or ""
        key = _pattern(name) if "/" in name or "." in name else (op.name, macs)
        groups.setdefault(key, {})[op] = name
    layers = [
        (_label(ops), len(ops), total(costs.by_op[op] for op in ops)) for ops in groups.values()
    ]
    typical = {macs: _typically(macs, at) for macs in {macs for _, _, macs in layers}}
    return sorted(layers, key=lambda layer: -typical[layer[2]])[:count]


def _pattern(name: str) -> tuple[str, ...]:
    return tuple(_NUMBER.split(name)[::2])


def _label(names: Mapping[Op, str]) -> str:
    """The ops' name, with a star for each number in which they differ."""
    first, name = next(iter(names.items()))
    if len(set(map(_pattern, names.values()))) > 1 or not name:
        where = name or next((result.name for result in first.results), "")
        return f"{first.name} {where}{', ...' * (len(names) > 1)}".strip()
    return starred(names.values(), _NUMBER)


def _typically(size: Dim, at: Mapping[Any, int]) -> float:
    """With each symbol that is not given as near to a typical size as its range allows."""
    values = {each: int(max(min(TYPICAL_SIZE, each.high), each.low)) for each in leaves([size])}
    try:
        return dims.bounds(substituted(size, values | dict(at)))[0]
    except ZeroDivisionError:
        return 0
