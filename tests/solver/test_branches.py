from tests.sketch import facts_of, types_of

X = {"%x": "[b, 4]"}


def branching(condition, then, otherwise, after=""):
    """`%r` is `%a` or `%z`."""
    return f"""
    func.func @main(%x: T<[?,4],f32>, %flag: Bool) {{
      %n = aten.size.int %x, 0 -> Int
      %big = aten.gt.int %n, 8 -> Bool
      %three = aten.eq.int %n, 3 -> Bool
      %list = torch.prim.ListConstruct %x : (T) -> Ts
      %r = torch.prim.If {condition} -> (T) {{
        {then}
        torch.prim.If.yield %a : T
      }} else {{
        {otherwise}
        torch.prim.If.yield %z : T
      }}
      {after}
      return
    }}"""


KEEP, WIDEN = "%a = aten.relu %x -> T", "%z = aten.cat [%x, %x], 1 -> T"


def test_a_known_condition_takes_one_side():
    assert types_of(branching("%false", KEEP, WIDEN), inputs=X)["%r"] == "f32[b, 8]"


def test_an_assumption_decides_a_branch():
    types = types_of(branching("%big", KEEP, WIDEN), inputs=X, assume=["b >= 16"])
    assert types["%r"] == "f32[b, 4]"


def test_the_sizes_of_the_inputs_choose_between_the_sides():
    size = facts_of(branching("%big", KEEP, WIDEN), inputs=X)["%r"].shape[1]
    assert [size.subs("b", n) for n in (0, 8, 9)] == [8, 8, 4]


def test_a_size_that_one_side_has_fixed_is_still_the_same_size():
    fixed = "%a = aten.view %x, [2, 4] -> T"
    assert (
        types_of(branching("%flag", fixed, "%z = aten.neg %x -> T"), inputs=X)["%r"] == "f32[b, 4]"
    )
    other = "%z = aten.cat [%x, %x], 0 -> T"
    size = facts_of(branching("%flag", fixed, other), inputs=X)["%r"].shape[0]
    assert str(size) not in ("2", "b", "2*b")


def test_an_unknown_condition_keeps_what_the_sides_share():
    facts = facts_of(branching("%flag", KEEP, WIDEN), inputs=X)
    assert str(facts["%r"].shape[0]) == "b"
    assert not isinstance(facts["%r"].shape[1], int)


def test_sides_of_two_ranks_keep_the_dtype():
    types = types_of(branching("%flag", KEEP, "%z = aten.unsqueeze %x, 0 -> T"))
    assert types["%r"] == "f32[*]"


def test_the_condition_is_a_fact_inside_its_side_alone():
    text = branching("%three", KEEP, "%z = aten.relu %x -> T", "%after = aten.relu %x -> T")
    types = types_of(text, inputs=X)
    assert (types["%a"], types["%z"], types["%after"]) == ("f32[3, 4]", "f32[b, 4]", "f32[b, 4]")


def test_a_side_that_raises_makes_the_other_a_fact():
    raises = '%s = torch.constant.str "no"\nprim.RaiseException %s, none\n' + WIDEN
    types = types_of(branching("%three", KEEP, raises, "%after = aten.relu %x -> T"), inputs=X)
    assert types["%r"] == types["%after"] == "f32[3, 4]"


def test_a_list_changed_on_one_side_has_either_length():
    grows = KEEP + "\n%same = aten.append.t %list, %x -> Ts"
    text = branching("%big", grows, WIDEN, "%all = aten.stack %list, 0 -> T")
    length, *rest = facts_of(text, inputs=X)["%all"].shape
    assert [length.subs("b", n) for n in (8, 9)] == [1, 2]
    assert list(map(str, rest)) == ["b", "4"]


def test_a_side_that_no_run_takes_is_no_conflict():
    assert types_of(branching("%true", KEEP, "%z = aten.mm %x, %x -> T"), inputs={"%x": "[3, 4]"})


def test_a_side_that_yields_too_little_is_a_conflict():
    text = branching("%flag", "", "%z = aten.relu %x -> T").replace("yield %a : T", "yield")
    [found] = facts_of(text).diagnostics
    assert (found.kind, found.op) == ("conflict", "torch.prim.If")
    assert "the number of values that a region yields" in found.message
