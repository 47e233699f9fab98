import numpy as np
import pytest

from tests.frontends.onnx.models import (
    assert_refines_faithfully,
    feeds_for,
    model,
    op_types,
    refined,
)

FRAME = """main (float[n,4] x, float[m,4] w) => (float[?,?] z)
    <int64[1] zero = {0}, int64[1] one = {1}, int64[1] back = {-1}, int64[1] nine = {9},
     int64[1] far = {9223372036854775807}, int64[1] before = {-9223372036854775807},
     int64[2] ones = {1, 1}, int64[4] none = {0, 0, 0, 0}, int64[4] shift = {0, 1, 0, -1}> {
    %s
    z = Neg(y)
}"""


@pytest.mark.parametrize(
    ("nodes", "left"),
    [
        ("y = Identity(x)", ""),
        ("y = Cast<to=1>(x)", ""),
        ("y = CastLike(x, w)", ""),
        ("y = Concat<axis=0>(x)", ""),
        ("y = Flatten(x)", ""),
        ("y = Tile(x, ones)", ""),
        ("y = Expand(x, ones)", ""),
        ("y = Pad(x, none)", ""),
        ("y = Slice(x, zero, far)", ""),
        ("y = Transpose<perm=[0,1]>(x)", ""),
        ("s = Shape(x)  y = Reshape(x, s)", ""),
        (
            "s = Shape(x)  a = Gather(s, one)  t = Concat<axis=0>(a, back)  y = Reshape(x, t)",
            "Constant Reshape",
        ),
        pytest.param(
            """s = Shape<end=1>(x)  t = Concat<axis=0>(s, back, one)  r = Reshape(x, t)
               y = ReduceMax<keepdims=0>(r, one)""",
            "Constant Reshape ReduceMax",
            id="copied-size",
        ),
        pytest.param("y = Slice(x, back, before, zero, back)", "Slice", id="reversed"),
        pytest.param("y = Pad(x, shift)", "Pad", id="shifted"),
        pytest.param("y = Slice(x, zero, nine)", "Slice", id="may-be-longer"),
        pytest.param("s = Shape(w)  y = Reshape(x, s)", "Shape Reshape", id="checks-a-size"),
    ],
)
def test_folds(nodes, left):
    proto = model(FRAME % nodes)
    result = assert_refines_faithfully(proto, [feeds_for(proto, n=n, m=n) for n in (1, 4, 11)])
    assert op_types(result) == [*left.split(), "Neg"]
    assert op_types(refined(proto, fold=False)) == op_types(proto)


@pytest.mark.parametrize(("op", "left"), [("Sqrt", "Constant"), ("Exp", "Exp")])
def test_floats_are_folded_only_where_every_machine_agrees(op, left):
    proto = model(f"main () => (float y) <float c = {{2}}> {{ y = {op}(c) }}")
    assert op_types(assert_refines_faithfully(proto, [{}])) == [left]


def test_a_default_is_no_constant():
    proto = model("main (int64[1] s) => (int64[?] y) <int64[1] s = {2}> { y = Neg(s) }")
    assert op_types(assert_refines_faithfully(proto, [{"s": np.array([5])}])) == ["Neg"]


@pytest.mark.parametrize(("opset", "left"), [(13, "If"), (16, "Identity")])
def test_a_decided_if_stays_where_its_output_could_not_keep_its_name(opset, left):
    side = "g () => (seq(float[?]) s) { s = SequenceConstruct(x) }"
    text = f"""main (float[n] x) => (seq(float[?]) y) <bool yes = {{1}}> {{
        y = If<then_branch = {side}, else_branch = {side}>(yes) }}"""
    proto = model(text, opset)
    assert op_types(assert_refines_faithfully(proto, [feeds_for(proto, n=2)]))[-1] == left
