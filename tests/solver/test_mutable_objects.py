import pytest

from tests.sketch import facts_of, types_of


def main(body):
    return f"""
    func.func @main(%x: T<[2,3],f32>, %y: T<[5],f32>, %flag: Bool, %k: Int) {{
      {body}
      return
    }}"""


def after(changes):
    """What the list `[2, 3, 4]` is as a shape, after these ops."""
    body = f"""%l = torch.prim.ListConstruct %c2, %c3, %c4 : (Int, Int, Int) -> Ints
      {changes}
      %t = aten.zeros %l, none, none, none, none -> T"""
    return facts_of(main(body))["%t"].shape


@pytest.mark.parametrize(
    ("changes", "shape"),
    [
        ("%m = aten.append.t %l, 7 -> Ints", (2, 3, 4, 7)),
        ("%m = aten.append.t %l, 7 -> Ints\n%o = aten.append.t %m, 8 -> Ints", (2, 3, 4, 7, 8)),
        ("aten.insert.t %l, 1, 7", (2, 7, 3, 4)),
        ("aten.insert.t %l, -9, 7", (7, 2, 3, 4)),
        ("%m = aten._set_item.t %l, -1, 7 -> Ints", (2, 3, 7)),
        ("%m = aten.pop.t %l, 0 -> Int", (3, 4)),
        ("aten.Delete.t %l, 1", (2, 4)),
        ("aten.extend.t %l, %l", (2, 3, 4, 2, 3, 4)),
        ("%m = aten.add_.t %l, [1] -> Ints", (2, 3, 4, 1)),
        ("aten.reverse.t %l", (4, 3, 2)),
        ("aten.sort.int %l, true", (4, 3, 2)),
        ("aten.clear.t %l", ()),
        ("%m = aten.list.t %l -> Ints\naten.clear.t %m", (2, 3, 4)),
        ("%m = aten.add.t %l, %l -> Ints\naten.clear.t %m", (2, 3, 4)),
        ("%m = aten.slice.t %l, none, none, 1 -> Ints\naten.clear.t %m", (2, 3, 4)),
        ('torch.operator "my.op"(%l) : (Ints) -> ()', None),
    ],
)
def test_a_list_is_read_as_it_is_at_the_use(changes, shape):
    assert after(changes) == shape


@pytest.mark.parametrize(
    ("op", "shape"),
    [
        ("aten.add.t [2], [3, 4]", (2, 3, 4)),
        ("aten.mul.left_t [2, 3], 2", (2, 3, 2, 3)),
        ("aten.slice.t [2, 3, 4], -2, none, 1", (3, 4)),
        ("aten.slice.t [2, 3, 4], none, none, -1", (4, 3, 2)),
    ],
)
def test_new_lists(op, shape):
    body = f"%l = {op} -> Ints\n%t = aten.zeros %l, none, none, none, none -> T"
    assert facts_of(main(body))["%t"].shape == shape


def test_a_write_at_an_unknown_index_keeps_only_the_length():
    shape = after("%m = aten._set_item.t %l, %k, 7 -> Ints")
    assert len(shape) == 3
    assert not any(isinstance(size, int) for size in shape)


def test_a_write_to_one_of_two_lists_is_not_lost():
    changes = """%other = torch.prim.ListConstruct : () -> Ints
      %either = torch.prim.If %flag -> (Ints) {
        torch.prim.If.yield %l : Ints
      } else {
        torch.prim.If.yield %other : Ints
      }
      %m = aten.append.t %either, 7 -> Ints"""
    assert after(changes) is None


def test_an_index_beyond_the_list_is_a_conflict():
    facts = facts_of(main("%i = aten.__getitem__.t [1, 2], 2 -> Int"))
    assert [each.kind for each in facts.diagnostics] == ["conflict"]


def test_tuples_and_unpacking():
    pair = "!torch.tuple<vtensor, vtensor>"
    body = f"""%p = prim.TupleConstruct %x, %y -> {pair}
      %a = prim.TupleIndex %p, 1 -> T
      %u:2 = prim.TupleUnpack %p -> T, T
      %v:2 = prim.ListUnpack [%y, %x] -> T, T
      %n = aten.len.t [%x, %y] -> Int
      %z = aten.zeros [%n], none, none, none, none -> T"""
    types = types_of(main(body))
    assert types["%a"] == types["%u#1"] == types["%v#0"] == "f32[5]"
    assert types["%z"] == "f32[2]"


