"""Loops whose count follows from a condition, or whose first or last round is unlike the rest."""

import pytest

from tests.sketch import facts_of

FOREVER = "%c9223372036854775807"
APPEND = "%same = aten.append.t %list, %x -> Ts"
NEXT = "%k = aten.add.int %j, 1 -> Int"


def loop(body, *, before="", after="", trips="%n", start="%true", carried="%c0: Int"):
    """`%j` is carried, and is `%k` in the next round. `%go` says whether there is one."""
    first, type = carried.split(": ")
    return f"""
    func.func @main(%x: T<[?,4],f32>, %flag: Bool) {{
      %n = aten.size.int %x, 0 -> Int
      %list = torch.prim.ListConstruct : () -> Ts
      {before}
      %r = torch.prim.Loop {trips}, {start}, init({first}) {{
      ^bb0(%i: Int, %j: {type}):
        {body}
        torch.prim.Loop.condition {"%go" if "%go" in body else "%true"}, iter(%k : {type})
      }} : (Int, Bool, {type}) -> {type}
      {after}
      return
    }}"""


def while_(test, body=NEXT, first="%c0", trips=FOREVER):
    """`%out` has a row for each round. `test` is the condition, with `{}` for the counter."""
    return loop(
        f"{APPEND}\n{body}\n%go = aten.{test.format('%k')} -> Bool",
        before=f"%start = aten.{test.format(first)} -> Bool",
        after="%i0 = aten.len.t %list -> Int\n%out = aten.zeros [%i0], none, none, none, none -> T",
        trips=trips,
        start="%start",
        carried=f"{first}: Int",
    )


def rows(text, sizes=range(12)):
    """The first size of `%out` for each `n`, or None if it does not follow from `n`."""
    facts = facts_of(text, inputs={"%x": "[n, 4]"})
    assert not facts.diagnostics
    claim = facts.to_json()["functions"]["main"]["values"]["%out"]["shape"][0]
    try:
        return [eval(str(claim), {"n": n}) for n in sizes] if claim is not None else None
    except NameError:
        return None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param(while_("lt.int {}, %n"), lambda n: n, id="up"),
        pytest.param(while_("ne.int {}, %n"), lambda n: n, id="until-equal"),
        pytest.param(while_("lt.int {}, %n", trips="%c5"), lambda n: min(n, 5), id="bounded"),
        pytest.param(
            while_("le.int {}, %n", "%k = aten.add.int %j, 3 -> Int", "%c2"),
            lambda n: len(range(2, n + 1, 3)),
            id="stride",
        ),
        pytest.param(
            while_("gt.int {}, 0", "%k = aten.sub.int %j, 2 -> Int", "%n"),
            lambda n: len(range(n, 0, -2)),
            id="down",
        ),
    ],
)
def test_a_while_over_a_counter_is_counted(text, expected):
    assert rows(text) == list(map(expected, range(12)))


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(while_("lt.int {}, %n", "%k = aten.mul.int %j, 2 -> Int", "%c1"), id="double"),
        pytest.param(while_("ne.int {}, %n", first="%c3", trips="%c100"), id="starts-past-its-end"),
        pytest.param(
            while_("ne.int {}, %n", "%k = aten.add.int %j, 2 -> Int", trips="%c100"),
            id="steps-over-its-end",
        ),
    ],
)
def test_any_other_while_is_not(text):
    assert rows(text) is None


def appending_if(test, go=""):
    body = f"""{NEXT}
        %keep = aten.{test} -> Bool
        torch.prim.If %keep -> () {{
          {APPEND}
          torch.prim.If.yield
        }} else {{
          torch.prim.If.yield
        }}
        {go}"""
    return loop(body, after="%out = aten.stack %list, 0 -> T")


def test_a_break_ends_the_count():
    go = "%more = aten.lt.int %k, %n -> Bool\n%go = aten.__and__.bool %more, %keep -> Bool"
    assert rows(appending_if("lt.int %i, 5", go), range(1, 9)) == [1, 2, 3, 4, 5, 5, 5, 5]


def test_either_of_two_conditions_is_not_taken_for_both():
    go = "%more = aten.lt.int %k, %n -> Bool\n%go = aten.__or__.bool %more, %keep -> Bool"
    text = appending_if("lt.int %i, 5", go).replace("Loop %n", "Loop %c100")
    assert rows(text, range(1, 9)) in (None, [5] * 8)


def test_a_first_round_that_appends_nothing():
    assert rows(appending_if("gt.int %i, 0"), range(2, 6)) == [1, 2, 3, 4]


def test_a_cache_that_starts_as_none():
    optional = "!torch.optional<vtensor>"
    body = f"""%empty = aten.__is__ %j, none -> Bool
        %new = torch.prim.If %empty -> (T) {{
          %first = aten.relu %x -> T
          torch.prim.If.yield %first : T
        }} else {{
          %old = torch.prim.unchecked_cast %j : {optional} -> T
          %longer = aten.cat [%old, %x], 0 -> T
          torch.prim.If.yield %longer : T
        }}
        %k = torch.derefine %new : T to {optional}"""
    text = loop(
        body,
        before=f"%no = torch.constant.none\n%none = torch.derefine %no : !torch.none to {optional}",
        after=f"%out = torch.prim.unchecked_cast %r : {optional} -> T",
        carried=f"%none: {optional}",
    )
    assert rows(text, range(1, 5)) == [1, 4, 9, 16]


def test_chunks_of_which_the_last_is_short_make_up_the_whole():
    body = """%k = aten.add.int %j, 4 -> Int
        %chunk = aten.slice.Tensor %x, 0, %j, %k, 1 -> T
        %same = aten.append.t %list, %chunk -> Ts"""
    count = "%chunks = aten.__range_length 0, %n, 4 -> Int"
    text = loop(body, before=count, after="%out = aten.cat %list, 0 -> T", trips="%chunks")
    assert rows(text, range(1, 12)) == list(range(1, 12))


@pytest.mark.parametrize(
    ("item", "expected"),
    [("%x, 0, 0, 0, 1", lambda n: n), ("%x, 0, 0, 2, 1", lambda n: n + n * min(n, 2))],
)
def test_the_sizes_of_unlike_items_are_summed(item, expected):
    body = f"""{NEXT}
        %item = aten.slice.Tensor {item} -> T
        %longer = aten.append.t %list, %item -> Ts"""
    text = loop(body, before=APPEND, after="%out = aten.cat %list, 0 -> T")
    assert rows(text) == list(map(expected, range(12)))
