"""Integers wrap at their width, unless ranges prove that they cannot."""

import pytest

import shapeinfer
from shapeinfer.symbolic import Scope, dims
from shapeinfer.symbolic.ceilings import LARGEST
from shapeinfer.testing import infer_op, size, tensor
from tests.sketch import facts_of, refined


def test_only_a_tensor_that_exists_bounds_a_product():
    scope, (a, b) = Scope(), map(dims.symbol, "ab")
    scope.witness((a,))
    scope.witness((b,))
    assert scope.finite_bounds(a + b) == (0, 2 * LARGEST)
    with scope.trial():
        scope.witness((a, 4, b))
        assert scope.finite_bounds(a * b + 1) == (1, LARGEST // 4 + 1)
    assert scope.finite_bounds(a * b) == (0, LARGEST**2)


PRODUCT = """func.func @main(%%x: T<[?,?],f32>) -> Bool {
    %%n = aten.size.int %%x, 0 -> Int
    %%j = aten.size.int %%x, 1 -> Int
    %%i = aten.mul.int %%n, %s -> Int
    %%below = aten.lt.int %%i, 0 -> Bool
    return %%below : Bool
}"""


def test_a_product_of_one_tensors_sizes_fits():
    assert facts_of(PRODUCT % "%j").provided == []
    assert "aten.lt" not in refined(PRODUCT % "%j")


def test_a_square_fits_only_under_a_condition():
    facts = facts_of(PRODUCT % "%n")
    assert (str(facts["%below"]), facts.provided) == (
        "bool false",
        [f"x_dim0*x_dim0 <= {2**63 - 1}"],
    )
    assert "aten.lt" in refined(PRODUCT % "%n")


def test_a_hash_of_a_size_is_exact():
    hashed = infer_op("aten.mul.int", size("n"), 6364136223846793005).value
    assert dims.evaluate(hashed, {"n": 2}) == 2 * 6364136223846793005 - 2**64


@pytest.mark.parametrize(("dtype", "code", "at_8"), [("i8", 3, -3), ("u8", 2, 253)])
def test_a_narrow_integer_wraps(dtype, code, at_8):
    [gap] = infer_op("onnx.Cast", tensor("i64[1]", ["5 - n"]), to=code).elements
    assert dims.evaluate(gap, {"n": 8}) == at_8


def test_contents_are_not_taken_to_be_small():
    text = """func.func @main(%x: T<[],si64>) -> Bool {
        %i = aten.Int.Tensor %x -> Int
        %j = aten.add.int %i, 1 -> Int
        %grows = aten.gt.int %j, %i -> Bool
        return %grows : Bool
    }"""
    assert str(facts_of(text)["%grows"]) != "bool true" and "aten.gt" in refined(text)


@pytest.mark.parametrize(
    ("op", "a", "b", "folds"),
    [
        ("add", 2**32 + 1, 2, True),
        ("divs", -7, 2, True),
        ("divu", -7, 2, False),
        ("minu", 2**32 + 1, 2, False),
        ("shl", 1, 40, False),
    ],
)
def test_an_index_op_folds_only_if_all_targets_agree(op, a, b, folds):
    program = shapeinfer.parse(f"""func.func @main() -> index {{
      %a = index.constant {a}
      %b = index.constant {b}
      %r = index.{op} %a, %b
      return %r : index
    }}""")
    assert (f"index.{op}" not in str(shapeinfer.refine(program))) == folds
