import pytest

import shapeinfer
from tests.sketch import facts_of, refined, sketch, types_of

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
        ({"inputs": {"image": "[2]"}}, "no input `image`, only `%x`, `%y`"),
        ({"inputs": {"y": "[2]", "%y": "[3]"}}, "given twice"),
        ({"inputs": {"%y": "2 by 4"}}, "is not a type"),
        ({"inputs": {"%y": f"[{2**63}]"}}, "does not fit 64 bits"),
        ({"assume": ["x_dim0 = 2"]}, "`==` compares"),
        ({"inputs": {"%y": "[2"}}, "is not a type"),
        ({"inputs": {"%y": "f33[2]"}}, "is not a dtype"),
        ({"inputs": {"%y": "[-2]"}}, "write `?`"),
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


@pytest.mark.parametrize(
    ("name", "words"), [("%n", "with `--assume`"), ("%y", "no entry function")]
)
def test_an_input_that_would_have_no_effect_is_refused(name, words):
    text = """func.func @main(%x: T, %n: Int) {
      func.call @f(%x) : (T) -> ()
      return
    }
    func.func @f(%y: T) {
      return
    }"""
    with pytest.raises(shapeinfer.InputError, match=words):
        facts_of(text, inputs={name: "[2]"})


def test_an_input_says_nothing_of_a_function_that_is_passed_around():
    text = """func.func @main(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
      %f = func.constant @same : (tensor<?xf32>) -> tensor<?xf32>
      %r = func.call_indirect %f(%y) : (tensor<?xf32>) -> tensor<?xf32>
      return %r : tensor<?xf32>
    }
    func.func @same(%x: tensor<?xf32>) -> tensor<?xf32> {
      return %x : tensor<?xf32>
    }"""
    facts = shapeinfer.infer(shapeinfer.parse(text), inputs={"x": "[3]"})
    assert (facts["%x"].shape, facts.function("same")["%x"].shape != (3,)) == ((3,), True)


def test_an_input_does_not_reach_a_function_whose_last_call_is_folded_away():
    text = """func.func @main(%x: T) {
      torch.prim.If %false -> () {
        func.call @f(%c1) : (Int) -> ()
        torch.prim.If.yield
      } else {
        torch.prim.If.yield
      }
      return
    }
    func.func @f(%x: Int) {
      return
    }"""
    assert "func.call" not in refined(text, inputs={"x": "f32[2]"})


def test_an_assumption_outlives_the_size_that_it_fixes():
    program = shapeinfer.parse(sketch(ADD))
    found = shapeinfer.check(program, assume=["x_dim0 == 3"])
    assert [each.kind for each in found if each.severity == "error"] == ["untyped-argument"]


def test_a_number_in_a_shape_of_the_wrong_rank_fixes_no_name():
    program = shapeinfer.parse(sketch(EXPORTED))
    found = shapeinfer.check(program, inputs={"x": "[4]"}, assume=["seq >= 5"])
    assert "but is given as `?[4]`" in found[0].message