def test_an_optional_that_is_surely_there():
    body = """%o = torch.derefine %x : T to !torch.optional<vtensor>
      %there = aten.__isnot__ %o, none -> Bool
      %absent = aten.__is__ %o, none -> Bool
      %r = torch.prim.If %there -> (T) {
        %a = prim.unchecked_cast %o -> T
        torch.prim.If.yield %a : T
      } else {
        %z = torch.prim.Uninitialized : T
        torch.prim.If.yield %z : T
      }
      %s = aten._unwrap_optional %o -> T"""
    types = types_of(main(body))
    assert types["%r"] == types["%s"] == "f32[2, 3]"


def test_a_tensor_that_is_reshaped_in_place():
    body = """%m = torch.copy.to_tensor %x : M<[2,3],f32>
      %loose = torch.tensor_static_info_cast %m : M to M
      %before = aten.relu %loose -> M
      %same = aten.unsqueeze_ %loose, 0 -> M
      %after = aten.relu %loose -> M"""
    types = types_of(main(body).replace("%x: T<[2,3],f32>", "%x: T").replace("M<[2,3],f32>", "M"),
                     inputs={"%x": "f32[2, 3]"})  # fmt: skip
    assert (types["%before"], types["%after"]) == ("f32[2, 3]", "f32[1, 2, 3]")


def test_a_write_through_a_view_changes_the_elements_of_its_base():
    body = """%m = torch.tensor.literal(dense<[2, 3]> : tensor<2xsi64>) : M
      %first = aten.select.int %m, 0, 0 -> M
      %n = aten.Int.Tensor %first -> Int
      %same = aten.fill_.Scalar %first, 9 -> M
      %again = aten.select.int %m, 0, 0 -> M
      %j = aten.Int.Tensor %again -> Int
      %t = aten.zeros [%n, %j], none, none, none, none -> T"""
    before, later = facts_of(main(body))["%t"].shape
    assert before == 2
    assert later == 9 or not isinstance(later, int)


def test_an_item_of_a_list_of_any_length_is_the_tensor_that_was_put_there():
    body = """%loose = torch.tensor_static_info_cast %x : T to T
      %m = torch.copy.to_tensor %loose : M
      %one = torch.prim.ListConstruct %m : (M) -> Ms
      %more = aten.mul.left_t %one, %k -> Ms
      %all = aten.add.t %one, %more -> Ms
      %last = aten.__getitem__.t %all, -1 -> M
      %same = aten.unsqueeze_ %last, 0 -> M
      %first = aten.__getitem__.t %all, 0 -> M
      %after = aten.relu %m -> M"""
    types = types_of(main(body))
    assert {types["%first"], types["%after"]} <= {"f32[*]", "?[*]", "f32[1, 2, 3]"}


@pytest.mark.parametrize(
    "same",
    [
        "%w = aten.conj_physical %m -> M",
        "%w = aten.dequantize.self %m -> M",
        """%out = aten.broadcast_tensors %one -> Ms
        %w = aten.__getitem__.t %out, 0 -> M""",
        """%none = torch.constant.none
        %two = torch.prim.ListConstruct %m, %none : (M, !torch.none) -> MAYBES
        %more = aten.mul.left_t %two, %k -> MAYBES
        %all = aten.add.t %two, %more -> MAYBES
        %maybe = aten.__getitem__.t %all, 0 -> !torch.optional<tensor>
        %w = prim.unchecked_cast %maybe -> M""".replace("MAYBES", "!torch.list<optional<tensor>>"),
    ],
    ids=["conj_physical", "dequantize", "broadcast_tensors", "optional item"],
)
def test_a_result_may_be_the_very_operand(same):
    body = f"""%loose = torch.tensor_static_info_cast %x : T to T
      %m = torch.copy.to_tensor %loose : M
      %one = torch.prim.ListConstruct %m : (M) -> Ms
      {same}
      %same = aten.t_ %w -> M
      %after = aten.relu %m -> M"""
    assert types_of(main(body))["%after"] in ("f32[*]", "f32[3, 2]")
