"""`onnx.Custom`, where it stands for no op of another domain."""

from collections.abc import Sequence
from typing import Any

from shapeinfer.rules import Context, Tensor
from transfer_functions.common.broadcasting import broadcast_shapes
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.node_inputs import CUSTOM


@ONNX.rule(CUSTOM, effects=True)
def custom(
    cx: Context,
    *inputs: Tensor | None,
    function_name: str = "",
    shape_infer_pattern: str = "",
    inputs_for_infer: Sequence[int] = (),
    output_element_type: Any = None,
) -> Tensor:
    """A call of an outside function, whose attributes may say how its result is shaped."""
    if shape_infer_pattern not in ("SameAs", "MDBroadcast") or len(cx.result_types) != 1:
        reason = f"no `shape_infer_pattern` says what `{function_name}` gives"
        cx.give_up(reason, "missing-transfer-function")
    for index in inputs_for_infer or [0]:
        cx.require_at_least(index, 0, "the index of an input")
        cx.require_at_most(index, len(inputs) - 1, "the index of an input")
    chosen = [inputs[index] or Tensor() for index in inputs_for_infer or range(len(inputs))]
    dtype = getattr(output_element_type, "dtype", None) if output_element_type else chosen[0].dtype
    shape = chosen[0].shape
    for each in chosen[1:] if shape_infer_pattern == "MDBroadcast" else ():
        shape = broadcast_shapes(cx, shape, each.shape)
    cx.multiply_adds_unknown(f"`{function_name}` is outside the file")
    return Tensor(shape, dtype)
