"""Regions of several blocks, whose arguments carry values along the branches of `cf`."""

import numpy as np
import pytest

from tests.transfer_functions.mlir.running import refined, refined_alike
from tests.transfer_functions.mlir.shorthand import conflict_in, main, types_in

X, Y = np.arange(4.0), np.arange(3.0)


def diamond(condition, other):
    return main(f"""
        cf.cond_br {condition}, ^left, ^right({other} : V)
        ^left:
          cf.br ^end(%x : V)
        ^right(%v: V):
          %w = arith.negf %v : V
          cf.br ^end(%w : V)
        ^end(%r: V):""", "%x: 4", "%y: 3", "%flag: i1")  # fmt: skip


def test_an_argument_has_the_type_on_which_its_sources_agree(compiler):
    text = refined_alike(compiler, diamond("%flag", "%x"), [X, Y, True], [X, Y, False])
    assert "?" not in text and "tensor.cast" not in text


def test_sources_that_differ_are_cast_to_their_join(compiler):
    text = refined_alike(compiler, diamond("%flag", "%y"), [X, Y, True], [X, Y, False])
    assert "^right(%v: tensor<3xf32>)" in text and "^end(%r: tensor<?xf32>)" in text


@pytest.mark.parametrize("fold", [True, False])
def test_a_block_that_no_run_reaches_does_not_count(compiler, fold):
    text = refined(compiler, diamond("%true", "%y"), fold=fold)
    assert ("^right" in text) != fold
    assert types_in(diamond("%true", "%y"))["%r"] == "f32[4]"


def switch(flag):
    return main(f"""
        %k = arith.index_cast {flag} : index to i8
        cf.switch %k : i8, [default: ^end(%x : V), 1: ^end(%x : V), 255: ^end(%y : V)]
        ^end(%r: V):""", "%x: 4", "%y: 3", "%n: index")  # fmt: skip


@pytest.mark.parametrize(("flag", "size"), [("%c0", 4), ("%c1", 4), ("%c-1", 3), ("%n", "?")])
def test_a_switch_takes_the_case_with_the_same_bits(compiler, flag, size):
    text = refined(compiler, switch(flag))
    assert f"-> tensor<{size}xf32> {{" in text and ("cf.switch" in text) == (size == "?")


def cycle(step):
    return main(f"""
        cf.br ^head(%c0, %x, %x : index, V, V)
        ^head(%i: index, %r: V, %next: V):
          %more = arith.cmpi slt, %i, %n : index
          cf.cond_br %more, ^body, ^end
        ^body:
          %j = arith.addi %i, %c1 : index
          %made = {step}
          cf.br ^head(%j, %next, %made : index, V, V)
        ^end:""", "%x: 4", "%n: index")  # fmt: skip


def test_a_size_that_a_cycle_keeps_is_static(compiler):
    text = refined_alike(compiler, cycle("arith.addf %r, %next : V"), [X, 0], [X, 3])
    assert "?" not in text


def test_a_change_that_takes_two_rounds_to_arrive_is_seen(compiler):
    text = refined_alike(
        compiler, cycle("tensor.concat dim(0) %x, %x : (V, V) -> V"), [X, 1], [X, 2]
    )
    assert "-> tensor<?xf32> {" in text and "%r: tensor<?xf32>" in text


def test_a_way_into_a_cycle_that_no_run_takes_costs_nothing():
    body = """cf.cond_br %false, ^latch(%y : V), ^head(%x : V)
              ^head(%r: V):
                cf.cond_br %flag, ^latch(%r : V), ^end
              ^latch(%v: V):
                cf.br ^head(%v : V)
              ^end:"""
    assert types_in(main(body, "%x: 4", "%y: 3", "%flag: i1"))["%r"] == "f32[4]"


def test_blocks_need_not_stand_in_the_order_in_which_they_run(compiler):
    body = """cf.br ^first
              ^second:
                %b = tensor.concat dim(0) %a, %a : (V, V) -> V
                cf.br ^end(%b : V)
              ^first:
                %a = arith.negf %x : V
                cf.br ^second
              ^end(%r: V):"""
    assert "-> tensor<8xf32> {" in refined_alike(compiler, main(body, "%x: 4"), [X])


def test_a_condition_is_a_fact_only_on_its_side():
    body = """%n = tensor.dim %x, %c0 : V
              %four = arith.cmpi eq, %n, %c4 : index
              cf.cond_br %four, ^yes, ^end
              ^yes:
                %inside = arith.negf %x : V
                cf.br ^end
              ^end:
                %r = arith.negf %x : V"""
    types = types_in(main(body, "%x: ?"), x="[n]")
    assert (types["%inside"], types["%r"]) == ("f32[4]", "f32[n]")


def test_an_argument_has_the_size_that_the_way_to_its_block_gives():
    body = """%n = tensor.dim %x, %c0 : V
              %four = arith.cmpi eq, %n, %c4 : index
              cf.cond_br %four, ^yes(%x : V), ^end(%x : V)
              ^yes(%v: V):
                cf.br ^end(%v : V)
              ^end(%r: V):"""
    assert types_in(main(body, "%x: ?"))["%v"] == "f32[4]"


ASSERTING = """%n = tensor.dim %x, %c0 : V
               %four = arith.cmpi eq, %n, %c4 : index
               cf.assert %four, "four elements"
               %r = arith.negf %x : V"""


def test_an_assertion_gives_a_size_and_goes_only_if_it_is_proved(compiler):
    text = refined_alike(compiler, main(ASSERTING, "%x: ?"), [X])
    assert "cf.assert" in text and "-> tensor<4xf32> {" in text
    assert "cf.assert" not in refined(compiler, main(ASSERTING, "%x: 4"))


def test_an_assertion_that_must_fail_is_a_conflict():
    assert "four elements" in conflict_in(main(ASSERTING, "%x: 5"))
