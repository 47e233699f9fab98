"""The domain `ai.onnx.preview.training`: steps of optimisers."""

from shapeinfer.rules import Context, Tensor
from transfer_functions.common.broadcasting import broadcast_shapes
from transfer_functions.common.costs import NOT_COUNTED
from transfer_functions.onnx import ONNX

TRAINING = "ai.onnx.preview.training"


@ONNX.rule(f"{TRAINING}.Adagrad", f"{TRAINING}.Adam", f"{TRAINING}.Momentum")
def optimiser(cx: Context, rate: Tensor, step: Tensor, *inputs: Tensor) -> tuple[Tensor, ...]:
    """The operands are the weights, their gradients, then each state. No gradient is returned."""
    count = len(inputs) - len(cx.result_types)
    cx.require_at_least(count, 1, "the number of weights")
    updated = [
        weight.with_shape(broadcast_shapes(cx, *(each.shape for each in inputs[at::count])))
        for at, weight in enumerate(inputs[:count])
    ]
    return tuple(updated * (len(inputs) // count - 1))


@ONNX.rule(f"{TRAINING}.Gradient")
def gradient(cx: Context, *inputs: Tensor) -> tuple[Tensor, ...]:
    cx.multiply_adds_unknown(NOT_COUNTED)
    return tuple(each.without_data() for each in inputs)
