"""Matrix products, in floats and in integers, and other linear algebra."""

from collections.abc import Sequence

from shapeinfer.rules import Context, Dim, Ranked, Shape, Tensor, dtypes
from transfer_functions.common.broadcasting import require_broadcastable
from transfer_functions.common.einsum import einsum_shape
from transfer_functions.common.libraries import np
from transfer_functions.common.matmul import gemm_shape, matmul_shape
from transfer_functions.common.ranks import shape_at_rank
from transfer_functions.common.unchecked import OTHER_OPERANDS
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.codes import FLOAT, dtype_of_code
from transfer_functions.onnx.node_inputs import microsoft, one_dtype, size_at


@ONNX.rule("onnx.MatMul", dtype_from="a")
def matmul(cx: Context, a: Ranked, b: Ranked) -> Tensor:
    result = Tensor(matmul_shape(cx, a.shape, b.shape), one_dtype(cx, a, b))
    if not (result.dtype and result.dtype.is_integer):
        return result  # sums of floats depend on their order
    return result.computed(lambda x, y: np.matmul(x, y), a, b)


@ONNX.rule("onnx.MatMulInteger", dtype_from=dtypes.INT32)
def matmul_integer(cx: Context, a: Ranked, b: Ranked) -> Tensor:
    return Tensor(matmul_shape(cx, a.shape, b.shape), dtypes.INT32)


@ONNX.rule("com.microsoft.MatMulInteger16")
def matmul_integer16(cx: Context, a: Ranked, b: Ranked) -> Tensor:
    """The result is unsigned if both operands are."""
    signed = dtypes.INT16 in (a.dtype, b.dtype)
    dtype = dtypes.INT32 if signed else a.dtype and b.dtype and dtypes.UINT32
    return Tensor(matmul_shape(cx, a.shape, b.shape), dtype)


@ONNX.rule("com.microsoft.QOrderedMatMul", dtype_from="a")
def ordered_matmul(cx: Context, a: Ranked, a_scale: Tensor, b: Ranked) -> Tensor:
    return a.with_shape(matmul_shape(cx, a.shape, b.shape))


@ONNX.rule("com.microsoft.MatMulFpQ4", dtype_from="a")
def matmul_q4(cx: Context, a: Ranked, b: Tensor, b_shape: Sequence[Dim]) -> Tensor:
    return a.with_shape(matmul_shape(cx, a.shape, tuple(b_shape)))


@ONNX.rule(*microsoft("MatMulIntegerToFloat DynamicQuantizeMatMul"), dtype_from="scale")
def matmul_to_float(cx: Context, a: Ranked, b: Ranked, scale: Tensor) -> Tensor:
    return scale.with_shape(matmul_shape(cx, a.shape, b.shape))


@ONNX.rule("onnx.QLinearMatMul", dtype_from="y_zero_point")
def qlinear_matmul(
    cx: Context,
    a: Ranked,
    a_scale: Tensor,
    a_zero_point: Tensor,
    b: Ranked,
    b_scale: Tensor,
    b_zero_point: Tensor,
    y_scale: Tensor,
    y_zero_point: Tensor,
) -> Tensor:
    return y_zero_point.with_shape(matmul_shape(cx, a.shape, b.shape))


def _fused_operand(shape: Shape, swap: bool, swap_batch: bool) -> Shape:
    """With `swap_batch`, the operand's first axis belongs just before its last."""
    if len(shape) < 2:
        return shape
    if swap_batch:
        shape = (*shape[1:-1], shape[0], shape[-1])
    return (*shape[:-2], shape[-1], shape[-2]) if swap else shape


@ONNX.rule(
    *microsoft("FusedMatMul FusedMatMulActivation TransposeMatMul GemmFastGelu"), dtype_from="a"
)
def fused_matmul(
    cx: Context,
    a: Ranked,
    b: Ranked,
    *,
    transA: bool = False,
    transB: bool = False,
    transBatchA: bool = False,
    transBatchB: bool = False,
) -> Tensor:
    left = _fused_operand(a.shape, transA, transBatchA)
    right = _fused_operand(b.shape, transB, transBatchB)
    return Tensor(matmul_shape(cx, left, right), one_dtype(cx, a, b))


