"""The range that an export declares for a size is believed, so no answer may hide it."""

import pytest

import shapeinfer
from tests.analyses.test_accepted import of_kind
from tests.sketch import sketch

ENDLESS = 2**63 - 1


def exported(low, high, rows=64, size="s0"):
    """Looks up a position for each of `x`, in a table of so many rows."""
    text = f"""
    func.func @main(%x: T<[?,?],f32>, %table: T<[{rows},4],f32>) {{
      %b = torch.symbolic_int "batch" {{min_val = 3, max_val = 8}} : Int
      %s = torch.symbolic_int "seq" {{min_val = {low}, max_val = {high}}} : Int
      torch.bind_symbolic_shape %x, [%s, %b], affine_map<()[s0, s1] -> (s1, {size})> : T<[?,?],f32>
      %n = aten.size.int %x, 1 -> Int
      %at = aten.arange %n, none, none, none, none -> T
      %found = aten.index_select %table, 0, %at -> T
      return
    }}"""
    return shapeinfer.parse(sketch(text))


def failing(program, profile, name="seq", **options):
    found = of_kind(shapeinfer.check(program, profile=profile, **options), "profile")
    return [each.example[name] for each in found]


@pytest.mark.parametrize(
    ("low", "high", "stated"),
    [
        (4, 64, ["4 <= seq <= 64"]),
        (2, ENDLESS, ["2 <= seq"]),
        (0, 9, ["seq <= 9"]),
        (0, ENDLESS, []),
    ],
)
def test_the_summary_states_the_range(low, high, stated):
    assert shapeinfer.summary(exported(low, high)).provided == ["3 <= batch <= 8", *stated]


def test_the_summary_states_it_by_the_users_name_and_not_of_a_number():
    summary = shapeinfer.summary(exported(4, 64), inputs={"x": "[5, n]"})
    assert summary.provided == ["4 <= n <= 64"]


@pytest.mark.parametrize(
    ("program", "profile", "expected"),
    [
        ({"low": 4, "high": 64}, "4 <= seq <= 64", []),
        ({"low": 4, "high": 64}, "4 <= seq <= 100", [65]),
        ({"low": 4, "high": 64}, "1 <= seq <= 64", [1]),
        ({"low": 4, "high": 64}, "seq == 70", [70]),
        ({"low": 4, "high": 64}, "seq >= 4", [65]),
        ({"low": 4, "high": 32}, "4 <= seq <= 64", [33]),
        ({"low": 4, "high": 64, "rows": 16}, "4 <= seq <= 100", [17]),
        ({"low": 2, "high": 64}, "2 <= seq <= 64", []),
        ({"low": 4, "high": 32, "size": "s0 * 2"}, "4 <= seq <= 40", [33]),
    ],
)
def test_a_profile_is_not_cut_down_to_the_range(program, profile, expected):
    assert failing(exported(**program), profile) == expected


def test_a_profile_may_use_the_users_name():
    program, inputs = exported(4, 64), {"x": "[?, n]"}
    assert failing(program, "4 <= n <= 100", "n", inputs=inputs) == [65]
    assert failing(program, "4 <= n <= 64", "n", inputs=inputs) == []


@pytest.mark.parametrize(
    ("size", "inputs", "profile"),
    [
        ("s0 * 2", {"x": "[?, n]"}, "8 <= n <= 64"),  # 9 is odd
        ("s1", {"x": "[m, n]"}, "4 <= n <= 8 and 4 <= m <= 8"),  # they may differ
        ("s0", {"table": "[n, 4]"}, "4 <= n <= 80"),  # it has 64 rows
        ("s0", {"x": "[?, 8]"}, "4 <= seq <= 32"),
        ("s0 + 1", {"x": "[?, 9]"}, "4 <= seq <= 32"),
        ("s0 + s1", {"x": "[?, 12]"}, "4 <= seq <= 9"),
        ("s0 * s1", {"x": "[?, 24]"}, "4 <= seq <= 8"),
    ],
)
def test_a_profile_that_the_declared_types_cut_down_is_not_proved(size, inputs, profile):
    found = shapeinfer.check(exported(4, 32, size=size), profile=profile, inputs=inputs)
    [doubt] = of_kind(found, "profile")
    assert doubt.severity == "warning" and "is not proved" in doubt.message


def test_the_files_name_is_free_where_the_users_follows_from_it():
    program = exported(4, 32, size="s0 * 2")
    assert failing(program, "4 <= seq <= 32", inputs={"x": "[?, n]"}) == []


def test_a_profile_below_the_exporters_least_size_is_not_proved():
    [doubt] = of_kind(shapeinfer.check(exported(2, 64), profile="1 <= seq <= 64"), "profile")
    assert doubt.severity == "warning" and "is not proved" in doubt.message


def test_the_summary_states_an_equation_among_the_inputs():
    text = """
    func.func @main(%x: T<[?,?],f32>, %y: T<[?],f32>) {
      %a = torch.symbolic_int "a" {min_val = 0, max_val = 99} : Int
      %b = torch.symbolic_int "b" {min_val = 0, max_val = 99} : Int
      torch.bind_symbolic_shape %x, [%a, %b], affine_map<()[s0, s1] -> (s0, s1)> : T<[?,?],f32>
      torch.bind_symbolic_shape %y, [%a, %b], affine_map<()[s0, s1] -> (s0 * s1)> : T<[?],f32>
      return
    }"""
    provided = shapeinfer.summary(shapeinfer.parse(sketch(text)), inputs={"y": "[12]"}).provided
    met = [b for b in range(20) if all(eval(each, {"a": 3, "b": b}) for each in provided)]
    assert met == [4]
    summed = text.replace("s0 * s1", "s0 + s1").replace("min_val = 0", "min_val = 2")
    summary = shapeinfer.summary(shapeinfer.parse(sketch(summed)), inputs={"y": "[12]"})
    sizes = ({"a": a, "b": 12 - a} for a in range(20))
    met = [at["a"] for at in sizes if all(eval(each, at) for each in summary.provided)]
    assert met == list(range(2, 11))
