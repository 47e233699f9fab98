import numpy as np
import pytest

from tests.transfer_functions.mlir.running import refined, refined_alike
from tests.transfer_functions.mlir.shorthand import main, types_in

X, Y = np.arange(4.0), np.arange(3.0)
GROW = "tensor.concat dim(0) %acc, %y : (V, V) -> V"


def choice(condition, otherwise):
    return main(f"""
        %r = scf.if {condition} -> V {{
          %a = arith.addf %x, %x : V
          scf.yield %a : V
        }} else {{
          %a = arith.mulf {otherwise}, {otherwise} : V
          scf.yield %a : V
        }}""", "%x: 4", "%y: 3", "%flag: i1")  # fmt: skip


def test_sides_that_agree_give_their_type(compiler):
    text = refined_alike(compiler, choice("%flag", "%x"), [X, Y, True], [X, Y, False])
    assert "?" not in text and "tensor.cast" not in text


def test_sides_that_differ_yield_through_casts(compiler):
    text = refined_alike(compiler, choice("%flag", "%y"), [X, Y, True], [X, Y, False])
    assert "mulf %y.in, %y.in : tensor<3xf32>" in text
    assert "return %r : tensor<?xf32>" in text


@pytest.mark.parametrize(("condition", "size"), [("%true", 4), ("%false", 3)])
def test_a_known_condition_leaves_one_side(compiler, condition, size):
    text = refined_alike(compiler, choice(condition, "%y"), [X, Y, True])
    assert "scf.if" not in text and f"-> tensor<{size}xf32>" in text


def test_without_folds_the_dead_side_still_verifies(compiler):
    text = refined(compiler, choice("%true", "%y"), fold=False)
    assert "scf.if" in text and "return %r : tensor<4xf32>" in text


def test_an_if_without_results_or_else(compiler):
    body = """scf.if %false { cf.assert %flag, "never" }
              scf.if %true { cf.assert %flag, "always" }
              %r = arith.negf %x : V"""
    text = refined_alike(compiler, main(body, "%x: 4", "%flag: i1"), [X, True])
    assert "always" in text and "never" not in text and "scf.if" not in text


@pytest.mark.parametrize(("index", "size"), [("%c2", "4"), ("%c5", "3"), ("%c0", "7"), ("%i", "?")])
def test_index_switch(compiler, index, size):
    body = f"""%r = scf.index_switch {index} -> V
        case 2 {{ scf.yield %x : V }}
        case 5 {{ scf.yield %y : V }}
        default {{
          %both = tensor.concat dim(0) %x, %y : (V, V) -> V
          scf.yield %both : V
        }}"""
    runs = [[X, Y, i] for i in (0, 2, 5)]
    text = refined_alike(compiler, main(body, "%x: 4", "%y: 3", "%i: index"), *runs)
    assert f"-> tensor<{size}xf32> {{" in text.splitlines()[0]
    assert ("index_switch" in text) == (size == "?")


def test_execute_region_joins_its_exits(compiler):
    body = """%r = scf.execute_region -> V {
        cf.cond_br %flag, ^left, ^right
      ^left:
        scf.yield %x : V
      ^right:
        %minus = arith.negf %x : V
        scf.yield %minus : V
      }"""
    assert "?" not in refined(compiler, main(body, "%x: 4", "%flag: i1"))


def loop(bounds, step=GROW, x="%x: 4"):
    return main(f"""
        %r = scf.for %i = {bounds} iter_args(%acc = %x) -> (V) {{
          %next = {step}
          scf.yield %next : V
        }}""", x, "%y: 3", "%n: index")  # fmt: skip


def test_a_size_that_every_round_keeps_is_static(compiler):
    program = loop("%c0 to %n step %c1", "arith.addf %acc, %x : V")
    text = refined_alike(compiler, program, [X, Y, 0], [X, Y, 3])
    assert "?" not in text and "tensor.cast" not in text


@pytest.mark.parametrize(
    ("bounds", "size", "stays"),
    [
        pytest.param("%c0 to %c5 step %c2", 13, True, id="last-step-cut-short"),
        pytest.param("%c0 to %c1000 step %c1", 3004, True, id="too-long-to-unroll"),
        pytest.param("%c5 to %c2 step %c1", 4, False, id="no-round"),
        pytest.param("%c2 to %c5 step %c7", 7, False, id="one-round"),
    ],
)
def test_a_growing_size_follows_the_trip_count(compiler, bounds, size, stays):
    text = refined_alike(compiler, loop(bounds), [X, Y, 0])
    assert f"-> tensor<{size}xf32> {{" in text.splitlines()[0]
    assert ("scf.for" in text) == stays


