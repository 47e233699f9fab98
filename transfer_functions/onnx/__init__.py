"""The rules of ONNX, for .onnx nodes and for `torch.operator "onnx.*"` alike."""
