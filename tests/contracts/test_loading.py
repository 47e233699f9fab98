"""`check` and `summary` refuse what a runtime would not load."""

import onnx
import pytest

import shapeinfer


def model(opset, nodes):
    text = f"""<ir_version: 8, opset_import: ["": {opset}]>
        g (float[2, 3] x, int64[1] i, bool[3] b, double[3] d) => (float[] y) {{ {nodes} }}"""
    return shapeinfer.load(onnx.parser.parse_model(text))


def check(opset, nodes):
    return shapeinfer.check(model(opset, nodes))


@pytest.mark.parametrize(
    ("opset", "node", "said", "fits"),
    [
        (11, "Unsqueeze(x, i)", "has 1 input, but this node has 2", 13),
        (18, "ReduceMean<axes = [0]>(x)", "has no attribute `axes`", 13),
        (13, "Gelu(x)", "is not part of it", 20),
        (13, "Upsample(x, x)", "has been withdrawn", 9),
        (13, "Concat(x, x)", "needs the attribute `axis`", 1),
        (13, "Softmax<axis = 1.0>(x)", "takes `axis` as int, not as float", None),
        (13, "Relu(i)", "cannot have i64 as its `X`", 14),
        (13, "Sqrt(b)", "cannot have bool as its `X`", None),
        (13, "com.microsoft.Gelu(x)", "imports no opset of `com.microsoft`", None),
    ],
)
def test_a_node_that_does_not_fit_its_opset(opset, node, said, fits):
    first = check(opset, f"y = {node}")[0]
    assert (first.severity, first.kind, first.node) == ("error", "unloadable", "y")
    assert said in first.message
    assert f"opset {fits} " in first.help if fits else "as opset" not in first.help


@pytest.mark.parametrize(
    "nodes",
    ["y = Add(x, d)", "y = Invented(x)", "a = Gelu(x) y = Gelu(a)", "y = Unsqueeze<axes = [0]>(x)"],
)
def test_one_fault_is_one_error(nodes):
    assert [each.severity for each in check(13, nodes)].count("error") == 1


def test_a_summary_does_not_pass_over_it():
    summary = shapeinfer.summary(model(13, "y = Gelu(x)"))
    [error], [unchecked] = summary.diagnostics, summary.unchecked
    assert unchecked.node == "y" and "is not part of it" in unchecked.message
    assert (error.severity, error.kind, error.node) == ("error", "unloadable", "y")
    assert shapeinfer.summary(model(20, "y = Gelu(x)")).diagnostics == []


def test_what_onnxruntime_adds_to_an_opset_is_let_through():
    found = check(13, "s = ReduceMax<axes = [0], keepdims = 0>(x) y = LayerNormalization(x, s)")
    assert "unloadable" not in [each.kind for each in found]


@pytest.mark.parametrize(
    "nodes",
    [
        "a = Relu(x) y = Relu(i)",
        "a = Softmax<axis = 1>(x) y = Softmax<axis = 1.0>(x)",
        "a = Softmax<axis = 1>(x) y = Softmax<axes = 1>(x)",
        "a = Add(x, x) y = Add(x, x, x)",
    ],
)
def test_a_node_is_not_excused_by_a_sound_one_of_its_kind(nodes):
    assert [each.node for each in check(13, nodes) if each.kind == "unloadable"] == ["y"]
