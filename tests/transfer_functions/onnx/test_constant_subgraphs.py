"""What no input can change is computed ahead of time, as onnxruntime would compute it."""

from random import Random

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import shapeinfer
from tests.frontends.onnx.models import (
    assert_refines_faithfully,
    feeds_for,
    model,
    op_types,
    refined,
    runner,
)

CONSTANTS = """int64[1] first = {0}, int64[1] last = {-1}, int64[2] square = {4, 4},
    int64 axis = {1}, int64[4] image = {1, 1, 4, 4}, int64[4] large = {1, 1, 7, 9},
    int64[2] corner = {2, 3},
    int64[2] origin = {0, 0}, int64[4] order = {3, 0, 2, 1}, float eight = {8}, float half = {0.5},
    float[4] bias = {1, -2, 0.25, 3}, int64[4] pads = {1, 0, 1, 1}"""
# Each makes a float[4,4] `$` of the two that are called `A` and `B`.
STEPS = [
    *(f"$ = {name}(A)" for name in "Sin Tanh Erf Sigmoid Softmax Floor Transpose Trilu".split()),  # noqa: SIM905
    *(f"$ = {name}(A, B)" for name in ("Add", "Mul", "Max", "Mean")),
    "$a = Abs(A)  $b = Add($a, half)  $ = Log($b)",
    "$a = Abs(A)  $b = Abs(B)  $ = MatMul($a, $b)",
    "$a = Abs(A)  $ = CumSum($a, axis)",
    "$a = Less(A, B)  $ = Where($a, A, eight)",
    "$a = Tanh(A)  $b = Mul($a, eight)  $c = Cast<to=6>($b)  $ = Cast<to=1>($c)",
    "$a = ArgMax(A)  $b = Cast<to=1>($a)  $ = Add($b, B)",
    "$a = ReduceMax(A, last)  $ = Expand($a, square)",
    "$a, $b = Split<num_outputs=2>(A)  $ = Concat<axis=0>($b, $a)",
    "$a = Slice(A, origin, corner)  $ = Pad($a, pads, half)",
    "$ = Gather<axis=1>(A, order)",
    *(
        f"""$a = Abs(A)  $b = Reshape($a, image)
        $c = Resize<mode="{mode}", coordinate_transformation_mode="{grid}">($b, , , large)
        $d = Resize<mode="{mode}", coordinate_transformation_mode="{grid}">($c, , , image)
        $ = Reshape($d, square)"""
        for mode in ("linear", "cubic")
        for grid in ("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric")
    ),
]


def chain(steps, random):
    lines, names = ["v = Expand(bias, square)  w = Transpose(v)  u = Div(v, w)"], ["u"]
    for number, step in enumerate(steps):
        a, b = names[-1], random.choice([*names[:-1], "v"])
        names.append(f"v{number}_")
        text = step.replace("(A", f"({a}").replace(" A,", f" {a},").replace("B)", f"{b})")
        lines.append(text.replace("$", names[-1]))
    body = "\n".join(lines)
    return model(f"""main (float[4,4] x) => (float[4,4] y) <{CONSTANTS}> {{
        {body}  y = Add(x, {names[-1]}) }}""")


def assert_close(proto):
    result, feeds = refined(proto), feeds_for(proto)
    onnx.checker.check_model(result, full_check=True)
    assert refined(result) == result
    np.testing.assert_allclose(runner(result)(feeds)["y"], runner(proto)(feeds)["y"], 1e-4, 1e-4)
    return result


@pytest.mark.parametrize("step", STEPS[:16] + STEPS[17:])
def test_each_op_folds(step):
    result = assert_close(chain([step], Random(0)))
    assert op_types(result) == ["Add"]


def test_a_mean_of_two_folds_before_a_comparison_that_ties():
    steps = ["$ = Mean(u, u)", "$a = Less(A, u)  $ = Where($a, A, eight)"]
    assert op_types(assert_close(chain(steps, Random(0)))) == ["Add"]


