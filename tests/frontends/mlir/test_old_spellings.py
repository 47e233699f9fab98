"""Ops as they were written from 2021 on are read, and written as they are today."""

import pytest

import shapeinfer
from tests.transfer_functions.mlir.running import refined
from tests.transfer_functions.mlir.shorthand import main

PADDING = "{ ^bb0(%i: index): linalg.yield %f : f32 }"
MAP = "affine_map<(i, j) -> (i, j)>"
SPELLINGS = [
    ("constant 3 : index", "index", "arith.constant 3"),
    ("constant dense<1.0> : tensor<2xf32>", "tensor<2xf32>", "arith.constant dense<1.0>"),
    ("addi %n, %n : index", "index", "arith.addi"),
    ("std.divi_signed %n, %c2 : index", "index", "arith.divsi"),
    ('cmpi "slt", %n, %c2 : index', "i1", "arith.cmpi slt"),
    ("absf %x : V", "V", "math.absf %x.in : tensor<6xf32>"),
    ("arith.maxf %f, %f : f32", "f32", "arith.maximumf"),
    ("dim %y, %n : V", "index", "tensor.dim"),
    ("memref.dim %y, %n : V", "index", "tensor.dim"),
    ("rank %u : U", "index", "tensor.rank"),
    ("tensor_cast %u : U to V", "V", "tensor.cast"),
    ("extract_element %x[%n] : V", "f32", "tensor.extract"),
    ("subtensor %x[%c1] [%c2] [%c2] : V to V", "V", "tensor.extract_slice %x.in[1] [2] [2]"),
    ("subtensor_insert %x into %y[%c1] [%c6] [1] : V into V", "V", "tensor.insert_slice"),
    ("linalg.init_tensor [%c2, 3] : tensor<?x3xf32>", "tensor<?x3xf32>", "empty() : tensor<2x3x"),
    ("linalg.fill(%f, %x) : f32, V -> V", "V", "ins(%f : f32) outs(%x.in : tensor<6xf32>)"),
    ("linalg.fill(%x, %f) : V, f32 -> V", "V", "ins(%f : f32) outs(%x.in : tensor<6xf32>)"),
    (f"linalg.pad_tensor %x low[1] high[%c1] {PADDING} : V to V", "V", "to tensor<8xf32>"),
    (f"linalg.tensor_reshape %m [{MAP}] : M into V", "V", "collapse_shape %m.in [[0, 1]]"),
    ("linalg.tensor_expand_shape %x [[0, 1]] : V into tensor<?x2xf32>", "tensor<?x2xf32>",
     "output_shape [3, 2]"),
    ("tensor.expand_shape %y [[0, 1]] : V into tensor<?x2xf32>", "tensor<?x2xf32>", "arith.divui"),
    ("linalg.matmul_transpose_a ins(%m, %m : M, M) outs(%m : M) -> M", "M", "matmul indexing_maps"),
]  # fmt: skip


@pytest.mark.parametrize(("old", "result", "today"), SPELLINGS)
def test_an_old_op_is_written_as_it_is_today(compiler, old, result, today):
    args = "%x: 6", "%m: 3x3", "%y: V", "%u: U", "%n: index", "%f: f32"
    text = main(f"%r = {old}", *args, result=result).replace("func.func", "func")
    after = refined(compiler, text)
    assert after.startswith("func.func @main") and today in after


def test_old_calls_and_branches(compiler):
    text = """builtin.func private @same(%v: tensor<?xf32>) -> tensor<?xf32> {
      std.return %v : tensor<?xf32>
    }
    func @main(%x: tensor<2xf32>, %flag: i1) -> tensor<?xf32> {
      %a = tensor_cast %x : tensor<2xf32> to tensor<?xf32>
      assert %flag, "set"
      cond_br %flag, ^call, ^end(%a : tensor<?xf32>)
    ^call:
      %b = call @same(%a) : (tensor<?xf32>) -> tensor<?xf32>
      br ^end(%b : tensor<?xf32>)
    ^end(%r: tensor<?xf32>):
      return %r : tensor<?xf32>
    }"""
    assert "?" not in refined(compiler, text)


def test_dim_of_a_buffer_is_not_taken_for_that_of_a_tensor():
    text = main("%r = dim %b, %c0 : memref<?xf32>", "%b: memref<?xf32>", result="index")
    assert "memref.dim %b" in str(shapeinfer.parse(text))
