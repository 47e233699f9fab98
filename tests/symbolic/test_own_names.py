"""Conditions and expressions with sizes named as a file names them."""

import pytest

from shapeinfer.symbolic.parsing import SizeSyntaxError, names_in, parse_named, respelled

SIZES = {
    "p2o.Dim.1": 3, "p2o.Dim.10": 5, "batch-size": 7, "seq len": 11, "past": 13, "past + 1": 17,
    "max": 19, "lambda": 23, "in": 29, "-1": 31, "?": 37, "n0": 41, "a/b:0": 43,
}  # fmt: skip


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("p2o.Dim.10 - p2o.Dim.1", 2),
        ("2*batch-size-1", 13),
        ("(seq len)//2 + n0", 46),
        ("seq len > 1 and batch-size == 7", 1),
        ("past + 1", 14),
        ("'past + 1'", 17),
        ('`past + 1` - "past"', 4),
        ("max(max, lambda)", 23),
        ("'in'", 29),
        ("past -1", 12),
        ("? + a/b:0", 80),
    ],
)
def test_a_name_stands_as_it_is_or_in_quotes(text, value):
    assert parse_named(text, SIZES) == value


def test_what_is_no_name_is_refused():
    with pytest.raises(KeyError):
        parse_named("batch-sizes", SIZES)
    with pytest.raises(SizeSyntaxError):
        parse_named("'other' > 1", SIZES)


def test_the_names_in_a_condition():
    text = "min(seq len, 4) > 0x10 and p2o.Dim.2 < past"
    assert names_in(text, SIZES) == ["seq len", "p2o.Dim.2", "past"]


def test_what_is_respelled_reads_back():
    names = {"a": "batch-size", "b": "p2o.Dim.1"}
    assert respelled("a", names) == "batch-size"
    assert (text := respelled("2*a - max(b, 1)", names)) == "2*(batch-size) - max(p2o.Dim.1, 1)"
    assert parse_named(text, SIZES) == 11


def test_a_name_that_could_be_arithmetic_is_written_in_quotes():
    names = {"a": "past + 1", "b": "-1", "past": "past"}
    assert (text := respelled("2*a + b - past", names)) == "2*'past + 1' + '-1' - past"
    assert parse_named(text, SIZES) == 52
