import pytest

from tests.sketch import facts_of, types_of

X = {"%x": "[b, 4]"}


def looping(body, after="", trips="%n", before=""):
    """`%t` starts as `%x`, and is `%u` in the next round. `%r` is what the loop leaves."""
    return f"""
    func.func @main(%x: T<[?,4],f32>, %m: T<[?],f32>, %flag: Bool) {{
      %n = aten.size.int %m, 0 -> Int
      %t0 = torch.tensor_static_info_cast %x : T<[?,4],f32> to T
      %list = torch.prim.ListConstruct : () -> Ts
      {before}
      %r = torch.prim.Loop {trips}, %true, init(%t0) {{
      ^bb0(%i: Int, %t: T):
        {body}
        torch.prim.Loop.condition %true, iter(%u : T)
      }} : (Int, Bool, T) -> T
      {after}
      return
    }}"""


def solved(*args, **keywords):
    return types_of(looping(*args, **keywords), inputs=X | {"%m": "[n]"})


def test_what_a_round_keeps_is_kept():
    types = solved("%u = aten.relu %t -> T")
    assert types["%t"] == types["%r"] == "f32[b, 4]"


def test_a_tensor_that_grows_has_a_size_in_terms_of_the_trip_count():
    assert solved("%u = aten.cat [%t, %x], 1 -> T")["%r"] == "f32[b, 4*n + 4]"


def test_growth_by_a_symbolic_step():
    assert solved("%u = aten.cat [%t, %x], 0 -> T")["%r"] in (
        "f32[b*(n + 1), 4]",
        "f32[b*n + b, 4]",
    )


def test_doubling_is_not_taken_for_steady_growth():
    facts = facts_of(looping("%u = aten.cat [%t, %t], 1 -> T"), inputs=X | {"%m": "[n]"})
    rows, columns = facts["%r"].shape
    assert str(rows) == "b"
    assert columns is None or {s.name for s in columns.free_symbols}.isdisjoint("bn")


def test_a_short_loop_is_unrolled():
    assert solved("%u = aten.cat [%t, %t], 1 -> T", trips="%c5")["%r"] == "f32[b, 128]"


def test_a_long_loop_is_not_unrolled_but_still_counted():
    types = solved("%u = aten.cat [%t, %x], 1 -> T", trips="%c1000000")
    assert types["%r"] == "f32[b, 4000004]"


def test_a_loop_of_no_rounds_leaves_its_initial_values():
    assert solved("%u = aten.unsqueeze %t, 0 -> T", trips="%c0")["%r"] == "f32[b, 4]"


def test_a_rank_that_changes_is_unknown_and_the_dtype_is_kept():
    types = solved("%u = aten.unsqueeze %t, 0 -> T")
    assert types["%t"] == types["%r"] == "f32[*]"


def test_the_body_of_an_unrolled_loop_is_described_for_all_its_rounds():
    types = solved("%u = aten.unsqueeze %t, 0 -> T", trips="%c2")
    assert (types["%t"], types["%r"]) == ("f32[*]", "f32[1, 1, b, 4]")


@pytest.mark.parametrize(
    ("join", "wanted"), [("stack %list, 1", "f32[b, n, 4]"), ("cat %list, 1", "f32[b, 4*n]")]
)
def test_a_list_that_gains_an_item_each_round(join, wanted):
    body = "%u = aten.relu %t -> T\n%same = aten.append.t %list, %u -> Ts"
    assert solved(body, f"%all = aten.{join} -> T")["%all"] == wanted


def test_items_that_differ_from_round_to_round_are_not_said_to_be_alike():
    body = "%u = aten.cat [%t, %x], 1 -> T\n%same = aten.append.t %list, %u -> Ts"
    after = "%a = aten.__getitem__.t %list, 0 -> T\n%z = aten.__getitem__.t %list, -1 -> T"
    types = solved(body, after)
    assert types["%a"] != types["%z"] or "?" in types["%a"]
    assert types["%a"].startswith("f32[b, ")


def test_what_the_body_requires_does_not_hold_where_it_may_not_run():
    body = "%u = aten.relu %t -> T\n%v = aten.view %x, [3, 4] -> T"
    types = solved(body, "%after = aten.relu %x -> T")
    assert types["%after"] == "f32[b, 4]"


def test_a_conflict_in_the_body_is_reported_once():
    facts = facts_of(looping("%u = aten.relu %t -> T\n%v = aten.permute %t, [0, 1, 2] -> T"))
    assert [(each.kind, each.severity) for each in facts.diagnostics] == [("conflict", "error")]


def test_nested_loops_multiply():
    inner = """%u = torch.prim.Loop %c3, %true, init(%t) {
      ^bb0(%j: Int, %s: T):
        %w = aten.cat [%s, %x], 1 -> T
        torch.prim.Loop.condition %true, iter(%w : T)
      } : (Int, Bool, T) -> T"""
    assert solved(inner)["%r"] == "f32[b, 12*n + 4]"


def test_a_while_loop_does_not_claim_its_bound():
    text = looping("%u = aten.cat [%t, %x], 1 -> T", trips="%c5")
    facts = facts_of(text.replace("condition %true", "condition %flag"), inputs=X)
    assert not isinstance(facts["%r"].shape[1], int)
