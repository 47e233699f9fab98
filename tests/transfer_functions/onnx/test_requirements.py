"""Small graphs run at just the sizes that their ops require."""

import numpy as np
import pytest

import shapeinfer
from tests.frontends.onnx.models import feeds_for, model
from tests.transfer_functions.onnx import runtime
from tests.transfer_functions.requirements import assert_exact

CONSTANTS = """
    <int64 zero = {0}, int64 one = {1}, int64 two = {2}, int64 minus = {-1}, int64 four = {4},
    int64[1] at0 = {0}, int64[1] at1 = {1}, int64[1] at2 = {2}, int64[1] last = {-1},
    int64[1] end = {9223372036854775807}, float[5] table = {1, 2, 3, 4, 5},
    int64[1, 7] places = {0, 1, 2, 3, 4, 5, 6}, float[1, 1, 3] w = {1, 1, 1},
    int64[6] pads = {0, 0, 2, 0, 0, 1}, float[1, 4, 1] gates = {1, 1, 1, 1}>
"""
SIZES = """
    shape = Shape(x) n = Gather(shape, zero) m = Gather(shape, two) ms = Unsqueeze(m, at0)
    rows = Range(zero, n, one) columns = Range(zero, m, one) down = Unsqueeze(rows, at1)
"""


def graph(body, more=""):
    inputs = f"float[n, 1, m] x{more}"
    return model(f"main ({inputs}) => (y) {CONSTANTS} {{ {SIZES} {body} }}", opset=19)


def solution_of(proto):
    return shapeinfer.infer(shapeinfer.load(proto))._analysis.solution


def check(proto):
    def runs(**sizes):
        runtime.run(proto, feeds_for(proto, **sizes))

    assert_exact(solution_of(proto), runs, n=range(4), m=range(9))


LOOKUPS = {
    "range": "y = Gather(table, columns)",
    "shifted": "i = Add(columns, n) y = Gather(table, i)",
    "negative": "i = Neg(columns) y = Gather(table, i)",
    "from the end": "i = Range(m, zero, minus) y = Gather(table, i)",
    "grid": "r = Mul(down, two) i = Add(r, columns) y = Gather(table, i)",
    "distances": "d = Sub(down, columns) i = Abs(d) y = Gather(table, i)",
    "cancelled": "d = Add(columns, columns) i = Sub(d, columns) y = Gather(table, i)",
    "halved": "i = Div(columns, two) j = Add(i, two) y = Gather(table, j)",
    "wrapped": "i = Mod(columns, four) y = Gather(table, i)",
    "clipped": "i = Clip(columns, zero, four) y = Gather(table, i)",
    "chosen": "c = Less(columns, four) i = Where(c, columns, four) y = Gather(table, i)",
    "narrowed": "i = Cast<to = 6>(columns) y = Gather(table, i)",
    "sliced table": "i = Slice(places, at0, ms, at1) y = Gather(table, i)",
    "sliced range": "i = Slice(columns, at1, last) y = Gather(table, i)",
    "expanded": "i = Expand(columns, shape) y = Gather(table, i)",
    "counted": """ones = ConstantOfShape<value = int64[1] {1}>(shape) i = CumSum(ones, two)
        y = Gather(table, i)""",
    "places of ones": """ones = ConstantOfShape<value = int64[1] {1}>(ms) i = NonZero(ones)
        y = Gather(table, i)""",
    "largest": "v, i = TopK(x, at2) y = GatherElements<axis = 2>(x, i)",
    "elements": "y = GatherElements(table, columns)",
    "scattered": "u = Cast<to = 1>(columns) y = ScatterElements(table, columns, u)",
    "coordinates": """c = Unsqueeze(columns, at1) z = Mul(c, zero) i = Concat<axis = 1>(z, c)
        y = GatherND(places, i)""",
    "found": "f = NonZero(x) i = Transpose(f) y = GatherND(x, i)",
}
LAYERS = {
    "reflect": 'y = Pad<mode = "reflect">(x, pads)',
    "edge": 'y = Pad<mode = "edge">(x, pads)',
    "wrap": 'y = Pad<mode = "wrap">(x, pads)',
    "conv": "y = Conv<strides = [2]>(x, w)",
    "same conv": 'y = Conv<auto_pad = "SAME_UPPER">(x, w)',
    "transposed conv": "y = ConvTranspose<pads = [2, 2]>(x, w)",
    "max pool": "y = MaxPool<kernel_shape = [4]>(x)",
    "strided pool": "y = AveragePool<kernel_shape = [5], strides = [2]>(x)",
    "ceiled pool": "y = MaxPool<kernel_shape = [5], strides = [2], ceil_mode = 1>(x)",
    "global pool": "y = GlobalAveragePool(x)",
    "resize": "s = Concat<axis = 0>(at2, at1, at2) y = Resize(x, , , s)",
    "split": "a, b, y = Split<axis = 2, num_outputs = 3>(x)",
    "squeeze": "y = Squeeze(x, at0)",
    "reshape": "s = Concat<axis = 0>(at0, at2, last) y = Reshape(x, s)",
    "computed reshape": """k = Sub(ms, at2) s = Concat<axis = 0>(k, at2)
        y = Reshape<allowzero = 1>(rows, s)""",
    "broadcast": "y = Add(rows, columns)",
    "expand": "y = Expand(rows, ms)",
    "divide": "y = Div(rows, m)",
    "largest element": "y = ReduceMax(x, at2)",
    "mean": "y = ReduceMean(x, at2)",
    "softmax": "y = Softmax(x)",
    "arg max": "y = ArgMax<axis = 2>(x)",
    "layer norm": "s = Cast<to = 1>(columns) y = LayerNormalization(x, s)",
    "instance norm": "s = Cast<to = 1>(at1) y = InstanceNormalization(x, s, s)",
    "lstm": """t = Transpose<perm = [2, 0, 1]>(x) h = Transpose<perm = [1, 2, 0]>(x)
        y = LSTM<hidden_size = 1>(t, gates, gates, , , h)""",
}


