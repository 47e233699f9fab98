import re

import pytest

from tests.sketch import refined

ARGS = "%x: T<[?,4],f32>, %y: T<[?,?],f32>, %one: T<[1,1],f32>, %flag: Bool, %i: Int"
SIZES = "%n = aten.size.int %x, 0 -> Int"


def folded(body, result="T", **options):
    name = re.findall(r"^\s*(%[a-z]+) =", body, re.M)[-1] if "%r " not in body else "%r"
    return refined(
        f"func.func @main({ARGS}) -> {result} {{\n{body}\nreturn {name} : {result}\n}}", **options
    )


def ops(text):
    """The names of the ops, without constants and lists."""
    found = re.findall(r"(?<!!)torch\.([\w.]+)", text)
    return [name for name in found if not name.startswith(("constant.", "prim.ListConstruct"))]


@pytest.mark.parametrize(
    "body",
    [
        f"{SIZES}\n%r = aten.view %x, [%n, 4] -> T",
        f"{SIZES}\n%r = aten.expand %x, [%n, 4], false -> T",
        f"{SIZES}\n%r = aten.slice.Tensor %x, 0, 0, %n, 1 -> T",
        f"{SIZES}\n%f = aten.flatten.using_ints %x, 0, 1 -> T\n%r = aten.view %f, [%n, 4] -> T",
        "%r = aten.reshape %x, [-1, 4] -> T",
        "%r = aten.broadcast_to %x, [-1, 4] -> T",
        "%r = aten.slice.Tensor %x, 0, none, 9223372036854775807, 1 -> T",
        "%r = aten.narrow %x, 1, 0, 4 -> T",
        "%r = aten.permute %x, [0, -1] -> T",
        "%r = aten.transpose.int %x, 1, -1 -> T",
        "%r = aten.t %one -> T",
        "%r = aten.flatten.using_ints %x, 1, 1 -> T",
        "%r = aten.squeeze.dim %x, 1 -> T",
        "%r = aten.repeat %x, [1, 1] -> T",
        "%r = aten.detach %x -> T",
        "%r = aten.constant_pad_nd %x, [0, 0], 0 -> T",
        "%r = aten.to.dtype %x, 6, false, false, none -> T",
        "%r = aten._to_copy %x, 6, none, none, none, false, none -> T",
        "%r = aten.type_as %x, %y -> T",
    ],
)
def test_an_op_that_changes_nothing_goes(body):
    assert ops(folded(body)) == []


@pytest.mark.parametrize(
    ("body", "kept"),
    [
        pytest.param("%r = aten.view %x, [3, 4] -> T", "view", id="checks-the-size"),
        pytest.param("%r = aten.expand %y, [-1, 4], false -> T", "expand", id="may-stretch"),
        pytest.param("%r = aten.slice.Tensor %x, 0, 0, 5, 1 -> T", "slice.Tensor", id="may-cut"),
        pytest.param("%r = aten.narrow %x, 1, %i, 4 -> T", "narrow", id="checks-the-start"),
        pytest.param("%r = aten.view.dtype %x, 3 -> T", "view.dtype", id="other-dtype"),
        pytest.param(
            "%r = aten.to.dtype %x, 7, false, false, none -> T", "to.dtype", id="converts"
        ),
        pytest.param(
            "%r = aten.constant_pad_nd %x, [1, -1], 0 -> T", "constant_pad_nd", id="shifts"
        ),
        pytest.param(
            "%s = aten.view %x, [4, 4] -> T\n%r = aten.t %s -> T", "t", id="square-transpose"
        ),
        pytest.param(
            "%n = aten.size.int %y, 0 -> Int\n%r = aten.view %y, [%n, -1] -> T",
            "view",
            id="fails-when-empty",
        ),
    ],
)
def test_an_op_that_checks_or_changes_something_stays(body, kept):
    assert ops(folded(body))[-1] == f"aten.{kept}"


def test_an_earlier_check_lets_a_later_one_go():
    text = folded("%a = aten.view %x, [3, 4] -> T\n%r = aten.reshape %x, [3, 4] -> T")
    assert ops(text)[0] == "aten.view"
    assert "aten.reshape" not in text


