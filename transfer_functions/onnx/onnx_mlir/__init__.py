"""onnx-mlir's dialect: the same ops under MLIR's own tensor types, and a few of its own."""
