"""Holds what a solution requires against the sizes at which a program really runs."""

from itertools import product

from shapeinfer.symbolic import dims


def holds(fact, sizes):
    try:
        return dims.COMPARISONS[fact.relation](dims.evaluate(fact.size, sizes), 0)
    except ZeroDivisionError:
        return False


def assert_exact(solution, runs, **ranges):
    """`runs(**sizes)` raises at just the sizes that break a constraint. Nothing is unchecked."""
    assert not solution.errors and not solution.skipped
    assert list(solution.unchecked.values()) == []
    outcomes = set()
    for values in product(*ranges.values()):
        sizes = dict(zip(ranges, values))
        if not all(holds(fact, sizes) for fact in solution.conditions):
            continue
        broken = [x.what for x in solution.constraints if not any(holds(f, sizes) for f in x.facts)]
        try:
            runs(**sizes)
        except Exception as error:
            assert broken, f"{sizes} is accepted, but fails: {error}"
        else:
            assert not broken, f"{sizes} runs, against {broken}"
        outcomes.add(bool(broken))
    assert False in outcomes, "no size runs"
