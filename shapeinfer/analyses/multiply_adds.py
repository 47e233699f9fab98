"""Sums the multiply-adds that rules have stated, through calls, branches and loops."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from shapeinfer.analyses.amounts import (
    UncountedError,
    cause_of,
    leaves,
    substituted,
    total,
    weighted,
)
from shapeinfer.analyses.callees import CallCosts, Callees
from shapeinfer.ir import Cause, Function, Op
from shapeinfer.solver import Solution
from shapeinfer.solver.work import Branched, Called, Entered, Multiplied, Repeated, Work
from shapeinfer.symbolic import Dim, Fact, Scope, dims

MOST_SUMMED = 1024  # rounds, whose costs are added one by one

ByOp = dict[Op, Dim]


class MultiplyAdds:
    def __init__(self, callees: Callees) -> None:
        self._calls: CallCosts[ByOp] = CallCosts(callees, self.of_function, dict.values)

    def of_function(self, solution: Solution, function: Function) -> ByOp:
        return self._of(solution, solution.work.get(function, ()))

    def _of(self, solution: Solution, work: Sequence[Work]) -> ByOp:
        found: dict[Op, list[Dim]] = {}
        for each in work:
            for op, count in self._counts(solution, each):
                found.setdefault(op, []).append(count)
        summed = {op: each[0] if len(each) == 1 else total(each) for op, each in found.items()}
        return {op: count for op, count in summed.items() if count != 0}

    def _counts(self, solution: Solution, work: Work) -> Iterable[tuple[Op, Dim]]:
        match work:
            case Multiplied(op, factors):
                return [(op, dims.product(factors))]
            case Entered(inside=inside):
                return self._of(solution, inside).items()
            case Called():
                return self._calls.of(work, solution).items()
            case Branched(then=then, otherwise=otherwise):
                return _chosen(work, self._of(solution, then), self._of(solution, otherwise))
            case Repeated(body=body):
                counts = self._of(solution, body)
                over_all = {count: _over_rounds(work, count) for count in set(counts.values())}
                return [(op, over_all[count]) for op, count in counts.items()]
        raise UncountedError(work)


def _chosen(branch: Branched, then: ByOp, otherwise: ByOp) -> Iterable[tuple[Op, Dim]]:
    """Where both sides cost the same, the first stands for both."""
    if total(then.values()) == total(otherwise.values()):
        return then.items()
    flag = branch.flag
    if flag is None or not is_of_sizes(flag):
        message = "whether this code runs, or how often, is known only at run time"
        raise UncountedError(Cause("data-dependent", branch.op, message))
    return [
        *((op, dims.select(flag, count, 0)) for op, count in then.items()),
        *((op, dims.select(flag, 0, count)) for op, count in otherwise.items()),
    ]


def is_of_sizes(flag: Dim) -> bool:
    """Whether it follows from the inputs' sizes, and from the rounds of the loops around it."""
    return all(s.name or (s.origin and s.origin.kind == "disagreement") for s in leaves([flag]))


def _over_rounds(loop: Repeated, count: Dim) -> Dim:
    """The sum of what each round costs."""
    rounds, number = loop.rounds, loop.number
    if any(symbol.birth > loop.mark for symbol in leaves([rounds])):
        message = "the number of rounds is known only at run time"
        raise UncountedError(Cause("data-dependent", loop.op, message))
    own = [symbol for symbol in leaves([count]) if symbol.birth > loop.mark]
    if not own:
        return rounds * count
    for symbol in own:
        if symbol is not number:
            raise UncountedError(cause_of(symbol, loop.op))
    if (summed := _series(count, number, rounds)) is not None:
        return summed
    if isinstance(rounds, int) and rounds <= MOST_SUMMED:
        return total(substituted(count, {number: each}) for each in range(rounds))
    if (summed := _with_odd_last(count, number, rounds)) is not None:
        return summed
    raise UncountedError(Cause("disagreement", loop.op, "the cost changes from round to round"))


def _series(count: Dim, number: Dim, rounds: Dim) -> Dim | None:
    """If the cost grows by the same amount in each round, as attention over a cache does."""
    slope = substituted(count, {number: number + 1}) - count
    if number in leaves([slope]):
        return None
    first = substituted(count, {number: 0})
    return weighted([(rounds * first, 1), (rounds * (rounds - 1) // 2 * slope, 1)])


def _with_odd_last(count: Dim, number: Dim, rounds: Dim) -> Dim | None:
    """The last round may get a shorter chunk, or only find that the loop is over."""
    scope = Scope()
    if not scope.learn(Fact(">=", rounds - 2 - number)):
        return None
    others = _series(scope.simplify(count), number, rounds - 1)
    if others is None:
        return None
    last = substituted(count, {number: rounds - 1})
    return dims.select(dims.at_least(rounds, 1), others + last, 0)
