import re

import shapeinfer
from tests.sketch import refined

PROGRAM = """
func.func @main(%x: T<[?,?],f32>, %y: T<[?],f32>) -> (T, T, T, T) {
  %flat = aten.flatten.using_ints %x, 0, 1 -> T
  %half = aten.slice.Tensor %x, 1, 0, none, 2 -> T
  %cut = aten.slice.Tensor %y, 0, 0, 5, 1 -> T
  %found = aten.nonzero %y -> T
  return %flat, %half, %cut, %found : T, T, T, T
}"""


def bindings(text):
    found = re.findall(r"bind_symbolic_shape (%\w+), \[(.*?)\], affine_map<.*? -> (.*)> :", text)
    return {name: (symbols, sizes) for name, symbols, sizes in found}


def test_the_sizes_that_an_affine_map_can_hold_are_bound():
    text = refined(PROGRAM, inputs={"%x": "[batch, seq]", "%y": "[n]"}, bind_symbols=True)
    assert bindings(text) == {
        "%x": ("%batch, %seq", "(s0, s1)"),
        "%y": ("%n", "(s0)"),
        "%flat": ("%batch, %seq", "(s0 * s1)"),
        "%half": ("%batch, %seq", "(s0, (s1 + 1) floordiv 2)"),
    }
    assert str(shapeinfer.infer(shapeinfer.parse(text))["%flat"]) == "f32[batch*seq]"


def test_the_files_own_symbols_are_used_and_nothing_is_bound_twice():
    once = refined(PROGRAM, bind_symbols=True)
    unbound = re.sub(r".*bind_symbolic_shape %flat.*\n", "", once)
    again = str(shapeinfer.refine(shapeinfer.parse(unbound), bind_symbols=True))
    assert again == once


def test_nothing_is_bound_unless_it_is_asked_for():
    assert "symbolic" not in refined(PROGRAM)
