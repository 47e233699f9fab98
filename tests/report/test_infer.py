"""The table, the JSON and the constraints."""

import pytest
from onnx import parser

import shapeinfer
from tests.command import CUSTOM_OP, run
from tests.sketch import facts_of

MODEL = parser.parse_model("""<ir_version: 10, opset_import: ["": 20]>
g (float[batch, seq] x, float[8, 2] w) => (float[] y) {
    shape = Shape(x)
    found = NonZero(x)
    [product] y = MatMul(x, w)
}""").SerializeToString()


def test_the_table():
    assert run("infer", "-", stdin=MODEL).out.splitlines() == [
        "@main",
        "  x      argument      f32[batch, seq]",
        "  w      argument      f32[8, 2]",
        "  shape  onnx.Shape    i64[2] = [batch, seq]",
        "  found  onnx.NonZero  i64[2, u0]",
        "  y      onnx.MatMul   f32[batch, 2]",
        "bounds:",
        "  0 <= u0 <= batch*seq",
        "constraints:",
        "  seq == 8  node product  onnx.MatMul: the inner size of the matrix product must agree",
        "  (there may be more: `shapeinfer summary` says which sizes run)",
    ]


def test_the_json():
    [report] = run("infer", "--format", "json", CUSTOM_OP).reports()
    keys = ["file", "functions", "constraints", "provided", "assumptions"]
    assert list(report) == [*keys, "bounds", "definitions", "diagnostics"]
    values = report["functions"]["main"]["values"]
    assert values["%x"] == {"dtype": "float32", "shape": ["x_dim0", 128]}
    assert (values["%gated"]["dtype"], values["%gated"]["shape"]) == (None, None)
    assert report["diagnostics"][0]["severity"] == "warning"
    assert report == shapeinfer.infer(shapeinfer.load(CUSTOM_OP)).to_json()


def constraints_of(body, **options):
    text = (
        f"func.func @main(%x: T<[?],f32>, %table: T<[512],f32>, %flag: Bool) {{\n{body}\nreturn\n}}"
    )
    return facts_of(text, inputs={"x": "[n]"}, **options).constraints


POSITIONS = """%n = aten.size.int %x, 0 -> Int
%p = aten.slice.Tensor %table, 0, 0, %n, 1 -> T
%y = aten.add.Tensor %x, %p, 1 -> T"""


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        pytest.param("%y = aten.view %x, [-1, 8] -> T", ["n % 8 == 0"], id="multiple"),
        pytest.param(POSITIONS, ["n <= 512"], id="restated"),
        pytest.param(
            "%y = aten.select.int %x, 0, 2 -> T\n%z = aten.select.int %x, 0, 5 -> T",
            ["n >= 6"],
            id="the-later-is-stronger",
        ),
        pytest.param(
            "%y = aten.view %x, [-1, 8] -> T\n%z = aten.view %x, [8, -1] -> T",
            ["n % 8 == 0"],
            id="no-repeat",
        ),
        pytest.param(
            "%y = aten.nonzero %x -> T\n%z = aten.select.int %y, 0, 0 -> T", [], id="of-contents"
        ),
    ],
)
def test_constraints(body, wanted):
    assert [each.condition for each in constraints_of(body)] == wanted


def test_a_constraint_names_its_op_and_goes_once_it_is_assumed():
    [constraint] = constraints_of(POSITIONS)
    assert (constraint.op, constraint.conditional) == ("torch.aten.add.Tensor", False)
    assert constraints_of(POSITIONS, assume=["n <= 100"]) == []


def test_a_constraint_in_a_branch_is_conditional():
    body = """torch.prim.If %flag -> () {
        %y = aten.view %x, [4] -> T
        torch.prim.If.yield
    } else {
        torch.prim.If.yield
    }"""
    assert [(c.condition, c.conditional) for c in constraints_of(body)] == [("n == 4", True)]
