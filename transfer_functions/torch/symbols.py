"""The symbolic sizes that `torch.export` leaves in a program."""

from collections.abc import Sequence

from shapeinfer.rules import Context, Dim, Ranked, Tensor, ir, rule


@rule("symbolic_int")
def symbolic_int(cx: Context, *, symbol_name: str, min_val: int, max_val: int) -> Dim:
    return cx.named_size(symbol_name, min_val, max_val)


@rule("bind_symbolic_shape", effects=True)
def bind_symbolic_shape(
    cx: Context, operand: Tensor, *symbols: Dim, shape_expressions: ir.AffineMap
) -> None:
    """A promise, like a declared type."""
    sizes: Sequence[Dim] = shape_expressions.apply([], symbols)
    if isinstance(operand, Ranked):
        cx.require_same_shape(operand.shape, tuple(sizes), "the tensor and its binding")
