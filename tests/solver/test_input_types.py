import pytest

from shapeinfer import InputError, infer
from shapeinfer import parse as parse_program
from shapeinfer.cli.arguments import parse
from shapeinfer.solver.input_types import parse_input

SPELLINGS = {
    "[1,3,8]": ["[1, 3, 8]", "(1, 3, 8)", "1,3,8", "1x3x8", "1X3X8", "1 x 3 x 8", "[1x3x8]"],
    "f32[1,3]": ["float32[1,3]", "f32(1, 3)", "1x3xf32", "tensor<1x3xf32>"],
    "[?,3]": ["[_,3]", "[null, 3]", "(None, 3)", "-1,3", "-1x3", "?x3", "_x3", "Nonex3"],
    "[N,C,8]": ["NxCx8", "N,C,8", "['N', 'C', 8]", '["N","C",8]'],
    "[max(a,b),2]": ["max(a,b),2", "(max(a,b), 2)"],
    "[(a+1),(b+1)]": ["(a+1),(b+1)"],
    "[0,3]": ["0x3"],
    "[5]": ["5", "(5,)", "(5)", "5,"],
    "[?]": ["?", "-1", "None"],
    "[]": ["()"],
    "index": ["index[*]"],
}


@pytest.mark.parametrize(
    ("ours", "theirs"), [(ours, each) for ours, others in SPELLINGS.items() for each in others]
)
def test_other_tools_spellings_mean_what_ours_does(ours, theirs):
    assert parse_input("x", theirs) == parse_input("x", ours)


@pytest.mark.parametrize("given", ["3x_x_", "(3, null, null)", (3, -1, -1), [3, "_", "_"]], ids=str)
def test_the_library_takes_them_and_ties_no_axes(given):
    program = parse_program("func.func @main(%x: tensor<*xf32>) { return }")
    assert str(infer(program, inputs={"x": given})["%x"]) == "f32[3, x_dim1, x_dim2]"


def test_placeholders_are_no_names():
    assert parse_input("x", "[n,_,null,None,-1,Nx3]").shape == ("n", None, None, None, None, "Nx3")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[2*_, 3]", "stands alone"),
        ("max_lenx3x4", "not a type"),
        ("1,3,f32", "not a type"),
        ("1x3x", "not a type"),
        ("", "not a type"),
        ("1x3xf33", "not a dtype"),
        ("1,,3", "a size is missing"),
        ("(1,-2)", "is negative"),
        ("1.5,3", "not a size"),
    ],
)
def test_what_could_be_misread_is_refused(text, said):
    with pytest.raises(InputError, match=said):
        parse_input("x", text)


@pytest.mark.parametrize("name", ["x", "input:0", "color=red", "a[0]", "f(x):1", "past.0/key"])
@pytest.mark.parametrize("mark", "=:")
@pytest.mark.parametrize("type", ["1,3", "1x3", "f32", "(1, 3)", "[1 if a == b else 2]"])
def test_a_name_ends_where_the_type_begins(name, mark, type):
    assert parse(["infer", "-", "--input", name + mark + type]).input == [(name, type)]
