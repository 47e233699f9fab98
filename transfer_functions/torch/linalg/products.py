"""Products of vectors, matrices and batches of them."""

from collections.abc import Callable, Sequence

from shapeinfer.rules import Abstract, Context, Dim, Maybe, Ranked, Shape, Tensor, dtypes
from transfer_functions.common.broadcasting import require_broadcastable
from transfer_functions.common.costs import NOT_COUNTED, UNRANKED
from transfer_functions.common.libraries import np
from transfer_functions.common.matmul import gemm_shape, matmul_shape
from transfer_functions.common.ranks import shape_at_rank
from transfer_functions.common.unchecked import OTHER_OPERANDS
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import Code
from transfer_functions.torch.promotion import chosen_dtype, dtype_of_code
from transfer_functions.torch.requirements import (
    has_elements,
    require_rank,
    shared_dtype,
    widened_dtype,
)


def _multiplied(result: Tensor, a: Tensor, b: Tensor) -> Tensor:
    """Only integers are computed: a sum of floats depends on the kernel's order of adding."""
    if result.dtype and result.dtype.is_integer and a.dtype is b.dtype is result.dtype:
        return result.computed(lambda x, y: np.asarray(x @ y), a, b)
    return result


@TORCH.rule("aten.matmul", "aten.linalg_matmul")
def matmul(cx: Context, self: Tensor, other: Tensor) -> Tensor:
    dtype = widened_dtype(cx, self, other) or shared_dtype(cx, self, other, lenient=True)
    if self.shape is None or other.shape is None:
        cx.may_fail(UNRANKED)
        cx.multiply_adds_unknown(UNRANKED)
        return Tensor(None, dtype)
    return _multiplied(Tensor(matmul_shape(cx, self.shape, other.shape), dtype), self, other)


def _product_shape(cx: Context, a: Tensor, b: Tensor, ranks: tuple[int, int]) -> Shape:
    left = shape_at_rank(cx, a, ranks[0], "`the left factor`")
    right = shape_at_rank(cx, b, ranks[1], "`the right factor`")
    return (matmul_shape if 1 in ranks else gemm_shape)(cx, left, right)


def _product(*, ranks: tuple[int, int]) -> Callable[..., Tensor]:
    def product(cx: Context, self: Tensor, other: Tensor) -> Tensor:
        lenient = ranks not in ((1, 1), (2, 2))
        dtype = widened_dtype(cx, self, other) or shared_dtype(cx, self, other, lenient=lenient)
        return _multiplied(Tensor(_product_shape(cx, self, other, ranks), dtype), self, other)

    return product


def _added(*, ranks: tuple[int, int], summed: bool = False) -> Callable[..., Tensor]:
    def added_product(cx: Context, self: Tensor, a: Tensor, b: Tensor) -> Tensor:
        shape = _product_shape(cx, a, b, ranks)[summed:]
        require_broadcastable(cx, self.shape, shape, "`self`")
        dtype = widened_dtype(cx, a, b) or shared_dtype(cx, self, a, b, lenient=ranks != (2, 2))
        if ranks == (2, 1) and self.shape != shape and not has_elements(cx, a):
            return Tensor(None, dtype)  # `addmv` then may not broadcast `self`
        return Tensor(shape, dtype)

    return added_product


TORCH.rule("aten.dot", "aten.vdot")(_product(ranks=(1, 1)))
TORCH.rule("aten.mv")(_product(ranks=(2, 1)))
TORCH.rule("aten.mm", "aten._sparse_mm", "aten._sparse_mm.reduce")(_product(ranks=(2, 2)))
TORCH.rule("aten.bmm")(_product(ranks=(3, 3)))
TORCH.rule("aten.addmv")(_added(ranks=(2, 1)))
TORCH.rule("aten.addmm", "aten._addmm_activation", "aten._sparse_addmm")(_added(ranks=(2, 2)))
TORCH.rule("aten.baddbmm")(_added(ranks=(3, 3)))
TORCH.rule("aten.addbmm")(_added(ranks=(3, 3), summed=True))


def _widening(rank: int) -> Callable[..., Tensor]:
    def widening_product(cx: Context, self: Tensor, mat2: Tensor, out_dtype: Dim) -> Tensor:
        return Tensor(_product_shape(cx, self, mat2, (rank, rank)), dtype_of_code(cx, out_dtype))

    return widening_product


def _widening_added(rank: int) -> Callable[..., Tensor]:
    def widening_sum(cx: Context, self: Tensor, a: Tensor, b: Tensor, out_dtype: Dim) -> Tensor:
        cx.may_fail(OTHER_OPERANDS)
        return _widening(rank)(cx, a, b, out_dtype)

    return widening_sum


TORCH.rule("aten.mm.dtype")(_widening(2))
TORCH.rule("aten.bmm.dtype")(_widening(3))
TORCH.rule("aten.addmm.dtype")(_widening_added(2))
TORCH.rule("aten.baddbmm.dtype")(_widening_added(3))


