"""The symbolic sizes that `torch.export` leaves in a program."""

from collections.abc import Sequence

from shapeinfer.dialects import ir
from shapeinfer.rules import Context, Dim, FoldContext, Ranked, Scalar, Tensor, Value
from transfer_functions.torch import TORCH


@TORCH.rule("symbolic_int")
def symbolic_int(cx: Context, *, symbol_name: str, min_val: int, max_val: int) -> Dim:
    return cx.named_size(symbol_name, min_val, max_val)


@TORCH.rule("bind_symbolic_shape", effects=True, promises=True)
def bind_symbolic_shape(
    cx: Context, operand: Tensor, *symbols: Dim, shape_expressions: ir.AffineMap
) -> None:
    """A promise, like a declared type."""
    sizes: Sequence[Dim] = shape_expressions.apply([], symbols)
    if isinstance(operand, Ranked):
        cx.require_same_shape(operand.shape, tuple(sizes), "the tensor and its binding")


@TORCH.fold("bind_symbolic_shape")
def static_binding(cx: FoldContext) -> list[Value] | None:
    """Once the type has numbers for all sizes, the binding says nothing."""
    type = cx.operands[0].type
    return [] if isinstance(type, ir.TensorType) and type.is_static and not cx.may_fail else None


@TORCH.fold("symbolic_int")
def given_below_its_range(cx: FoldContext, *, min_val: int) -> Value | None:
    """The exporter's least size has given way to the user's, and must not contradict the types."""
    size = cx.result.value if isinstance(cx.result, Scalar) else None
    if not isinstance(size, int) or size >= min_val:
        return None
    attrs = cx.op.attrs | {"min_val": size}
    return cx.build(cx.op.name, [], cx.op.results[0].type, attrs, hint="size")
