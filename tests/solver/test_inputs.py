import pytest

import shapeinfer
from tests.sketch import facts_of, types_of

ADD = """
func.func @main(%x: T<[?,4],f32>, %y: T) {
  %a = aten.cat [%x, %y], 0 -> T
  return
}"""

EXPORTED = """
func.func @main(%x: T<[?,?],f32>) {
  %s = torch.symbolic_int "seq" {min_val = 2, max_val = 64} : Int
  torch.bind_symbolic_shape %x, [%s], affine_map<()[s0] -> (s0, s0 * 2)> : T<[?,?],f32>
  %a = aten.slice.Tensor %x, 0, 0, 100, 1 -> T
  return
}"""


def test_an_input_gives_a_dtype_a_rank_and_names():
    assert types_of(ADD, inputs={"x": "[b, ?]", "%y": "f32[2*b, 4]"})["%a"] == "f32[3*b, 4]"


def test_an_assumption_can_fix_a_size():
    types = types_of(ADD, inputs={"%x": "[b, 4]", "%y": "f32[1, 4]"}, assume=["b == 7"])
    assert types["%a"] == "f32[8, 4]"


def test_exported_symbols_keep_their_names_and_ranges():
    assert types_of(EXPORTED)["%a"] == "f32[seq, 2*seq]"


def test_an_input_that_contradicts_the_file_is_a_conflict():
    facts = facts_of(ADD, inputs={"%x": "[b, 5]"})
    assert "conflict" in [each.kind for each in facts.diagnostics]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"inputs": {"%xx": "[2]"}}, "did you mean `%x`"),
        ({"inputs": {"%y": "[2"}}, "is not a type"),
        ({"inputs": {"%y": "f33[2]"}}, "is not a dtype"),
        ({"inputs": {"%y": "[-1]"}}, "write `?`"),
        ({"inputs": {"%y": "[__import__('os')]"}}, "is not a size"),
        ({"inputs": {"%x": "[batch, 4]"}, "assume": ["bach > 1"]}, "did you mean `batch`"),
        ({"inputs": {"%x": "[b, 4]"}, "assume": ["b < 0"]}, "cannot hold"),
        ({"inputs": {"%x": "[b, 4]"}, "assume": ["b <"]}, "is not a condition"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(shapeinfer.InputError) as error:
        facts_of(ADD, **options)
    assert words in str(error.value)
