import numpy as np
import pytest

import shapeinfer
from tests.transfer_functions.mlir.running import refined, refined_alike
from tests.transfer_functions.mlir.shorthand import conflict_in, main, types_in

SHAPES = "%a = shape.shape_of %m : M -> S\n%b = shape.shape_of %x : V -> S\n"
SHAPE, SIZE, PAIR = "!shape.shape", "!shape.size", "tensor<2xindex>"
M, X = np.ones((3, 1)), np.ones(4)


def of_shapes(body, result, m="3x1", x="4"):
    """`%a` is the shape of a matrix, and `%b` that of a vector."""
    return main(SHAPES + body, f"%m: {m}", f"%x: {x}", result=result)


# MLIR can compile these, and so say what they give.
COMPILED = [
    ("%r = shape.broadcast %a, %b : S, S -> S", "S", "const_shape [3, 4]"),
    ("%r = shape.any %a, %a : S, S -> S", "S", "const_shape [3, 1]"),
    ('%h, %r = "shape.split_at"(%a, %c-1) : (S, index) -> (S, S)', "S", "const_shape [1]"),
    ("%r = shape.num_elements %a : S -> index", "index", "constant 3"),
    ("%r = shape.rank %a : S -> index", "index", "constant 2"),
    ("%r = shape.get_extent %b, %c0 : S, index -> index", "index", "constant 4"),
    ("%r = shape.dim %m, %c0 : M, index -> index", "index", "constant 3"),
    ("%r = shape.add %c2, %c3 : index, index -> index", "index", "constant 5"),
    ("%r = shape.mul %c2, %c3 : index, index -> index", "index", "constant 6"),
    ("%r = shape.shape_eq %a, %b : S, S", "i1", "constant false"),
    ("%r = shape.is_broadcastable %a, %b : S, S", "i1", "constant true"),
    (
        """%r = shape.reduce(%a, %c10) : S -> index {
             ^bb0(%i: index, %size: index, %sum: index):
             %next = shape.add %sum, %size : index, index -> index
             shape.yield %next : index
           }""",
        "index",
        "constant 14",
    ),
]
# These it only verifies.
VERIFIED = [
    ("%r = shape.concat %a, %b : S, S -> S", "S", "const_shape [3, 1, 4]"),
    ("%k = shape.const_shape [2, 2] : PAIR\n%r = shape.max %a, %k : S, PAIR -> S", "S", "[3, 2]"),
    ("%r = shape.min %c2, %c3 : index, index -> index", "index", "return %c2"),
    ("%r = shape.meet %a, %a : S, S -> S", "S", "const_shape [3, 1]"),
    ("%r = shape.div %c-7, %c2 : index, index -> index", "index", "constant -4"),
    ("%r = shape.from_extents %c2, %c5 : index, index", SHAPE, "const_shape [2, 5]"),
    ("%r = shape.from_extent_tensor %a : S", SHAPE, "const_shape [3, 1]"),
    (f"%r = shape.value_as_shape %b : S -> {SHAPE}", SHAPE, "const_shape [4]"),
    (f"%k = shape.const_shape [7] : {SHAPE}\n%r = shape.to_extent_tensor %k : {SHAPE} -> S",
     "S", "const_shape [7] : tensor<1xindex>"),
    ("%r = shape.index_to_size %c3", SIZE, "const_size 3"),
    (f"%k = shape.const_size 8\n%r = shape.size_to_index %k : {SIZE}", "index", "constant 8"),
    (f"""%both = shape.with_shape %m, %a : M, S
         %r = shape.shape_of %both : !shape.value_shape -> {SHAPE}""", SHAPE, "const_shape [3, 1]"),
    ("%both = shape.with_shape %m, %a : M, S\n%r = shape.value_of %both : M",
     "M", "-> tensor<3x1xf32>"),
]  # fmt: skip


@pytest.mark.parametrize(("body", "result", "written"), COMPILED + VERIFIED)
def test_what_is_known_becomes_a_constant(compiler, body, result, written):
    text = of_shapes(body.replace("PAIR", PAIR), result)
    runs = (body, result, written) in COMPILED
    after = refined_alike(compiler, text, [M, X]) if runs else refined(compiler, text)
    assert written in after and "?" not in after


def test_symbols_pass_through_shapes():
    body = """%both = shape.broadcast %a, %b : S, S -> S
              %count = shape.num_elements %both : S -> index
              %r = tensor.empty(%count) : V"""
    assert types_in(of_shapes(body, "V", "?x?", "?"), m="[k, 1]", x="[n]")["%r"] == "f32[k*n]"


