"""torch-mlir's dialect: PyTorch's ops, and TorchScript's lists, objects and control flow."""

from shapeinfer.dialects import Dialect

_NAMESPACES = "aten prim prims quantized quantized_decomposed torchvision transformers torch_c"
_RARE = """
    dicts sampling sparse
    indexing.histograms indexing.scatters indexing.selections indexing.sorting
    linalg.contractions linalg.einsum linalg.factorizations linalg.fourier linalg.matrices
    linalg.norms linalg.solvers movement.diagonals movement.shuffles
    nn.gradients nn.kernels nn.losses nn.masked_gradients nn.quantization nn.quantized_layers
    nn.recurrent nn.resampling nn.vision value_semantics
"""
_MULTIPLYING = """
    linalg.contractions linalg.einsum linalg.norms linalg.products nn.attention nn.convolution
    nn.gradients nn.kernels nn.masked_gradients nn.quantized_layers nn.recurrent nn.vision
"""

TORCH = Dialect(
    "torch",
    *_NAMESPACES.split(),
    modules=[__name__],
    rare=[f"{__name__}.{name}" for name in _RARE.split()],
    multiplying=[f"{__name__}.{name}" for name in _MULTIPLYING.split()],
    short_names=True,
    contracts=["torch-backend"],
)
