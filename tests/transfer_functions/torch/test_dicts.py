import pytest

from tests.sketch import facts_of, types_of

DICT = "!torch.dict<str, vtensor>"


def program(body):
    """`%d` is `{"a": %x, "b": %y}`, and `%key` is known only at run time."""
    return f"""
    func.func @f(%x: T<[2,3],f32>, %y: T<[5,3],f32>, %key: !torch.str, %other: {DICT}) {{
      %a = torch.constant.str "a"
      %b = torch.constant.str "b"
      %z = torch.constant.str "z"
      %d = torch.prim.DictConstruct keys(%a, %b : !torch.str, !torch.str)
        values(%x, %y : T, T) -> {DICT}
      {body}
      return
    }}"""


def size_of(lookup):
    """A tensor whose size shows the int `%n`."""
    return f"{lookup}\n%r = aten.zeros [%n], none, none, none, none -> T"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        pytest.param("%r = aten.__getitem__.Dict_str %d, %b -> T", "f32[5, 3]", id="known-key"),
        pytest.param("%r = aten.get.default_str %d, %z, %y -> T", "f32[5, 3]", id="default"),
        pytest.param("%r = aten.get.default_str %d, %a, %y -> T", "f32[2, 3]", id="no-default"),
        pytest.param(
            "aten._set_item.str %d, %a, %y\n%r = aten.__getitem__.Dict_str %d, %a -> T",
            "f32[5, 3]",
            id="replaced",
        ),
        pytest.param(
            "aten.Delete.Dict_str %d, %a\n%r = aten.get.default_str %d, %a, %y -> T",
            "f32[5, 3]",
            id="deleted",
        ),
        pytest.param(
            "%v = aten.values.str %d -> Ts\n%r = aten.cat %v, 0 -> T", "f32[7, 3]", id="values"
        ),
        pytest.param(
            "%l = aten.keys.str %d -> !torch.list<str>\n"
            "%last = aten.__getitem__.t %l, -1 -> !torch.str\n"
            "%r = aten.__getitem__.Dict_str %d, %last -> T",
            "f32[5, 3]",
            id="keys-in-order",
        ),
        pytest.param(
            size_of("aten._set_item.str %d, %z, %y\n%n = aten.len.Dict_str %d -> Int"),
            "f32[3]",
            id="length",
        ),
        pytest.param(
            size_of(
                "%l = aten.items.str %d -> !torch.list<tuple<str, vtensor>>\n"
                "%n = aten.len.t %l -> Int"
            ),
            "f32[2]",
            id="items",
        ),
        pytest.param(
            size_of("%h = aten.__contains__.str %d, %z -> Bool\n%n = aten.Int.bool %h -> Int"),
            "f32[0]",
            id="contains",
        ),
    ],
)
def test_known_keys(body, expected):
    assert types_of(program(body))["%r"] == expected


@pytest.mark.parametrize(
    "body",
    [
        "%r = aten.__getitem__.Dict_str %d, %key -> T",
        "%r = aten.get.default_str %d, %key, %x -> T",
        "aten._set_item.str %d, %key, %y\n%r = aten.__getitem__.Dict_str %d, %a -> T",
        "aten.Delete.Dict_str %d, %key\n%r = aten.get.default_str %d, %a, %y -> T",
    ],
)
def test_an_unknown_key_keeps_what_all_values_share(body):
    rows, columns = facts_of(program(body))["%r"].shape
    assert not isinstance(rows, int) and columns == 3


def test_nothing_is_known_of_a_dict_from_outside():
    body = "aten._set_item.str %other, %a, %x\n%r = aten.__getitem__.Dict_str %other, %b -> T"
    assert facts_of(program(body))["%r"].shape is None


def test_a_missing_key_is_a_conflict():
    facts = facts_of(program("%r = aten.__getitem__.Dict_str %d, %z -> T"))
    assert [each.kind for each in facts.diagnostics] == ["conflict"]
