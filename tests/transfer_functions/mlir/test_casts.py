"""Files that mix torch with the upstream dialects."""

import pytest

import shapeinfer
from tests.transfer_functions.mlir.running import refined
from tests.transfer_functions.mlir.shorthand import conflict_in, main, types_in

T, TORCH_OPT = "!torch.vtensor<[?],f32>", "torch-mlir-opt"
BRIDGES = {
    "torch_c": ("torch_c.to_builtin_tensor", "torch_c.from_builtin_tensor", "->"),
    "unrealized": ("builtin.unrealized_conversion_cast",) * 2 + ("to",),
}


@pytest.mark.parametrize(("there", "back", "arrow"), BRIDGES.values(), ids=BRIDGES)
def test_sizes_cross_in_both_directions(compiler, there, back, arrow):
    body = f"""%a = torch.aten.relu %x : !torch.vtensor<[3],f32> -> {T}
               %b = {there} %a : {T} {arrow} V
               %c = tensor.concat dim(0) %b, %b : (V, V) -> V
               %d = {back} %c : V {arrow} {T}
               %r = torch.aten.tanh %d : {T} -> {T}"""
    text = refined(
        compiler, main(body, "%x: !torch.vtensor<[3],f32>", result=T), verifier=TORCH_OPT
    )
    assert "-> !torch.vtensor<[6],f32> {" in text and "?" not in text


def test_numbers_cross_in_both_directions():
    body = f"""%zero = torch.constant.int 0
               %size = torch.aten.size.int %x, %zero : {T}, !torch.int -> !torch.int
               %a = torch_c.to_i64 %size
               %b = arith.addi %a, %a : i64
               %c = torch_c.from_i64 %b
               %d = builtin.unrealized_conversion_cast %c : !torch.int to i64
               %n = arith.index_cast %d : i64 to index
               %r = tensor.empty(%n) : V"""
    assert types_in(main(body, f"%x: {T}"), x="[n]")["%r"] == "f32[2*n]"


def test_flags_and_floats_cross_but_seeds_are_unknown(compiler):
    body = """%flag = torch_c.from_i1 %true
              %bit = torch_c.to_i1 %flag
              %half = torch.constant.float 5.000000e-01
              %number = torch_c.to_f64 %half
              %twice = arith.addf %number, %number : f64
              %r = torch_c.from_f64 %twice
              %seed = torch_c.get_next_seed : () -> i64
              %generator = torch_c.i64_to_generator %seed
              %again = torch_c.generator_to_i64 %generator"""
    text = main(body, result="!torch.float, i1, i64", returns="%r, %bit, %again")
    after = refined(compiler, text, verifier=TORCH_OPT)
    assert "torch.constant.float 1.0" in after and "get_next_seed" in after
    assert "to_i1" not in after


def test_a_builtin_integer_has_no_sign(compiler):
    bytes = "!torch.vtensor<[?],ui8>"
    body = f"""%a = tensor.cast %x : tensor<2xi8> to tensor<?xi8>
               %r = torch_c.from_builtin_tensor %a : tensor<?xi8> -> {bytes}"""
    text = refined(compiler, main(body, "%x: tensor<2xi8>", result=bytes), verifier=TORCH_OPT)
    assert "tensor<2xi8> -> !torch.vtensor<[2],ui8>" in text


def test_packed_parameters_are_written_with_their_operands_new_types(compiler):
    body = "%r = torch.linear_params.create %w : !torch.tensor<[2,3],f32>"
    text = main(body, "%w: !torch.tensor<[2,3],f32>", result="!torch.LinearParams")
    assert "%w : !torch.vtensor<[2,3],f32>" in refined(compiler, text, verifier=TORCH_OPT)


def test_a_bridge_between_different_sizes_is_a_conflict():
    body = "%r = torch_c.from_builtin_tensor %x : V -> !torch.vtensor<[5],f32>"
    assert "from_builtin_tensor" in conflict_in(main(body, "%x: 4", returns="%x"))


def test_a_cast_that_undoes_another_goes(compiler):
    body = """%a = builtin.unrealized_conversion_cast %n : index to i64
              %r = builtin.unrealized_conversion_cast %a : i64 to index"""
    assert "cast" not in refined(compiler, main(body, "%n: index", result="index"))


def test_nothing_is_known_behind_a_cast_that_may_mean_anything():
    body = """%a = builtin.unrealized_conversion_cast %x : V to memref<?xf32>
              %r = builtin.unrealized_conversion_cast %a : memref<?xf32> to M"""
    text = str(shapeinfer.refine(shapeinfer.parse(main(body, "%x: 4", result="M"))))
    assert "-> tensor<?x?xf32> {" in text


def test_a_function_that_is_a_value_keeps_its_signature(compiler):
    body = """%f = func.constant @same : (V) -> V
              %r = func.call_indirect %f(%x) : (V) -> V"""
    callee = "func.func private @same(%v: tensor<?xf32>) -> tensor<?xf32> {\n"
    callee += "  return %v : tensor<?xf32>\n}\n"
    assert callee in refined(compiler, callee + main(body, "%x: 4"))
