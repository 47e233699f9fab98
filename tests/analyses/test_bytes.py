"""The bytes of weights, and of the tensors that are live at once."""

from random import Random

import onnx
import pytest

from shapeinfer.symbolic import Fact, Scope, dims
from shapeinfer.symbolic.sums import greatest
from tests.analyses.costing import assert_is, at, costs
from tests.frontends.onnx.models import model
from tests.sketch import sketch
from tests.transfer_functions.mlir.shorthand import main

SIDE = "s () => (a) <float[2] v = {1, 2}> { a = Constant<value_int=1>() }"
SCALED = """<domain: "local", opset_import: ["" : 18]> f <to> (a) => (b) {
    c = Constant<value_floats=[1.0, 2.0]>()  b = Cast<to: int = @to>(c) }"""
WEIGHTS = {
    "initializers": ("() => (w) <float[2,2] w = {1,2,3,4}, bool[3] unused = {1,0,1}> {}", 19),
    "a-default": ("(float[2] w = {1, 2}) => (y) { y = Relu(w) }", 8),
    "listed": (
        "() => (y) { y = Constant<value_ints=[1,2,3]>() z = Constant<value_float=1.>() }",
        28,
    ),
    "strings": ('() => (y) <string[2] s = {"ab", "c"}> { y = Constant<value_string="dé">() }', 6),
    "a-fill-value": ("(int64[1] s) => (y) { y = ConstantOfShape<value=float[1]{1}>(s) }", 0),
    "subgraphs": (f"(bool c) => (y) {{ y = If<then_branch={SIDE}, else_branch={SIDE}>(c) }}", 32),
    "function": (f"(float x) => (y) {{ y = local.f<to=1>(x) z = local.f<to=7>(x) }} {SCALED}", 8),
}


@pytest.mark.parametrize("name", WEIGHTS)
def test_weights_in_onnx(name):
    text, expected = WEIGHTS[name]
    assert_is(costs(model(f"main {text}")).weight_bytes, expected)


def test_narrow_weights_whose_file_is_absent():
    proto = model("main () => (w) {}", opset=21)
    weight = proto.graph.initializer.add(name="w", dims=[301, 3], data_type=onnx.TensorProto.INT4)
    weight.data_location = onnx.TensorProto.EXTERNAL
    weight.external_data.add(key="location", value="absent.bin")
    found = costs(proto)
    assert (found.weight_bytes.size, found.peak_bytes.size) == (452, 0)


@pytest.mark.parametrize(
    "line, expected",
    [
        ("%w = arith.constant dense<1.0> : tensor<4x5xf16>", 40),
        ("%w = arith.constant dense_resource<__elided__> : tensor<4x5xf32>", 80),
        ("%w = arith.constant dense<[1, 2, 3]> : tensor<3xi4>", 2),
        ("%w = arith.constant 7 : i64", 0),
        ("%w = tensor.empty() : tensor<4xf32>", 0),
        ("%w = acme.stored<1, 2> : tensor<2xf32>", "? unread"),
    ],
)
def test_weights_in_mlir(line, expected):
    assert_is(costs(main(line, "%r: V")).weight_bytes, expected)


FRAME = """main (float[n] x, bool c) => (y) <int64 zero = {0}, int64 three = {3}, bool yes = {1}> {
    %s
}
<domain: "local", opset_import: ["" : 18]> doubled (a) => (b) {
    wide = Concat<axis=0>(a, a, a)  b = ReduceSum(wide) }"""
SIDES = """then_branch = t () => (a) { a = local.doubled(x) },
           else_branch = e () => (b) { b = ReduceSum(x) }"""
