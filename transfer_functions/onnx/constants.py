"""Constants, and the ops that only hand a value on."""

from collections.abc import Sequence
from typing import Any

from shapeinfer.dialects import ir
from shapeinfer.rules import NONE, Abstract, Context, Tensor, dtypes
from transfer_functions.onnx import ONNX


@ONNX.rule("onnx.Constant")
def constant(
    cx: Context,
    *,
    value: Any = None,
    sparse_value: Any = None,
    value_int: int | None = None,
    value_ints: Sequence[int] | None = None,
    value_float: float | None = None,
    value_floats: Sequence[float] | None = None,
    value_string: str | None = None,
    value_strings: Sequence[str] | None = None,
) -> Tensor:
    if isinstance(literal := value or sparse_value, ir.Literal):
        return Tensor.from_literal(literal)
    for one, many, dtype in [
        (value_int, value_ints, dtypes.INT64),
        (value_float, value_floats, dtypes.FLOAT32),
    ]:
        if one is not None:
            return Tensor.of([one], dtype, ())
        if many is not None:
            return Tensor.of(many, dtype)
    if value_strings is not None:
        return Tensor([len(value_strings)], dtypes.STRING)
    if value_string is None:
        cx.give_up("the constant has no value that can be read")
    return Tensor([], dtypes.STRING)


@ONNX.rule("onnx.none")
def omitted_input(cx: Context) -> Abstract:
    return NONE


@ONNX.rule("onnx.Identity")
def identity(cx: Context, input: Abstract) -> tuple[Abstract]:
    return (cx.read(input),)


@ONNX.rule("onnx.return", terminator=True)
def return_(cx: Context) -> None:
    """The solver hands the outputs of a graph to the op around it."""
