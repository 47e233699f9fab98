"""numpy computes constants as PyTorch would: in the op's dtype, with its overflow and rounding."""

from math import inf

import pytest

from shapeinfer import limits
from shapeinfer.domain.data import Data
from shapeinfer.rules import Scalar, Tensor, dtypes
from shapeinfer.testing import infer_op, size, tensor

U8, I32, I64, F16, F32, BOOL, BF16 = 0, 3, 4, 5, 6, 11, 15  # PyTorch's codes
N = size("n")


def vector(dtype, *elements):
    return tensor(f"{dtype}[{len(elements)}]", elements)


def aten(name, *operands):
    return infer_op(f"aten.{name}", *operands)


CASES = {
    "sum-wraps": (("add.Tensor", vector("i8", 127), vector("i8", 1), 1), [-128]),
    "unsigned-wraps": (("sub.Scalar", vector("u8", 0), 1, 1), [255]),
    "int64-wraps": (("add.Scalar", vector("i64", 2**63 - 1), 1, 1), [-(2**63)]),
    "int64-keeps-digits": (("sub.Scalar", vector("i64", 2**63 - 1), 1, 1), [2**63 - 2]),
    "promoted-first": (("mul.Tensor", vector("u8", 200), vector("i8", 2)), [400]),
    "alpha": (("sub.Tensor", vector("i64", 10), vector("i64", 2), 3), [4]),
    "float32-rounds": (("add.Scalar", vector("f32", 2.0**24), 1, 1), [2.0**24]),
    "float16-overflows": (("mul.Tensor", vector("f16", 300.0), vector("f16", 300.0)), [inf]),
    "floor-division": (("div.Scalar_mode", vector("i64", -7, 7), 2, "floor"), [-4, 3]),
    "cut-division": (("div.Scalar_mode", vector("i64", -7, 7), 2, "trunc"), [-3, 3]),
    "remainder": (("remainder.Scalar", vector("i64", -7), 2), [1]),
    "fmod": (("fmod.Scalar", vector("i64", -7), 2), [-1]),
    "halves-go-to-even": (("round", vector("f32", 0.5, 1.5, 2.5)), [0.0, 2.0, 2.0]),
    "cast-cuts": (("to.dtype", vector("f32", -1.75, 1.75), I32), [-1, 1]),
    "cast-wraps": (("to.dtype", vector("i64", 2**63 - 1), I32), [-1]),
    "cast-to-bool": (("to.dtype", vector("f32", 0.0, 0.25), BOOL), [False, True]),
    "comparison": (("lt.Scalar", vector("i64", 1, 2), 1.5), [True, False]),
    "where": (("where.ScalarOther", vector("bool", 1, 0), vector("i64", 5, 6), 0), [5, 0]),
    "clamp": (("clamp", vector("i64", -5, 2, 9), 0, 3), [0, 2, 3]),
    "total-widens": (("sum", vector("i8", 100, 100), None), [200]),
    "total-in-a-dtype": (("sum", vector("i64", 200, 100), U8), [44]),
    "mean": (("mean", vector("f32", 1.0, 2.0), None), [1.5]),
    "running-total": (("cumsum", vector("bool", 1, 0, 1), 0, None), [1, 1, 2]),
    "first-extreme": (("argmax", vector("i64", 1, 3, 3), None, False), [1]),
    "range": (("arange.start_step", 5, 0, -2), [5, 3, 1]),
    "full": (("full", [2], 2.75, I64), [2, 2]),
    "sizes-add": (("add.Scalar", vector("i64", "n", 2), 1, 1), [N + 1, 3]),
    "sizes-multiply": (("prod", vector("i64", "n", 4), None), [4 * N]),
}  # fmt: skip


@pytest.mark.parametrize(("call", "expected"), CASES.values(), ids=CASES)
def test_elements(call, expected):
    assert aten(*call).elements == expected


UNKNOWN = {
    "division-by-zero": ("floor_divide", vector("i64", 1), vector("i64", 0)),
    "float-beyond-the-integer": ("to.dtype", vector("f32", 1e30), I32),
    "shift-beyond-the-width": ("bitwise_left_shift.Tensor", vector("i8", 1), vector("i8", 9)),
    "dtype-that-numpy-lacks": ("to.dtype", vector("f32", 1.1), BF16),
    "random": ("bernoulli", vector("f32", 1.0), None),
    "dropout-in-training": ("dropout", vector("f32", 1.0), 0.5, True),
    "never-set": ("empty_like", vector("f32", 1.0), None),
    "over-the-budget": ("arange", limits.CONSTANT_ELEMENTS + 1, None),
}


@pytest.mark.parametrize("call", UNKNOWN.values(), ids=UNKNOWN)
def test_what_is_not_evaluated(call):
    elements = aten(*call).elements
    assert elements is None or not any(isinstance(each, int | float) for each in elements)


def test_a_splat_of_any_size_stays_one_number():
    ones = aten("ones", [10**6, 10**6], F32)
    doubled = aten("to.dtype", aten("add.Tensor", ones, ones, 1), I64)
    chosen = aten("where.ScalarOther", aten("gt.Scalar", doubled, 1), doubled, 0)
    assert chosen.array.strides == (0, 0) and chosen.array[-1, -1] == 2


@pytest.mark.parametrize(
    ("name", "rest", "expected"),
    [("sum", [None], 3 * 10**12), ("max", [], 3), ("all", [], True)],
)
def test_a_splat_of_any_size_is_reduced(name, rest, expected):
    assert aten(name, aten("full", [10**6, 10**6], 3, I64), *rest).elements == [expected]


def test_a_broadcast_row_is_reduced_without_being_spelled_out():
    rows = aten("add.Tensor", aten("zeros", [10**9, 1], I64), vector("i64", 1, 2), 1)
    assert aten("sum.dim_IntList", rows, [0], False, None).elements == [10**9, 2 * 10**9]
    assert aten("sum.dim_IntList", rows, [1], True, None).array[-1, 0] == 3
    assert aten("sum", aten("to.dtype", rows, F32), None).elements is None


def test_weights_are_not_decoded_until_their_elements_are_asked_for():
    loads = []
    data = Data((2, 2), dtypes.FLOAT32, lambda: loads.append(1) or [[1, 2], [3, 4]])
    total = aten("sum", aten("neg", Tensor((2, 2), dtypes.FLOAT32, data)), None)
    assert not loads
    assert aten("item", total) == Scalar("float", -10.0) and loads == [1]
