"""Names and strings from a file stay text."""

import re

import pytest
from onnx import TensorProto, helper, save

from tests.command import run

NAME = "\x1b[2J\x07\x9b\r\u202e`|\n"
TEXT = """func.func @"f\\1B[2J"(%x: !torch.vtensor<[2],f32>) -> !torch.vtensor {
  %s = torch.constant.str "\\1B[2J"
  %y = torch.operator "torch.a.\\1B[2J\\0A"(%x, %s) : (!torch.vtensor<[2],f32>, !torch.str) \
-> !torch.vtensor loc("\x1b[2J.py":1:1) // \x1b[2J\x07
  return %y : !torch.vtensor
}"""
CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")


def hostile_model():
    node = helper.make_node(f"Op{NAME}", [f"x{NAME}"], ["y"], f"n{NAME}", domain="a", mode=NAME)
    x = helper.make_tensor_value_info(f"x{NAME}", TensorProto.FLOAT, [f"d{NAME}"])
    graph = helper.make_graph([node], NAME, [x], [helper.make_empty_tensor_value_info("y")])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("a", 1)])


@pytest.fixture(params=["mlir", "onnx"])
def path(request, tmp_path):
    path = tmp_path / "a\x1b[2J\n.bin"
    if request.param == "mlir":
        path.write_text(TEXT)
    else:
        save(hostile_model(), path, format="protobuf")
    return path


@pytest.mark.parametrize(
    "words",
    [
        "infer", "infer --format json", "infer --format html", "check", "check --contract static",
        "check --format json", "check --format sarif", "explain y", "explain z", "coverage",
        "coverage --format markdown", "coverage --format json", "infer --input z=f32",
    ],
)  # fmt: skip
def test_no_control_character_is_printed(words, path):
    command, *rest = words.split()
    done = run(command, path, *rest)
    assert "[2J" in done.out + done.err
    assert not CONTROL.search(done.out + done.err)


def test_nor_by_refine(path, tmp_path):
    done = run("refine", path, "-o", tmp_path / "out")
    assert done.status == 0
    assert not CONTROL.search(done.err)


def test_nor_from_an_option():
    assert not CONTROL.search(run("infer", f"--{NAME}", "a.mlir").err)


def test_a_stub_is_still_the_rule_of_its_op(path, tmp_path):
    (rules := tmp_path / "rules.py").write_text(run("coverage", path).out)
    assert "is not filled in" in run("check", path, "--rules", rules).out
