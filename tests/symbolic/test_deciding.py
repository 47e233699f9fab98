"""Solved conditions hold at exactly the sizes at which the raw ones do, and are short."""

from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapeinfer import limits
from shapeinfer.symbolic import Fact, dims
from shapeinfer.symbolic.deciding.solving import Need, Solved
from shapeinfer.symbolic.parsing import parse_size


def solved(*texts, may_fill=False):
    """The source of each need is its text."""
    names = {name: dims.symbol(name) for name in "nm"}
    needs = [Need((Fact("!=", parse_size(text, names.__getitem__)),), text) for text in texts]
    return Solved(needs, [], may_fill=may_fill)


def texts_of(result):
    return [each.text for each in result.conditions]


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        (["n >= 2", "n >= 5", "n <= 9 or n <= 7"], ["n >= 5", "n <= 9"]),
        (["n//4 == 7"], ["28 <= n <= 31"]),
        (["n//320 == 5000"], ["1600000 <= n <= 1600319"]),
        (["2*(n//2) == n", "2*(n//4) == n//2", "n//4 >= 1"], ["n % 4 == 0", "n >= 4"]),
        (["n//4 % 3 == 0"], ["n % 12 <= 3"]),
        (["n == 8*((n + 7)//8) or n == 1"], ["n % 8 == 0 or n == 1"]),
        (["min(n, 512) == n"], ["n <= 512"]),
        (["n == 1 or n == 4"], ["n == 1 or n >= 4", "1 <= n <= 4"]),
        (["(n//2)*(m//2) == 4*(n//4)*(m//4)", "n >= 4", "m >= 4"],
         ["n % 4 <= 1", "n >= 4", "m % 4 <= 1", "m >= 4"]),
        (["m >= 1", "n*m % (5*m) == 0"], ["m >= 1", "n % 5 == 0"]),
        (["n >= m", "n >= m + 2"], ["n >= m + 2"]),
        (["(n//4 + 1)*(m//4 + 1) == 36"], ["(n//4 + 1)*(m//4 + 1) == 36"]),
        (["n % 2 == 0", "(n + 1) % 4 == 0"], ["False"]),
    ],
)  # fmt: skip
def test_conditions_are_solved(raw, expected):
    assert texts_of(solved(*raw)) == expected


def test_each_condition_names_a_need_that_fails_without_it():
    raw = ["n >= 3", "n//8 >= 2", "n % 8 == 0", "n <= 100"]
    sources = {each.text: each.source for each in solved(*raw).conditions}
    assert sources == {"n % 8 == 0": raw[2], "n >= 16": raw[1], "n <= 96": raw[3]}


def test_a_size_is_taken_to_be_filled_only_where_that_shortens_a_condition():
    result = solved("m*n == 4*m", may_fill=True)
    assert (texts_of(result), list(map(str, result.filled))) == (["n == 4"], ["m"])
    assert solved("n >= m", may_fill=True).filled == []


def test_without_a_budget_the_raw_conditions_stay(monkeypatch):
    monkeypatch.setattr(limits, "PROVER_QUESTIONS", 0)
    assert texts_of(solved("n//4 == 7", "n*m >= 9")) == ["n//4 == 7", "n*m >= 9"]


numbers = st.integers(1, 9).map(str)
sizes = st.recursive(
    st.sampled_from("nnm") | numbers,
    lambda inner: st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from(["//", "%", "*"]), numbers),
        st.builds("({} {} {})".format, inner, st.sampled_from("++-*"), inner),
        st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), inner, inner),
    ),
    max_leaves=4,
)
comparisons = st.builds("{} {} {}".format, sizes, st.sampled_from(["==", ">=", "<", "!="]), sizes)
clauses = st.lists(comparisons, min_size=1, max_size=2).map(" or ".join)


@pytest.mark.hypothesis
@given(st.lists(clauses, min_size=1, max_size=3), st.booleans())
def test_solving_changes_no_answer(raw, may_fill):
    result = solved(*raw, may_fill=may_fill)
    before, after = (
        eval("lambda n, m: " + " and ".join(f"({text})" for text in ["True", *texts]))
        for texts in (raw, texts_of(result))
    )
    filled = list(map(str, result.filled))
    for n, m in product(*(range(name in filled, 40) for name in "nm")):
        assert before(n, m) == after(n, m), (n, m, texts_of(result))
