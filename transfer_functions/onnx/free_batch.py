"""The way in to `batching`, which is imported only when it is needed."""

from shapeinfer.dialects import Rewriter
from shapeinfer.rules import Value
from transfer_functions.onnx import ONNX


@ONNX.frees_batch
def free_batch(rewriter: Rewriter) -> list[Value]:
    from transfer_functions.onnx.batching import walk

    return walk.free_batch(rewriter)
