from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import shapeinfer
from shapeinfer.frontends.mlir import repeats
from tests.frontends.mlir.programs import structure, texts


def rewritten(text):
    """The program as we would write it if every op had changed."""
    program = shapeinfer.parse(text)
    for module in program.modules:
        for op in module.walk():
            op.edited = bool(op.operands or op.results)
    return str(program)


@given(texts())
def test_an_unchanged_program_comes_back_byte_for_byte(text):
    assert str(shapeinfer.parse(text)) == text


@given(texts())
def test_printing_then_reading_changes_nothing(text):
    printed = rewritten(text)
    assert structure(shapeinfer.parse(printed)) == structure(shapeinfer.parse(text))
    assert rewritten(printed) == printed


@given(texts(), st.data())
def test_any_damage_gives_a_result_or_a_diagnostic(text, data):
    start = data.draw(st.integers(0, len(text)))
    end = data.draw(st.integers(start, min(start + 12, len(text))))
    patch = data.draw(st.text('%{}()<>[]":,=^#!@-x0?*\n \\é', max_size=4))
    damaged = text[:start] + patch + text[end:]
    with suppress(shapeinfer.InputError, shapeinfer.ConflictError):
        printed = str(shapeinfer.parse(damaged))
        assert printed.replace("func.", "") == damaged.replace("func.", "")  # an old spelling
        shapeinfer.parse(str(shapeinfer.refine(shapeinfer.parse(damaged))))


@pytest.mark.parametrize("name", ["lit", "torch-typed", "onnx-mlir", "linalg-models"])
def test_a_repeated_line_is_read_as_if_it_were_the_first(suite, monkeypatch, name):
    sources = [path.read_text() for path in sorted(suite(name).glob("*.mlir"))[::7]]
    quick = [(structure(shapeinfer.parse(text)), rewritten(text)) for text in sources]
    monkeypatch.setattr(repeats, "PATTERNS", 0)
    assert quick == [(structure(shapeinfer.parse(text)), rewritten(text)) for text in sources]


def test_a_line_that_goes_on_is_not_taken_for_an_earlier_one():
    program = shapeinfer.parse("""func.func @f(%x: !torch.vtensor) {
      %0 = torch.aten.acme %x : !torch.vtensor -> !torch.int loc(#loc1)
      %1 = torch.aten.acme %x : !torch.vtensor -> !torch.int loc(#loc22)
      %2 = torch.aten.acme %x : !torch.vtensor -> !torch.int
           loc(#loc3)
      return
    }""")
    ops = program.function().body.blocks[0].ops
    assert [program.written_location(op)[0] for op in ops[:3]] == ["(#loc1)", "(#loc22)", "(#loc3)"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("func.func @f() {\n  %0 = torch.aten.t %x : !torch.vtensor\n}", "2:3: expected 1 result"),
        ("func.func @f(%x: i32) {\n  return %y : i32\n}", "2:10: expected a value that is defined"),
        ("func.func @f(%x: i32, %x: i32) {\n}", "`%x` is defined twice"),
        ("func.func @f(%x: !torch.vtensor<[2,],f32>)", "1:36: expected a size or `?`"),
        ("func.func @f() {\n  return\n", "expected `}`, but the input ends here"),
        ('func.func @f() {\n  "a.b() : () -> ()\n}', '2:3: expected a `"`'),
        ("Dear reader,", "1:1: expected an operation such as `func.func`, but found `Dear`"),
        ("module {" * 300, "nested deeper than the limit"),
    ],
)
def test_a_syntax_error_says_where_it_is_and_what_was_expected(text, message):
    with pytest.raises(shapeinfer.InputError) as caught:
        shapeinfer.parse(text)
    assert message in str(caught.value)
