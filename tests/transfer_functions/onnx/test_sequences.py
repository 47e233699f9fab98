import pytest

import shapeinfer
from tests.frontends.onnx.models import (
    assert_refines_faithfully,
    feeds_for,
    model,
    refined,
    stated_shapes,
    types_of,
)

FRAME = """main (float[n,4] x, float[m,4] w, int64 k) => (%s y)
    <int64 one = {1}, int64 two = {2}, int64 last = {-1}, int64[2] sizes = {1, 3}> {
    pair = SequenceConstruct(x, w)  empty = SequenceEmpty()
    %s
}"""


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ("y = SequenceAt(pair, last)", "f32[m, 4]"),
        ("y = SequenceAt(pair, k)", "f32[u0, 4]"),
        ("s = SequenceConstruct(x)  y = SequenceAt(s, last)", "f32[n, 4]"),
        (
            "s = SequenceInsert(empty, w)  y = ConcatFromSequence<axis=0, new_axis=1>(s)",
            "f32[1, m, 4]",
        ),
        ("s = SequenceInsert(pair, x, one)  y = SequenceAt(s, two)", "f32[m, 4]"),
        ("s = SequenceInsert(pair, x)  y = ConcatFromSequence<axis=0>(s)", "f32[2*n + m, 4]"),
        ("s = SequenceErase(pair)  y = SequenceAt(s, last)", "f32[n, 4]"),
        ("s = SequenceErase(pair, k)  y = ConcatFromSequence<axis=0>(s)", "f32[u0, 4]"),
        ("s = SplitToSequence<axis=1>(x, sizes)  y = SequenceAt(s, one)", "f32[n, 3]"),
        ("s = SplitToSequence<keepdims=0>(x)  y = SequenceAt(s, last)", "f32[4]"),
        ("s = SplitToSequence(x, two)  y = ConcatFromSequence<axis=0>(s)", "f32[n, 4]"),
        ("s = SplitToSequence(x, one)  y = ConcatFromSequence<axis=1>(s)", "f32[1, 4*n]"),
        ("o = Optional(x)  y = OptionalGetElement(o)", "f32[n, 4]"),
        ("o = Optional(pair)  s = OptionalGetElement(o)  y = SequenceAt(s, one)", "f32[m, 4]"),
    ],
)
def test_sequences_and_optionals(nodes, expected):
    proto = model(FRAME % (f"float[?{',?' * expected.count(',')}]", nodes))
    assert types_of(proto)["y"] == expected
    assert_refines_faithfully(proto, [feeds_for(proto, n=n, m=2) for n in (1, 4, 5)])


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ("s = SequenceInsert(pair, x, k)  count = SequenceLength(s)", "3"),
        ("s = SplitToSequence(x, two)  count = SequenceLength(s)", "(n + 1)//2"),
        ("o = Optional<type = float[2]>()  h = OptionalHasElement(o)  count = Cast<to=7>(h)", "0"),
    ],
)
def test_counts_travel_as_sizes(nodes, expected):
    proto = model(
        FRAME % ("int64[?]", f"{nodes}  start = Sub(one, one)  y = Range(start, count, one)")
    )
    assert types_of(proto)["y"] == f"i64[{expected}]"
    assert_refines_faithfully(proto, [feeds_for(proto, n=n, m=2) for n in (1, 4, 5)])


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("y = SequenceAt(pair, two)", "the position must be at most 1, but is 2"),
        ("y = ConcatFromSequence<axis=0>(empty)", "the length of the sequence must be at least 1"),
        ("o = Optional<type = float[2]>()  y = OptionalGetElement(o)", "the optional is empty"),
    ],
)
def test_conflicts(nodes, message):
    (found,) = shapeinfer.infer(shapeinfer.load(model(FRAME % ("float[?,?]", nodes)))).diagnostics
    assert found.kind == "conflict" and message in found.message


def test_pieces_of_unknown_sizes_keep_the_other_axes():
    proto = model("""main (float[n,4] x, int64[k] sizes) => (float[?,?] y) <int64 first = {0}> {
        pieces = SplitToSequence(x, sizes)  y = SequenceAt(pieces, first)
    }""")
    assert stated_shapes(refined(proto))["y"][1] == 4


def test_an_optional_input_is_typed_where_it_is_there():
    proto = model("""main (optional(float[n,4]) o) => (bool there, optional(float[?,?]) same) {
        there = OptionalHasElement(o)  x = OptionalGetElement(o)  y = Transpose(x)
        same = Optional(y)
    }""")
    assert (types_of(proto)["there"], types_of(proto)["y"]) == ("bool[]", "f32[4, ?]")
    result = refined(proto)
    assert result.graph.node == proto.graph.node
    stated = result.graph.output[1].type.optional_type.elem_type.tensor_type.shape
    assert [dim.dim_value for dim in stated.dim if dim.HasField("dim_value")] == [4]
