import re

import numpy as np
import pytest

import shapeinfer
from tests.transfer_functions.mlir.running import refined, refined_alike
from tests.transfer_functions.mlir.shorthand import conflict_in, main, types_in

X, M = np.arange(6.0), np.arange(12.0).reshape(3, 4)
ONES = "{ ^bb0(%i: index): tensor.yield %one : f32 }"
ARGS = "%x: 6", "%m: 3x4"

# Each with the declared type of `%r`, its true sizes, and how it is then written.
STATIC = {
    "extract_slice": (
        "%r = tensor.extract_slice %m[%c1, %c0] [%c2, %c2] [%c1, %c2] : M to M",
        "M", "2x2", "[1, 0] [2, 2] [1, 2]",
    ),
    "extract_slice, a dim less": (
        "%r = tensor.extract_slice %m[%c2, 0] [1, %c4] [1, 1] : M to V", "V", "4", "[2, 0] [1, 4]",
    ),
    "insert_slice, a dim more": (
        "%r = tensor.insert_slice %x into %e[%c1, 0] [1, %c6] [1, %c1] : V into M",
        "M", "3x6", "[1, 0] [1, 6] [1, 1]",
    ),
    "splat": ("%r = tensor.splat %one[%c2, %c3] : M", "M", "2x3", "splat %one :"),
    "generate": (f"%r = tensor.generate %c5 {ONES} : V", "V", "5", "generate {"),
    "pad": (f"%r = tensor.pad %x low[%c1] high[%c2] {ONES} : V to V", "V", "9", "low[1] high[2]"),
    "concat": ("%r = tensor.concat dim(0) %x, %x : (V, V) -> V", "V", "12", "concat"),
    "insert": ("%r = tensor.insert %one into %x[%c2] : V", "V", "6", "insert"),
    "collapse_shape": ("%r = tensor.collapse_shape %m [[0, 1]] : M into V", "V", "12", "collapse"),
    "expand_shape": (
        "%r = tensor.expand_shape %x [[0, 1]] output_shape [%c2, 3] : V into tensor<?x3xf32>",
        "tensor<?x3xf32>", "2x3", "output_shape [2, 3]",
    ),
    "reshape": (
        """%s = tensor.from_elements %c6, %c2 : tensor<2xindex>
           %r = tensor.reshape %m(%s) : (M, tensor<2xindex>) -> M""",
        "M", "6x2", "dense<[6, 2]>",
    ),
}  # fmt: skip


@pytest.mark.parametrize(("body", "type", "sizes", "written"), STATIC.values(), ids=STATIC)
def test_constant_operands_become_static_and_casts_go(compiler, body, type, sizes, written):
    before = "%e = tensor.splat %one[%c3, %c6] : M\n" * ("%e[" in body)
    text = refined_alike(compiler, main(before + body, *ARGS, result=type), [X, M])
    assert f"-> tensor<{sizes}xf32> {{" in text and written in text
    assert "?" not in text and "tensor.cast" not in text


def test_empty_keeps_the_operands_of_the_sizes_that_are_still_unknown(compiler):
    type = "tensor<?x?x?xf32>"
    body = f"%d = tensor.dim %m, %c1 : M\n%r = tensor.empty(%c2, %n, %d) : {type}"
    text = refined(compiler, main(body, "%m: 3x4", "%n: index", result=type))
    assert "tensor.empty(%n) : tensor<2x?x4xf32>" in text


def test_a_kept_signature_is_reached_through_a_cast(compiler):
    body = "%r = tensor.insert_slice %y into %x[%c1] [%c2] [%c2] : V into V"
    text = refined_alike(compiler, main(body, "%x: 6", "%y: 2"), [X, X[4:]], keep_signatures=True)
    assert "%y.in into %x.in[1] [2] [2] : tensor<2xf32> into tensor<6xf32>" in text
    assert re.findall(r"tensor.cast .*: (.*)", text) == ["tensor<6xf32> to tensor<?xf32>"]


def test_the_source_of_an_insertion_gives_its_sizes(compiler):
    body = "%r = tensor.insert_slice %y into %x[0] [%n] [1] : V into V"
    text = refined_alike(compiler, main(body, "%x: ?", "%y: 2", "%n: index"), [X, X[4:], 2])
    assert "[0] [2] [1] : tensor<2xf32> into tensor<?xf32>" in text


MAKERS = {
    "empty": ("%e = tensor.empty(%n) : V", "tensor.empty() : tensor<4xf32>"),
    "generate": (f"%e = tensor.generate %n {ONES} : V", "tensor.generate {"),
    "extract_slice": ("%e = tensor.extract_slice %x[1] [%n] [1] : V to V", "[1] [4] [1]"),
    "pad": (f"%e = tensor.pad %x low[0] high[%n] {ONES} : V to V", "to tensor<4xf32>"),
    "a chain of destinations": (
        """%a = tensor.empty(%n) : V
           %b = linalg.fill ins(%one : f32) outs(%a : V) -> V
           %c = linalg.exp ins(%x : V) outs(%b : V) -> V
           %e = tensor.insert %one into %c[%c1] : V""",
        "tensor.empty() : tensor<4xf32>",
    ),
}
NARROWING = "\n%r = tensor.cast %e : V to tensor<4xf32>"