@given(seed=st.integers(0, 2**32))
def test_chains_give_the_same(seed):
    random = Random(seed)
    assert_close(chain(random.sample(STEPS, 3), random))


def test_constants_become_shared_initializers_and_unused_ones_go():
    proto = model("""main (float[h,w] x) => (float[?,?] y) <float[1] unused = {7}> {
        s = Shape(x)  a = ConstantOfShape<value = float[1] {2}>(s)
        t = Shape(a)  one = ConstantOfShape<value = float[1] {1}>(t)  b = Add(one, one)
        p = Mul(x, a)  y = Add(p, b) }""")
    result = assert_refines_faithfully(proto, [feeds_for(proto, h=2, w=3)], inputs={"x": (2, 3)})
    assert op_types(result) == ["Mul", "Add"]
    assert [each.dims for each in result.graph.initializer] == [[2, 3]]


def test_a_constant_over_the_budget_is_not_stored():
    proto = model("""main (float[n] x) => (float[?] y) {
        s = Shape(x)  a = ConstantOfShape(s)  y = Add(x, a) }""")
    assert op_types(refined(proto, inputs={"x": (70_000,)})) == ["ConstantOfShape", "Add"]
    assert op_types(refined(proto, inputs={"x": (70_000,)}, budget=70_000)) == ["Add"]


def with_weight(nodes, dtype="float32"):
    proto = model(f"main (float[300,300] x) => (float[300,300] y) <float s = {{2}}> {{ {nodes} }}")
    weight = np.arange(90_000).reshape(300, 300) % 100
    proto.graph.initializer.append(onnx.numpy_helper.from_array(weight.astype(dtype), "w"))
    return proto


@pytest.mark.parametrize(
    ("nodes", "dtype", "left"),
    [
        ("t = Transpose(w)  y = Add(x, t)", "float32", "Add"),
        ("t = Transpose(w)  a = Add(x, t)  y = Add(a, w)", "float32", "Transpose Add Add"),
        ("t = Cast<to=1>(w)  y = Add(x, t)", "float16", "Cast Add"),
        ("t = DequantizeLinear(w, s)  y = Add(x, t)", "int8", "DequantizeLinear Add"),
    ],
)
@pytest.mark.parametrize("budget", [65_536, 100])
def test_a_weight_folds_only_if_the_file_does_not_swell(nodes, dtype, left, budget):
    proto = with_weight(nodes, dtype)
    result = assert_refines_faithfully(proto, [feeds_for(proto)], budget=budget)
    assert op_types(result) == left.split() and result.ByteSize() < proto.ByteSize() + 1000


def test_a_large_weight_in_a_data_file_is_not_read(tmp_path):
    path = tmp_path / "model.onnx"
    proto = with_weight("t = Transpose(w)  y = Add(x, t)")
    onnx.save(proto, path, save_as_external_data=True, location="data")
    result = shapeinfer.refine(shapeinfer.load(path)).to_model()
    assert op_types(result) == ["Transpose", "Add"] and result.ByteSize() < 1000


@pytest.mark.parametrize(
    ("nodes", "stays"),
    [
        ("a = Log(c)  b = Exp(a)  r = Floor(b)", "Log"),
        ("a = Exp(c)  r = Floor(a)", None),
        ("a = Exp(c)  n = Size(x)  f = Cast<to=1>(n)  b = Mul(a, f)  r = Floor(b)", "Exp"),
        ("a = Div(c, zero)  b = Cast<to=7>(a)  r = Cast<to=1>(b)", "Cast"),
        (
            "a = Div(c, zero)  b = Cast<to=7>(a)  f = Cast<to=1>(b)  m = Less(zero, c)"
            "  r = Where(m, c, f)",
            None,
        ),
    ],
)
def test_what_a_runtime_may_do_otherwise_stays_if_it_shows(nodes, stays):
    proto = model(f"""main (float[n] x) => (float[?] y) <float c = {{3}}, float zero = {{0}}> {{
        {nodes}  y = Add(x, r) }}""")
    left = op_types(assert_refines_faithfully(proto, [feeds_for(proto, n=2)]))
    assert stays in left if stays else left == ["Add"]


