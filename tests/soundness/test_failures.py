"""Code that fails, where runs can avoid it and where they cannot."""

import numpy as np
import pytest

import shapeinfer
from tests.frontends.onnx.models import model, refined, runner
from tests.sketch import facts_of, types_of
from tests.sketch import refined as refined_text

BRANCHING = """func.func @main(%%x: T<[2,6],f32>, %%w: T<[5,3],f32>, %%flag: Bool, %%n: Int) -> T {
    %%y = torch.prim.If %%flag -> (T) {
        %%a = %s -> T
        torch.prim.If.yield %%a : T
    } else {
        %%b = %s -> T
        torch.prim.If.yield %%b : T
    }
    return %%y : T
}"""
FAILS, RUNS = "aten.mm %x, %w", "aten.neg %x"


def kinds(facts):
    return [(each.severity, each.kind) for each in facts.diagnostics]


def test_a_side_that_fails_is_a_warning_and_the_other_gives_the_type():
    text = BRANCHING % (FAILS, RUNS)
    assert kinds(facts_of(text)) == [("warning", "dead-branch")]
    assert types_of(text)["%y"] == "f32[2, 6]"
    assert "prim.If %flag" in refined_text(text) and "aten.mm" in refined_text(text)


def test_it_is_a_conflict_if_no_side_is_left():
    assert {*kinds(facts_of(BRANCHING % (FAILS, FAILS)))} == {("error", "conflict")}


def test_it_is_a_conflict_if_the_side_is_surely_taken():
    text = (BRANCHING % (FAILS, RUNS)).replace("If %flag", "If %true")
    assert kinds(facts_of(text)) == [("error", "conflict")]


def test_a_false_declared_type_is_a_conflict_on_any_side():
    """The op itself runs, so the side is not dead."""
    text = (BRANCHING % (RUNS, RUNS)).replace("%x -> T", "%x -> T<[3,6],f32>", 1)
    assert kinds(facts_of(text)) == [("error", "conflict")]


def test_a_function_that_only_a_dead_side_calls_is_no_conflict():
    callee = """func.func private @product(%x: T, %w: T) -> T {
        %p = aten.mm %x, %w -> T
        return %p : T
    }
    """
    call = "func.call @product(%x, %w) : (T<[2,6],f32>, T<[5,3],f32>)"
    assert kinds(facts_of(callee + BRANCHING % (call, RUNS))) == [("warning", "dead-branch")]


def test_a_block_that_fails_is_a_warning():
    program = shapeinfer.parse("""func.func @main(%x: tensor<2xf32>, %flag: i1) {
      %any = tensor.cast %x : tensor<2xf32> to tensor<?xf32>
      cf.cond_br %flag, ^odd, ^end
    ^odd:
      %long = tensor.cast %any : tensor<?xf32> to tensor<5xf32>
      cf.br ^end
    ^end:
      return
    }""")
    assert kinds(shapeinfer.infer(program)) == [("warning", "dead-branch")]


def test_an_onnx_model_with_a_dead_side_loads_and_still_fails_there():
    proto = model("""main (float[2,n] x, float[5,3] w, bool flag) => (float[?,?] y) {
        y = If<then_branch = t () => (float[?,?] a) { a = MatMul(x, w) },
               else_branch = e () => (float[?,?] b) { b = Neg(x) }>(flag) }""")
    after = refined(proto, inputs={"x": "[2,6]"})
    feeds = {"x": np.ones((2, 6), "f"), "w": np.ones((5, 3), "f")}
    assert runner(after)(feeds | {"flag": np.array(False)})["y"].tolist() == [[-1] * 6] * 2
    with pytest.raises(Exception, match="out of data bounds"):
        runner(after)(feeds | {"flag": np.array(True)})
    assert refined(refined(after)) == refined(after)


@pytest.mark.parametrize("guard", ["%true", "%flag"])
def test_a_loop_that_raises_stays_though_its_result_is_known(guard):
    text = refined_text(f"""func.func @main(%n: Int, %flag: Bool) -> Int {{
        %text = torch.constant.str "no"
        %none = torch.constant.none
        %r = torch.prim.Loop %n, %true, init(%c2) {{
        ^bb0(%i: Int, %kept: Int):
            torch.prim.If {guard} -> () {{
                torch.prim.RaiseException %text, %none : !torch.str, !torch.none
                torch.prim.If.yield
            }} else {{
                torch.prim.If.yield
            }}
            torch.prim.Loop.condition %true, iter(%kept : Int)
        }} : (Int, Bool, Int) -> Int
        return %r : Int
    }}""")
    assert "prim.Loop" in text and "RaiseException" in text


EXPORTED = """func.func @main(%x: T<[?,?],f32>) -> T {
    %s = torch.symbolic_int "s0" {min_val = 2, max_val = 64} : Int
    %t = torch.symbolic_int "s1" {min_val = 3, max_val = 64} : Int
    torch.bind_symbolic_shape %x, [%s, %t], affine_map<()[s0, s1] -> (s0, s1)> : T<[?,?],f32>
    %y = aten.squeeze.dim %x, 0 -> T
    return %y : T
}"""


@pytest.mark.parametrize(("given", "result"), [("[1,5]", "f32[5]"), ("[1,?]", "f32[s1]")])
def test_the_exporters_least_size_gives_way_to_the_user(given, result):
    facts = facts_of(EXPORTED, inputs={"%x": given})
    assert (kinds(facts), str(facts["%y"])) == ([("warning", "stale-type")], result)
    again = shapeinfer.infer(shapeinfer.parse(refined_text(EXPORTED, inputs={"%x": given})))
    assert kinds(again) == []


@pytest.mark.parametrize("given", ["[4,2]", "[65,5]"])
def test_any_other_range_is_a_promise(given):
    assert ("error", "conflict") in kinds(facts_of(EXPORTED, inputs={"%x": given}))


def test_check_only_warns_of_an_onnx_branch_with_a_dead_side():
    proto = model("""g (float[2,4] x, bool c) => (float[] y) <int64[1] s = {7}> {
        y = If(c) <then_branch = a () => (float[] p) { p = Reshape(x, s) },
                   else_branch = b () => (float[] q) { q = Neg(x) }> }""")
    refined = shapeinfer.refine(shapeinfer.load(proto))
    for program in (shapeinfer.load(proto), shapeinfer.load(refined.to_model())):
        assert {each.severity for each in shapeinfer.check(program)} == {"warning"}
    feeds = {"x": np.ones((2, 4), "float32"), "c": np.array(False)}
    assert runner(refined.to_model())(feeds)["y"].shape == (2, 4)
