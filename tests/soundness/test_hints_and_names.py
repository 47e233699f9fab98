"""What a .onnx file says of its sizes, and no runtime checks."""

import numpy as np
import onnx
import pytest

import shapeinfer
from tests.frontends.onnx.models import model, op_types, refined, runner, stated_shapes

TWICE_NAMED = "main (float[n] a, float[n] b) => (bool[1] y) { %s }"
COMPARED = TWICE_NAMED % "p = Shape(a)  q = Shape(b)  y = Equal(p, q)"


def facts_of(proto, **options):
    return shapeinfer.infer(shapeinfer.load(proto), **options)


def test_one_name_is_one_size_in_the_report_and_two_for_refine():
    facts = facts_of(proto := model(COMPARED))
    assert (str(facts["b"]), facts.provided) == ("f32[n]", [])
    assert facts.assumptions == ["the axes of the inputs that are named `n` have one size"]
    result = shapeinfer.refine(shapeinfer.load(proto))
    assert not runner(result.to_model())({"a": np.zeros(2, "f"), "b": np.zeros(3, "f")})["y"]
    assert "--assume 'b_dim0 == n'" in result.diagnostics[0].help


@pytest.mark.parametrize(
    "options",
    [{"assume": ["b_dim0 == n"]}, {"assume": ["n == 4"]}, {"inputs": {"a": "[k]", "b": "[k]"}}],
)
def test_the_users_word_makes_it_one(options):
    assert op_types(refined(model(COMPARED), **options)) == ["Constant"]


def test_a_name_that_the_user_gives_one_input_does_not_speak_for_another():
    assert "Equal" in op_types(refined(model(COMPARED), inputs={"a": "[n]"}))


def test_no_conflict_rests_on_one_name():
    proto = model("""main (float[n] a, float[n] b) => (float[?] y)
        <int64[2] pads = {0, 2}, int64[1] three = {3}, int64[1] five = {5}> {
        p = Reshape(a, three)  q = Reshape(b, five)  y = Concat<axis=0>(p, q) }""")
    assert facts_of(proto).diagnostics == []
    assert stated_shapes(refined(proto))["y"] == [8]


def test_sizes_that_may_differ_get_names_that_differ():
    """With one name, onnxruntime would hand the short one's buffer to the long one."""
    proto = model("""main (float[n,2] a, float[n,2] b) => (float[1] y) <int64[1] flat = {-1}> {
        p = Reshape(a, flat)  p1 = Neg(p)  p2 = Exp(p1)  low = ReduceSum(p2)
        moved = Add(b, low)  q = Reshape(moved, flat)  q1 = Neg(q)  q2 = Exp(q1)  y = ReduceSum(q2)
    }""")
    shapes = stated_shapes(after := refined(proto))
    assert (shapes["b"], shapes["p1"], shapes["q1"]) == (["n", 2], ["2*n"], ["2*n #2"])
    runtime = pytest.importorskip("onnxruntime")
    feeds = {"a": np.ones((1, 2), "f"), "b": np.ones((9, 2), "f")}
    [y] = runtime.InferenceSession(after.SerializeToString()).run(None, feeds)
    np.testing.assert_allclose(y, runner(proto)(feeds)["y"], rtol=1e-6)


def test_a_new_name_is_not_one_that_the_file_keeps():
    proto = model("""main (float[n] x, bool[n] keep) => (float[?] z) <float[u0] odd> {
        odd = acme.Op(x)  kept = Compress<axis=0>(x, keep)  z = Concat<axis=0>(odd, kept) }""")
    shapes = stated_shapes(refined(proto))
    assert (shapes["odd"], shapes["kept"]) == (["u0"], ["u1"])


PLUGIN = """main (float[batch,8] x) => (int64[2] size) <float[batch,5] y> {
    y = acme.Op(x)  z = Neg(y)  size = Shape(z) }"""


def test_a_hint_gives_types_after_an_op_without_a_rule_but_no_fold():
    facts = facts_of(model(PLUGIN))
    assert str(facts["z"]) == "f32[batch, 5]" and len(facts.assumptions) == 1
    after = refined(model(PLUGIN), inputs={"x": "[2,8]"})
    assert (stated_shapes(after)["z"], op_types(after)) == ([2, 5], ["Op", "Neg", "Shape"])


def test_a_hint_for_other_inputs_than_the_users_gives_no_size():
    assert str(facts_of(model(PLUGIN), inputs={"x": "[2,16]"})["z"]) == "f32[?, ?]"


def test_no_conflict_rests_on_a_hint():
    proto = model("""main (float[n] x, float[4] w) => (float[?] z) <float[5] y> {
        y = acme.Op(x)  z = Add(y, w) }""")
    assert [each.severity for each in facts_of(proto).diagnostics] == ["warning"]


def test_a_hint_after_an_op_with_a_rule_is_not_used():
    proto = model("""main (float[n] x, int64[2] to) => (int64[2] size) <float[2,3] y> {
        y = Reshape(x, to)  size = Shape(y) }""")
    assert 3 not in facts_of(proto)["y"].shape
    assert 3 not in stated_shapes(refined(proto))["y"]


def test_the_users_type_replaces_a_fixed_one():
    proto = model("main (float[1,8] x) => (float[1,8] y) { y = Neg(x) }")
    result = shapeinfer.refine(shapeinfer.load(proto), inputs={"x": "[n,20]"})
    assert stated_shapes(result.to_model()) == {"x": ["n", 20], "y": ["n", 20]}
    assert result.diagnostics == []


@pytest.mark.parametrize("ir_version", [3, 4])
def test_integers_are_folded_into_an_initializer_before_opset_9(ir_version):
    text = (
        "main (float[6] x, float[2,3] like) => (float[?,?] y) { s = Shape(like) y = Reshape(x, s) }"
    )
    after = refined(model(text, opset=8, ir_version=ir_version))
    onnx.checker.check_model(after, full_check=True)
    assert op_types(after) == ["Reshape"]
    feeds = {"x": np.zeros(6, "f"), "like": np.zeros((2, 3), "f")}
    assert runner(after)(feeds)["y"].shape == (2, 3)


def test_a_renamed_value_does_not_hide_another():
    proto = model("""main (float[2] x, float[2] "x.inner2", bool go) => (float[?] y) {
        y = Loop<body = b (int64 i, bool on, float[?] x) => (bool still, float[?] sum) {
            still = Not(on)  sum = Sub(x, "x.inner2") }>("", go, x) }""")
    feeds = {"x": np.ones(2, "f"), "x.inner2": np.zeros(2, "f"), "go": np.array(True)}
    assert runner(refined(proto))(feeds)["y"].tolist() == [1, 1]