def test_the_trip_count_may_be_a_size():
    program = loop("%c0 to %k step %c1", x="%x: ?")
    program = program.replace("%r = scf", "%k = tensor.dim %x, %c0 : tensor<?xf32>\n%r = scf")
    assert types_in(program, x="[k]")["%r"] == "f32[4*k]"


def test_an_unknown_step_leaves_the_count_open(compiler):
    text = refined_alike(compiler, loop("%c0 to %c5 step %n"), [X, Y, 1], [X, Y, 9])
    assert "return %r : tensor<?xf32>" in text


def test_an_unsigned_loop_does_not_count_down_to_a_negative_end():
    body = """%zero = arith.constant 0 : i8
      %end = arith.constant -2 : i8
      %step = arith.constant 1 : i8
      %r = scf.for unsigned %i = %zero to %end step %step iter_args(%acc = %x) -> (V) : i8 {
        %next = tensor.concat dim(0) %acc, %x : (V, V) -> V
        scf.yield %next : V
      }"""
    assert types_in(main(body, "%x: 4"))["%r"] != "f32[4]"


def test_values_that_trade_places_keep_no_size(compiler):
    body = """%r, %s = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %b = %y) -> (V, V) {
        scf.yield %b, %a : V, V
      }"""
    program = main(body, "%x: 4", "%y: 3", "%n: index")
    assert "return %r : tensor<?xf32>" in refined_alike(compiler, program, [X, Y, 1], [X, Y, 2])


def until(limit, step=GROW):
    return main(f"""
        %r = scf.while (%now = %x) : (V) -> V {{
          %size = tensor.dim %now, %c0 : V
          %first = tensor.extract %now[%c1] : V
          %whole = arith.fptosi %first : f32 to i32
          %number = arith.index_cast %whole : i32 to index
          %go = arith.cmpi slt, {limit} : index
          scf.condition(%go) %now : V
        }} do {{
        ^bb0(%acc: V):
          %next = {step}
          scf.yield %next : V
        }}""", "%x: 4", "%y: 3", "%n: index")  # fmt: skip


@pytest.mark.parametrize(
    ("limit", "size"), [("%size, %c11", "13"), ("%size, %c2", "4"), ("%size, %n", "?")]
)
def test_while_grows_until_its_condition_fails(compiler, limit, size):
    text = refined_alike(compiler, until(limit), [X, Y, 0], [X, Y, 9])
    assert f"-> tensor<{size}xf32> {{" in text.splitlines()[0]


def test_while_on_contents_keeps_an_invariant_size(compiler):
    program = until("%number, %n", "arith.addf %acc, %acc : V")
    assert "?" not in refined_alike(compiler, program, [X, Y, 0], [X, Y, 9])


def test_what_holds_while_a_loop_goes_on_does_not_hold_after_it(compiler):
    body = """%k = scf.while (%now = %n) : (index) -> index {
        %go = arith.cmpi eq, %now, %c3 : index
        scf.condition(%go) %now : index
      } do {
      ^bb0(%three: index):
        scf.yield %c5 : index
      }
      %r = tensor.splat %one[%k] : V"""
    assert "-> tensor<?xf32>" in refined_alike(compiler, main(body, "%n: index"), [3], [2])


@pytest.mark.parametrize("bounds", ["in (%c2)", "= (%c0) to (2) step (1)", "in (%n)", "in (%c0)"])
def test_forall_has_the_type_of_its_shared_outputs(compiler, bounds):
    body = f"""%r = scf.forall (%i) {bounds} shared_outs(%out = %x) -> (V) {{
        %at = arith.muli %i, %c2 : index
        %part = tensor.extract_slice %x[%at] [%c2] [1] : V to V
        %minus = arith.negf %part : V
        scf.forall.in_parallel {{
          tensor.parallel_insert_slice %minus into %out[%at] [%c2] [1] : V into V
        }}
      }}"""
    text = refined_alike(compiler, main(body, "%x: 4", "%n: index"), [X, 1])
    assert "-> tensor<4xf32> {" in text.splitlines()[0]
    assert bounds == "in (%c0)" or "?" not in text


def test_the_body_of_a_parallel_loop_is_refined(compiler):
    body = """%sum = scf.parallel (%i) = (%c0) to (%c4) step (%c1) init (%one) -> f32 {
        %minus = arith.negf %x : V
        %item = tensor.extract %minus[%i] : V
        scf.reduce(%item : f32) {
        ^bb0(%a: f32, %b: f32):
          %both = arith.addf %a, %b : f32
          scf.reduce.return %both : f32
        }
      }
      %r = tensor.splat %sum[%c2] : V"""
    assert "?" not in refined_alike(compiler, main(body, "%x: 4"), [X])
