"""In MLIR too, positions and masks that sizes have made constant become constants."""

import numpy as np
import pytest

import shapeinfer
from tests.sketch import sketch
from tests.transfer_functions.mlir.running import refined_alike

MASK = sketch("""func.func @main(%x: T<[?],f32>) -> T {
    %none = torch.constant.none
    %zero = torch.constant.int 0
    %one = torch.constant.int 1
    %n = torch.aten.size.int %x, %zero : T<[?],f32>, Int -> Int
    %row = torch.aten.arange %n, %none, %none, %none, %none
        : Int, !torch.none, !torch.none, !torch.none, !torch.none -> T
    %column = torch.aten.unsqueeze %row, %one : T, Int -> T
    %mask = torch.aten.le.Tensor %row, %column : T, T -> T
    return %mask : T
}""")


def test_a_torch_mask():
    text = str(shapeinfer.refine(shapeinfer.parse(MASK), inputs={"%x": "[2]"}))
    assert "dense<[[true, false], [true, true]]> : tensor<2x2xi1>" in text and "aten" not in text


@pytest.mark.parametrize(("budget", "stays"), [(65_536, True), (200_000, False)])
def test_the_budget_moves_the_cap(budget, stays):
    text = str(shapeinfer.refine(shapeinfer.parse(MASK), inputs={"%x": "[100]"}, budget=budget))
    assert ("aten.le" in text) == stays


def test_an_upstream_table(compiler):
    text = """func.func @main(%x: tensor<2x2xi64>) -> tensor<2x2xi64> {
      %flat = arith.constant dense<[0, 1, 2, 3]> : tensor<4xi64>
      %square = tensor.expand_shape %flat [[0, 1]] output_shape [2, 2]
          : tensor<4xi64> into tensor<2x2xi64>
      %twice = arith.addi %square, %square : tensor<2x2xi64>
      %y = arith.addi %x, %twice : tensor<2x2xi64>
      return %y : tensor<2x2xi64>
    }"""
    refined_alike(compiler, text, [np.ones((2, 2), "int64")])
    assert "dense<[[0, 2], [4, 6]]>" in str(shapeinfer.refine(shapeinfer.parse(text)))
