"""Reads and writes .onnx models."""

from shapeinfer.frontends.onnx.program import OnnxProgram, decode

__all__ = ["OnnxProgram", "decode"]