@pytest.mark.parametrize("name", LOOKUPS)
def test_indices_must_be_in_range(name):
    check(graph(LOOKUPS[name]))


@pytest.mark.parametrize("name", LAYERS)
def test_a_layer_requires_just_what_the_runtime_does(name):
    check(graph(LAYERS[name]))


def test_a_length_past_the_table_is_a_conflict():
    def errors(length, rows=1):
        program = shapeinfer.load(graph(LOOKUPS["expanded"]))
        found = shapeinfer.check(program, inputs={"x": f"[{rows}, 1, {length}]"})
        return [each.message for each in found if each.severity == "error"]

    assert errors(5) == errors(5, "n") == []
    assert errors(6) == errors(6, "n") == ["the index 5 is out of range for a size of 5"]
    assert errors(10**6) == ["the index 999999 is out of range for a size of 5"]


def test_token_ids_are_left_to_the_contents():
    proto = graph("i = Add(ids, one) y = Gather(table, i)", ", int64[n] ids")
    solution = solution_of(proto)
    assert not solution.unchecked and not solution.constraints
    assert [step.checks for op, step in solution.steps.items() if op.name == "onnx.Gather"][-1]


def test_positions_that_count_a_mask_are_safe_up_to_a_length():
    body = "c = Cast<to = 7>(mask) s = CumSum(c, zero) i = Mul(s, c) y = Gather(table, i)"
    proto = graph(body, ", bool[m] mask")
    [unchecked] = shapeinfer.summary(shapeinfer.load(proto)).unchecked
    assert unchecked.message.startswith("it is safe if m <= 4;")
    runtime.run(proto, feeds_for(proto, n=1, m=4))
    runtime.run(proto, feeds_for(proto, n=1, m=9) | {"mask": np.zeros(9, bool)})
    with pytest.raises(RuntimeError):
        runtime.run(proto, feeds_for(proto, n=1, m=5))


def test_distances_are_followed_through_a_logarithm_into_their_buckets():
    body = """d = Sub(down, columns) a = Abs(d) near = Less(a, two) f = Cast<to = 1>(a) l = Log(f)
        k = Cast<to = 7>(l) far = Min(k, four) i = Where(near, a, far) y = Gather(table, i)"""
    check(graph(body))


@pytest.mark.parametrize(
    "body",
    [
        "b = Cast<to = 3>(columns) i = Cast<to = 7>(b)",  # it wraps
        "f = Sin(x) g = Cast<to = 7>(f) i = Add(g, columns)",
        "c = Equal(n, one) i = If<then_branch = a () => (r) { r = Identity(columns) },"
        "else_branch = b () => (r) { r = Mul(columns, zero) }>(c)",
        "i = Loop<body = b (int64 k, bool c, int64[m] s) => (bool d, int64[m] t)"
        "{ d = Identity(c) t = Sub(s, one) }>(n, , columns)",
    ],
)
def test_indices_that_are_not_followed_require_nothing(body):
    solution = solution_of(graph(f"{body} y = Gather(table, i)"))
    assert [op.name for op in solution.unchecked] == ["onnx.Gather"]
    assert not [each for each in solution.constraints if each.op.name == "onnx.Gather"]
