"""One program, as `iree-compile` prints it after each phase."""

from pathlib import Path

import numpy as np
import pytest

import shapeinfer
from tests.transfer_functions.iree.oracle import dump, is_static, known, printed, results, spelled

PROGRAM = spelled("""
util.global public mutable @last : V
func.func @main(%x: tensor<?x8xf32>, %w: tensor<8x4xf32>) -> (V, M) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %n = tensor.dim %x, %c0 : tensor<?x8xf32>
  %empty = tensor.empty(%n) : M
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : M) -> M
  %y = linalg.matmul ins(%x, %w : tensor<?x8xf32>, tensor<8x4xf32>) outs(%zeros : M) -> M
  %twice = tensor.concat dim(0) %y, %y : (M, M) -> M
  %flat = tensor.collapse_shape %twice [[0, 1]] : M into V
  %sorted = iree_linalg_ext.sort dimension(0) ins(%flat : V) outs(%flat : V) {
  ^bb0(%a: f32, %b: f32):
    %less = arith.cmpf olt, %a, %b : f32
    iree_linalg_ext.yield %less : i1
  } -> V
  util.global.store %sorted, @last : V
  return %sorted, %y : V, M
}""")
ARGS = [np.random.default_rng(0).random(shape, np.float32) for shape in ((3, 8), (8, 4))]


def exported(text):
    program = shapeinfer.parse(text)
    facts = shapeinfer.infer(program)
    assert not facts.diagnostics
    return [str(facts[each.name]) for each in program.function().body.exits[0].operands]


@pytest.mark.parametrize("phase", ["global-optimization", "dispatch-creation", "flow"])
def test_a_static_dump_gives_the_same_results(compiler, tmp_path, phase):
    text = dump(compiler, PROGRAM, phase)
    assert exported(text) == ["f32[8*arg0_dim0]", "f32[arg0_dim0, 4]"]
    static = str(shapeinfer.refine(shapeinfer.parse(text), inputs={"arg0": "[3, 8]"}))
    assert all(
        is_static(line) or "@last" in line or "<24xf32>" in line for line in static.split("\n")
    )
    assert str(shapeinfer.refine(shapeinfer.parse(static))) == static
    y = ARGS[0] @ ARGS[1]
    expected = np.sort(np.concatenate([y, y]), axis=None), y
    for found, wanted in zip(
        results(compiler, tmp_path, static, phase, *ARGS), expected, strict=True
    ):
        np.testing.assert_allclose(found, wanted, rtol=1e-5)


def test_encodings_keep_their_sizes(compiler):
    text = dump(compiler, PROGRAM, "flow", "--iree-dispatch-creation-data-tiling")
    assert "unset_encoding" in text
    assert exported(text) == ["f32[8*arg0_dim0]", "f32[arg0_dim0, 4]"]
    static = shapeinfer.refine(shapeinfer.parse(text), inputs={"arg0": "[3, 8]"})
    assert "tensor<3x4xf32, #encoding" in printed(compiler, str(static))


def test_an_executable_is_solved_for_its_dispatches_and_is_no_entry(compiler):
    text = dump(compiler, PROGRAM, "flow")
    names = [name for name, _ in shapeinfer.parse(text).functions()]
    [product] = (name for name in names if "matmul" in name)
    assert known(text, product, arg0="[b, 8]")["%arg0"] == "f32[b, 8]"
    public = text.replace("flow.executable private", "flow.executable public")
    assert known(public, product, arg0="[5, 8]")["%arg0"] == "f32[arg0_dim0, 8]"


@pytest.mark.parametrize("phase", ["global-optimization", "dispatch-creation", "flow"])
def test_the_cost_is_that_of_the_program(compiler, phase):
    summary = shapeinfer.summary(shapeinfer.parse(dump(compiler, PROGRAM, phase)))
    assert "32*arg0_dim0" in str(summary)


def test_the_properties_that_iree_prints_before_the_operands():
    text = """
    util.func @main(%new: tensor<?x1x4xf32>, %at: tensor<?x1xi64>, %x: M) -> M {
      %r = tm_tensor.scatter <dimension_map = [0]> unique_indices(true)
          ins(%new, %at : tensor<?x1x4xf32>, tensor<?x1xi64>) outs(%x : M) {
      ^bb0(%a: f32, %b: f32):
        tm_tensor.yield %a : f32
      } -> M
      util.return %r : M
    }"""
    assert known(text)["%r"] == "f32[x_dim0, 4]"


def test_the_example(compiler, tmp_path):
    program = shapeinfer.load(Path(__file__).parents[3] / "examples/iree/dispatch.mlir")
    static = str(shapeinfer.refine(program, inputs={"x": "[8, 4]"}))
    [column] = results(compiler, tmp_path, static, "dispatch-creation", ARGS[1])
    np.testing.assert_equal(column, ARGS[1][:, 0])
