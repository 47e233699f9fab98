import pytest

import shapeinfer
from tests.transfer_functions.iree.oracle import (
    conflict,
    constraints,
    is_static,
    known,
    refined,
    spelled,
)

WRAPPED = """
util.func public @main$async(%x: VIEW, %wait: FENCE, %done: FENCE) -> VIEW {
  %n = hal.buffer_view.dim<%x : VIEW>[0] : index
  %t = hal.tensor.import wait(%wait) => %x "x" : VIEW -> M{%n}
  %m = util.assume.int %n<umin = 1, umax = 9007199254740991, udiv = 2> : index
  %tied = flow.tensor.tie_shape %t : M{%m}
  %kept = hal.tensor.alias wait(%wait) => %tied : M{%m} to %x : VIEW
  %ready = hal.tensor.barrier join(%kept : M) => %done : FENCE
  %y = hal.tensor.export %ready "y" : tensor<4x?xi32> as M{%m} -> VIEW
  util.return %y : VIEW
}
util.func public @main(%x: VIEW) -> VIEW {
  %c0 = arith.constant 0 : index
  %forever = arith.constant -1 : i32
  %none = util.null : FENCE
  %device = hal.devices.get %c0 : !hal.device
  %fence = hal.fence.create device(%device : !hal.device) flags("None") : FENCE
  %y = util.call @main$async(%x, %none, %fence) : (VIEW, FENCE, FENCE) -> VIEW
  %status = hal.fence.await until([%fence]) timeout_millis(%forever) flags("None") : i32
  util.status.check_ok %status, "late"
  util.return %y : VIEW
}"""


def test_a_view_is_the_tensor_that_it_holds():
    found = known(WRAPPED)
    assert (found["%x"], found["%y"]) == ("f32[x_dim0, 4]", "i32[4, x_dim0]")
    assert known(WRAPPED, "main$async", x="[b, 4]")["%t"] == "f32[b, 4]"
    assert constraints(WRAPPED) == ["x_dim0 >= 1", "x_dim0 % 2 == 0"]


def test_a_view_of_given_sizes_is_imported_and_exported_as_static(compiler):
    after = refined(compiler, WRAPPED, x="[6, 4]")
    assert is_static(after)
    assert "tensor<4x6xi32> as tensor<6x4xf32> ->" in after
    assert not any(name in after for name in ("buffer_view.dim", "assume", "tie_shape"))


def test_what_is_assumed_of_a_dynamic_size_stays(compiler):
    assert refined(compiler, WRAPPED) == spelled(WRAPPED)


@pytest.mark.parametrize(
    ("given", "fault"),
    [("[3, 4]", "must be a multiple of 2"), ("[2, 5]", "`%x` is"), ("i64", "`%x` is")],
)
def test_an_input_that_the_program_refuses(given, fault):
    assert fault in conflict(WRAPPED, x=given)


def test_only_a_view_can_be_given_a_type():
    with pytest.raises(shapeinfer.InputError, match="not a tensor"):
        known("util.func @main(%f: FENCE) {\n util.return\n}", f="[2]")


def test_an_import_that_runs_can_avoid_says_nothing_of_the_argument():
    text = """
    util.func @main(%x: VIEW, %flag: i1) {
      scf.if %flag {
        %t = hal.tensor.import %x : VIEW -> tensor<3xf32>
      }
      %rank = hal.buffer_view.rank<%x : VIEW> : index
      util.return
    }"""
    assert known(text)["%x"] == "?[*]"
    assert known(text, x="f32[3]")["%rank"] == "int 1"


def test_a_function_that_is_wrapped_for_some_sizes_keeps_all_of_its_own():
    text = WRAPPED.replace("@main(%x: VIEW)", "@main(%x: VIEW, %other: VIEW)")
    assert known(text, "main$async", x="[6, 4]")["%t"] == "f32[x_dim0, 4]"


def test_a_view_that_is_only_passed_on_has_its_declared_type():
    text = """
    util.func @main(%n: i32, %x: VIEW) -> VIEW attributes {iree.reflection = {iree.abi.declaration =
        "sync func @main(%input0: i32, %input1: tensor<?x2xui8>) -> (%output0: tensor<?x2xui8>)"}} {
      util.return %x : VIEW
    }"""
    assert known(text)["%x"] == "u8[x_dim0, 2]"


def test_each_import_of_a_view_has_elements_of_its_own():
    text = """
    util.func @main(%x: VIEW, %new: tensor<i64>) {
      %before = hal.tensor.import %x : VIEW -> tensor<i64>
      %written = hal.tensor.alias %new : tensor<i64> to %x : VIEW
      %after = hal.tensor.import %x : VIEW -> tensor<i64>
      %a = flow.tensor.load %before : tensor<i64>
      %b = flow.tensor.load %after : tensor<i64>
      util.return
    }"""
    assert known(text)["%a"] != known(text)["%b"]


def test_a_view_that_is_made_or_asserted(compiler):
    text = """
    util.func @main(%buffer: !hal.buffer, %t: M, %n: index) {
      %c0 = arith.constant 0 : index
      %c4 = arith.constant 4 : index
      %type = hal.element_type<f32> : i32
      %dense = hal.encoding_type<dense_row_major> : i32
      %view = hal.buffer_view.create buffer(%buffer : !hal.buffer)[%c0, %n] shape([%n, %c4])
          type(%type) encoding(%dense) : VIEW
      %width = hal.buffer_view.dim<%view : VIEW>[1] : index
      %rows = tensor.dim %t, %c0 : M
      hal.buffer_view.assert<%view : VIEW> message("m") shape([%rows, %width]) type(%type)
          encoding(%dense)
      %raw = hal.tensor.import consume %buffer offset(%width) : !hal.buffer -> M{%rows}
      %noted = hal.tensor.transients %raw : M{%rows} from %buffer : !hal.buffer
      util.return
    }"""
    assert known(text)["%view"] == "?[n, 4]"
    assert "n == t_dim0" in constraints(text)
    assert is_static(refined(compiler, text, t="[2, 4]"))


UNCHECKED = """
util.func @main(%x: V, %one: tensor<1xf32>) -> V {
  %sum = linalg.add ins(%x, %one : V, tensor<1xf32>) outs(%x : V) -> V
  %again = flow.tensor.clone %sum : V{%n}
  util.return %again : V
}""".replace(
    "  %sum =", "  %c0 = arith.constant 0 : index\n  %n = tensor.dim %x, %c0 : V\n  %sum ="
)


def test_no_size_rests_on_a_requirement_that_iree_does_not_check():
    assert constraints(UNCHECKED) == ["x_dim0 == 1"]
    assert known(UNCHECKED)["%again"] == "f32[x_dim0]"
    assert known(UNCHECKED.replace("util.", "func."))["%again"] == "f32[1]"
    assert "linalg.add" in conflict(UNCHECKED, x="[3]")


def test_nor_does_a_report_shorten_a_size_by_an_assertion_that_iree_may_drop():
    text = """
    util.func @main(%x: V) {
      %c0 = arith.constant 0 : index
      %c8 = arith.constant 8 : index
      %n = tensor.dim %x, %c0 : V
      %fits = arith.cmpi sle, %n, %c8 : index
      cf.assert %fits, "too long"
      %m = arith.maxsi %n, %c8 : index
      %padded = tensor.empty(%m) : V
      util.return
    }"""
    assert constraints(text) == ["x_dim0 <= 8"]
    assert known(text)["%padded"] == "f32[max(x_dim0, 8)]"
    assert known(text.replace("util.", "func."))["%padded"] == "f32[8]"
