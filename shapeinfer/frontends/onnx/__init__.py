"""Reads and writes .onnx models."""

from shapeinfer.frontends.onnx.program import OnnxProgram

__all__ = ["OnnxProgram"]
