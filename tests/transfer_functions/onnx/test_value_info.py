import pytest

import shapeinfer
from tests.frontends.onnx.models import model, op_types, refined, stated_shapes


def test_sizes_are_written_as_expressions():
    proto = model(
        "main (float[n,?] x) => (float[?,?] z) { y = Concat<axis=0>(x, x)  z = Flatten<axis=0>(y) }"
    )
    shapes = stated_shapes(refined(proto))
    assert shapes == {"x": ["n", "x_dim1"], "y": ["2*n", "x_dim1"], "z": [1, "2*n*x_dim1"]}


@pytest.mark.parametrize("name", ["batch size", "seq-len", "past+seq", "max", "in"])
def test_an_inputs_name_for_a_size_stays_as_it_was_written(name):
    proto = model(f'main (float["{name}"] x) => (float[?] y) {{ y = Neg(x) }}')
    assert stated_shapes(refined(proto)) == {"x": [name], "y": [name]}


@pytest.mark.parametrize("name", ["seq-len", "seq - len"])
def test_a_name_is_no_subtraction(name):
    proto = model(
        f'main (float["seq"] x, float["{name}"] y) => (float[?] z)'
        "{ a = Shape(x)  b = Shape(y)  c = Max(a, b)  z = ConstantOfShape(c) }"
    )
    assert stated_shapes(refined(proto))["z"] == [f"max(({name}), seq)"]


@pytest.mark.parametrize("name", ["224", "0", "-2", "2*112", "True"])
def test_a_name_that_reads_as_a_number_does_not_fix_the_size(name):
    proto = model(f'main (float["{name}"] x) => (int64[1] z) {{ y = Neg(x)  z = Shape(y) }}')
    after = refined(proto)
    assert stated_shapes(after) == {"x": [name], "y": [name], "z": [1]}
    assert op_types(after) == ["Neg", "Shape"]


def test_a_given_number_fixes_only_its_own_axis():
    proto = model('main (float["4","4","5"] x) => (float[?,?,?] y) { y = Neg(x) }')
    assert stated_shapes(refined(proto, inputs={"x": "[4,?,?]"}))["y"] == [4, "4", "5"]


def test_a_size_that_depends_on_contents_takes_the_outputs_name_for_it():
    proto = model("main (float[n] x) => (int64[hits,?] z) { y = NonZero(x)  z = Transpose(y) }")
    assert stated_shapes(refined(proto)) == {"x": ["n"], "y": [1, "hits"], "z": ["hits", 1]}


def test_a_false_hint_is_replaced_with_a_warning():
    proto = model("main (float[n,3] x) => (float[?,?] z) <float[1,4] y> { y = Neg(x)  z = Neg(y) }")
    (found,) = shapeinfer.infer(shapeinfer.load(proto)).diagnostics
    assert (found.severity, found.kind) == ("warning", "stale-type")
    assert stated_shapes(refined(proto))["y"] == ["n", 3]


def test_a_false_hint_does_not_stop_a_fold():
    text = "main (float[n,3] x) => (float[?,?] z) <float[4] y> { y = Identity(x)  z = Neg(y) }"
    assert op_types(refined(model(text))) == ["Neg"]


def test_a_hint_left_from_a_fixed_batch_does_not_fix_the_size():
    proto = model("main (float[n,3] x) => (float[1,3] z) <float[1,3] y> { y = Neg(x)  z = Neg(y) }")
    assert stated_shapes(refined(proto)) == {name: ["n", 3] for name in "xyz"}


def test_a_hint_fills_in_after_an_op_without_a_rule():
    proto = model(
        "main (float[n] x) => (float[?,?] z) <float[k,5] y> { y = acme.Op(x)  z = Neg(y) }"
    )
    shapes = stated_shapes(refined(proto))
    assert (shapes["y"], shapes["z"][1]) == (["k", 5], 5)


def test_given_sizes_reach_the_signature_unless_it_is_kept():
    proto = model("main (float[n] x) => (float[n] z) { y = Neg(x)  z = Neg(y) }")
    assert stated_shapes(refined(proto, inputs={"x": "[8]"})) == {name: [8] for name in "xyz"}
    proto = model("main (float[?] x) => (float[?] z) { z = Neg(x) }")
    assert stated_shapes(refined(proto, keep_signatures=True)) == {"x": [None], "z": [None]}
