import pytest

from tests.sketch import facts_of, types_of

OPTIONAL = "!torch.optional<vtensor<[2],f32>>"


def program(*lines):
    arguments = f"%x: T<[?,4],f32>, %m: M<[2],f32>, %i: Int, %flag: Bool, %maybe: {OPTIONAL}"
    head = [f"func.func @main({arguments}) {{", "%n = aten.size.int %x, 0 -> Int"]
    return "\n".join([*head, *lines, "return", "}"])


def solved(*lines):
    return types_of(program(*lines), inputs={"%x": "[n, 4]"})


@pytest.mark.parametrize(
    ("line", "shape"),
    [
        ("aten.reverse.t %sizes", "2, n, 3"),
        ("aten.clear.t %sizes", ""),
        ("aten.insert.t %sizes, -1, 7", "3, n, 7, 2"),
        ("aten.extend.t %sizes, %sizes", "3, n, 2, 3, n, 2"),
        ("%popped = aten.pop.t %sizes, 0 -> Int", "n, 2"),
        ("%same = aten._set_item.t %sizes, -2, 5 -> Ints", "3, 5, 2"),
        ("%copy = aten.list.t %sizes -> Ints\naten.clear.t %copy", "3, n, 2"),
        ("%i0 = aten.pop.t %sizes, 1 -> Int\naten.sort.int %sizes, false", "2, 3"),
        ("aten.extend.t %sizes, []\nprim.Print %sizes", "3, n, 2"),
    ],
)
def test_a_list_is_read_as_its_last_change_left_it(line, shape):
    types = solved(
        "%sizes = aten.add.t [3], [%n, 2] -> Ints",
        line.replace("prim.Print %sizes", "torch.prim.Print(%sizes) : Ints"),
        "%y = aten.zeros %sizes, none, none, none, none -> T",
    )
    assert types["%y"] == f"f32[{shape}]"


def test_sorting_symbolic_sizes_forgets_their_order():
    types = solved(
        "%sizes = aten.list.t [%n, 2] -> Ints",
        "aten.sort.int %sizes, false",
        "%y = aten.zeros %sizes, none, none, none, none -> T",
    )
    assert types["%y"] == "f32[?, ?]"


def test_a_list_repeated_as_often_as_a_size_says():
    types = solved("%list = aten.mul.left_t [%x, %x], %n -> Ts", "%y = aten.stack %list, 1 -> T")
    assert types["%y"] == "f32[n, 2*n, 4]"


@pytest.mark.parametrize(
    "cut", ["split.Tensor %x, 3", "chunk %x, 3", "tensor_split.sections %x, %i"]
)
def test_pieces_of_unknown_number_make_up_the_whole(cut):
    types = solved(f"%list = aten.{cut}, 0 -> Ts", "%y = aten.cat %list, 0 -> T")
    assert types["%y"] == "f32[n, 4]"


def test_pieces_that_are_no_longer_all_there_do_not():
    types = solved(
        "%list = aten.split.Tensor %x, 3, 0 -> Ts",
        "%last = aten.pop.t %list, -1 -> T",
        "%y = aten.cat %list, 0 -> T",
    )
    assert types["%y"] == "f32[?, 4]"


def test_tuples_are_indexed_and_unpacked():
    pair = "!torch.tuple<vtensor<[?,4],f32>, int>"
    types = solved(
        f"%pair = torch.prim.TupleConstruct %x, %n : T<[?,4],f32>, Int -> {pair}",
        "%a = prim.TupleIndex %pair, -2 -> T",
        "%b:2 = prim.TupleUnpack %pair -> T, Int",
    )
    assert types["%a"] == types["%b#0"] == "f32[n, 4]"


def test_an_optional_is_unwrapped():
    assert solved("%y = aten._unwrap_optional %maybe -> T")["%y"] == "f32[2]"


@pytest.mark.parametrize(
    "line",
    [
        "%y = aten._unwrap_optional none -> T",
        "%y = aten.__getitem__.t [%x], 1 -> T",
        "%y:2 = prim.ListUnpack [%x] -> T, T",
        'torch.runtime.assert %false, "never"',
    ],
)
def test_what_fails_in_every_run_is_a_conflict(line):
    assert [each.kind for each in facts_of(program(line)).diagnostics] == ["conflict"]


def test_an_assertion_holds_from_there_on():
    types = solved(
        "%three = aten.eq.int %n, 3 -> Bool",
        'torch.runtime.assert %three, "three rows"',
        "%y = aten.relu %x -> T",
    )
    assert types["%y"] == "f32[3, 4]"


def test_the_placeholder_of_a_branch_that_raises_is_not_joined():
    types = solved(
        "%unset = torch.prim.Uninitialized : T",
        "%y = torch.prim.If %flag -> (T) {",
        '  %why = torch.constant.str "no"',
        "  prim.RaiseException %why, none",
        "  torch.prim.If.yield %unset : T",
        "} else {",
        "  %t = aten.t %x -> T",
        "  torch.prim.If.yield %t : T",
        "}",
    )
    assert types["%y"] == "f32[4, n]"


def test_a_shape_calculation_gives_what_its_op_does():
    types = solved(
        "%y = torch.shape.calculate {",
        "  %t = aten.t %x -> T",
        "  torch.shape.calculate.yield %t : T",
        "} shapes {",
        "  %sizes = aten.list.t [4, %n] -> Ints",
        "  torch.shape.calculate.yield.shapes %sizes : Ints",
        "} : T",
    )
    assert types["%y"] == "f32[4, n]"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("aten.set_data %a, %x", "f32[n, 4]"),
        ("%b = aten.set_.source_Storage %a, %x -> M", "f32[?]"),
    ],
)
def test_a_tensor_that_is_given_other_memory_loses_its_shape(line, expected):
    assert solved("%a = aten.relu %m -> M", line, "%y = aten.relu %a -> T")["%y"] == expected
