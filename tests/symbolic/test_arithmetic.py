"""Symbolic arithmetic against Python's integers."""

from contextlib import suppress
from itertools import product
from math import inf

import pytest
import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from shapeinfer.symbolic import Fact, Scope, dims
from shapeinfer.symbolic.parsing import SizeSyntaxError, parse_size

SYMBOLS = {"n": dims.symbol("n"), "m": dims.symbol("m", 1), "k": dims.symbol("k", -inf)}
POINTS = [dict(zip("nmk", p)) for p in product((0, 1, 2, 3, 8, 13), (1, 2, 4, 7), (-5, -1, 0, 2))]
FORMS = [
    "({} + {})", "({} - {})", "({} * {})", "({} // {})", "({} % {})", "min({}, {})", "max({}, {})",
    "({} // 2 + {})", "({} % 4 - {})", "({0} if {0} >= {1} else 3)", "({1} if {0} == 1 else {0})",
]  # fmt: skip

expressions = st.recursive(
    st.sampled_from(["n", "n", "m", "k"]) | st.integers(-3, 8).map("({})".format),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=7,
)
many = settings(max_examples=settings().max_examples * 8)


def size(text):
    return parse_size(text, SYMBOLS.__getitem__)


def size_or_skip(text):
    try:
        found = size(text)
    except SizeSyntaxError:
        assume(False)
    assume(all(symbol.name for symbol in dims.symbols_in(found)))
    return found


def runs(text):
    """The points at which Python can evaluate the text, with its value there."""
    code = compile(text, "", "eval")
    for point in POINTS:
        with suppress(ZeroDivisionError):
            yield point, eval(code, {}, point)


@many
@given(expressions)
def test_normal_form_printing_and_bounds_agree_with_python(text):
    symbolic = size_or_skip(text)
    printed = compile(str(symbolic), "", "eval")
    low, high = dims.bounds(symbolic)
    for point, expected in runs(text):
        assert dims.evaluate(symbolic, point) == expected
        assert eval(printed, {}, point) == expected
        assert low <= expected <= high


@many
@given(
    st.lists(st.tuples(st.sampled_from(["==", ">=", "!="]), expressions), max_size=3), expressions
)
def test_what_a_scope_derives_holds_wherever_its_facts_do(facts, text):
    scope = Scope()
    possible = all(scope.learn(Fact(relation, size_or_skip(side))) for relation, side in facts)
    condition = " and ".join(f"{side} {relation} 0" for relation, side in facts) or "True"
    allowed = [point for point, holds in runs(condition) if holds]
    if not possible:
        assert not allowed
        return
    simplified = scope.simplify(size_or_skip(text))
    assume(all(symbol.name for symbol in dims.symbols_in(simplified)))
    low, high = scope.bounds(simplified)
    for point, expected in runs(text):
        if point in allowed:
            assert dims.evaluate(simplified, point) == expected
            assert low <= expected <= high


@given(expressions)
def test_plain_sympy_has_the_same_values(text):
    symbolic = size_or_skip(text)
    assume(not isinstance(symbolic, int))
    assert isinstance(symbolic, sympy.Expr)
    plain = symbolic.doit()
    for point, expected in list(runs(text))[::31]:
        assert plain.subs(point, simultaneous=True) == expected


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("(n + 1)*m - m", "n*m"),
        ("(n - 1)//2 + 1", "(n + 1)//2"),
        ("((n + 1)//2 + 1)//2", "(n + 3)//4"),
        ("n + (8 - n % 8) % 8", "8*((n + 7)//8)"),
        ("min(n, 3) + max(n - 3, 0)", "n"),
        ("min(min(n, 5), 3)", "min(n, 3)"),
        ("max(max(n - 1, 0) - 1, 0)", "max(n - 2, 0)"),
        ("m*min(n, 4)", "m*min(n, 4)"),
        ("(6*n*m)//(3*m)", "2*n"),
        ("(n*m + m)//(n + 1)", "m"),
        ("max(n, 2) + n//10", "max(n, 2) + n//10"),
        ("min(n, 3) + 2*m", "min(n, 3) + 2*m"),
        ("n % 8 % 4", "n % 4"),
        ("n if n >= 2 else 2", "max(n, 2)"),
        ("min(n - n//2, n)", "n - n//2"),
    ],
)
def test_sizes_print_short(text, printed):
    assert str(size(text)) == printed


@pytest.mark.parametrize(
    ("condition", "text", "printed"),
    [
        ("n % 8 == 0", "16*(n//8)", "2*n"),
        ("n % 8 == 0", "(n + 3)//4", "n//4"),
        ("n % m == 0", "m*(n//m)", "n"),
        ("min(n, 128) == n", "min(n, 200)", "n"),
        ("n == m", "n + m", "2*n"),
        ("n*m != 0", "min(n, 1)", "1"),
        ("m*n == m*4", "n", "4"),
        ("n <= m", "min(n, m + 2)", "n"),
        ("2 <= n <= 9", "max(n, 2) + n//10", "n"),
    ],
)
def test_facts_simplify_until_their_trial_ends(condition, text, printed):
    scope = Scope()
    with scope.trial():
        assert scope.learn(Fact("!=", size(condition)))
        assert str(scope.simplify(size(text))) == printed
    assert scope.simplify(size(text)) == size(text)


def test_broadcast_is_neither_operand_nor_their_maximum():
    both = dims.broadcast(SYMBOLS["n"], SYMBOLS["m"])
    assert dims.evaluate(both, {"n": 0, "m": 1}) == 0
    assert dims.evaluate(both, {"n": 1, "m": 5}) == 5
    assert dims.broadcast(both, SYMBOLS["n"]) is both


def test_a_product_of_many_sums_becomes_one_bounded_symbol():
    total = dims.product(dims.symbol(f"s{i}") + 1 for i in range(40))
    assert len(str(total)) < 3000
    assert dims.bounds(total)[0] == 1


def test_an_implication_is_proved_without_being_assumed():
    n, scope = dims.symbol("n"), Scope()
    cut = dims.minimum(n, 128)
    assert scope.implies(Fact("==", cut - 1), Fact("==", n - 1))
    assert not scope.implies(Fact("==", cut - 128), Fact("==", n - 128))
    assert scope.simplify(cut) == cut


def test_a_clamp_has_the_bounds_that_it_names():
    n = dims.symbol("n")
    assert dims.bounds(dims.maximum(dims.minimum(n, 8), 3)) == (3, 8)
    assert dims.bounds(dims.minimum(dims.maximum(n, 3), 8)) == (3, 8)
