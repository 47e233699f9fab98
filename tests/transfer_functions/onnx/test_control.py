import pytest

import shapeinfer
from tests.frontends.onnx.models import (
    assert_refines_faithfully,
    feeds_for,
    model,
    types_of,
)
from tests.transfer_functions.onnx.random_graphs import random_model, runs_of

FRAME = """main (float[n,3] x, int64 k, bool c) => (%s y)
    <int64 zero = {0}, int64 three = {3}, int64[1] first = {0}, bool yes = {1}> {
    shape = Shape(x)  rows = Gather(shape, zero)  few = Less(rows, three)
    %s
}"""
SIDES = """then_branch = t () => (float[?,?] a) { a = Concat<axis=0>(x, x) },
           else_branch = e () => (float[?,?] b) { b = Identity(x) }"""
GROWING = """body = g (int64 i, bool on, float[?,?] s) => (bool go, float[?,?] t) {
    go = Identity(on)  t = Concat<axis=0>(s, x) }"""
STOPPING = """body = g (int64 i, bool on) => (bool go, float[?,?] t) {
    go = Less(i, k)  t = Transpose(x) }"""
APPENDING = """body = g (int64 i, bool on, seq(float[?]) s) => (bool go, seq(float[?]) t) {
    go = Identity(on)  row = Gather(x, i)  t = SequenceInsert(s, row) }"""
SUMMING = """body = g (float[?] sum, float[?] column) => (float[?] next, float[?] out) {
    next = Add(sum, column)  out = Concat<axis=0>(next, next) }"""
CASES = {
    "decided-if": (f"y = If<{SIDES}>(yes)", "f32[2*n, 3]"),
    "if-on-a-size": (f"y = If<{SIDES}>(few)", "f32[n if n >= 3 else 2*n, 3]"),
    "if-on-contents": (f"y = If<{SIDES}>(c)", "f32[u0, 3]"),
    "counted-loop": (f"y = Loop<{GROWING}>(three, yes, x)", "f32[4*n, 3]"),
    "loop-over-rows": (f'y = Loop<{GROWING}>(rows, "", x)', "f32[n*n + n, 3]"),
    "loop-that-may-stop": (f"y = Loop<{STOPPING}>(three, yes)", "f32[u0, 3, n]"),
    "loop-that-appends": (
        f"""empty = SequenceEmpty()  all = Loop<{APPENDING}>(rows, yes, empty)
            y = ConcatFromSequence<axis=1, new_axis=1>(all)""",
        "f32[3, n]",
    ),
    "scan": (
        f"""start = Gather<axis=1>(x, zero)
            last, y = Scan<{SUMMING}, num_scan_inputs=1, scan_input_axes=[-1],
                           scan_output_axes=[1]>(start, x)""",
        "f32[2*n, 3]",
    ),
    "sequence-map": (
        """pieces = SplitToSequence(x)
           turned = SequenceMap<body = g (float[?,?] a) => (float[?,?] b) {
               b = Transpose(a) }>(pieces)
           y = ConcatFromSequence<axis=1>(turned)""",
        "f32[3, n]",
    ),
}


@pytest.mark.parametrize(("nodes", "expected"), CASES.values(), ids=CASES)
def test_control_flow(nodes, expected):
    proto = model(FRAME % (f"float[?{',?' * expected.count(',')}]", nodes))
    assert types_of(proto)["y"] == expected
    assert_refines_faithfully(proto, [feeds_for(proto, n=n) for n in (1, 2, 5)])


def test_branches_of_two_ranks_leave_the_rank_unknown():
    proto = model("""main (float[n,m,6] x) => (float[?,?] y)
        <int64[1] one = {1}, int64[2] rows = {-1, 6}> {
        shape = Shape(x)  middle = Gather(shape, one)  is_one = Equal(middle, one)
        either = If<then_branch = t () => (float[?,?] a) { a = Squeeze(x, one) },
                    else_branch = e () => (float[?,?,?] b) { b = Identity(x) }>(is_one)
        y = Reshape(either, rows)
    }""")
    types = types_of(proto)
    assert (types["either"], types["y"]) == ("f32[*]", "f32[?, 6]")


def test_a_scan_of_opset_8_has_a_batch_axis():
    text = f"""main (float[b,3] start, float[b,n,3] x) => (float[?,?] last, float[?,?,?] y) {{
        last, y = Scan<{SUMMING}, num_scan_inputs=1>("", start, x) }}"""
    types = types_of(model(text, opset=8))
    assert (types["last"], types["y"]) == ("f32[b, 3]", "f32[b, n, 6]")


def test_a_body_with_the_wrong_number_of_inputs_is_a_conflict():
    proto = model(FRAME % ("float[?,?]", f"y = Loop<{GROWING}>(three, yes)"))
    (found,) = shapeinfer.infer(shapeinfer.load(proto)).diagnostics
    assert found.message == "the number of the body's inputs must be 2, but is 3"


def test_a_function_is_solved_for_each_call_with_its_attributes():
    proto = model("""main (float[n,3] x) => (float[?,?] a, float[?,?] b, float[?,?] c) {
        a = local.twice(x)  b = local.twice<along=1>(x)  c = local.outer<on=1>(a)
    }
    <domain: "local", opset_import: ["" : 18]>
    twice <along: int = 0> (p) => (q) { q = Concat<axis: int = @along>(p, p) }
    <domain: "local", opset_import: ["local" : 1]>
    outer <on> (p) => (q) { q = local.twice<along: int = @on>(p) }""")
    types = types_of(proto)
    assert [types[name] for name in "abc"] == ["f32[2*n, 3]", "f32[n, 6]", "f32[2*n, 6]"]
    assert assert_refines_faithfully(proto, [feeds_for(proto, n=2)]).functions == proto.functions


@pytest.mark.parametrize("seed", range(30))
def test_random_graphs(seed):
    proto = random_model(seed)
    outer = {node.output[0] for node in proto.graph.node}
    found = shapeinfer.infer(shapeinfer.load(proto)).diagnostics
    # An op that cannot run may stand in a branch that none of our inputs takes.
    assert all(
        each.kind in ("conflict", "dead-branch") and each.node not in outer for each in found
    )
    if all(each.kind == "dead-branch" for each in found):
        assert_refines_faithfully(proto, list(runs_of(proto)))
