"""What can replace an ONNX op, once shapes and constants are known."""
