"""Answers that hold only for ordinary sizes are stated with their condition, and nothing folds."""

import re
import shlex

import numpy as np
import pytest

import shapeinfer
from shapeinfer.rules import Context, Ranked, Tensor, dims, rule
from tests.command import run
from tests.frontends.onnx.models import model, op_types, refined, runner, stated_shapes


def facts_of(proto, **options):
    return shapeinfer.infer(shapeinfer.load(proto), **options)


def resize(scale):
    return model(
        f"main (uint8[1,1,n] x) => (uint8[?,?,?] y) <float[3] s = {{1, 1, {scale}}}>"
        "{ y = Resize(x, , s) }"
    )


def resized_length(proto, n):
    return runner(proto)({"x": np.zeros((1, 1, n), "uint8")})["y"].shape[2]


@pytest.mark.parametrize(
    ("scale", "size", "last"),
    [(2.0, "2*n", 2**24), (0.5, "n//2", 2**24), (320 / 441, "320*n//441", 45_258)],
)
def test_a_resize_is_stated_up_to_the_size_at_which_float32_errs(scale, size, last):
    facts = facts_of(proto := resize(scale))
    assert (str(facts["y"]), facts.provided) == (f"u8[1, 1, {size}]", [f"n <= {last}"])
    assert resized_length(proto, last) == eval(size, {"n": last})
    beyond = range(last + 1, last + 4)
    assert any(resized_length(proto, n) != eval(size, {"n": n}) for n in beyond)


@pytest.mark.parametrize("options", [{"assume": ["n <= 4096"]}, {"inputs": {"x": "[1,1,45259]"}}])
def test_a_condition_that_the_user_decides_is_gone(options):
    facts = facts_of(resize(320 / 441), **options)
    assert facts.provided == facts.assumptions == []
    assert str(facts["y"]) == ("u8[1, 1, 32841]" if "inputs" in options else "u8[1, 1, 320*n//441]")


def test_a_float_that_never_becomes_a_size_needs_no_condition():
    proto = model("""main (float[n] x) => (float[?] y) {
        size = Shape(x)  real = Cast<to=1>(size)  y = Div(x, real) }""")
    assert facts_of(proto).provided == []


ROUND_TRIP = """main (uint8[0,n] x) => (bool[1] same) {
    size = Shape<start=1>(x)  there = Cast<to=%d>(size)  back = Cast<to=7>(there)
    same = Equal(back, size) }"""


@pytest.mark.parametrize(("code", "beyond"), [(1, 2**24 + 1), (6, 2**31)], ids=["f32", "i32"])
def test_refine_names_the_assumption_that_would_let_it_fold(code, beyond):
    program = shapeinfer.load(model(ROUND_TRIP % code))
    result = shapeinfer.refine(program)
    assert not runner(result.to_model())({"x": np.zeros((0, beyond), "uint8")})["same"]
    [note] = result.diagnostics
    assert (note.severity, note.kind) == ("note", "conditional")
    _, condition = shlex.split(re.search("`(.*)`", note.help)[1])
    assert condition == f"n <= {beyond - 1}"
    folded = shapeinfer.refine(program, assume=[condition])
    assert (op_types(folded.to_model()), folded.diagnostics) == (["Constant"], [])


def test_a_quotient_of_two_sizes_is_not_one_where_they_are_0():
    proto = model("""main (float[n] x) => (bool[1] y) <float[1] one = {1}> {
        size = Shape(x)  real = Cast<to=1>(size)  ratio = Div(real, real)  y = Equal(ratio, one)
    }""")
    assert "n >= 1" in facts_of(proto).provided
    assert not runner(refined(proto))({"x": np.zeros(0, "f")})["y"]


SWAPPED = """main (float[a,b] x) => (float[?,?] y) {
    first = Shape<end=1>(x)  second = Shape<start=1>(x)
    target = Concat<axis=0>(second, first)  y = Reshape(x, target) }"""


def test_a_computed_0_in_a_reshape_is_a_condition_and_no_constraint():
    facts = facts_of(model(SWAPPED))
    assert (str(facts["y"]), sorted(facts.provided)) == ("f32[b, a]", ["a >= 1", "b >= 1"])
    assert all(eval(str(each), {"a": 0, "b": 0}) for each in facts.constraints)