@TORCH.rule("aten.sparse_sampled_addmm")
def sampled_addmm(cx: Context, self: Tensor, mat1: Tensor, mat2: Tensor) -> Tensor:
    cx.may_fail(OTHER_OPERANDS)
    return matmul(cx, mat1, mat2).without_data()


@TORCH.rule("aten._int_mm")
def int_mm(cx: Context, self: Tensor, mat2: Tensor) -> Tensor:
    cx.may_fail_on_contents()
    return Tensor(_product_shape(cx, self, mat2, (2, 2)), dtypes.INT32)


@TORCH.rule("aten._scaled_mm")
def scaled_mm(
    cx: Context,
    self: Tensor,
    mat2: Tensor,
    scale_a: Abstract,
    scale_b: Abstract,
    bias: Abstract | None = None,
    scale_result: Abstract | None = None,
    out_dtype: Dim | None = None,
) -> Tensor:
    cx.may_fail(OTHER_OPERANDS)
    rows, inner = shape_at_rank(cx, self, 2, "`self`")  # the inner sizes may count packed pairs
    columns = shape_at_rank(cx, mat2, 2, "`mat2`")[1]
    if self.dtype and self.dtype.name.startswith("float8"):
        cx.multiply_adds(rows, inner, columns)
    else:
        cx.multiply_adds_unknown(NOT_COUNTED)
    dtype = self.dtype if out_dtype is None else dtype_of_code(cx, out_dtype)
    return Tensor((rows, columns), dtype)


@TORCH.rule("aten._scaled_mm_v2")
def scaled_mm_by_recipe(
    cx: Context,
    self: Tensor,
    mat2: Tensor,
    scale_a: Abstract,
    recipe_a: Abstract,
    swizzle_a: Abstract,
    scale_b: Abstract,
    recipe_b: Abstract,
    swizzle_b: Abstract,
    bias: Abstract,
    out_dtype: Dim | None,
    contraction_dim: Sequence[int] = (),
) -> Tensor:
    result = scaled_mm(cx, self, mat2, scale_a, scale_b, out_dtype=out_dtype)
    usual = [axis % 2 for axis in contraction_dim] in ([], [1, 0])
    return result if usual else result.with_shape(cx.unknown_shape(2))


@TORCH.rule("aten._grouped_mm")
def grouped_mm(
    cx: Context,
    self: Ranked,
    mat2: Ranked,
    offs: Tensor | None = None,
    bias: Abstract | None = None,
    out_dtype: Code = None,
) -> Tensor:
    """An operand of rank 3 has a matrix for each group. One of rank 2 is cut at the offsets."""
    require_rank(cx, self, "self", 2, 3)
    require_rank(cx, mat2, "mat2", 2, 3)
    cx.may_fail(OTHER_OPERANDS)
    groups = self.shape[:-2] if self.rank == mat2.rank else ()
    if self.rank == mat2.rank == 2:
        groups = shape_at_rank(cx, offs or cx.fail("`offs` must be given"), 1, "`offs`")
    shape = (*groups, self.shape[-2], mat2.shape[-1])
    batch = groups if self.rank == 3 else ()  # what is cut is multiplied once
    cx.multiply_adds(*batch, *self.shape[-2:], mat2.shape[-1])
    return Tensor(shape, chosen_dtype(cx, out_dtype, self.dtype))


@TORCH.rule("transformers.grouped_mm_fallback", dtype_from="input")
def grouped_mm_fallback(cx: Context, input: Tensor, weight: Tensor, offs: Tensor) -> Tensor:
    """What Hugging Face's mixtures of experts export on a CPU: rows, each times its expert."""
    rows, inner = shape_at_rank(cx, input, 2, "`input`")
    experts, wanted, columns = shape_at_rank(cx, weight, 3, "`weight`")
    cx.require_equal(inner, wanted, "the inner size")
    cx.require_equal(shape_at_rank(cx, offs, 1, "`offs`")[0], experts, "the number of experts")
    cx.may_fail_on_contents()
    cx.multiply_adds(rows, inner, columns)
    return input.with_shape((rows, columns))


@TORCH.rule("aten.linear")
def linear(
    cx: Context, input: Tensor, weight: Tensor, bias: Tensor | Maybe | None = None
) -> Tensor:
    dtype = widened_dtype(cx, input, weight) or shared_dtype(cx, input, weight, lenient=True)
    if input.shape is None or weight.shape is None:
        cx.may_fail(UNRANKED)
        cx.multiply_adds_unknown(UNRANKED)
        return Tensor(None, dtype)
    require_rank(cx, weight, "weight", 1, 2)
    shape = matmul_shape(cx, input.shape, weight.shape[::-1])
    if isinstance(bias, Ranked) and bias.rank <= 1 and shape:
        require_broadcastable(cx, bias.shape, shape, "`bias`")
    elif bias is not None:
        cx.may_fail(OTHER_OPERANDS)
    return Tensor(shape, dtype)
