from itertools import product

import pytest

import shapeinfer
from tests.transfer_functions.iree.oracle import constraints, is_static, known, refined, spelled

LOAD = """
util.func @main() {
  %n = util.global.load immutable @n : index
  %t = flow.tensor.empty : V{%n}
  util.return
}"""
STORE = """
util.initializer {
  %c3 = arith.constant 3 : index
  util.global.store %c3, @n : index
  util.return
}"""
EARLY_CALL = """
util.initializer {
  util.call @main() : () -> ()
  util.return
}"""


@pytest.mark.parametrize(
    "text",
    [
        "util.global private @n = 3 : index" + LOAD,
        "util.global private @n : index" + STORE + LOAD,
        "util.global private @n = 7 : index" + LOAD + STORE,
    ],
)
def test_an_immutable_global_is_known(text):
    assert known(text)["%t"] == "f32[3]"


@pytest.mark.parametrize(
    "text",
    [
        "util.global private mutable @n = 3 : index",
        "util.global private @n <inlining_policy = #util.inline.never> = 3 : index",
        "util.global private @n : index" + STORE + STORE,
        "util.global private @n : index" + EARLY_CALL + STORE,
        """util.global private @n = 3 : index
        util.initializer {
          %c5 = arith.constant 5 : index
          %at = util.global.address @n : !util.ptr<index>
          util.global.store.indirect %c5, %at : index -> !util.ptr<index>
          util.return
        }""",
    ],
)
def test_a_global_that_may_hold_something_else(text):
    assert known(text + LOAD)["%t"] == "f32[u0]"


def test_a_load_before_the_store_does_not_see_it():
    early = STORE.replace("  %c3 =", "  %old = util.global.load @n : index\n  %c3 =")
    assert (
        known("util.global private @n : index" + early + LOAD, "util.initializer")["%old"]
        != "int 3"
    )


def test_a_global_keeps_its_type(compiler):
    text = """
    util.global private mutable @state : V
    util.global private @w = #flow.parameter.named<"model"::"w"> : tensor<8xf32>
    util.func @main(%x: V) {
      %w = util.global.load @w : tensor<8xf32>
      util.global.store %x, @state : V
      util.return
    }"""
    assert "tensor.cast %x : tensor<2xf32> to tensor<?xf32>" in refined(compiler, text, x="[2]")
    assert "32 B" in str(shapeinfer.summary(shapeinfer.parse(spelled(text))))


def test_tied_results_take_new_types_with_their_arguments(compiler):
    text = """
    util.func @main(%x: V) -> (V, V) {
      %a, %b = util.call @same(%x) : (V) -> (%x, V)
      util.return %a, %b : V, V
    }
    util.func private @same(%t: V) -> (%t {acme.note}, V) {
      %hidden = util.optimization_barrier %t : V
      %narrow = util.numeric.optional_narrow %hidden : V as ui7
      util.return %t, %narrow : V, V
    }"""
    after = refined(compiler, text, x="[2]")
    assert is_static(after)
    assert "-> (%t {acme.note}, tensor<2xf32>)" in after


def test_no_elements_are_folded_through_a_barrier(compiler):
    text = """
    util.func @main() -> (tensor<2xi32>, tensor<2xi32>) {
      %a = util.unfoldable_constant dense<[1, 2]> : tensor<2xi32>
      %c = arith.constant dense<[1, 2]> : tensor<2xi32>
      %b = util.optimization_barrier %c : tensor<2xi32>
      %x = arith.addi %a, %a : tensor<2xi32>
      %y = arith.addi %b, %b : tensor<2xi32>
      util.return %x, %y : tensor<2xi32>, tensor<2xi32>
    }"""
    assert refined(compiler, text) == text


