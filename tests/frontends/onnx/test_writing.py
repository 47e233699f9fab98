import json

import numpy as np
import onnx
import pytest

from tests.frontends.onnx.models import (
    assert_refines_faithfully,
    feeds_for,
    model,
    op_types,
    refined,
)


def test_only_types_are_added_and_the_given_model_is_left_alone():
    proto = model("main (float[n] x) => (float[n] z) { [first] y = Relu(x)  [last] z = Neg(y) }")
    proto.producer_name, proto.doc_string, proto.graph.doc_string = "maker", "model", "graph"
    proto.metadata_props.add(key="labels", value="cat, dog")
    proto.graph.node[0].doc_string, proto.graph.input[0].type.denotation = "node", "TENSOR"
    proto.graph.output[0].type.tensor_type.shape.dim[0].denotation = "DATA_BATCH"
    content = proto.SerializeToString()
    result = refined(proto)
    assert proto.SerializeToString() == content
    assert [each.name for each in result.graph.value_info] == ["y"]
    result.graph.ClearField("value_info")
    assert result == proto


def test_outputs_keep_their_names_whatever_they_fold_to():
    proto = model("""main (float[n,2] x) => (float[?,?] x, float[?,?] a, float[?,?] b, int64[?] c,
                                             int64[?] w) <int64[1] w = {4}> {
        a = Cast<to=1>(x)
        b = Transpose<perm=[0,1]>(a)
        c = Shape<start=1>(b)
    }""")
    result = assert_refines_faithfully(proto, [feeds_for(proto, n=3)])
    assert [each.name for each in result.graph.output] == ["x", "a", "b", "c", "w"]
    assert op_types(result) == ["Identity", "Identity", "Constant"]


def test_branches_that_are_moved_out_may_have_used_the_same_names():
    def branch(result, op):
        body = f"g () => (float[?] out) <float w = {{2}}> {{ [node] t = {op}(x, w)  out = Neg(t) }}"
        return f"{result} = If<then_branch = {body}, else_branch = {body}>(yes)"

    proto = model(f"""main (float[n] x) => (float[?] z) <bool yes = {{1}}> {{
        {branch("a", "Add")}  {branch("b", "Mul")}  z = Sub(a, b)
    }}""")
    result = assert_refines_faithfully(proto, [feeds_for(proto, n=3)])
    assert op_types(result) == ["Add", "Neg", "Mul", "Neg", "Sub"]


def test_a_fold_is_not_caught_by_an_inner_name():
    proto = model("""main (float[n] x, float[n] start) => (float[?] y) <int64 two = {2}> {
        same = Identity(x)
        y = Loop<body = g (int64 i, bool c, float[?] x) => (bool go, float[?] sum) {
            go = Identity(c)
            sum = Add(x, same)
        }>(two, "", start)
    }""")
    assert op_types(assert_refines_faithfully(proto, [feeds_for(proto, n=3)])) == ["Loop"]


def test_the_graph_of_an_unknown_op_comes_back_as_it_was():
    proto = model("""main (int32[n] ids) => (int32[?] y) {
        y = acme.Search<decoder = g (int32[m] ids) => (int32[m] next) { next = Neg(ids) }>(ids)
    }""")
    assert refined(proto).graph.node == proto.graph.node


@pytest.mark.parametrize("name", ["onnx-models", "reports"])
def test_recorded_models_compute_the_same(suite, name):
    """Among the reports is a Resize whose size ONNX's own inference gets wrong."""
    random = np.random.default_rng(0)
    for path in sorted(suite(name).glob("*.onnx")):
        inputs = json.loads(path.with_suffix(".truth.json").read_text())["inputs"]
        arrays = [
            [
                random.normal(1, "float" in each["dtype"], shape).astype(each["dtype"])
                for shape in each["shapes"]
            ]
            for each in inputs.values()
        ]
        assert_refines_faithfully(
            onnx.load(path),
            [dict(zip(inputs, run)) for run in zip(*arrays)],
            full_check=name != "reports",
        )
