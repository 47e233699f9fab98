from itertools import permutations, product
from math import prod
from zlib import crc32

import numpy as np
import onnx
import pytest

from tests.frontends.onnx.models import (
    assert_refines_faithfully,
    feeds_for,
    model,
    op_types,
    refined,
    runner,
    stated_shapes,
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
            "Reshape",
        ),
        pytest.param(
            """s = Shape<end=1>(x)  t = Concat<axis=0>(s, back, one)  r = Reshape(x, t)
               y = ReduceMax<keepdims=0>(r, one)""",
            "Reshape ReduceMax",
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


def test_a_default_is_no_constant():
    proto = model("main (int64[1] s) => (int64[?] y) <int64[1] s = {2}> { y = Neg(s) }")
    assert op_types(assert_refines_faithfully(proto, [{"s": np.array([5])}])) == ["Neg"]


@pytest.mark.parametrize(("opset", "left"), [(13, "If"), (16, "SequenceConstruct")])
def test_a_decided_if_stays_where_its_output_could_not_keep_its_name(opset, left):
    side = "g () => (seq(float[?]) s) { s = SequenceConstruct(x) }"
    text = f"""main (float[n] x) => (seq(float[?]) y) <bool yes = {{1}}> {{
        y = If<then_branch = {side}, else_branch = {side}>(yes) }}"""
    proto = model(text, opset)
    assert op_types(assert_refines_faithfully(proto, [feeds_for(proto, n=2)]))[-1] == left


SIZES = "b = Shape<end=1>(x)  s = Shape<start=1, end=2>(x)  rows = Mul(b, s)"
WITH_SIZES = f"""main (float[b,s,6] x) => (float[?] z)
    <int64[1] two = {{2}}, int64[1] three = {{3}}, int64[1] six = {{6}}, int64[1] back = {{-1}}> {{
    {SIZES}  %s
    z = Reshape(y, back)  }}"""
TARGET_ENTRIES = ["b", "s", "rows", "two", "three", "six", "back"]


@pytest.mark.parametrize("allowzero", [0, 1])
@pytest.mark.parametrize("length", [2, 3, 4])
def test_a_reshape_gives_the_same_at_every_size(allowzero, length):
    """Each target that can run, after another reshape too, with sizes of 0 among the runs."""
    folded, thinned = 0, 1 if length < 4 else 2
    for entries in permutations(TARGET_ENTRIES, length):
        factors = {"rows": 6, "b": 2, "s": 3, "two": 5, "three": 7, "six": 35, "back": 1}
        count = prod(factors[each] for each in entries)
        if 210 % count or (count < 210 and "back" not in entries) or hash_of(entries) % thinned:
            continue
        first = "Flatten<axis=2>(x)" if hash_of(entries) % 5 == 0 else "Neg(x)"
        proto = model(f"""main (float[b,s,6] x) => (float[{",".join("?" * length)}] y)
            <int64[1] two = {{2}}, int64[1] three = {{3}}, int64[1] six = {{6}},
             int64[1] back = {{-1}}> {{ {SIZES}  a = {first}
            t = Concat<axis=0>({", ".join(entries)})
            y = Reshape<allowzero={allowzero}>(a, t) }}""")
        result = refined(proto)
        folded += "Shape" not in op_types(result)
        before, after = runner(proto), runner(result)
        for b, s in product([0, 1, 3], [0, 1, 2]):
            feeds = feeds_for(proto, b=b, s=s)
            try:
                expected = before(feeds)
            except Exception:  # onnxruntime's errors share no narrower base
                continue
            np.testing.assert_array_equal(after(feeds)["y"], expected["y"], strict=True)
    assert folded


def hash_of(entries):
    return crc32(" ".join(entries).encode())


@pytest.mark.parametrize(
    ("nodes", "left"),
    [
        ("t = Concat<axis=0>(rows, six)  y = Reshape(x, t)", "Reshape"),
        ("t = Concat<axis=0>(b, s, two, three)  y = Reshape<allowzero=1>(x, t)", "Reshape"),
        ("y = Flatten(x)", "Reshape"),
        ("p = Relu(x)  q = Relu(x)  y = Add(p, q)", "Relu Add Reshape"),
        ("p = Elu<alpha=1.0>(x)  q = Elu<alpha=2.0>(x)  y = Add(p, q)", "Elu Elu Add Reshape"),
        (
            "none = Sub(two, two)  e = Slice(x, none, none, two)  y = Concat<axis=2>(e, x)",
            "Reshape",
        ),
    ],
)
def test_fewer_nodes(nodes, left):
    proto = model(WITH_SIZES % nodes)
    result = assert_refines_faithfully(proto, [feeds_for(proto, b=2, s=n) for n in (1, 3)])
    was_dead = {"Shape", "Mul"}
    assert [name for name in op_types(result) if name not in was_dead] == left.split()


def test_sizes_that_are_proved_equal_are_read_once():
    proto = model("""main (float[n,m] x, float[1] p) => (float[?,?] y) {
        r = Relu(x)  a = Shape(x)  b = Shape(r)  e = Expand(p, a)  f = Expand(p, b)
        g = Add(e, r)  y = Mul(g, f) }""")
    result = assert_refines_faithfully(proto, [feeds_for(proto, n=2, m=3)])
    assert op_types(result) == ["Relu", "Shape", "Expand", "Add", "Mul"]


def test_random_ops_are_not_merged():
    proto = model("""main (float[2] x) => (float[2] y) {
        a = RandomUniformLike(x)  b = RandomUniformLike(x)  y = Sub(a, b) }""")
    assert op_types(refined(proto)) == op_types(proto)


def test_a_node_is_not_merged_with_one_in_another_branch():
    side = "g () => (float[?] %s) { r%s = Relu(x)  %s = %s(r%s) }"
    proto = model(f"""main (float[n] x, bool c) => (float[?] y, float[?] z) {{
        y = If<then_branch = {side % ("a", 1, "a", "Neg", 1)},
               else_branch = {side % ("b", 2, "b", "Exp", 2)}>(c)
        r = Relu(x)  z = Abs(r) }}""")
    feeds = feeds_for(proto, n=2)
    assert_refines_faithfully(proto, [feeds, feeds | {"c": np.array(False)}])


def test_an_output_needs_no_identity_unless_it_is_an_input_or_another_output():
    proto = model("""main (float[n] x) => (float[?] a, float[?] b, float[?] c) {
        r = Relu(x)  a = Identity(r)  b = Identity(r)  c = Identity(x) }""")
    result = assert_refines_faithfully(proto, [feeds_for(proto, n=2)])
    assert op_types(result) == ["Relu", "Identity", "Identity"]


@pytest.mark.parametrize("opset", [11, 18])
@pytest.mark.parametrize(
    "nodes",
    [
        "q = SplitToSequence<axis=1>(x, parts)  y = SequenceAt(q, last)",
        "q = SplitToSequence<axis=-1>(x, three)  y = SequenceAt(q, last)",
        "q = SplitToSequence<axis=1, keepdims=0>(x) y = ConcatFromSequence<axis=-1, new_axis=1>(q)",
        "r = Neg(x)  p = SequenceConstruct(x, x)  q = SequenceInsert(p, r, last)"
        "  e = SequenceErase(q)  y = ConcatFromSequence<axis=0>(e)",
        "p = SequenceEmpty()  q = SequenceInsert(p, x)  y = SequenceAt(q, last)",
    ],
)
def test_a_sequence_of_known_length_goes(nodes, opset):
    text = f"""main (float[n,8] x) => (float[?,?] y)
        <int64[2] parts = {{5, 3}}, int64 three = {{3}}, int64 last = {{-1}}> {{ {nodes} }}"""
    proto = model(text, opset)
    result = assert_refines_faithfully(proto, [feeds_for(proto, n=n) for n in (1, 3)])
    assert not [name for name in op_types(result) if "Sequence" in name]


@pytest.mark.parametrize(
    "nodes",
    [
        "z = BRANCH  t = Neg(k)  y = Add(z, t)",
        "z = BRANCH  s = Shape(z)  n = Size(s)  t = Cast<to=1>(n)  y = Add(z, t)",
    ],
)
def test_a_constant_does_not_take_the_name_of_a_value_in_an_earlier_subgraph(nodes):
    branch = """If<then_branch = g () => (float[?] u) { t = Neg(x)  u = Mul(t, x) },
                   else_branch = h () => (float[?] t) { t = Abs(x) }>(c)"""
    proto = model(f"""main (float[n] x, bool c) => (float[?] y) <float[1] k = {{2}}> {{
        {nodes.replace("BRANCH", branch)} }}""")
    feeds = feeds_for(proto, n=2)
    result = assert_refines_faithfully(proto, [feeds, feeds | {"c": np.array(False)}])
    assert op_types(result) == ["If", "Add"]


def test_an_output_does_not_hide_behind_a_value_in_a_subgraph():
    side = "g () => (float[?] u) { y = Neg(r)  u = Mul(y, r) }"
    proto = model(f"""main (float[n] x, bool c) => (float[?] y, float[?] z) {{
        r = Relu(x)  z = If<then_branch = {side}, else_branch = {side}>(c)  y = Identity(r) }}""")
    result, feeds = refined(proto), feeds_for(proto, n=4)
    onnx.checker.check_model(result, full_check=True)
    np.testing.assert_equal(runner(result)(feeds)["z"], -(np.maximum(feeds["x"], 0) ** 2))


def test_a_graph_of_another_domain_keeps_the_names_of_its_outputs():
    proto = model("""main (float[2] x) => (float[2] y) <float[2] k = {1, 2}> {
        z = acme.Search<decoder = g (float[2] a) => (float[2] logits) { logits = Neg(a) }>(x)
        logits = Neg(k)  y = Add(z, logits) }""")
    result = refined(proto)
    onnx.checker.check_model(result)
    assert result.graph.node[0].attribute[0].g.output[0].name == "logits"


@pytest.mark.parametrize("is_trained", [False, True])
def test_values_that_the_model_speaks_of_by_name_stay(is_trained):
    proto = model("""main (float[2] x) => (float[2] y)
        <float[2] w = {0, 0}, float[2] v = {0, 0}, float rate = {0.5}> {
        t = Neg(w)  a = Add(x, t)  y = Add(a, v) }""")
    if is_trained:
        training = proto.training_info.add()
        training.algorithm.node.add(op_type="Add", input=["w", "rate"], output=["next"])
        training.update_binding.add(key="w", value="next")
    else:
        annotation = proto.graph.quantization_annotation.add(tensor_name="t")
        annotation.quant_parameter_tensor_names.add(key="SCALE_TENSOR", value="rate")
    result = refined(proto)
    assert result.graph.node == proto.graph.node
    assert result.graph.initializer == proto.graph.initializer


def test_merged_nodes_share_the_sizes_that_depend_on_contents():
    proto = model("""main (float[n] x) => (int64[?,?] y, int64[?,?] z) {
        a = NonZero(x)  b = NonZero(x)  y = Neg(a)  c = Abs(b)  z = Neg(c) }""")
    shapes = stated_shapes(assert_refines_faithfully(proto, [feeds_for(proto, n=3)]))
    assert shapes["a"] == shapes["c"]


def test_a_size_that_is_assumed_not_to_be_0_lets_another_be_free():
    proto = model("""main (float[n,m,64] x) => (float[?,?,?] y)
        <int64[1] two = {2}, int64[1] half = {32}> {
        b = Shape<end=1>(x)  s = Shape<start=1, end=2>(x)  d = Mul(s, two)
        t = Concat<axis=0>(b, d, half)  y = Reshape(x, t) }""")
    assert "Shape" in op_types(refined(proto))
    runs = [feeds_for(proto, n=2, m=m) for m in (0, 3)]
    assert op_types(assert_refines_faithfully(proto, runs, assume=["n >= 1"])) == ["Reshape"]


def test_an_infinity_is_not_clipped_ahead_of_time():
    proto = model("""main (float[1] x) => (float[1] y) <float[1] one = {1}, float zero = {0}> {
        far = Div(one, zero)  c = Clip(far, zero)  y = Min(c, c) }""")
    assert "Clip" in op_types(assert_refines_faithfully(proto, [feeds_for(proto)]))


def test_a_reshape_goes_once_its_other_user_has_gone():
    proto = model("""g (float[n, 6] x) => (float[] y, int64[] w)
        <int64[3] three = {-1, 2, 3}, int64[1] flat = {-1}> {
        r = Reshape(x, three)
        y = Reshape(r, flat)
        w = Shape<start = 1>(r) }""")
    assert op_types(refined(proto)) == ["Reshape", "Constant"]
