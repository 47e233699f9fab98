"""What the families of ONNX rules share: names, and operands that are only partly known."""

from shapeinfer.dialects import Rewriter
from shapeinfer.rules import Context, Dim, DType, Op, Tensor
from transfer_functions.common.unchecked import UNRANKED

CUSTOM = "onnx.Custom"  # what onnx-mlir writes for an op that it does not know


def onnx(names: str) -> list[str]:
    """The full names of these standard ops."""
    return [f"onnx.{name}" for name in names.split()]


def microsoft(names: str) -> list[str]:
    """The full names of these ops of onnxruntime."""
    return [f"com.microsoft.{name}" for name in names.split()]


def in_mlir(rewriter: Rewriter) -> bool:
    """Whether the ops stand in MLIR text, where types are checked, and not in a .onnx model."""
    return rewriter.format == "mlir"


def in_torch_mlir(op: Op) -> bool:
    """Whether the op is carried by a `torch.operator`. In other MLIR it is onnx-mlir's."""
    return op.written_as not in (None, CUSTOM)


def one_dtype(cx: Context, *operands: Tensor | None) -> DType | None:
    """The dtype of operands that must agree on it. ONNX never promotes."""
    return cx.require_same_dtype(*(each.dtype for each in operands if each), what="the operands")


def size_at(cx: Context, tensor: Tensor, axis: int) -> Dim:
    """One size of an operand, whose rank may be unknown."""
    if tensor.shape is None:
        cx.may_fail(UNRANKED)
        return cx.unknown_size()
    return tensor.shape[cx.normalize_axis(axis, len(tensor.shape))]


def length_of(cx: Context, vector: Tensor) -> int:
    """How many numbers an operand lists, where the numbers themselves are not known."""
    shape = vector.static_shape
    if shape is None or len(shape) > 1:
        cx.give_up("the number of entries is not known")
    return shape[0] if shape else 1


def size_in(cx: Context, given: Dim | Tensor) -> Dim:
    """The size that a one-element operand gives, or a symbol if only a run can tell it."""
    if isinstance(given, Tensor):
        cx.may_fail_on_contents()
        return cx.data_dependent()
    return given
