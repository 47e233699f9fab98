"""ONNX's ops: in a .onnx model, in torch-mlir's import of one, and in onnx-mlir's text."""

from shapeinfer.dialects import Dialect

_MULTIPLYING = "attention contrib linear recurrent training windows"

ONNX = Dialect(
    "onnx",
    "com",
    "ai",
    modules=[__name__],
    rare=[f"{__name__}.batching"],
    multiplying=[f"{__name__}.{name}" for name in _MULTIPLYING.split()],
)
