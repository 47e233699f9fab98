"""The built-in rules. They reach the engine through `shapeinfer.rules` alone, as a user's do."""

from importlib import import_module

# The modules that declare the rules of each dialect, or the casts of each family of types.
_MODULES = {
    "torch": ["torch"],
    "aten": ["torch"],
    "prim": ["torch"],
    "prims": ["torch"],
    "quantized": ["torch"],
    "quantized_decomposed": ["torch"],
    "torchvision": ["torch"],
    "onnx": ["onnx"],
    "com": ["onnx"],
    "ai": ["onnx"],
    "torch_c": ["mlir.torch_c"],
    "builtin": ["mlir.builtin"],
    "func": ["mlir.func"],
    "arith": ["mlir.builtin", "mlir.arith"],
    "math": ["mlir.builtin", "mlir.arith"],
    "index": ["mlir.builtin", "mlir.arith"],
    "affine": ["mlir.builtin", "mlir.arith"],
    "tensor": ["mlir.builtin", "mlir.tensor"],
    "shape": ["mlir.builtin", "mlir.shape"],
    "scf": ["mlir.builtin", "mlir.scf"],
    "cf": ["mlir.builtin", "mlir.cf"],
    "linalg": ["mlir.builtin", "mlir.linalg"],
    "tm_tensor": ["mlir.builtin", "mlir.linalg"],
    "tosa": ["mlir.builtin", "mlir.tosa"],
}


def load(dialect: str) -> None:
    """Declare one dialect's rules. Only the dialects that a file uses are paid for."""
    for module in _MODULES.get(dialect, ()):
        import_module(f"{__name__}.{module}")


def load_all() -> None:
    for dialect in _MODULES:
        load(dialect)
