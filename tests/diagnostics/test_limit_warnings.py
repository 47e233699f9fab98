"""A limit is reported once if it costs an answer, and otherwise not at all."""

import onnx.parser
import pytest

import shapeinfer
from benchmarks.long_programs import chain_of_calls, onnx_text
from tests.sketch import sketch


def torch(body):
    return shapeinfer.parse(sketch(f"func.func @main(%x: T<[?,4],f32>) {{\n{body}\nreturn\n}}"))


def graph(nodes):
    return shapeinfer.load(onnx.parser.parse_model(onnx_text("float[n, 4] x", [nodes])))


def loop(trips, step):
    return torch(f"""%a = aten.ones [3], none, none, none, none -> T
        %r = torch.prim.Loop %c{trips}, %true, init(%a) {{
        ^bb0(%i: Int, %t: T):
          %u = {step} -> T
          torch.prim.Loop.condition %true, iter(%u : T)
        }} : (Int, Bool, T) -> T""")


def appended(item):
    return torch(f"""%one = aten.list.t [1] -> Ints
        %l = aten.mul.left_t %one, 4096 -> Ints
        %m = aten.append.t %l, {item} -> Ints
        %n = aten.append.t %l, {item} -> Ints""")


LARGE = """zero = Constant<value_int=0>() one = Constant<value_int=1>()
    end = Constant<value_int=70000>() large = Range(zero, end, one) """
SYMBOLIC = """s = Shape(x) k = Constant<value_ints=[200]>() t = Tile(s, k) u = Add(t, t)
    first = Constant<value_ints=[1]>() size = Gather(u, first) """
SIDES = """<then_branch = a () => (float[] p) { p = Neg(x) },
    else_branch = b () => (float[] q) { q = Transpose(x) }>"""
MOST = "most = ReduceMax(large) "
COSTLY = {
    "depth of calls": (lambda: shapeinfer.parse(chain_of_calls(200)), "nested deeper"),
    "rank": (
        lambda: graph(
            f"a = Constant<value_ints={list(range(70))}>() b = Unsqueeze(x, a) y = Neg(b)"
        ),
        "rank",
    ),
    "rounds": (lambda: loop(100, "aten.cat [%t, %t], 0"), "64 rounds"),
    "items": (lambda: appended(2), "4,096 items"),
    "constant as a mask": (lambda: graph(LARGE + "z = NonZero(large) y = Cast<to=1>(z)"), "70,000"),
    "constant as a size": (lambda: graph(LARGE + MOST + "y = ConstantOfShape(most)"), "70,000"),
    "constant as a condition": (
        lambda: graph(LARGE + MOST + f"c = Less(one, most) y = If(c) {SIDES}"),
        "70,000",
    ),
    "expressions": (lambda: graph(SYMBOLIC + "y = ConstantOfShape(size)"), "256 expressions"),
}
FREE = {
    "few rounds": lambda: loop(10, "aten.cat [%t, %t], 0"),
    "steady rounds": lambda: loop(100, "aten.cat [%t, %a], 0"),
    "equal items": lambda: appended(1),
    "constant": lambda: graph(LARGE + MOST + "z = Add(large, most) y = Neg(x)"),
    "expressions": lambda: graph(SYMBOLIC + "y = Neg(x)"),
    "contents of an input": lambda: graph(LARGE + "z = NonZero(x) y = Cast<to=1>(z)"),
}
BOTH = pytest.mark.parametrize("run", [shapeinfer.infer, shapeinfer.refine])


@BOTH
@pytest.mark.parametrize("name", COSTLY)
def test_a_limit_that_costs_an_answer(name, run):
    make, words = COSTLY[name]
    (found,) = [each for each in run(make()).diagnostics if each.kind != "conditional"]
    assert (found.severity, found.kind) == ("warning", "limit")
    assert words in found.message


@BOTH
@pytest.mark.parametrize("name", FREE)
def test_a_limit_that_costs_nothing(name, run):
    assert [each for each in run(FREE[name]()).diagnostics if each.kind != "conditional"] == []


def test_a_larger_budget_ends_the_warning():
    facts = shapeinfer.infer(COSTLY["constant as a size"][0](), budget=70_000)
    assert (facts["y"].shape, facts.diagnostics) == ((69_999,), [])
