import numpy as np
import onnx
import pytest

import shapeinfer
from tests.command import run
from tests.frontends.onnx.models import model, runner, types_of

pytestmark = pytest.mark.filterwarnings("ignore:The onnxtxt format is experimental")
FORMS = ["onnxtxt", "textproto", "json"]
MODEL = model("""main (float[n,1] x) => (float[] y) <float[2] w = {0.33333334, 1e-30}> {
    y = Mul(x, w) }""")
HEADER = '<ir_version: 10, opset_import: ["": 18]>\n'


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("dress", [str, lambda text: "\ufeff\n" + text.replace("\n", "\r\n")])
def test_each_form_is_known_by_its_content(form, dress, tmp_path):
    onnx.save(MODEL, path := tmp_path / "model", format=form)
    path.write_bytes(dress(path.read_text()).encode())
    assert types_of(path)["y"] == "f32[n, 2]"


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("suffix", [*FORMS, "onnx", "txt"])
def test_the_output_is_what_its_name_says_or_else_what_came_in(form, suffix, tmp_path):
    onnx.save(MODEL, path := tmp_path / f"model.{form}")
    out = tmp_path / f"out.{suffix}"
    assert run("refine", path, "-o", out).status == 0
    refined = onnx.load(out, format=form if suffix == "txt" else None)
    assert refined.graph.output[0].type.tensor_type.shape.dim[1].dim_value == 2
    x = {"x": np.ones((1, 1), "float32")}
    assert (runner(refined)(x)["y"] == runner(MODEL)(x)["y"]).all()


def test_a_form_that_would_lose_a_weight_is_refused(tmp_path):
    proto = model("main (float[2] x) => (float[] y) { y = Mul(x, w) }")
    values = onnx.numpy_helper.from_array(np.ones(1, "float32"), "w")
    indices = onnx.numpy_helper.from_array(np.zeros(1, "int64"))
    proto.graph.sparse_initializer.add(values=values, indices=indices, dims=[2])
    onnx.save(proto, path := tmp_path / "model.json")
    with pytest.raises(shapeinfer.InputError, match="cannot hold this model exactly"):
        shapeinfer.load(path).save(tmp_path / "model.onnxtxt")
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (HEADER + "g (float[n] x) => (float[] y) {\n y = Relu(x }", ":3:13: .*ONNX's syntax"),
        ("# a note\ng (float[n] x) => (float[] y) { y = Relu(x) }", "names no opsets"),
        (HEADER + "g (" + "seq(" * 100_000, "nested too deeply"),
        (HEADER + f"g (float[{'9' * 30}] x) => () {{}}", "ONNX's syntax"),
        ("ir_version: 10\ngraph { nose {} }", ":2:9: .*text format.*nose"),
        ("ir_version: 10\n", "it has no graph"),
        ('{"irVersion": "10",\n "graph": ', ":2:11: .*JSON"),
    ],
    ids=range(7),
)
def test_a_fault_is_told_as_one_of_onnx(text, said):
    with pytest.raises(shapeinfer.InputError, match=said):
        shapeinfer.parse(text)
