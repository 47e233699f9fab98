"""Layers whose weights are packed in few bits. Attributes give the sizes that they stand for."""

from shapeinfer.rules import Context, Ranked, Tensor
from transfer_functions.common.matmul import matmul_shape
from transfer_functions.common.unchecked import OTHER_OPERANDS
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.codes import BFLOAT16, dtype_of_code
from transfer_functions.onnx.node_inputs import microsoft, size_at


def _note_packed_operands(cx: Context) -> None:
    """Weights that are static were packed for these attributes, whatever the input's sizes are."""
    packed = (cx.current(value) for value in cx.op.operands[1:])
    if any(isinstance(each, Tensor) and each.static_shape is None for each in packed):
        cx.may_fail(OTHER_OPERANDS)


@ONNX.rule(*microsoft("MatMulNBits MatMulNBitsQLoRA MatMulPacked"), dtype_from="a")
def matmul_packed(cx: Context, a: Ranked, *, K: int, N: int) -> Tensor:
    _note_packed_operands(cx)
    return a.with_shape(matmul_shape(cx, a.shape, (K, N)))


@ONNX.rule("com.microsoft.MatMulBnb4", dtype_from="a")
def matmul_bnb4(cx: Context, a: Ranked, *, K: int, N: int, transB: bool = True) -> Tensor:
    _note_packed_operands(cx)
    return a.with_shape(matmul_shape(cx, a.shape, (K, N) if transB else (N, K)))


@ONNX.rule("com.microsoft.MatMulNBitsMlp", dtype_from=("a", "a"))
def gated_projection(cx: Context, a: Ranked, *, K: int, N: int) -> tuple[Tensor, Tensor]:
    """The last result is the sum of the input and the residual."""
    cx.multiply_adds(*a.shape, N)  # the gate has a projection of its own
    return matmul_packed(cx, a, K=K, N=N), a.without_data()


@ONNX.rule("com.microsoft.MatMulNBitsQkv", dtype_from=("a", "a", "a", "a"))
def attention_projections(
    cx: Context, a: Ranked, *, K: int, Nq: int, Nkv: int
) -> tuple[Tensor, ...]:
    return *(matmul_packed(cx, a, K=K, N=size) for size in (Nq, Nkv, Nkv)), a.without_data()


@ONNX.rule(
    *microsoft("MatMulBlockQuantizedFp4Weight MatMulBlockQuantizedFp8Weight"), dtype_from="a"
)
def matmul_by_rows(cx: Context, a: Ranked, b: Tensor) -> Tensor:
    cx.may_fail(OTHER_OPERANDS)
    cx.multiply_adds(*a.shape, size_at(cx, b, 0))
    return a.with_shape([*a.shape[:-1], size_at(cx, b, 0)])


@ONNX.rule("com.microsoft.GatherPacked")
def gather_packed(
    cx: Context, data: Tensor, indices: Tensor, *, K: int, output_dtype: int = BFLOAT16
) -> Tensor:
    cx.may_fail(OTHER_OPERANDS)
    shape = None if indices.shape is None else [*indices.shape, K]
    return Tensor(shape, dtype_of_code(cx, output_dtype))
