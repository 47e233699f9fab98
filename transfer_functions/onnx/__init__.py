"""ONNX's ops: in a .onnx model, in torch-mlir's import of one, and in onnx-mlir's text."""

from shapeinfer.dialects import Dialect

_RARE = "batching onnx_mlir.ops onnx_mlir.syntax"
_MULTIPLYING = "attention contrib linear onnx_mlir.custom recurrent training windows"

ONNX = Dialect(
    "onnx",
    "com",
    "ai",
    modules=[__name__],
    rare=[f"{__name__}.{name}" for name in _RARE.split()],
    multiplying=[f"{__name__}.{name}" for name in _MULTIPLYING.split()],
)
