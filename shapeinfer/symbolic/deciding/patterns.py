"""The values of one size, in the form in which a person would give them.

Divisions by numbers make a set that repeats from some point on. So the form is a range, some
remainders, and a few exceptions: small sizes often run by chance, as 1 broadcasts with anything.
A pattern is read off a table of values. It is a guess, which `solving` then has proved.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import groupby
from math import lcm
from typing import TYPE_CHECKING, Any, NamedTuple

from shapeinfer.lazy import LazyModule
from shapeinfer.symbolic import dims
from shapeinfer.symbolic.clauses import Clause
from shapeinfer.symbolic.deciding.terms import Terms
from shapeinfer.symbolic.dims import Fact
from shapeinfer.symbolic.nodes import Dim, FloorDiv, Size, Symbol, atoms_of, remembered

if TYPE_CHECKING:
    import numpy as np
else:
    np = LazyModule("numpy")

LONGEST_PERIOD = 1 << 14
FEW_RUNS = 12  # of remainders or of exceptions, which can still be read
Run = tuple[int, int]  # the first and the last of numbers in a row


class Part(NamedTuple):
    """One condition of a pattern, with a value that breaks it."""

    text: str
    clause: Clause
    broken_at: int
    period: int = 1


class _Table(Terms):
    def __init__(self, values: Any) -> None:
        super().__init__()
        self._values = values

    def number(self, value: int) -> Any:
        return np.int64(min(max(value, -dims.INT64_MAX), dims.INT64_MAX))

    def symbol(self, symbol: Symbol) -> Any:
        return self._values

    def choose(self, condition: Any, yes: Any, no: Any) -> Any:
        return np.where(condition, yes, no)

    def floor_div(self, top: Any, bottom: Any) -> Any:
        return top // bottom

    def any_of(self, conditions: Iterable[Any]) -> Any:
        return reduce(np.logical_or, conditions, np.zeros(len(self._values), bool))


def pattern_of(
    symbol: Symbol, clauses: Sequence[Clause], low: int, high: float
) -> list[Part] | None:
    """Which values from `low` to `high` meet the clauses. None if no short form seems to say it."""
    longest = lcm(*(_period(fact.size) for clause in clauses for fact in clause))
    last = int(min(high, low + 1024 + 4 * min(longest, LONGEST_PERIOD)))
    values = np.arange(low, last + 1)
    with np.errstate(all="ignore"):
        table = _Table(values)
        met = reduce(np.logical_and, map(table.holds, clauses))
    periods = (n for n in range(1, min(len(values), LONGEST_PERIOD) + 1) if longest % n == 0)
    found = (_with_period(symbol, values, met, period) for period in periods)
    short = (parts for parts in found if parts is not None)
    return min(short, key=lambda parts: sum(len(part.text) for part in parts), default=None)


def _period(dim: Dim) -> int:
    return _period_of_size(dim) if isinstance(dim, Size) else 1


@remembered
def _period_of_size(size: Size) -> int:
    period = 1
    for part in atoms_of(size):
        definition = part.definition if isinstance(part, Symbol) else None
        inner = lcm(*map(_period, [*part.operands, 0 if definition is None else definition]))
        divisor = part.operands[1] if isinstance(part, FloorDiv) else 1
        period = lcm(period, inner * divisor if isinstance(divisor, int) else inner)
    return period


def _with_period(symbol: Symbol, values: Any, met: Any, period: int) -> list[Part] | None:
    remainders = np.sort(values[-period:][met[-period:]] % period)
    regular = np.isin(values % period, remainders)
    extra, holes = _runs(values[met & ~regular]), _holes(values, met, regular)
    allowed = _runs(remainders)
    if max(len(allowed), len(extra), len(holes)) > FEW_RUNS:
        return None
    name, low, parts = str(symbol), int(values[0]), []
    if len(irregular := values[~met & ~regular]):
        choices = _among(f"{name} % {period}", symbol % period, allowed, 0, period - 1)
        choices += _among(name, symbol, extra, low)
        parts.append(_any_of(choices, int(irregular[-1]))._replace(period=period))
    for first, last in holes:
        sides = _among(name, symbol, [(low, first - 1), (last + 1, dims.INT64_MAX)], low)
        parts.append(_any_of([_but(name, symbol, first)] if first == last else sides, first))
    return parts


def _runs(numbers: Any) -> list[Run]:
    if not len(numbers):
        return []
    gaps = np.flatnonzero(np.diff(numbers) > 1)
    return list(zip(numbers[np.r_[0, gaps + 1]].tolist(), numbers[np.r_[gaps, -1]].tolist()))


def _holes(values: Any, met: Any, regular: Any) -> list[Run]:
    """What has the right remainder and still fails. Those with nothing between them are one."""
    kept = values[met | regular]
    return [(int(kept[a]), int(kept[b])) for a, b in _runs(np.flatnonzero(~met[met | regular]))]


Choice = tuple[str, Clause]


def _any_of(choices: Sequence[Choice], broken_at: int) -> Part:
    texts, clauses = zip(*choices)
    return Part(" or ".join(texts), sum(clauses, ()), broken_at)


def _but(name: str, size: Dim, number: int) -> Choice:
    return f"{name} != {number}", (Fact("!=", size - number),)


def _among(
    name: str, size: Dim, runs: list[Run], least: int, most: int = dims.INT64_MAX
) -> list[Choice]:
    """That the size lies in one of the runs. It is known to lie from `least` to `most`."""
    if len(runs) <= 2 and sum(b - a + 1 for a, b in runs) == most - least > 1:
        missing = least if runs[0][0] > least else runs[0][1] + 1
        return [_but(name, size, missing)]

    def is_listed(run: Run) -> bool:
        first, last = run
        return last - first < (1 if first == least or last == most else 2)

    return list(_choices(name, size, runs, is_listed, (least, most)))


def _choices(
    name: str, size: Dim, runs: list[Run], is_listed: Callable[[Run], bool], ends: Run
) -> Iterator[Choice]:
    for listed, group in groupby(runs, is_listed):
        if listed:
            numbers = tuple(n for first, last in group for n in range(first, last + 1))
            text = f"{name} == {numbers[0]}" if len(numbers) == 1 else f"{name} in {numbers}"
            yield text, tuple(Fact("==", size - number) for number in numbers)
            continue
        for first, last in group:
            if first == ends[0]:
                yield f"{name} <= {last}", (Fact(">=", last - size),)
            elif last == ends[1]:
                yield f"{name} >= {first}", (Fact(">=", size - first),)
            else:
                inside = dims.all_of(dims.at_least(size, first), dims.at_least(last, size))
                yield f"{first} <= {name} <= {last}", (Fact("!=", inside),)