def test_a_broadcast_that_changes_nothing_is_its_operand(compiler):
    text = of_shapes("%r = shape.broadcast %b, %a : S, S -> S", "S", "?x?", "1")
    assert "broadcast" not in refined_alike(compiler, text, [M, X[:1]])


def test_a_broadcast_of_unknown_ranks_has_an_unknown_length(compiler):
    body = "%u = shape.shape_of %x : U -> S\n%r = shape.broadcast %u, %u : S, S -> S"
    assert "-> tensor<?xindex> {" in refined(compiler, main(body, "%x: U", result="S"))


def test_an_error_is_a_value_where_the_type_can_hold_one():
    text = of_shapes(f"%r = shape.broadcast %a, %b : S, S -> {SHAPE}", SHAPE, "3x2")
    assert "shape.broadcast" in str(shapeinfer.refine(shapeinfer.parse(text)))
    assert "4" in conflict_in(of_shapes("%r = shape.broadcast %a, %b : S, S -> S", "S", "3x2"))


def test_debug_print_stays(compiler):
    body = f"""%k = shape.const_size 2
               %shown = "shape.debug_print"(%k) : ({SIZE}) -> {SIZE}
               %r = shape.size_to_index %shown : {SIZE}"""
    text = refined(compiler, main(body, result="index"))
    assert "debug_print" in text and "arith.constant 2" in text


@pytest.mark.parametrize(("source", "target"), [("S", PAIR), (PAIR, "S")])
def test_a_cast_folds_into_shape_of(compiler, source, target):
    body = f"%s = shape.shape_of %m : M -> {source}\n%r = tensor.cast %s : {source} to {target}"
    text = refined(compiler, main(body, "%m: M", result=target), keep_signatures=True)
    assert "tensor.cast" not in text and text.count("shape_of") == 1


def test_a_shape_that_has_other_users_is_taken_again(compiler):
    body = f"%s = shape.shape_of %m : M -> S\n%r = tensor.cast %s : S to {PAIR}"
    text = main(body, "%m: M", result=f"{PAIR}, S", returns="%r, %s")
    after = refined(compiler, text, keep_signatures=True)
    assert "tensor.cast" not in after and after.count("shape_of") == 2


def test_a_cast_that_asserts_the_rank_stays(compiler):
    body = f"%s = shape.shape_of %x : U -> S\n%r = tensor.cast %s : S to {PAIR}"
    text = main(body, "%x: U", result=PAIR)
    assert refined(compiler, text) == text


def test_a_constant_shape_is_cast_to_the_type_that_is_kept(compiler):
    text = main("%r = shape.shape_of %m : M -> S", "%m: 3x1", result="S")
    after = refined_alike(compiler, text, [M], keep_signatures=True)
    assert f"const_shape [3, 1] : {PAIR}" in after and "tensor.cast" in after


ASSUMING = """%fit = shape.cstr_broadcastable %a, %b : S, S
    %same = shape.cstr_eq %b, %b : S, S
    %n = shape.get_extent %b, %c0 : S, index -> index
    %some = arith.cmpi sgt, %n, %c0 : index
    %filled = shape.cstr_require %some, "empty"
    %yes = shape.const_witness true
    %all = shape.assuming_all %fit, %same, %filled, %yes
    %r = shape.assuming %all -> (V) {
      %y = arith.negf %x : V
      shape.assuming_yield %y : V
    }"""


def test_constraints_that_hold_go_with_their_region(compiler):
    text = refined(compiler, of_shapes(ASSUMING, "V"))
    assert "shape." not in text and "?" not in text


def test_a_constraint_that_may_fail_stays(compiler):
    text = refined(compiler, of_shapes(ASSUMING, "V", m="?x?"))
    assert "shape.assuming %fit -> (tensor<4xf32>)" in text
    assert "cstr_eq" not in text and "cstr_require" not in text


def test_a_constraint_is_a_fact_from_there_on():
    body = """%k = shape.const_shape [5] : tensor<1xindex>
              %same = shape.cstr_eq %b, %k : S, tensor<1xindex>
              %r = arith.negf %x : V"""
    assert types_in(of_shapes(body, "V", x="?"))["%r"] == "f32[5]"
    assert "shape.cstr_eq" in conflict_in(of_shapes(body, "V"))
