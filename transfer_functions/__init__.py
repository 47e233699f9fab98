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
_ON_DEMAND = {"torch.value_semantics"}
# Modules that wait until an op has no rule among the others. They may declare nothing but rules.
RARE = {
    "torch.dicts", "torch.sampling", "torch.sparse",
    "torch.indexing.histograms", "torch.indexing.scatters", "torch.indexing.selections",
    "torch.indexing.sorting",
    "torch.linalg.contractions", "torch.linalg.einsum", "torch.linalg.factorizations",
    "torch.linalg.fourier", "torch.linalg.matrices", "torch.linalg.norms", "torch.linalg.solvers",
    "torch.movement.diagonals", "torch.movement.shuffles",
    "torch.nn.gradients", "torch.nn.kernels", "torch.nn.losses", "torch.nn.masked_gradients",
    "torch.nn.quantization", "torch.nn.quantized_layers", "torch.nn.recurrent",
    "torch.nn.resampling", "torch.nn.vision",
}  # fmt: skip


@cache
def _import_tree(name: str, rare: bool) -> None:
    """A new module of rules is found by itself."""
    if rare or name not in RARE:
        folders = getattr(import_module(f"{__name__}.{name}"), "__path__", [])
        for module in () if name in _ON_DEMAND else iter_modules(folders):
            _import_tree(f"{name}.{module.name}", rare)


def load(dialect: str, *, rare: bool = False) -> None:
    """Declare one dialect's rules. Only the dialects that a file uses are paid for."""
    for module in _MODULES.get(dialect, ()):
        _import_tree(module, rare)


def load_all() -> None:
    for dialect in _MODULES:
        load(dialect, rare=True)
