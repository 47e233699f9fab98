"""Work grows in step with the program. It is counted in calls of Python functions."""

import sys

import onnx.parser
import pytest

import shapeinfer
from benchmarks.long_programs import MLIR, ONNX, experts, onnx_text
from tests.sketch import sketch


def from_onnx(text):
    return shapeinfer.load(onnx.parser.parse_model(text))


def program(kind, steps):
    return (
        shapeinfer.parse(MLIR[kind][0](steps)) if kind in MLIR else from_onnx(ONNX[kind][0](steps))
    )


def work(run, *args):
    calls = 0

    def count(frame, event, arg):
        nonlocal calls
        calls += event == "call"

    sys.setprofile(count)
    try:
        run(*args)
    finally:
        sys.setprofile(None)
    return calls


def infer(program):
    return shapeinfer.infer(program).to_json()


@pytest.mark.parametrize("run", [infer, shapeinfer.refine], ids=["infer", "refine"])
@pytest.mark.parametrize("kind", [*MLIR, *ONNX])
def test_four_times_the_steps_take_about_four_times_the_work(kind, run):
    steps = 3 if kind == "layers of experts" else 15 if "chain" in kind else 40
    run(program(kind, steps))  # what is imported on the way does not count
    small, large = (work(run, program(kind, size)) for size in (steps, 4 * steps))
    assert large < 5 * small


def test_many_calls_keep_their_rank():
    facts = shapeinfer.infer(from_onnx(experts(32, 64)))
    assert (str(facts["y"]), facts.diagnostics) == ("f32[n, 4]", [])


def test_calls_leave_the_loops_their_fuel(monkeypatch):
    monkeypatch.setattr(shapeinfer.limits, "TRIAL_STEPS", 200)
    monkeypatch.setattr(shapeinfer.limits, "TRIAL_STEPS_PER_OP", 0)
    loop = """y = Loop(trips, "", z) <body = b (int64 i, bool c, float[] v) => (bool d, float[] w) {
        d = Identity(c)  w = Neg(v) }>"""
    text = (
        experts(8)
        .replace("y = Neg(x8)", f"z = Neg(x8) {loop}")
        .replace("x0)", "x0, int64 trips)", 1)
    )
    facts = shapeinfer.infer(from_onnx(text))
    assert (str(facts["y"]), facts.diagnostics) == ("f32[n, 4]", [])


def test_a_tree_of_calls_is_bounded(monkeypatch):
    monkeypatch.setattr(shapeinfer.limits, "TRIAL_STEPS", 500)
    step = "F{0} (a) => (c) {{ found = NonZero(a) b = local.F{1}(a) c = local.F{1}(b) }}"
    functions = [*(step.format(n, n + 1) for n in range(40)), "F40 (a) => (c) { c = Neg(a) }"]
    found = shapeinfer.refine(from_onnx(onnx_text("float[n] x", ["y = local.F0(x)"], functions)))
    assert [each.kind for each in found.diagnostics] == ["limit"]
    assert "too many" in found.diagnostics[0].message


def main(body):
    return shapeinfer.parse(sketch(f"func.func @main(%x: T<[?,?],f32>) {{\n{body}\nreturn\n}}"))


def test_a_long_list_is_read_under_the_facts_of_each_use():
    facts = shapeinfer.infer(
        main(f"""%a = aten.relu %x -> T
        %l = aten.list.t [{", ".join(["%a"] * 20)}] -> Ts
        %before = aten.cat %l, 0 -> T
        %w = aten.ones [4, 3], none, none, none, none -> T
        %m = aten.mm %a, %w -> T
        %longer = aten.append.t %l, %a -> Ts
        %after = aten.cat %l, 0 -> T""")
    )
    assert not isinstance(facts["%before"].shape[1], int)
    assert facts["%after"].shape[1] == 4


def test_a_long_list_shows_an_item_that_was_reshaped():
    facts = shapeinfer.infer(
        main(f"""%a = aten.ones [2, 3], none, none, none, none -> M
        %l = torch.prim.ListConstruct {", ".join(["%a"] * 20)} : ({", ".join(["M"] * 20)}) -> Ms
        %before = aten.cat %l, 0 -> T
        %u = aten.unsqueeze_ %a, 0 -> M
        %after = aten.cat %l, 0 -> T""")
    )
    assert (facts["%before"].shape, facts["%after"].shape) == ((40, 3), (20, 2, 3))


def test_a_long_sequence_gets_the_type_of_the_items_that_are_left():
    nodes = [f"a = SequenceConstruct({', '.join(['x'] * 40)})", "b = SequenceInsert(a, odd)"]
    nodes += ["c = SequenceErase(b)", "y = ConcatFromSequence<axis=0>(c)"]
    program = from_onnx(onnx_text("float[2, 4] x, float[3, 4] odd", nodes))
    refined = shapeinfer.refine(program, fold=False)
    types = {
        each.name: each.type.sequence_type.elem_type for each in refined.to_model().graph.value_info
    }
    sizes = [[size.dim_value for size in types[name].tensor_type.shape.dim] for name in "abc"]
    assert sizes == [[2, 4], [0, 4], [2, 4]]


def test_a_callee_keeps_its_types_whatever_its_one_caller_does_later():
    text = """func.func private @f(%t: M) -> M {
      %u = aten.neg %t -> M
      return %u : M
    }
    func.func @main() {
      %a = aten.ones [2, 3], none, none, none, none -> M
      %b = func.call @f(%a) : (M) -> M
      %c = aten.unsqueeze_ %b, 0 -> M
      return
    }"""
    facts = shapeinfer.infer(shapeinfer.parse(sketch(text)))
    assert (facts.function("f")["%u"].shape, facts["%c"].shape) == ((2, 3), (1, 2, 3))
