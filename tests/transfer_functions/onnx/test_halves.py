"""onnxruntime does not round halves between ops, and overflows where doubles do not."""

import numpy as np
import onnx
import pytest

import shapeinfer
from tests.frontends.onnx.models import model, op_types, refined, runner

HALVES = {"a": [3], "b": [-0.0005], "third": [1 / 3], "big": [40000], "quarter": [0.25]}
CONSTANTS = {name: np.float16(values) for name, values in HALVES.items()} | {
    "pair": np.float16([3, -0.0005]),
    "single": np.float32([2.9995]),
    "odd": np.int64([2049]),
    "seven": np.int64([7]),
    "axis": np.array(0),
}


def with_constants(text, **constants):
    proto = model(text)
    proto.graph.initializer.extend(onnx.numpy_helper.from_array(v, k) for k, v in constants.items())
    return proto


def left_after_refining(proto):
    """Inner values are not compared: to show one would make onnxruntime round it."""
    result, feeds = refined(proto), {"x": np.float32([0])}
    np.testing.assert_equal(runner(result)(feeds), runner(proto)(feeds))
    return op_types(result)


def left_of(nodes, step):
    body = f"{nodes}  r = {step}(s)  w = Cast<to=1>(r)  y = Add(w, x)"
    proto = with_constants(f"g (float[1] x) => (float[1] y) {{ {body} }}", **CONSTANTS)
    return left_after_refining(proto)


@pytest.mark.parametrize("step", ["Floor", "Ceil", "Cos"])
@pytest.mark.parametrize(
    "nodes",
    [
        "s = Add(a, b)",
        "s = Sum(a, b)",
        "s = Mul(big, third)",
        "z = Add(a, b)  s = Sub(z, a)",
        "s = Mul(a, third)",
        "s = Pow(a, seven)",
        "s = Cast<to=10>(single)",
        "s = Cast<to=10>(odd)",
        "s = CastLike(single, a)",
        "z = Add(big, big)  s = Mul(z, quarter)",
        "z = Sqrt(a)  s = Mul(z, z)",
        "z = CumSum(pair, axis)  s = ReduceMin(z)",
    ],
)
def test_a_rounding_is_left_to_the_runtime(nodes, step):
    assert step in left_of(nodes, step)


@pytest.mark.parametrize(
    "nodes",
    ["s = Mul(a, quarter)", "s = Sqrt(quarter)", "s = Mean(big, big)", "s = Cast<to=10>(seven)"],
)
def test_what_needs_no_rounding_is_folded(nodes):
    assert left_of(nodes, "Floor") == ["Add"]


@pytest.mark.parametrize(("nodes", "size"), [("Add(a, b)", None), ("Add(a, quarter)", 3)])
def test_no_size_rests_on_a_rounded_half(nodes, size):
    body = f"s = {nodes}  n = Cast<to=7>(s)  y = Expand(x, n)"
    proto = with_constants(f"g (float[1] x) => (float[?] y) {{ {body} }}", **CONSTANTS)
    [found] = shapeinfer.infer(shapeinfer.load(proto))["y"].shape
    assert (found if isinstance(found, int) else None) == size


def test_a_sum_that_overflows_only_in_float32_is_left_to_the_runtime():
    text = "g (float[1] x) => (float[1] y) { m = ReduceMean(huge)  y = Add(m, x) }"
    proto = with_constants(text, huge=np.float32([3e38, 3e38]))
    assert "ReduceMean" in left_after_refining(proto)