def test_a_view_of_a_mutable_tensor_stays():
    text = refined("""
    func.func @main(%m: M<[2,3],f32>) {
      %v = aten.view %m, [2, 3] -> M
      "my.sink"(%v) : (M) -> ()
      return
    }""")
    assert "aten.view" in text


def test_without_folds_only_types_change():
    assert ops(folded("%r = aten.reshape %x, [-1, 4] -> T", fold=False)) == ["aten.reshape"]


@pytest.mark.parametrize(
    ("body", "number"),
    [
        ("%r = aten.size.int %x, -1 -> Int", 4),
        ("%r = aten.dim %y -> Int", 2),
        ("%r = aten.numel %one -> Int", 1),
        ("%r = prim.dtype %x -> Int", 6),
        ("%r = aten.floordiv.int -7, 2 -> Int", -4),
        ("%s = aten.size %x -> Ints\n%r = aten.__getitem__.t %s, 1 -> Int", 4),
        (
            "%s = aten._shape_as_tensor %one -> T\n%t = aten.max %s -> T\n%r = aten.item %t -> Int",
            1,
        ),
    ],
)
def test_a_known_number_becomes_a_constant(body, number):
    text = folded(body, "Int")
    assert ops(text) == []
    assert f"torch.constant.int {number}\n" in text


@pytest.mark.parametrize(("before", "after", "count"), [(4, 5, 1), (5, 4, 2)])
def test_a_constant_is_reused_only_below_its_definition(before, after, count):
    body = f"""%a = aten.add.Scalar %x, {before}, 1 -> T
    %n = aten.size.int %x, 1 -> Int
    %b = aten.mul.Scalar %a, %n -> T
    %r = aten.add.Scalar %b, {after}, 1 -> T"""
    assert folded(body).count("constant.int 4") == count


def test_a_constant_in_a_branch_is_not_reused_outside_it():
    inside = "%n = aten.size.int %x, 1 -> Int\ntorch.prim.Print(%n) : Int"
    body = BRANCH.format(inside).replace("%c ", "%flag ").replace("%r ", "%b ")
    text = folded(f"{body}\n%m = aten.size.int %x, 1 -> Int\n%r = aten.mul.Scalar %b, %m -> T")
    assert text.count("constant.int 4") == 2


def test_known_sizes_become_a_list_or_a_literal():
    assert ops(folded("%s = aten.size %one -> Ints\n%r = aten.add.t %s, [5] -> Ints", "Ints")) == []
    text = folded("%s = aten._shape_as_tensor %one -> T\n%r = aten.cumsum %s, 0, none -> T")
    assert ops(text) == ["vtensor.literal"]
    assert "dense<[1, 2]> : tensor<2xsi64>" in text


def test_a_shape_chain_becomes_the_size_of_a_tensor():
    body = """%s = aten._shape_as_tensor %y -> T
    %t = aten.select.int %s, 0, 1 -> T
    %r = aten.item %t -> Int"""
    text = folded(body, "Int")
    assert ops(text) == ["aten.size.int"]
    assert "aten.size.int %y, %k1" in text  # the constant that `select` had


def test_arithmetic_on_a_dynamic_shape_becomes_a_list_of_its_sizes():
    body = """%s = aten.size %x -> Ints
    %front = aten.slice.t %s, none, -1, 1 -> Ints
    %sizes = aten.add.t %front, [2, 2] -> Ints
    %r = aten.view %x, %sizes -> T"""
    assert ops(folded(body)) == ["aten.size.int", "aten.view"]


def test_a_function_is_refined_once_its_recursive_call_is_folded_away():
    text = refined("""
    func.func private @again(%t: T) -> T {
      %r = torch.prim.If %false -> (T) {
        %inner = func.call @again(%t) : (T) -> T
        torch.prim.If.yield %inner : T
      } else {
        torch.prim.If.yield %t : T
      }
      return %r : T
    }
    func.func @main(%x: T<[2],f32>) -> T {
      %cast = torch.tensor_static_info_cast %x : T<[2],f32> to T
      %r = func.call @again(%cast) : (T) -> T
      return %r : T
    }""")
    assert "@again(%t: !torch.vtensor<[2],f32>)" in text