@pytest.mark.parametrize(
    ("assumed", "holds"),
    [
        ("%a<umin = 2, umax = 5>, %b<udiv = 3>", lambda a, b: 2 <= a <= 5 and b % 256 % 3 == 0),
        ("%a<umin = 3>, %b<umax = 254>", lambda a, b: a % 256 >= 3 and b != -1),
        (
            "%a[<umax = 1>, <umin = 4, umax = 6>], %b[<umin = 3, umax = 3>, <umax = 0>]",
            lambda a, b: (0 <= a <= 1 and b == 3) or (4 <= a <= 6 and b == 0),
        ),
    ],
)
def test_assumptions_are_of_unsigned_numbers_and_go_in_rows(assumed, holds):
    for a, b in product((-1, 0, 2, 4, 6), (-4, -1, 0, 3)):
        text = f"""
        util.func @main() {{
          %a = arith.constant {a} : i8
          %b = arith.constant {b} : i8
          %r:2 = util.assume.int {assumed} : i8, i8
          util.return
        }}"""
        assert bool(shapeinfer.infer(shapeinfer.parse(text)).diagnostics) != holds(a, b), (a, b)


def test_arithmetic_on_sizes(compiler):
    text = """
    util.func @main(%x: V) -> (index, index, index) {
      %c0 = arith.constant 0 : index
      %c8 = arith.constant 8 : index
      %n = tensor.dim %x, %c0 : V
      %m = util.assume.int %n[<umax = 16>, <umin = 64>] : index
      %padded = util.align %n, %c8 : index
      %most = util.range.max %n, %c8 : index
      %chosen = util.switch index from [%c8, %padded] at %n else %most : index
      util.return %padded, %most, %chosen : index, index, index
    }"""
    assert constraints(text) == ["x_dim0 <= 16 or x_dim0 >= 64"]
    for size, expected in ((0, [0, 8, 8]), (1, [8, 8, 8]), (11, [16, 11, 11])):
        found = known(text, x=f"[{size}]")
        assert [found[name] for name in ("%padded", "%most", "%chosen")] == [
            f"int {n}" for n in expected
        ]
    assert "util.align" not in refined(compiler, text, x="[11]")


def test_no_run_gets_past_unreachable():
    text = """
    util.func @main(%x: V, %flag: i1) {
      %r = scf.if %flag -> V {
        util.scf.unreachable "never"
        %c0 = arith.constant 0 : index
        %none = tensor.empty(%c0) : V
        scf.yield %none : V
      } else {
        scf.yield %x : V
      }
      util.return
    }"""
    assert known(text)["%r"] == "f32[x_dim0]"


UNCHECKED = """
util.func public @main(%x: tensor<?x4xf32>, %y: tensor<?x4xf32>, %sums: tensor<?xf32>)
    -> (tensor<?x8xf32>, tensor<?x4xf32>) {
  %wide = tensor.concat dim(1) %x, %y : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x8xf32>
  %r:2 = iree_linalg_ext.scan dimension(1) inclusive(true) ins(%y : tensor<?x4xf32>)
      outs(%x, %sums : tensor<?x4xf32>, tensor<?xf32>) {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    iree_linalg_ext.yield %c : f32
  } -> tensor<?x4xf32>, tensor<?xf32>
  util.return %wide, %r#0 : tensor<?x8xf32>, tensor<?x4xf32>
}"""


def test_no_type_rests_on_what_an_op_needs_of_sizes():
    after = str(shapeinfer.refine(shapeinfer.parse(UNCHECKED), inputs={"y": [1, 4]}))
    assert "-> (tensor<?x8xf32>, tensor<?x4xf32>)" in after
    assert "outs(%x, %sums : tensor<?x4xf32>, tensor<?xf32>)" in after


def test_a_summary_does_not_take_an_unchecked_need_to_end_a_run():
    program, inputs = shapeinfer.parse(UNCHECKED), {"x": ["n", 4], "y": [1, 4], "sums": [1]}
    summary = shapeinfer.summary(program, inputs=inputs)
    assert [each.condition for each in summary.accepts] == ["n == 1"]
    assert str(summary.outputs["%wide"].shape[0]) == "n"
    pinned, profile = shapeinfer.check(program, inputs=inputs, profile="1 <= n <= 2")
    assert "is right only where it is 1" in pinned.message
    assert "do not run correctly" in profile.message and "no run is right" in str(profile)
