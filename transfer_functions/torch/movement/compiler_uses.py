"""Where torch-mlir's own passes use an op otherwise than PyTorch does, the declared type tells."""

from shapeinfer.dialects import ir
from shapeinfer.rules import Context


def declared_shape(cx: Context, result: int = 0) -> tuple[int | str | None, ...] | None:
    types = cx.result_types[result : result + 1]
    return types[0].shape if types and isinstance(types[0], ir.TensorType) else None
