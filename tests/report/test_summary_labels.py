"""How `summary` names what it groups."""

from onnx import load_from_string

import shapeinfer
from tests.report.test_page_data import onnx_text


def test_only_the_numbers_that_differ_are_starred():
    types = ", ".join(["tensor<2xf32>"] * 7)
    program = shapeinfer.parse(f"""func.func @main() -> ({types}) {{
        %2:7 = "acme.op"() : () -> ({types})
        return {", ".join(f"%2#{n}" for n in range(7))} : {types}
    }}""")
    assert "outputs    %2#* (7)  f32[2]" in str(shapeinfer.summary(program))


def layers_of(model):
    report = shapeinfer.summary(shapeinfer.load(model)).to_json()
    return [(each["layer"], each["ops"]) for each in report["heaviest"]]


def products(first, second):
    nodes = f'["{first}"] a = MatMul(x, x) ["{second}"] y = MatMul(a, x)'
    return load_from_string(onnx_text(f"g (float[2, 2] x) => (float[] y) {{ {nodes} }}"))


def test_a_star_in_a_name_is_no_number():
    assert layers_of(products("/l.1/fc", "/l.*/fc")) == [("/l.1/fc", 1), ("/l.*/fc", 1)]


def test_layers_go_by_the_modules_that_an_exporter_records():
    model = products("node_MatMul_75", "node_linear")
    for n, node in enumerate(model.graph.node):
        path = f": Net/layers.{n}: Block/layers.{n}.fc: Linear/linear_{n}: aten.linear.default"
        node.metadata_props.add(key="namespace", value=path)
    assert layers_of(model) == [("layers.*/fc/MatMul", 2)]
