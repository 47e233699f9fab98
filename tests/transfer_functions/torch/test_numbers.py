"""Scalars, elementwise ops, reductions and creation, on cases that need no PyTorch."""

import pytest

from shapeinfer import ConflictError, ir
from shapeinfer.rules import Scalar, dtypes
from shapeinfer.testing import infer_op, size, tensor
from tests.sketch import facts_of, types_of
from transfer_functions.torch import TORCH

F32, I64 = 6, 4  # PyTorch's codes
N = size("n")


def run(name, *operands, **options):
    """A string with brackets is a tensor."""
    told = [tensor(x) if isinstance(x, str) and "[" in x else x for x in operands]
    return infer_op(name if name.startswith("prim") else f"aten.{name}", *told, **options)


def table(**cases):
    rows = [pytest.param(*case, id=name) for name, case in cases.items()]
    return pytest.mark.parametrize(("call", "expected"), rows)


@table(
    zero_dim_of_the_same_kind=(("add.Tensor", "f16[2]", "f64[]", 1), "f16[2]"),
    zero_dim_of_a_higher_kind=(("add.Tensor", "i32[2]", "f64[]", 1), "f64[2]"),
    float_scalar=(("mul.Scalar", "i32[2]", 2.5), "f32[2]"),
    unlike_numpy=(("mul.Tensor", "i64[2]", "f32[2]"), "f32[2]"),
    two_short_floats=(("mul.Tensor", "f16[2]", "bf16[2]"), "f32[2]"),
    signed_and_unsigned=(("mul.Tensor", "u8[2]", "i8[2]"), "i16[2]"),
    true_division=(("div.Tensor", "i64[n]", "i64[n]"), "f32[n]"),
    sum_widens=(("sum.dim_IntList", "bool[n, 3]", [-1], True, None), "i64[n, 1]"),
    no_dims_are_all=(("amax", "f32[2, 3]", [], False), "f32[]"),
    no_dims_are_none=(("any.dims", "f32[2, 3]", [], False), "bool[2, 3]"),
    nothing_to_sum=(("sum_to_size", "u8[5, 5]", [5, 5]), "u8[5, 5]"),
    something_to_sum=(("sum_to_size", "u8[5, 5]", [1, 5]), "i64[1, 5]"),
    constant_wins=(("add.Tensor", "f32[n, 1]", "f32[4, m]", 1), "f32[4, m]"),
    symbolic_range=(("arange.start_step", 0, N, 2), "i64[(n + 1)//2]"),
    symbolic_triangle=(("tril_indices", N, N, 0), "i64[2, (n*n + n)//2]"),
    on_a_gpu=(("cuda", "f16[n]"), "f16[n]"),
    nested_lists=(("tensor", [[1, 2.5], [3, 4]], None), "f32[2, 2]"),
    primitive_scalar=(("prims.scalar_tensor", 1, I64), "i64[]"),
    primitive_xor=(("prims.xor_sum", "i32[n, 3]", [1]), "i32[n]"),
    sparse=(("to_sparse", "f32[n, 3]"), "f32[n, 3]"),
    sparse_copy=(("_to_sparse_csr", "f32[n, 3]"), "f32[n, 3]"),
    sparse_mask=(("sparse_mask", "f32[n, 3]", "f32[4, 3]"), "f32[4, 3]"),
    sparse_values=(("values", "f64[n, 3]"), "f64[*]"),
    sparse_rows=(("crow_indices", "f64[n, 3]"), "?[*]"),
    from_coordinates=(("_sparse_coo_tensor_unsafe", "i64[2, k]", "f64[k]", [N, 3]), "f64[n, 3]"),
    dual=(("_make_dual", "f32[n]", "f32[n]", 0), "f32[n]"),
    data=(("prim.data", "f32[n]"), "f32[n]"),
    with_gradient=(("requires_grad_", "f32[n]", True), "f32[n]"),
    initialized=(("_no_grad_fill_", "f32[n]", 1.0), "f32[n]"),
    initialized_at_random=(("_no_grad_normal_", "f32[n]", 0.0, 1.0), "f32[n]"),
    spelled_with_default=(("relu.default", "f32[n]"), "f32[n]"),
)
def test_type(call, expected):
    assert run(*call).without_data() == tensor(expected)


