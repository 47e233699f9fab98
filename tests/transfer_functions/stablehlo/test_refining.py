"""What stays of a program whose sizes are not all known."""

from pathlib import Path

import pytest

import shapeinfer
from tests.transfer_functions.stablehlo import xla
from tests.transfer_functions.stablehlo.programs import conflicts, function, inferred, refined

EXAMPLE = Path(__file__).parents[3] / "examples" / "stablehlo" / "pooled.mlir"
BOUNDED = "tensor<?x?xf32, #stablehlo.bounds<4, 8>>"


def test_the_example_becomes_static_only_with_an_input():
    text = EXAMPLE.read_text()
    assert "@shape_assertion" in refined(text)
    static = refined(text, inputs={"x": [6, 8]})
    assert xla.DYNAMIC.findall(static) == []
    xla.parsed(static)


def test_a_bound_is_a_constraint_and_goes_with_its_dynamic_size():
    text = function([BOUNDED], "%r = stablehlo.abs %a : $a")
    constraints = inferred(text, inputs={"a": ["m", "n"]}).constraints
    assert [each.condition for each in constraints] == ["m <= 4", "n <= 8"]
    assert conflicts(text, inputs={"a": [5, 8]})
    assert "abs %a : tensor<3x?xf32, #stablehlo.bounds<?, 8>>" in refined(
        text, inputs={"a": [3, None]}
    )
    assert "bounds" not in refined(text, inputs={"a": [3, 8]})


def test_an_axis_that_grows_keeps_its_room():
    body = f"""%n = stablehlo.constant dense<4> : i32[]
    %r = stablehlo.set_dimension_size %a, %n, dim = 0 : ($a, i32[]) -> {BOUNDED}"""
    after = refined(function([BOUNDED], body), inputs={"a": [2, 8]})
    assert f"dim = 0 : ({BOUNDED}, tensor<i32>)" in after
    xla.parsed(after)


def test_a_loop_whose_shape_changes_is_cast_by_an_op_that_xla_knows():
    body = """%0 = stablehlo.abs %a : ($a) -> f32[?]
    %r = stablehlo.while(%p = %0) : f32[?] cond { stablehlo.return %b : $b } do {
      %q = stablehlo.concatenate %p, %p, dim = 0 : (f32[?], f32[?]) -> f32[?]
      stablehlo.return %q : f32[?]
    }"""
    text = function(["f32[2]", "i1[]"], body)
    assert not isinstance(inferred(text)["%r"].shape[0], int)
    assert "stablehlo.convert %0 : (tensor<2xf32>) -> tensor<?xf32>" in refined(text)


def test_the_test_of_a_counted_loop_is_not_described_by_its_first_round():
    body = """%zero = stablehlo.constant dense<0> : i32[]
    %one = stablehlo.constant dense<1> : i32[]
    %three = stablehlo.constant dense<3> : i32[]
    %0 = stablehlo.abs %a : ($a) -> f32[?]
    %count, %r = stablehlo.while(%i = %zero, %p = %0) : i32[], f32[?] cond {
      %seen = stablehlo.abs %p : f32[?]
      %more = stablehlo.compare LT, %i, %three : (i32[], i32[]) -> i1[]
      stablehlo.return %more : i1[]
    } do {
      %next = stablehlo.add %i, %one : i32[]
      %q = stablehlo.concatenate %p, %a, dim = 0 : (f32[?], $a) -> f32[?]
      stablehlo.return %next, %q : i32[], f32[?]
    }"""
    text = function(["f32[2]"], body)
    facts = inferred(text)
    assert facts["%r"].shape == (8,)
    assert not isinstance(facts["%seen"].shape[0], int)
    after = refined(text)
    assert "stablehlo.compare LT, %i, %three" in after
    xla.parsed(after)


def test_a_scan_of_no_rounds_requires_nothing_of_its_body():
    body = """%r = chlo.scan(%a) inits (%b) dimension=0 {
    ^bb0(%p: f32[?], %q: f32[?]):
      %s = stablehlo.add %p, %q : f32[?]
      stablehlo.return %q : f32[?]
    } : ($a, $b) -> f32[?]"""
    text = function(["f32[?, ?]", "f32[?]"], body)
    assert conflicts(text, inputs={"a": [1, 2], "b": [3]})
    assert not conflicts(text, inputs={"a": [0, 2], "b": [3]})


def test_a_custom_call_that_says_nothing_is_blamed():
    text = function(["f32[2]"], "%r = stablehlo.custom_call @acme(%a) : ($a) -> f32[?]")
    [found] = shapeinfer.check(shapeinfer.parse(text), "static")
    assert "`acme` does not say its shape" in str(found)


def test_a_function_that_nothing_called_stays():
    spare = "func.func private @spare(%x: f32[?]) { return }"
    assert "@spare" in refined(
        function(["f32[2]"], "%r = stablehlo.abs %a : ($a) -> f32[?]", spare)
    )


@pytest.mark.parametrize(
    "op",
    [
        "stablehlo.transpose %a, axes = [0] : ($a) -> $a",
        "stablehlo.slice %a [0] : ($a) -> $a",
        "stablehlo.constant 1",
        "stablehlo.while(%p = %a) : $a cond {}",
    ],
)
def test_a_malformed_op_is_a_syntax_error(op):
    with pytest.raises(shapeinfer.InputError):
        shapeinfer.parse(function(["f32[2]"], f"%r = {op}"))


@pytest.mark.parametrize(("given", "left"), [([9, 8], ""), ([None, 8], "bounds<-1, ?>")])
def test_a_negative_bound_bounds_nothing(given, left):
    text = function(["tensor<?x?xf32, #stablehlo.bounds<-1, 8>>"], "%r = stablehlo.abs %a : $a")
    xla.parsed(after := refined(text, inputs={"a": given}))
    assert left in after and ("bounds" in after) == bool(left)


ARANGE = """%n = stablehlo.get_dimension_size %a, dim = 0 : ($a) -> i32[]
    %real = stablehlo.convert %n : (i32[]) -> {0}[]
    %step = stablehlo.constant dense<3.0> : {0}[]
    %steps = stablehlo.divide %real, %step : {0}[]
    %rounded = stablehlo.ceil %steps : {0}[]
    %length = stablehlo.convert %rounded : ({0}[]) -> i64[]
    %shape = stablehlo.reshape %length : (i64[]) -> i64[1]
    %r = stablehlo.dynamic_iota %shape, dim = 0 : (i64[1]) -> i64[?]"""


@pytest.mark.parametrize(
    ("dtype", "size", "length"),
    [("f64", 7, 3), ("f64", 50331649, 16777217), ("f32", 50331649, 16777216)],
)
def test_a_size_is_followed_through_floats_as_they_round(dtype, size, length):
    text = function(["i1[?]"], ARANGE.format(dtype))
    assert inferred(text, inputs={"a": [size]})["%r"].shape == (length,)


def test_a_symbolic_size_is_followed_through_floats_while_they_hold_it():
    exact, rounded = (
        inferred(function(["i1[?]"], ARANGE.format(dtype)), inputs={"a": ["n"]})
        for dtype in ("f64", "f32")
    )
    assert "i64[(n + 2)//3]" in str(exact["%r"]) and str(exact["%r"]) == str(rounded["%r"])
    assert exact.provided == [] and rounded.provided == ["n <= 4194304"]


def test_an_assertion_of_evenness_is_an_equation():
    constraints = inferred(EXAMPLE.read_text(), inputs={"x": ["n", 8]}).constraints
    assert [each.condition for each in constraints] == ["n % 2 == 0"]