def test_a_number_that_rests_on_a_condition_is_not_written():
    proto = model("""main (float[1,n,4] x) => (float[?,?] y) <int64[1] rest = {-1}> {
        count = Shape<start=1, end=2>(x)  target = Concat<axis=0>(count, rest)
        y = Reshape(x, target) }""")
    assert str(facts_of(proto)["y"]) == "f32[n, 4]"
    assert runner(proto)({"x": np.zeros((1, 0, 4), "f")})["y"].shape == (1, 0)
    assert stated_shapes(refined(proto))["y"] == ["n", None]
    assert stated_shapes(refined(proto, assume=["n >= 1"]))["y"] == ["n", 4]


def test_a_size_that_depends_on_contents_is_never_taken_not_to_be_0():
    proto = model("""main (float[1,n,4] x, bool[n] keep) => (float[?,?] y) <int64[1] rest = {-1}> {
        kept = Compress<axis=1>(x, keep)  count = Shape<start=1, end=2>(kept)
        target = Concat<axis=0>(count, rest)  y = Reshape(kept, target) }""")
    facts = facts_of(proto)
    assert facts.provided == [] and facts["y"].shape[1] != 4


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [("n,2,3", "size, rest", "f32[n, 6]"), ("0,2,3", "rest, size", "f32[6, 0]")],
)
def test_allowzero_beside_minus_one_is_exact_where_it_can_be(source, target, expected):
    proto = model(f"""main (float[{source}] x) => (float[?,?] y) <int64[1] rest = {{-1}}> {{
        size = Shape<end=1>(x)  target = Concat<axis=0>({target})
        y = Reshape<allowzero=1>(x, target) }}""")
    facts = facts_of(proto)
    assert (str(facts["y"]), facts.provided, facts.constraints) == (expected, [], [])


JOINED = "main (float[%s] a, float[%s] b) => (float[?,?] y) { y = Concat<axis=0>(a, b) }"


def test_a_concat_that_could_run_only_on_an_empty_operand_is_a_conflict():
    [found] = facts_of(model(JOINED % ("n,3", "m,4"))).diagnostics
    assert found.kind == "conflict"


def test_what_a_concat_requires_allows_for_an_empty_operand():
    proto = model(JOINED % ("2,4", "n,m"))
    assert runner(proto)({"a": np.zeros((2, 4), "f"), "b": np.zeros((0, 7), "f")})
    [needed] = facts_of(proto).constraints
    verdicts = [eval(str(needed), {"n": n, "m": m}) for n, m in [(0, 7), (1, 4), (1, 7)]]
    assert verdicts == [True, True, False]


def test_a_loop_of_no_round_keeps_the_shape_that_the_runtime_makes_up():
    proto = model("""main (float[3] x, float[n] steps) => (float[?,?] y) <int64[1] one = {1}> {
        trips = Size(steps)
        y = Loop<body = b (int64 i, bool on) => (bool still, float[?] row) {
            still = Identity(on)  size = Shape(x)  longer = Add(size, one)
            row = ConstantOfShape(longer) }>(trips, "") }""")
    facts = facts_of(proto)
    assert (str(facts["y"]), facts.provided) == ("f32[n, 4]", ["n >= 1"])
    assert stated_shapes(refined(proto))["y"] == ["n", None]


def test_a_users_rule_states_a_condition_and_must_answer_without_it_too():
    with shapeinfer.Registry().collecting() as registry:

        @rule("acme.Cut")
        def cut(cx: Context, x: Ranked) -> Tensor:
            if cx.provided(dims.at_least(x.shape[0], 8), "the input is long"):
                return x.with_shape([8])
            return x.with_shape([dims.minimum(x.shape[0], 8)])

    proto = model("main (float[n] x) => (int64[1] y) { cut = acme.Cut(x)  y = Shape(cut) }")
    facts = facts_of(proto, registry=registry)
    assert (str(facts["cut"]), facts.provided) == ("f32[8]", ["n >= 8"])
    assert facts.assumptions == ["the input is long"]
    assert op_types(refined(proto, registry=registry)) == ["Cut", "Shape"]


def test_the_text_report_shows_conditions_and_their_reasons():
    text = run("infer", "-", stdin=resize(2.0).SerializeToString()).out
    assert re.search(r"provided:\n  n <= 16777216 .*onnx.Resize\nassumptions:\n.*float32", text)