def test_arithmetic_that_cancels_becomes_its_operand():
    body = f"{SIZES}\n%m = aten.mul.int %n, 4 -> Int\n%r = aten.floordiv.int %m, 4 -> Int"
    assert ops(folded(body, "Int")) == ["aten.size.int"]


def test_a_list_that_changes_is_not_read_as_it_was_made():
    body = """%l = torch.prim.ListConstruct %x : (T) -> Ts
    %same = aten._set_item.t %l, 0, %y -> Ts
    %r = aten.__getitem__.t %l, 0 -> T"""
    assert "aten.__getitem__.t" in folded(body)
    assert ops(folded(re.sub(r".*%same.*", "", body))) == []


def test_tuples_and_optionals_are_seen_through():
    body = """%o = torch.derefine %i : Int to !torch.optional<int>
    %j = prim.unchecked_cast %o -> Int
    %t = prim.TupleConstruct %j, %flag -> !torch.tuple<int, bool>
    %r = prim.TupleIndex %t, 0 -> Int"""
    assert "return %i" in folded(body, "Int")


BRANCH = """%r = torch.prim.If %c -> (T) {{
  {}
  torch.prim.If.yield %x : T
}} else {{
  %e = aten.neg %x -> T
  torch.prim.If.yield %e : T
}}"""
RAISE = """%message = torch.constant.str "no"
  prim.RaiseException %message, none"""


def test_a_branch_that_the_ranges_decide_is_inlined():
    assert ops(folded(f"{SIZES}\n%c = aten.ge.int %n, 0 -> Bool\n" + BRANCH.format(""))) == []


def test_a_dead_side_goes_though_it_starts_with_a_cast():
    inside = "%d = aten.nonzero %active -> T"
    body = "%active = aten.relu %x -> T\n"
    nested = BRANCH.format(inside).replace("%c ", "%flag ")
    outer = f"""%either = aten.__or__.bool %flag, %flag -> Bool
    %out = torch.prim.If %either -> (T) {{
      torch.prim.If.yield %x : T
    }} else {{
      {nested.replace("%r ", "%inner ")}
      torch.prim.If.yield %inner : T
    }}
    %r = aten.neg %out -> T"""
    assert "aten.nonzero" not in folded(body + outer)


def test_a_branch_on_a_constant_takes_its_side():
    assert ops(folded("%c = aten.eq.int 1, 2 -> Bool\n" + BRANCH.format(RAISE))) == ["aten.neg"]


def test_a_side_that_raises_is_not_taken_for_dead():
    text = folded(f"{SIZES}\n%c = aten.eq.int %n, 2 -> Bool\n" + BRANCH.format(RAISE))
    assert {"prim.If", "prim.RaiseException"} <= set(ops(text))


def test_a_loop_without_rounds_goes():
    body = """%r = torch.prim.Loop %c0, %true, init(%x) {
    ^bb0(%k: Int, %t: T):
      %u = aten.neg %t -> T
      torch.prim.Loop.condition %true, iter(%u : T)
    } : (Int, Bool, T) -> T"""
    assert ops(folded(body)) == []


@pytest.mark.parametrize(("least", "count"), [(0, 0), (2, 1)])
def test_only_a_proved_assertion_goes(least, count):
    check = f'%c = aten.ge.int %n, {least} -> Bool\ntorch.runtime.assert %c, "too small"'
    text = folded(f"{SIZES}\n{check}\n{check.replace('%c', '%d')}\n%r = aten.neg %x -> T")
    assert text.count("runtime.assert") == count


def test_a_random_op_outlives_its_last_use():
    body = "%t = aten.rand [2], none, none, none, none -> T\n%r = aten.dim %t -> Int"
    assert ops(folded(body, "Int")) == ["aten.rand"]
