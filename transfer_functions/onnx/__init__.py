"""The rules of ONNX's operators. Each module is a family of ops."""
