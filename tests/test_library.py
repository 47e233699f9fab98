import pickle

import pytest
import sympy
from onnx import parser

import shapeinfer
from tests.command import ATTENTION, CONFLICT, EXAMPLES


@pytest.mark.parametrize("given", ["[2, seq, ?]", (2, "seq", None)], ids=["text", "sizes"])
def test_facts_map_names_to_types(given):
    facts = shapeinfer.infer(shapeinfer.load(ATTENTION), inputs={"%x": given})
    assert facts["%rows"] == facts["rows"]
    assert (facts["%rows"].dtype, facts["%rows"].shape) == (
        "float32",
        (2 * sympy.Symbol("seq"), 64),
    )
    assert (str(facts["%tokens"]), facts["%tokens"].shape) == ("int seq", None)
    assert (next(iter(facts)), "%row" in facts, facts.get("%row")) == ("%x", False, None)
    with pytest.raises(KeyError, match="did you mean `%rows`"):
        facts["%row"]


def test_the_facts_of_another_function():
    text = "func.func @a(%x: tensor<1xi8>) { return }\nfunc.func @b(%x: tensor<2xi8>) { return }"
    facts = shapeinfer.infer(shapeinfer.parse(text))
    assert (facts["%x"].shape, facts.function("b")["%x"].shape) == ((1,), (2,))


def test_refining_leaves_the_program_as_it_was(tmp_path):
    program = shapeinfer.load(ATTENTION)
    shapeinfer.refine(program).save(tmp_path / "out.mlir")
    assert "!torch.vtensor<[?,64],f32>" in (tmp_path / "out.mlir").read_text()
    assert str(program) == ATTENTION.read_text()


def test_a_model_in_memory_is_left_as_it_was():
    model = parser.parse_model("""<ir_version: 10, opset_import: ["": 20]>
        g (float[n, 3] x) => (float[] y) { y = Transpose(x) }""")
    before = model.SerializeToString()
    refined = shapeinfer.refine(shapeinfer.load(model)).to_model()
    assert [
        d.dim_param or d.dim_value for d in refined.graph.output[0].type.tensor_type.shape.dim
    ] == [3, "n"]
    assert model.SerializeToString() == before


def test_a_conflict_is_raised_by_refine_alone():
    program = shapeinfer.load(CONFLICT)
    with pytest.raises(shapeinfer.ConflictError, match=r"30 \+ 1 \+ 1 = 32") as raised:
        shapeinfer.refine(program)
    assert raised.value.diagnostics == shapeinfer.infer(program).diagnostics
    assert raised.value.diagnostics == shapeinfer.check(program)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_bad_input_raises_our_error():
    with pytest.raises(shapeinfer.InputError, match=r"^a\.mlir:1:1: expected") as raised:
        shapeinfer.parse("nonsense", "a.mlir")
    assert isinstance(raised.value, shapeinfer.Error)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
    with pytest.raises(TypeError, match=r"shapeinfer\.load"):
        shapeinfer.infer("model.mlir")
    with pytest.raises(shapeinfer.InputError, match="only an ONNX program"):
        shapeinfer.load(ATTENTION).to_model()


def test_the_graph():
    graph = shapeinfer.load(CONFLICT).graph()
    [padded] = (node for node in graph if node.name == "%padded")
    assert [op.name for op in graph.predecessors(padded)] == ["torch.aten.constant_pad_nd"]
    assert [op.name for op in graph.successors(padded)] == ["torch.aten.relu"]


@pytest.mark.parametrize(
    "options",
    [
        {"inputs": ["%x"]},
        {"inputs": {"%x": 3}},
        {"assume": [True]},
        {"budget": None},
        {"registry": "rules.py"},
    ],
    ids=str,
)
def test_a_keyword_of_the_wrong_type_is_named(options):
    with pytest.raises(TypeError, match=f"`{next(iter(options))}`"):
        shapeinfer.infer(shapeinfer.load(ATTENTION), **options)


def test_conditions_hold_in_every_pass_though_they_can_be_read_only_once():
    program = shapeinfer.load(EXAMPLES / "write_through_view.mlir")
    refined = shapeinfer.refine(program, assume=iter(["x_dim0 == 3"]))
    assert "-> !torch.vtensor<[3,8],f32> {" in str(refined)


def test_text_is_not_taken_for_a_path():
    with pytest.raises(shapeinfer.InputError, match="`parse` takes the text"):
        shapeinfer.load(ATTENTION.read_text())