@table(
    dtype_without_rank=(("add.Tensor", "f32[*]", "f32[2]", 1), "f32[*]"),
    shape_without_dtype=(("sin", "?[n, 2]"), "?[n, 2]"),
    comparison_is_bool=(("lt.Tensor", "?[*]", "?[*]"), "bool[*]"),
    rank_hides_the_dtype=(("add.Tensor", "f16[2]", "f64[*]", 1), "?[*]"),
    rank_cannot_matter=(("div.Tensor", "i32[2]", "i64[*]"), "f32[*]"),
    total_has_no_dims=(("sum", "i32[*]", None), "i64[]"),
    positions=(("argmax", "?[*]", 1, False), "i64[*]"),
    given_dtype=(("to.dtype", "?[*]", F32), "f32[*]"),
    unknown_dtype_code=(("zeros", [2, 3], N), "?[2, 3]"),
    unknown_axis_among_equals=(("sum.dim_IntList", "f32[3, 3]", [N], False), "f32[3]"),
    maybe_nothing_to_sum=(("sum_to_size", "u8[n]", [1]), "?[1]"),
    summed_to_more_dims=(("_grad_sum_to_size", "f32[3]", [1, 1]), "?[*]"),
    powers_of_no_integers=(("linalg__powsum", "i8[0]", 4.0), "?[]"),
    in_place_keeps_the_type=(("add_.Tensor", "f16[n]", "?[*]", 1), "f16[n]"),
)
def test_partial_answer(call, expected):
    assert run(*call).without_data() == tensor(expected)


def test_strides_that_overlap_lose_elements():
    copy = run("prims.copy_strided", tensor("i64[3, 2]", range(6)), [1, 2])
    assert copy == tensor("i64[3, 2]") and copy.elements is None


def test_integer_coordinates_make_a_gradient_of_the_default_float():
    slopes = run("gradient.tensorarrayint", "bf16[3]", [tensor("i64[3]")], None, 1)
    assert list(slopes.items) == [tensor("f32[3]")]


def test_an_empty_scan_takes_any_axis():
    assert run("cummax", "f32[2, 0]", 3, results=2)[1] == tensor("i64[2, 0]")


@pytest.mark.parametrize("op", ["norm", "powsum"])
def test_a_norm_of_each_tensor_takes_a_dtype_and_no_dims(op):
    norms = run(f"_foreach_{op}.Scalar", [tensor("f32[2, 3]")], 2, 7)
    assert list(norms.items) == [tensor("f64[]")]


def test_an_unknown_axis_keeps_the_rank():
    result = run("mean.dim", "f32[2, 1, 4]", [N], True, None)
    assert (result.dtype, result.rank, result.shape[1]) == (dtypes.FLOAT32, 3, 1)


@table(
    broadcast=(("add.Tensor", "f32[3]", "f32[4]", 1), "cannot be broadcast"),
    in_place_growth=(("add_.Tensor", "f32[1]", "f32[4]", 1), "must agree"),
    in_place_kind=(("mul_.Scalar", "i64[2]", 0.5), "does not fit"),
    axis=(("sum.dim_IntList", "f32[2]", [1], False), "out of range"),
    repeated_axis=(("amax", "f32[2, 2]", [0, -2], False), "twice"),
    nothing_to_pick=(("argmax", "f32[0, 2]", 0, False), "at least 1"),
    wrong_way=(("arange.start_step", 5, 0, 1), "must lead"),
    nothing_to_hash=(("hash_tensor", "f32[4, 0]", [], False), "at least 1"),
    stride_of_no_axis=(("stride.int", "f32[2]", 1), "out of range"),
    scan_of_no_axis=(("cummax", "f32[2]", 1), "out of range"),
    ragged=(("tensor", [[1], [2, 3]], None), "nested lists"),
    item_of_many=(("item", "f32[2]"), "one number"),
    division_by_zero=(("floordiv.int", N, 0), "must not be 0"),
    nothing_to_draw=(("multinomial", "f32[2, 0]", 1, True, None), "must not be empty"),
    chances_of_others=(("bernoulli.Tensor", "f32[n, 1]", "f32[2]", None), "cannot be broadcast"),
    other_noise=(("rrelu_with_noise", "f32[2]", "f32[1]", 0.1, 0.3, True, None), "`noise`"),
    gamma_of_no_dims=(("mvlgamma", "f32[2]", 0), "at least 1"),
    negative_derivative=(("polygamma", -1, "f32[2]"), "at least 0"),
    negative_derivative_in_place=(("polygamma_", "f32[2]", -1), "at least 0"),
    primitive_copy=(("prims.copy_to", "f32[7]", "f32[1]"), "number of elements"),
)
def test_conflict(call, expected):
    with pytest.raises(ConflictError, match=expected):
        run(*call)


def declared(text):
    stated = tensor(text)
    return [ir.TensorType(TORCH, stated.shape, stated.dtype)]