BODY = "body = g (int64 i, bool on, s) => (bool go, t) { go = Identity(on)  t = %s }"
PEAKS = {
    "chain": ("a = Relu(x)  b = Relu(a)  y = Relu(b)", "8*n"),
    "skip": ("a = Relu(x)  b = Relu(a)  y = Add(b, x)", "12*n"),
    "unused-result": ("y = Relu(x)  a = Cast<to=11>(x)  b = Relu(y)", "16*n"),
    "a-choice": ("s = Shape(x)  y = Cast<to=9>(x)", "max(4*n + 8, 5*n)"),
    "omitted-result": ('y, "" = Dropout(x)', "8*n"),
    "sequence": ("s = SequenceConstruct(x, x)  y = ConcatFromSequence<axis=0>(s)", "16*n"),
    "sequence-of-any-length": ("y = SplitToSequence(x)", "8*n"),
    "call": ("y = local.doubled(x)", "16*n + 4"),
    "calls-that-disagree": ("a = local.doubled(x)  y = local.doubled(a)", "16*n + 4"),
    "if-on-contents": (f"y = If<{SIDES}>(c)", "16*n + 5"),
    "if-on-a-size": (
        f"rows = Size(x)  few = Less(rows, three)  y = If<{SIDES}>(few)",
        "16*n + 5 if n < 3 else 4*n + 9",
    ),
    "loop": (f"y = Loop<{BODY % 'Relu(s)'}>(three, yes, x)", "max(12*n + 1, 8*n + 10)"),
    "growing-loop": (f"y = Loop<{BODY % 'Concat<axis=0>(s, x)'}>(three, yes, x)", "32*n + 1"),
    "no-rule": ("y = acme.F(x)", "? missing-transfer-function"),
    "strings": ("y = Cast<to=8>(x)", "? unknown-operand"),
}


@pytest.mark.parametrize("name", PEAKS)
def test_peak_in_onnx(name):
    body, expected = PEAKS[name]
    assert_is(costs(model(FRAME % body)).peak_bytes, expected)


def test_a_list_keeps_its_tensors_alive_and_takes_no_memory():
    text = sketch("""func.func @main(%x: T) -> T {
        %a = aten.relu %x -> T
        %y = aten.cat [%a, %x], 0 -> T
        return %y : T
    }""")
    assert_is(costs(text, {"%x": "f32[n]"}).peak_bytes, "16*n")


def test_a_cast_takes_no_memory():
    text = main("%r = math.exp %x : V", "%x: 5")
    assert costs(text).peak_bytes.size == 40


def test_layers_that_trade_one_cache_for_another_leave_few_choices():
    layers = range(40)
    inputs = ", ".join(f"float[m] past{at}" for at in layers)
    outputs = ", ".join(f"new{at}" for at in layers)
    nodes = " ".join(f"s{at} = ReduceSum(past{at}) new{at} = Add(x, s{at})" for at in layers)
    peak = costs(model(f"main (float[n] x, {inputs}) => ({outputs}) {{ {nodes} }}")).peak_bytes
    assert len(peak.choices) <= 4
    assert (at(peak, n=1, m=9), at(peak, n=9, m=1)) == (40 * 36 + 8, 41 * 36 + 4)


@pytest.mark.parametrize("seed", range(40))
def test_the_greatest_size_is_never_dropped(seed):
    random, scope = Random(seed), Scope()
    n, m, least = dims.symbol("n"), dims.symbol("m"), random.randrange(4)
    signed = dims.symbol("k", -float("inf"))
    scope.learn(Fact(">=", n - least))
    pool = [1, n, m, n * m, n // 2, (n + 1) // 2, (n + 3) // 4 * m, n // 3, n % 3, signed * m]
    parts = random.sample(pool, 4)
    sizes = [sum(random.randint(-1, 4) * part for part in parts) for _ in range(12)]
    kept = greatest(sizes, scope)
    for _ in range(30):
        run = {
            "n": least + random.randrange(9),
            "m": random.randrange(4),
            "k": random.randint(-3, 3),
        }
        most, of_kept = (max(dims.evaluate(each, run) for each in group) for group in (sizes, kept))
        assert most == of_kept
