"""The ops of onnxruntime that no standard op resembles. The others share that op's rule."""

from transfer_functions.onnx.contrib import attention, blocked, imported, layers, others, packed

__all__ = ["attention", "blocked", "imported", "layers", "others", "packed"]