@pytest.mark.parametrize(("body", "written"), MAKERS.values(), ids=MAKERS)
def test_a_cast_of_the_result_folds_into_the_op(compiler, body, written):
    text = refined(compiler, main(body + NARROWING, "%x: ?", "%n: index", result="tensor<4xf32>"))
    assert written in text and "tensor.cast" not in text


def test_a_cast_of_the_result_moves_to_a_destination_that_cannot_take_it(compiler):
    body = "%e = tensor.insert %one into %x[%c1] : V" + NARROWING
    text = refined_alike(compiler, main(body, "%x: ?", result="tensor<4xf32>"), [X[:4]])
    assert "tensor.cast %x : tensor<?xf32> to tensor<4xf32>" in text and "return %e" in text


def test_a_cast_that_only_some_runs_reach_says_nothing_of_its_source(compiler):
    body = f"""%e = tensor.splat %one[%n] : V
               %first = scf.if %flag -> f32 {{ {NARROWING}
                 %a = tensor.extract %r[%n] : tensor<4xf32>
                 scf.yield %a : f32
               }} else {{
                 scf.yield %one : f32
               }}"""
    text = main(body, "%n: index", "%flag: i1", result="f32", returns="%first")
    assert "tensor.splat %one[%n] : tensor<?xf32>" in refined(compiler, text)


def test_the_slices_of_a_parallel_loop_become_static(compiler):
    body = """%n = tensor.dim %x, %c0 : V
        %r = scf.forall (%i) = (0) to (%n) step (2) shared_outs(%out = %x) -> (V) {
          %size = affine.min affine_map<(i)[n] -> (n - i, 2)>(%i)[%n]
          %part = tensor.splat %one[%size] : V
          scf.forall.in_parallel {
            tensor.parallel_insert_slice %part into %out[%i] [%size] [%c1] : V into V
          }
        }"""
    text = refined_alike(compiler, main(body, "%x: 6"), [X])
    assert "[%i] [2] [1] : tensor<2xf32> into tensor<6xf32>" in text


def test_an_empty_slice_at_the_very_end_verifies(compiler):
    body = "%r = tensor.extract_slice %x[%c6] [%c0] [1] : V to V"
    assert "-> tensor<0xf32>" in refined(compiler, main(body, "%x: 6"))


def test_dim_and_rank_become_constants(compiler):
    body = """%u = tensor.cast %m : M to U
              %rank = tensor.rank %u : U
              %last = arith.subi %rank, %c1 : index
              %r = tensor.dim %u, %last : U"""
    text = refined_alike(compiler, main(body, "%m: ?x4", result="index"), [M])
    assert "arith.constant 4 : index" in text and not re.search(r"= tensor\.", text)


def test_sizes_are_followed_through_elements():
    body = """%n = tensor.dim %x, %c0 : V
              %pair = tensor.from_elements %n, %c2 : tensor<2xindex>
              %other = tensor.insert %c3 into %pair[%c1] : tensor<2xindex>
              %all = tensor.concat dim(0) %pair, %other
                  : (tensor<2xindex>, tensor<2xindex>) -> tensor<4xindex>
              %back = tensor.extract_slice %all[2] [2] [1] : tensor<4xindex> to tensor<2xindex>
              %a = tensor.extract %back[%c0] : tensor<2xindex>
              %b = tensor.extract %back[%c1] : tensor<2xindex>
              %r = tensor.empty(%b, %a) : M"""
    assert types_in(main(body, "%x: ?", result="M"), x="[n]")["%r"] == "f32[3, n]"


def test_elements_are_followed_through_bodies_and_insertions(compiler):
    body = """%squares = tensor.generate %c3 {
                ^bb0(%i: index):
                %square = arith.muli %i, %i : index
                tensor.yield %square : index
              } : S
              %wide = tensor.pad %squares low[1] high[%c2] {
                ^bb0(%i: index): tensor.yield %c7 : index
              } : S to S
              %two = tensor.splat %c9 : tensor<2xindex>
              %r = tensor.insert_slice %two into %wide[1] [2] [3] : tensor<2xindex> into S"""
    text = refined_alike(compiler, main(body, result="S"), [])
    assert "dense<[7, 9, 1, 4, 9, 7]>" in text


