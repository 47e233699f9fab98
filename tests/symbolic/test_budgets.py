"""Work on sizes grows in step with the program, and what is cut short is still true."""

import random
import sys
from contextlib import contextmanager
from math import inf
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shapeinfer import limits
from shapeinfer.symbolic import Fact, Scope, dims
from shapeinfer.symbolic.restating import restated
from shapeinfer.symbolic.stock_form import to_sympy

STEPS = {
    "min": (dims.minimum, min),
    "max": (dims.maximum, max),
    "floor": (lambda a, b: a // (b + 1), lambda a, b: a // (b + 1)),
    "broadcast": (dims.broadcast, None),  # not every pair of numbers has one
    "add": (lambda a, b: a + b, lambda a, b: a + b),
    "multiply": (lambda a, b: a * b, lambda a, b: a * b),
    "remainder": (lambda a, b: a % (b + 1), lambda a, b: a % (b + 1)),
    "choose": (lambda a, b: dims.select(dims.less(a, b), 7, a), lambda a, b: 7 if a < b else a),
}


def glossary():
    return dims.glossary(str, lambda symbol: False)


def value_of(text, definitions, point):
    point = dict(point)
    for name, definition in definitions.items():
        point[name] = eval(definition, {}, point)
    return eval(text, {}, point)


@contextmanager
def counting():
    """Python's calls, which no algorithm can forget to pay for."""
    calls = [0]

    def count(frame, event, arg):
        calls[0] += event == "call"

    before = sys.getprofile()
    sys.setprofile(count)
    try:
        yield calls
    finally:
        sys.setprofile(before)


def costs_of_chain(seed, length):
    """Each link is built, bounded and written, and now and then required to be large."""
    draw, scope, texts = random.Random(seed), Scope(), glossary()
    kinds = draw.sample(["min", "max", "floor", "broadcast"], draw.randint(2, 4))
    size, costs = dims.symbol("n"), []
    for link in range(length):
        kind, other = draw.choice(kinds), dims.symbol(f"n{link}") + draw.randrange(3)
        with counting() as calls:
            size = STEPS[kind][0](size, draw.choice([1, 2, other]) if kind == "floor" else other)
            scope.bounds(size)
            assert len(texts.text(size)) <= limits.SIZE_TEXT
            if link % 10 == 0:
                restated(fact := Fact(">=", size - 2))
                scope.learn(fact)
        costs.append(calls[0])
    return costs


@settings(max_examples=max(settings().max_examples // 15, 1))
@given(st.integers(0, 2**32))
def test_a_chain_costs_steps_in_proportion_to_its_length(seed):
    costs = costs_of_chain(seed, 160)
    assert max(costs) < 50 * limits.SIZE_STEPS
    assert sum(costs) < 3 * 4 * sum(costs[:40]) + 50 * limits.SIZE_STEPS


def test_a_long_chain_of_minima_keeps_its_bounds():
    size = dims.symbol("n", 2, 90)
    for link in range(40):
        size = dims.minimum(size, dims.symbol(f"n{link}", 1))
    assert dims.bounds(size) == (1, 90)


def test_a_broadcast_of_many_sizes_is_linear():
    def cost(count):
        scope, size = Scope(), dims.symbol("n")
        with counting() as calls:
            for other in (dims.symbol(f"n{i}") for i in range(count)):
                scope.decide(Fact("==", size - other))
                size = dims.broadcast(size, other)
        assert dims.evaluate(size, {f"n{i}": 1 for i in range(count)} | {"n": 5}) == 5
        return calls[0]

    assert cost(256) < 10 * cost(32)


@pytest.mark.parametrize("cramped", [False, True], ids=["as-shipped", "cramped"])
@settings(max_examples=max(settings().max_examples // 2, 1))
@given(seed=st.integers(0, 2**32))
def test_long_chains_agree_with_python(cramped, seed):
    small = {"EXPRESSION_SIZE": 12, "SIZE_STEPS": 20, "SPELLING_STEPS": 4, "SIZE_TEXT": 20}
    with patch.dict(vars(limits), small if cramped else {}):
        draw, scope, texts = random.Random(seed), Scope(), glossary()
        point = {name: draw.randrange(9) for name in "abc"}
        inputs = [(dims.symbol(name), number) for name, number in point.items()]
        links = [inputs[0]]
        for _ in range(16):
            build, compute = STEPS[draw.choice([kind for kind in STEPS if STEPS[kind][1]])]
            operands = zip(links[-1], draw.choice([*inputs, draw.choice(links), (3, 3)]))
            size, number = (step(*pair) for step, pair in zip((build, compute), operands))
            if isinstance(size, int):
                continue
            links.append((size, number))
            low, high = scope.bounds(size)
            assert low <= number <= high
            assert value_of(texts.text(size), texts.definitions, point) == number
            assert dims.evaluate(scope.simplify(size), point) == number
            relation, slack = draw.choice([(">=", 0), (">=", 2), ("!=", 1), ("==", 0)])
            fact = Fact(relation, size - number + slack)
            assert draw.random() < 0.7 or scope.learn(fact)


def windows(count):
    n = dims.symbol("n")
    ends = ((dims.minimum(n, 100 * i), dims.minimum(n, 100 * i + 128)) for i in range(count))
    return sum(end - start for start, end in ends)


def test_a_long_size_is_defined_once():
    size, texts = windows(30), glossary()
    assert texts.text(size) == texts.text(size) == "d0"
    assert texts.text(4 * size) == "4*d0"
    assert list(texts.definitions) == ["d0"]
    assert eval(texts.definitions["d0"], {"n": 250}) == eval(str(size), {"n": 250}) == 306


def test_a_fact_of_many_minima_is_restated_or_kept():
    size = windows(12)
    groups = restated(Fact(">=", size - 300))
    for n in (0, 243, 244, 5000):
        holds = all(any(dims.evaluate(f.size, {"n": n}) >= 0 for f in group) for group in groups)
        assert holds == (dims.evaluate(size, {"n": n}) >= 300)


@pytest.mark.parametrize("start", [lambda n: n + 1, lambda n: 3 * dims.less(n, 5)])
def test_squaring_makes_no_endless_number(start):
    size = start(dims.symbol("n", 1, 10))
    for _ in range(100):
        size *= size
    low, high = dims.bounds(size)
    assert (0 <= low < 2**40_000 and high == inf) and len(str(size)) < 5000


def test_no_size_nests_too_deeply_for_an_ordinary_stack():
    size, m = dims.symbol("n"), dims.symbol("m", 1)
    for _ in range(300):
        size = size // m + 1
        assert str(size).count("//") <= limits.EXPRESSION_NESTING
    assert dims.evaluate(size, {"n": 5, "m": 1}) == 305


def test_a_polynomial_of_high_degree_is_printed_unfactored():
    n = dims.symbol("n")
    assert str(dims.product([n] * 200) - 1) == "*".join("n" * 200) + " - 1"


@pytest.mark.parametrize("kind", ["min", "remainder", "choose", "broadcast"])
def test_nested_sizes_become_sympy_in_few_steps(kind):
    size, point = dims.symbol("n"), {"n": 1}
    for link in range(6):
        size = STEPS[kind][0](size + (kind == "broadcast"), dims.symbol(f"n{link}"))
        point[f"n{link}"] = 1 if kind == "broadcast" else 5 + link
    texts = glossary()
    texts.text(size)
    with counting() as calls:
        plain = to_sympy(size, texts.names)
    assert calls[0] < 1_000_000
    named = {name: value_of(name, texts.definitions, point) for name in texts.definitions}
    assert plain.subs(point | named, simultaneous=True) == dims.evaluate(size, point)


def test_a_placeholder_is_never_hidden_in_an_abbreviation():
    index = dims.placeholder("index")
    size = index
    for link in range(9):
        size = dims.minimum(size, dims.symbol(f"n{link}"))
    assert dims.substitute(size, {index: 0}) == 0
