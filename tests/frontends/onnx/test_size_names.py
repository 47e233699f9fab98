"""Messages, `--assume` and written expressions use the names that a model's inputs have."""

import re

import pytest

import shapeinfer
from tests.frontends.onnx.models import model, refined, stated_shapes

DOUBLED = "main (float[n] x) => (float[] y) { t = Concat<axis = 0>(x, x)  y = Relu(t) }"
ODD = ["p2o.DynamicDimension.1", "batch-size", "seq len", "lambda"]


def named(name, text=DOUBLED):
    proto = model(text)
    dim = proto.graph.input[0].type.tensor_type.shape.dim[0]
    dim.Clear()
    if name:
        dim.dim_param = name
    return proto


@pytest.mark.parametrize("name", ODD)
def test_assume_takes_the_files_name(name):
    facts = shapeinfer.infer(shapeinfer.load(named(name)), assume=[f"{name} + 1 == 5"])
    assert facts["y"].shape == (8,)


def test_the_files_name_speaks_of_every_axis_that_bears_it():
    proto = named("seq len", "main (float[n] a, float[n] b) => (float[] y) { y = Relu(b) }")
    proto.graph.input[1].type.CopyFrom(proto.graph.input[0].type)
    assert stated_shapes(refined(proto, assume=["seq len == 3"]))["y"] == [3]


def test_a_misspelled_name_is_told_the_files():
    with pytest.raises(shapeinfer.InputError, match=r"Dimension\.2`.*p2o\.DynamicDimension\.1"):
        shapeinfer.infer(shapeinfer.load(named(ODD[0])), assume=["p2o.DynamicDimension.2 == 1"])


@pytest.mark.parametrize(
    ("name", "doubled"),
    [
        (ODD[0], f"2*{ODD[0]}"),
        ("batch-size", "2*(batch-size)"),
        ("224", "2*`224`"),
        (None, "2*x_dim0"),
    ],
)
def test_a_written_expression_uses_the_inputs_name(name, doubled):
    shapes = stated_shapes(result := refined(named(name)))
    assert (shapes["x"], shapes["y"]) == ([name or "x_dim0"], [doubled])
    assert refined(result) == result


@pytest.mark.parametrize(("name", "inputs"), [(None, {}), ("n", {"x": "[k]"})])
def test_no_expression_speaks_of_a_name_that_a_kept_signature_lacks(name, inputs):
    shapes = stated_shapes(refined(named(name), inputs=inputs, keep_signatures=True))
    assert shapes["x"] == [name] and re.fullmatch(r"u\d", *shapes["t"])


def test_a_message_has_the_files_name_and_a_report_an_identifier():
    text = """main (float[n] x) => (float[] y) <float[1] one = {1}> {
        longer = Concat<axis = 0>(x, one)  a = Unsqueeze<axes = [0]>(x)
        b = Unsqueeze<axes = [1]>(longer)  y = MatMul(a, b) }"""
    proto = named("seq len", text)
    proto.opset_import[0].version = 11
    facts = shapeinfer.infer(shapeinfer.load(proto))
    assert "(seq len) + 1" in (said := str(facts.diagnostics[0])) and "seq_len" not in said
    assert str(facts["longer"]) == "f32[seq_len + 1]"


def test_verify_finds_sizes_that_meet_an_assumption_in_the_files_names():
    pytest.importorskip("onnxruntime")
    program = shapeinfer.load(named("seq len"))
    result = shapeinfer.refine(program, assume=["seq len % 41 == 40"], verify=True)
    assert [each.severity for each in result.diagnostics] == ["note"]