@pytest.mark.parametrize(("axis", "known"), [("%i", True), ("%n", False)])
def test_a_body_may_ask_for_sizes(compiler, axis, known):
    body = f"""%r = tensor.generate %c2 {{
                 ^bb0(%i: index):
                 %size = tensor.dim %m, {axis} : M
                 tensor.yield %size : index
               }} : S"""
    text = refined_alike(compiler, main(body, "%m: 3x4", "%n: index", result="S"), [M, 1])
    assert ("dense<[3, 4]>" in text) == known


def test_bitcast_keeps_the_bits(compiler):
    body = """%ones = tensor.splat %one[%c2] : V
              %r = tensor.bitcast %ones : V to tensor<?xi32>"""
    text = refined(compiler, main(body, result="tensor<?xi32>"))
    assert str(np.float32(1).view(np.int32)) in text and "?" not in text


@pytest.mark.parametrize(("picked", "sizes"), [("?x1x?", "5x1x4"), ("?x?", "5x4")])
def test_gather_and_scatter(compiler, picked, sizes):
    at, part = "tensor<?x1xindex>", f"tensor<{picked}xf32>"
    body = f"""%at = tensor.cast %i : tensor<5x1xindex> to {at}
        %g = tensor.gather %m[%at] gather_dims([0]) : (M, {at}) -> {part}
        %r = tensor.scatter %g into %m[%at] scatter_dims([0]) unique : ({part}, M, {at}) -> M"""
    text = refined(compiler, main(body, "%m: 3x4", "%i: tensor<5x1xindex>", result="M"))
    assert f"-> tensor<{sizes}xf32>" in text and "?" not in text


NO_OPS = {
    "slice": "%r = tensor.extract_slice %x[%c0] [%n] [%c1] : V to V",
    "whole insertion": """%e = tensor.empty(%n) : V
        %r = tensor.insert_slice %x into %e[0] [%n] [1] : V into V""",
    "empty insertion": """%e = tensor.empty(%c0) : V
        %r = tensor.insert_slice %e into %x[0] [%c0] [1] : V into V""",
    "pad": f"""%zero = arith.subi %n, %n : index
        %r = tensor.pad %x low[0] high[%zero] {ONES} : V to V""",
    "concat": "%e = tensor.empty(%c0) : V\n%r = tensor.concat dim(0) %e, %x : (V, V) -> V",
    "reshape": """%s = tensor.from_elements %n : tensor<1xindex>
        %r = tensor.reshape %x(%s) : (V, tensor<1xindex>) -> V""",
    "there and back": """
        %e = tensor.expand_shape %x [[0, 1]] output_shape [1, %n] : V into tensor<1x?xf32>
        %r = tensor.collapse_shape %e [[0, 1]] : tensor<1x?xf32> into V""",
}
CHANGES = {
    "reversal": """%last = arith.subi %n, %c1 : index
        %r = tensor.extract_slice %x[%last] [%n] [%c-1] : V to V""",
    "nofold": f"%r = tensor.pad %x nofold low[0] high[0] {ONES} : V to V",
    "a reshape that checks": """%s = tensor.from_elements %c6 : tensor<1xindex>
        %r = tensor.reshape %x(%s) : (V, tensor<1xindex>) -> V""",
}


@pytest.mark.parametrize("body", NO_OPS.values(), ids=NO_OPS)
def test_an_op_that_changes_nothing_goes(compiler, body):
    text = refined(compiler, main(f"%n = tensor.dim %x, %c0 : V\n{body}", "%x: ?"))
    assert "return %x :" in text and not re.search(r"= tensor\.(?!dim)", text)


@pytest.mark.parametrize("body", CHANGES.values(), ids=CHANGES)
def test_an_op_that_only_keeps_the_shape_stays(compiler, body):
    text = refined(compiler, main(f"%n = tensor.dim %x, %c0 : V\n{body}", "%x: ?"))
    assert re.search(r"%r = tensor\.\w+", body)[0] in text


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("%r = tensor.cast %x : V to tensor<5xf32>", "tensor.cast"),
        ("%r = tensor.extract_slice %x[%c3] [%c3] [%c2] : V to V", "from 3 to 7"),
        ("%r = tensor.insert_slice %x into %x[0] [%c5] [1] : V into V", "the source and the slice"),
        ("%r = tensor.expand_shape %x [[0, 1]] output_shape [%c2, %c2] : V into M", "6"),
        ("%r = tensor.concat dim(0) %x, %m : (V, M) -> V", "rank"),
        ("%r = tensor.dim %m, %c2 : M", "dim 2 is out of range"),
        ("%r = tensor.splat %c1 : tensor<2xf32>", "index"),
    ],
)
def test_a_mismatch_is_a_conflict(body, words):
    assert words in conflict_in(main(body, *ARGS, returns="%x"))


def test_folding_can_be_turned_off():
    text = main(f"%n = tensor.dim %x, %c0 : V\n{NO_OPS['slice']}", "%x: 6")
    assert "extract_slice" in str(shapeinfer.refine(shapeinfer.parse(text), fold=False))
