"""TOSA. A parameter is named after the attribute that stood for it in older versions."""

from transfer_functions.mlir.tosa import control, elementwise, folds, layers, movement, shapes

__all__ = ["control", "elementwise", "folds", "layers", "movement", "shapes"]
