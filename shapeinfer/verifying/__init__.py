"""`--verify`: runs an ONNX model and its refined form on the same made-up inputs."""