@table(
    shape=(("_shape_as_tensor", tensor("f32[5, n]")), ("i32[2]", [5, N])),
    number=(("prim.NumToTensor.Scalar", N), ("i64[1]", [N])),
    list_of_one=(("tensor", [1], 11), ("bool[]", [True])),
    ones=(("ones", [2], None), ("i64[2]", [1, 1])),
    other_default=(("ones", [2], None), ("f64[2]", [1.0, 1.0])),
    other_default_at_random=(("rand", [2], None), ("f16[2]", None)),
    count=(("sum", tensor("bool[2]", [1, 1]), None), ("f32[]", [2.0])),
    range=(("arange", 3, None), ("i16[3]", [0, 1, 2])),
    quotient=(("div.Tensor", tensor("i32[2]", [7, -7]), tensor("i32[]", [2])), ("i32[2]", [3, -3])),
    running_total=(("cumsum", tensor("i8[2]", [100, 100]), 0, None), ("i8[2]", [100, -56])),
    total=(("sum", tensor("i32[2]", [1, 2]), None), ("i32[]", [3])),
    position=(("argmax", tensor("f32[2]", [1.0, 2.0]), 0, False), ("i32[]", [1])),
)
def test_what_torch_mlir_declares_in_its_own_conversions(call, expected):
    type, elements = expected
    result = run(*call, results=declared(type))
    assert (result.without_data(), result.elements) == (tensor(type), elements)


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        ("aten.__and__.Scalar %mask, %yes -> T", "bool[3]"),
        ("aten.add.Scalar %mask, %yes, 1 -> T", "bool[3]"),
        ("aten.where.Scalar %mask, %yes, %yes -> T", "bool[3]"),
        ("aten.full [3], %yes, none, none, none, none -> T", "bool[3]"),
        ("aten.full [3], 1, none, none, none, none -> T<[3],i1>", "bool[3]"),
        ("aten.add.Scalar %mask, %yes, 1 -> T<[3],si64>", "i64[3]"),
        ("aten.add.Scalar %mask, 1, 1 -> T", "i64[3]"),
        ("aten.add.Scalar %mask, %either, 1 -> T", "i64[3]"),
        ("aten.where.Scalar %mask, %yes, 0 -> T", "i64[3]"),
    ],
)
def test_the_fx_importer_passes_true_as_an_int(op, expected):
    text = f"""
    func.func @f(%mask: T<[3],i1>, %flag: Bool) {{
      %yes = aten.Int.bool true -> Int
      %either = aten.Int.bool %flag -> Int
      %y = {op}
      return
    }}"""
    assert types_of(text)["%y"] == expected


def test_other_declared_dtypes_are_conflicts():
    with pytest.raises(ConflictError, match="declared"):
        run("sum", "i32[2]", None, results=declared("f32[]"))


@pytest.mark.parametrize("op", ["aten.add.Tensor %x, %p, 1", "aten.copy %x, %p, false"])
def test_a_table_cut_to_the_length_of_a_sequence_limits_it(op):
    text = f"""
    func.func @f(%x: T<[?],f32>, %table: T<[128],f32>) {{
      %n = aten.size.int %x, 0 -> Int
      %p = aten.slice.Tensor %table, 0, 0, %n, 1 -> T
      %y = {op} -> T
      return
    }}"""
    facts = facts_of(text, inputs={"%x": "[seq]"})
    assert str(facts["%y"]) == "f32[seq]"
    assert [str(each) for each in facts.constraints] == ["seq <= 128"]


def test_the_indices_of_a_sparse_tensor_are_a_matrix():
    result = run("indices", "f32[n, 3]")
    assert (result.dtype, result.rank) == (dtypes.INT64, 2)


@pytest.mark.parametrize(
    ("ranks", "codes", "expected"),
    [([1, 0], [5, 7], 5), ([1, 1], [5, 7], 7), ([1, None], [I64, 7], F32)],
)
def test_promotion_in_torch_mlirs_dtype_functions(ranks, codes, expected):
    assert infer_op("promote_dtypes", ranks, codes) == Scalar("int", expected)


def test_lists_of_sizes():
    assert run("prim.BroadcastSizes", [N, 1], [3], results=list).items == (
        Scalar("int", N),
        Scalar("int", 3),
    )
    listed = run("prim.tolist", tensor("i64[2]", ["n", 4]), results=list)
    assert listed.items == (Scalar("int", N), Scalar("int", 4))


def test_ops_on_strings_and_state_leave_tensors_alone():
    text = """
    func.func @f(%x: T<[2],f32>, %s: !torch.str) {
      aten.set_grad_enabled false
      %t = aten.str %x -> !torch.str
      %n = aten.Int.str %s -> Int
      %y = aten.new_zeros %x, [%n], none, none, none, none -> T
      return
    }"""
    assert types_of(text)["%y"].startswith("f32[")
    assert not facts_of(text).diagnostics


def test_a_context_manager_may_reshape_what_it_is_given():
    text = """
    func.func @f(%x: T<[2],f32>) {
      %m = torch.copy.to_tensor %x : M
      %e = prim.Enter %m -> !torch.str
      %y = aten.relu %m -> M
      return
    }"""
    assert facts_of(text)["%y"].shape is None
