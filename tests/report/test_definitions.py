"""A size that is too long to read has one name in every report, and one definition."""

import onnx
import pytest
import sympy

import shapeinfer
from tests.command import run

LINKS = 24
POINT = {f"n{i}": (7 * i) % 11 for i in range(LINKS + 1)} | {"d0": 4}


@pytest.fixture
def model(tmp_path):
    inputs = ", ".join(f"float[n{i}] x{i}" for i in range(LINKS + 1))
    links = (
        f"s{i} = Shape(x{i + 1}) m{i + 1} = {('Min', 'Max')[i % 2]}(m{i}, s{i})"
        for i in range(LINKS)
    )
    text = f"""<ir_version: 10, opset_import: ["": 18]>
    g ({inputs}, float[d0] taken) => (float[] y) {{
      m0 = Shape(x0) {" ".join(links)} y = ConstantOfShape(m{LINKS}) }}"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "chain.onnx")
    return tmp_path / "chain.onnx"


def test_the_definitions_give_the_size(model):
    facts, expected, point = shapeinfer.infer(shapeinfer.load(model)), POINT["n0"], dict(POINT)
    for i in range(LINKS):
        expected = (min, max)[i % 2](expected, POINT[f"n{i + 1}"])
    assert facts.definitions and "d0" not in facts.definitions
    for name, text in facts.definitions.items():
        point[name] = eval(text, {}, point)
    [text] = facts.to_json()["functions"]["main"]["values"]["y"]["shape"]
    assert eval(text, {}, point) == sympy.sympify(facts["y"].shape[0]).subs(point) == expected


def test_every_report_has_them(model):
    [report] = run("infer", "--format", "json", model).reports()
    table, page = (run("infer", "--format", format, model).out for format in ("text", "html"))
    explained = run("explain", model, "y").out
    assert report["definitions"]
    for name, text in report["definitions"].items():
        assert [each.count(f"{name} = {text}") for each in (table, page, explained)] == [1, 1, 1]
