"""Rules for ops that have none of their own."""

from collections.abc import Callable

from shapeinfer.dialects import Rule, ir
from shapeinfer.protobuf import FAMILY, schemas
from shapeinfer.rules import NONE, Abstract, Context, Tensor
from transfer_functions.onnx import ONNX

OTHER_DOMAINS = ("com.microsoft", "ai.onnx.ml", "ai.onnx.preview", "ai.onnx.preview.training")


@ONNX.variants("onnx", "ai")
def derived(name: str, find: Callable[[str], Rule | None]) -> Rule | None:
    """torch-mlir's importer drops a node's domain, so `onnx.X` can be an op of any other."""
    domain, _, stem = name.rpartition(".")
    for other in OTHER_DOMAINS if domain == "onnx" else ():
        if found := find(f"{other}.{stem}"):
            return found
    return Rule(through_function_body, effects=True) if schemas.has_body(name) else None


def through_function_body(cx: Context, *inputs: Abstract) -> tuple[Abstract, ...]:
    """ONNX defines many ops by a function, which may depend on the dtypes of the inputs."""
    types = [
        ir.TensorType(FAMILY, _stated(each), each.dtype)
        if isinstance(each, Tensor)
        else ir.UNSTATED
        for each in inputs
    ]
    body = schemas.function_body(cx.op, types)
    if body is None:
        reason = f"there is no rule for `{cx.op_name}`, and no function that defines it here"
        cx.give_up(reason, "missing-transfer-function")
    return tuple(cx.run(body, [*inputs, *[NONE] * len(body.blocks[0].args)]))


def _stated(tensor: Tensor) -> tuple[int | None, ...] | None:
    if tensor.shape is None:
        return None
    return tuple(size if isinstance(size, int) else None for size in tensor.shape)