def test_a_shape_that_only_folding_shows_is_written():
    proto = model("""main (float[4] x) => (float[?,?] y) <float[4] c = {0, 1, 0, 2}> {
        a = Sin(c)  b = Softplus(a)  m = Greater(b, c)  at = NonZero(m)  y = Gather(x, at) }""")
    result = assert_refines_faithfully(proto, [feeds_for(proto)])
    assert op_types(result) == ["Gather"]
    assert [d.dim_value for d in result.graph.output[0].type.tensor_type.shape.dim] == [1, 3]


def test_inside_a_loop():
    proto = model("""main (float[2,2] x, int64 n) => (float[2,2] y) <float[2,2] c = {1, 2, 3, 4}> {
        y = Loop<body = g (int64 i, bool go, float[2,2] a) => (bool on, float[2,2] b) {
            on = Identity(go)  t = Transpose(c)  b = Add(a, t) }>(n, , x) }""")
    result = assert_refines_faithfully(proto, [feeds_for(proto)])
    assert "Transpose" not in [each.op_type for each in result.graph.node[0].attribute[0].g.node]


def filled_many_times(numbers):
    nodes = "  ".join(
        f"c{at} = ConstantOfShape<value = float[1] {{{number}}}>(s)  a{at + 1} = Max(a{at}, c{at})"
        for at, number in enumerate(numbers)
    )
    return model(f"""main (float[20,20] a0) => (float[20,20] y) {{
        s = Shape(a0)  {nodes}  y = Neg(a{len(numbers)}) }}""")


def test_many_constants_together_do_not_swell_the_file():
    proto = filled_many_times(range(100))
    result, feeds = refined(proto, budget=400), feeds_for(proto)
    assert op_types(result).count("ConstantOfShape") == 100 - 64
    np.testing.assert_equal(runner(result)(feeds), runner(proto)(feeds))


def test_equal_constants_take_room_once():
    assert "ConstantOfShape" not in op_types(refined(filled_many_times([2] * 100), budget=400))


def test_a_cast_of_what_was_made_from_sizes_folds():
    proto = model("""main (float[20,20] x) => (float[?,?] y) {
        s = Shape(x)  a = ConstantOfShape<value = uint8[1] {1}>(s)  t = Transpose(a)
        c = Cast<to=1>(t)  y = Add(x, c) }""")
    assert op_types(assert_refines_faithfully(proto, [feeds_for(proto)])) == ["Add"]


@pytest.mark.parametrize("cast", ["Cast<to=1>(t)", "CastLike(t, s)"])
def test_a_weight_is_not_widened_after_another_fold(cast):
    proto = with_weight(f"t = Transpose(w)  c = {cast}  y = Add(x, c)", "float16")
    assert refined(proto, budget=100_000).ByteSize() < proto.ByteSize() + 1000


@pytest.mark.parametrize(
    ("node", "constant"),
    [
        ("ReduceMean(c)", "float[0] c = {}"),
        ("NonZero(c)", "float c = {1}"),
        ("Softplus(c)", "float[1] c = {1000}"),
        ("LogSoftmax(c)", "float[2] c = {0, -10000}"),
    ],
)
def test_what_the_reference_may_compute_otherwise_stays(node, constant):
    proto = model(f"main (float[1] x) => (y) <{constant}> {{ y = {node} }}")
    assert op_types(refined(proto)) == op_types(proto)


def test_a_convolution_that_would_take_gigabytes_stays():
    proto = model("""main (float[1] x) => (y)
        <int64[4] a = {1, 1, 256, 256}, int64[4] b = {1, 1, 128, 128}> {
        image = ConstantOfShape(a)  kernel = ConstantOfShape(b)  y = Conv(image, kernel) }""")
    assert op_types(refined(proto)) == ["Conv"]
