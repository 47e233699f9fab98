"""Reads and writes .onnx models."""