def _product(cx: Context, a: Tensor, b: Tensor, c: Tensor | None, *swaps: bool) -> Shape:
    left, right = shape_at_rank(cx, a, 2, "`A`"), shape_at_rank(cx, b, 2, "`B`")
    shape = gemm_shape(cx, left, right, transpose_a=swaps[0], transpose_b=swaps[1])
    if c:
        require_broadcastable(cx, c.shape, shape, "`C`")
    return shape


@ONNX.rule("onnx.Gemm", "com.microsoft.FusedGemm", dtype_from="a")
def gemm(
    cx: Context,
    a: Tensor,
    b: Tensor,
    c: Tensor | None = None,
    *,
    transA: bool = False,
    transB: bool = False,
) -> Tensor:
    return Tensor(_product(cx, a, b, c, transA, transB), one_dtype(cx, a, b, c))


@ONNX.rule("onnx.Gemm", since=29, dtype_from="a", rank_from="a")
def gemm_of_any_rank(
    cx: Context,
    a: Ranked,
    b: Tensor,
    c: Tensor | None = None,
    *,
    transA: bool = False,
    transB: bool = False,
) -> Tensor:
    """`A` keeps its leading axes, however many it has."""
    right = _fused_operand(shape_at_rank(cx, b, 2, "`B`"), transB, False)
    shape = matmul_shape(cx, _fused_operand(a.shape, transA, False), right)
    if c:
        require_broadcastable(cx, c.shape, shape, "`C`")
    return Tensor(shape, one_dtype(cx, a, b, c))


@ONNX.rule("com.microsoft.GemmFloat8")
def gemm_float8(
    cx: Context,
    a: Tensor,
    b: Tensor,
    c: Tensor | None = None,
    *,
    dtype: int = FLOAT,
    transA: bool = False,
    transB: bool = False,
) -> Tensor:
    return Tensor(_product(cx, a, b, c, transA, transB), dtype_of_code(cx, dtype))


@ONNX.rule("com.microsoft.QGemm")
def qgemm(
    cx: Context,
    a: Tensor,
    a_scale: Tensor,
    a_zero_point: Tensor,
    b: Tensor,
    b_scale: Tensor,
    b_zero_point: Tensor,
    c: Tensor | None = None,
    y_scale: Tensor | None = None,
    y_zero_point: Tensor | None = None,
    *,
    transA: bool = False,
    transB: bool = False,
) -> Tensor:
    """Without a zero point, the result is left in floats."""
    dtype = y_zero_point.dtype if y_zero_point else dtypes.FLOAT32
    return Tensor(_product(cx, a, b, c, transA, transB), dtype)


@ONNX.rule("onnx.GroupedMatMul", dtype_from="input")
def grouped_matmul(
    cx: Context, input: Tensor, weights: Tensor, group_indices: Tensor, *, transB: bool = False
) -> Tensor:
    matrix, stack = (
        shape_at_rank(cx, input, 2, "the input"),
        shape_at_rank(cx, weights, 3, "the weights"),
    )
    tokens, selections = shape_at_rank(cx, group_indices, 2, "the indices")
    left, right = (selections, *matrix), (selections, *stack[1:])
    _, rows, columns = gemm_shape(cx, left, right, transpose_b=transB)
    cx.may_fail(OTHER_OPERANDS)
    rows = cx.require_equal(rows, tokens, "the number of tokens")
    return input.with_shape([rows, selections, columns])


@ONNX.rule("onnx.Einsum", dtype_from="inputs")
def einsum(cx: Context, *inputs: Tensor, equation: str) -> Tensor:
    shape = einsum_shape(cx, equation, [each.shape for each in inputs])
    return Tensor(shape, one_dtype(cx, *inputs))


@ONNX.rule("onnx.Det", dtype_from="x")
def det(cx: Context, x: Ranked) -> Tensor:
    cx.require_equal(size_at(cx, x, -2), x.shape[-1], "the sides of the matrix")
    return x.with_shape(x.shape[:-2])
