"""ONNX's ops: in a .onnx model, in torch-mlir's import of one, and in onnx-mlir's text."""

from shapeinfer.dialects import Dialect

ONNX = Dialect("onnx", "com", "ai", modules=[__name__], rare=[f"{__name__}.batching"])
