"""Checks a rule against a reference that really runs the op."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from typing import Any

from hypothesis import strategies as st

from shapeinfer.domain import Abstract, Items
from shapeinfer.registry import Registry
from shapeinfer.solver import Belief
from shapeinfer.testing.disguise import Disguise, in_full, realized
from shapeinfer.testing.judging import Judge, gaps
from shapeinfer.testing.single_op import Outcome, Results, solve_op

DISGUISES = 2  # of each call
OTHER_SIZES = 2  # at which each disguised claim is checked too


def check_call(
    data: st.DataObject,
    name: str,
    reference: Callable[..., Any],
    /,
    *operands: Any,
    exact: bool = True,
    refused: Callable[[Exception], bool] | None = None,
    complete: bool = False,
    results: Results = 1,
    version: int = 0,
    registry: Registry | None = None,
    **attrs: Any,
) -> bool:
    """Run `reference(*operands, **attrs)`, and hold the rule for `name` against it.

    Operands are numpy arrays or PyTorch tensors, plain Python values, and lists of these. The
    reference returns one such value, or a tuple with one for each result. `data` is `st.data()`.

    The rule is first told everything, and then twice less: some sizes and integers become symbols,
    and some ranks, dtypes and contents are hidden. Each claim, with its elements and the facts that
    it teaches, must be true of the run, and of runs at other sizes. No call that runs may be a
    conflict, and knowing more may never give less. If `exact`, the rule that is told everything
    must give each dtype, rank and size that does not depend on contents. An answer that rests on
    `cx.provided` is held against the runs that meet the condition, and the answer that the rule
    gives without it against all.

    Returns whether the reference ran. If it raises an error for which `refused` is true, the rule
    must find the conflict; it is then asked for as many `results` as are given here. If
    `complete`, other sizes at which it raises must break a requirement, unless the op is unchecked.
    A reference raises `NotImplementedError` for sizes that it must not be given.
    """

    def solve(told: Sequence[Abstract], beliefs: Belief = Belief.ORDINARY) -> Outcome:
        return solve_op(name, told, attrs, results, version, registry, beliefs=beliefs)

    def run(args: Sequence[Any]) -> Any:
        return reference(*deepcopy(args), **attrs)

    everything = [in_full(operand) for operand in operands]
    try:
        real = run(operands)
    except Exception as error:
        if refused and refused(error) and not solve(everything).solution.errors:
            raise AssertionError(f"{_call(name, everything)} is no conflict: {error}") from None
        return False
    if isinstance(results, int):
        results = len(real) if isinstance(real, tuple) else list if type(real) is list else 1
    best = solve(everything)
    _judge(name, everything, best, real, {})
    left_open = _gaps(best)
    assert not (exact and left_open), f"{_call(name, everything)} gives only {best.results}"
    for _ in range(DISGUISES):
        disguise = Disguise(data)
        told = [disguise.of(operand) for operand in operands]
        outcome = solve(told)
        outcomes = [outcome, solve(told, Belief.NONE)] if outcome.solution.asked else [outcome]
        for each in outcomes:
            _judge(name, told, each, real, disguise.truth)
        lost = left_open - _gaps(outcome)
        assert not lost, f"{_call(name, told)} gives {outcome.results}, but more is {best.results}"
        for _ in range(OTHER_SIZES if disguise.sizes else 0):
            truth = disguise.other_truth()
            varied = None
            try:
                varied = [realized(*pair, truth) for pair in zip(operands, told)]
                other = run(varied)
            except Exception as error:
                if complete and varied and not isinstance(error, NotImplementedError):
                    _judge_refusal(name, told, outcome, truth, error)
                continue
            if not isinstance(real, tuple) or len(other) == len(real):
                for each in outcomes:
                    _judge(name, told, each, other, truth)
    return True


def _judge_refusal(
    name: str,
    told: Sequence[Abstract],
    outcome: Outcome,
    truth: Mapping[Any, int],
    error: Exception,
) -> None:
    solution, judge = outcome.solution, Judge(truth)
    if solution.unchecked or solution.skipped:
        return
    needed = [each.facts for each in solution.constraints]
    needed += [(fact,) for fact in (*solution.conditions, *outcome.facts)]
    if all(map(judge.meets, needed)):
        message = f"{_call(name, told)} at {dict(truth)} meets all that the rule requires"
        raise AssertionError(f"{message}, but fails: {error}")


def _gaps(outcome: Outcome) -> set[str]:
    return {gap for at, claim in enumerate(outcome.results) for gap in gaps(claim, f"{at} ")}


def _call(name: str, told: Sequence[Abstract]) -> str:
    return f"{name}({', '.join(map(_shown, told))})"


def _shown(value: Abstract) -> str:
    if isinstance(value, Items):
        return f"[{', '.join(map(_shown, value.items or ()))}]"
    elements = getattr(value, "elements", None)
    return f"{value} {elements}" if elements and len(elements) <= 8 else str(value)


def _judge(
    name: str, told: Sequence[Abstract], outcome: Outcome, real: Any, truth: Mapping[Any, int]
) -> None:
    if any(Judge(truth).breaks(condition) for condition in outcome.solution.conditions):
        return  # nothing is claimed of this run
    reals = list(real) if isinstance(real, tuple) else [real]
    claims = outcome.results
    if claims and isinstance(claims[0], Items) and not isinstance(reals[0], list | tuple):
        claims, reals = claims[:1], [reals]  # a list that could not be told apart into results
    judge = Judge(truth)
    try:
        for conflict in outcome.solution.errors:
            raise AssertionError(f"the op runs, but the rule says: {conflict.message}")
        for claim, each in zip(claims, reals):
            judge.value(claim, each)
        judge.facts(outcome.facts)
        for needed in outcome.solution.constraints:
            is_met = needed.conditional or judge.meets(needed.facts) is not False
            assert is_met, f"the op runs, but the rule says: {needed.what}"
    except AssertionError as error:
        where = f" at {dict(truth)}" if truth else ""
        raise AssertionError(f"{_call(name, told)}{where}: {error}") from None
