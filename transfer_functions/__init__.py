"""The built-in rules. They reach the engine through `shapeinfer.rules` alone, as a user's do."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

# The modules that declare the rules of each dialect, or the casts of each family of types.
_MODULES = {
    "torch": ["torch"],
    "aten": ["torch"],
    "prim": ["torch"],
    "prims": ["torch"],
    "quantized": ["torch"],
    "quantized_decomposed": ["torch"],
    "torchvision": ["torch"],
    "transformers": ["torch"],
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
# Packages that import their own modules, once a program needs them.
_ON_DEMAND = {f"{__name__}.torch.value_semantics"}


@cache
def _import_tree(name: str) -> None:
    """A new module of rules is found by itself."""
    folders = getattr(import_module(name), "__path__", [])
    for module in () if name in _ON_DEMAND else iter_modules(folders):
        _import_tree(f"{name}.{module.name}")


def load(dialect: str) -> None:
    """Declare one dialect's rules. Only the dialects that a file uses are paid for."""
    for module in _MODULES.get(dialect, ()):
        _import_tree(f"{__name__}.{module}")


def load_all() -> None:
    for dialect in _MODULES:
        load(dialect)
