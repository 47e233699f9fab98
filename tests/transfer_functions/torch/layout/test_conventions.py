"""What torch-mlir's own passes write, though PyTorch would not, is no conflict."""

import pytest

from shapeinfer.testing import infer_op, tensor
from tests.sketch import facts_of, types_of


def program(arguments, *lines):
    return "\n".join([f"func.func @main({arguments}) {{", *lines, "return", "}"])


def test_an_element_of_a_vector_may_be_declared_as_a_vector():
    types = types_of(
        program(
            "%x: T<[?,5],f32>, %i: Int",
            "%shape = aten._shape_as_tensor %x -> T",
            "%width = aten.select.int %shape, 0, 1 -> T<[1],si64>",
            "%any = aten.select.int %shape, %i, %i -> T<[1],si64>",
            "%n = aten.item %width -> Int",
            "%y = aten.view %x, [%n, -1] -> T",
        )
    )
    assert (types["%any"], types["%y"]) == ("i64[1]", "f32[5, x_dim0]")


def test_an_index_of_rank_0_may_be_declared_to_drop_the_axis():
    types = types_of(
        program(
            "%x: T<[2,5],f32>, %at: T<[],si64>",
            "%dropped = aten.index_select %x, -1, %at -> T<[?],f32>",
            "%kept = aten.index_select %x, -1, %at -> T",
        )
    )
    assert (types["%dropped"], types["%kept"]) == ("f32[2]", "f32[2, 1]")


@pytest.mark.parametrize(
    "line",
    [
        "%y = aten.select.int %x, 0, 1 -> T<[1,5],f32>",
        "%y = aten.index_select %x, 0, %at -> T<[5],f32>",
    ],
)
def test_any_other_rank_is_still_a_conflict(line):
    facts = facts_of(program("%x: T<[2,5],f32>, %at: T<[1],si64>", line))
    assert [each.kind for each in facts.diagnostics] == ["conflict"]


def test_index_select_counts_a_negative_index_from_the_end():
    picked = infer_op("aten.index_select", tensor("i64[3]", [7, 8, 9]), 0, tensor("i64[1]", [-1]))
    assert picked.elements == [9]


@pytest.mark.parametrize(
    ("bounds", "expected"),
    [
        pytest.param((-1, -(2**63) + 1, -1), [4, 3, 2, 1, 0], id="reversed"),
        pytest.param((None, None, -2), [4, 2, 0], id="no-bounds"),
        pytest.param((9, 0, -1), [4, 3, 2, 1], id="clamped"),
        pytest.param((1, 3, -1), [], id="empty"),
    ],
)
def test_a_slice_may_run_backward(bounds, expected):
    assert (
        infer_op("aten.slice.Tensor", tensor("i64[5]", range(5)), 0, *bounds).elements == expected
    )


def test_reversing_keeps_a_symbolic_size():
    x = tensor("f32[n]")
    assert infer_op("aten.slice.Tensor", x, 0, -1, -(2**63) + 1, -1) == x


@pytest.mark.parametrize("mode", [0, 1])
@pytest.mark.parametrize("size", [0, 7])
def test_offset2bag_may_be_declared_empty_or_full(mode, size):
    types = types_of(
        program(
            "%table: T<[9,4],f32>, %at: T<[7],si64>, %offsets: T<[2],si64>",
            f"%r:4 = aten.embedding_bag %table, %at, %offsets, false, {mode}, false, none, false"
            f" -> T, T<[{size}],si64>, T, T",
        )
    )
    assert (types["%r#0"], types["%r#1"]) == ("f32[2, 4]", f"i64[{size}]")


@pytest.mark.parametrize(("sign", "padded"), [(1, "f32[8]"), (-1, "f32[u0 + 6]")])
def test_an_int_from_fmod_is_known_only_where_c_and_python_agree(sign, padded):
    text = program(
        "%x: T<[?],f32>",
        "%n = aten.size.int %x, 0 -> Int",
        f"%i = aten.mul.int %n, {sign} -> Int",
        "%j = aten.fmod.int %i, 4 -> Int",
        "%y = aten.constant_pad_nd %x, [0, %j], 0 -> T",
    )
    assert types_of(text, inputs={"%x": "[6]"})["%y"] == padded


def test_the_product_that_transformers_exports_for_a_mixture_of_experts():
    operands = map(tensor, ["f16[n, 32]", "f16[4, 32, 96]", "i32[4]"])
    assert str(infer_op("transformers.grouped_mm_fallback", *operands)) == "f16[n, 96]"
