"""The built-in dialects. They use only what a user's package could: see docs/dialects.md."""

from transfer_functions.common import COMMON
from transfer_functions.iree import IREE
from transfer_functions.mlir import UPSTREAM
from transfer_functions.onnx import ONNX
from transfer_functions.stablehlo import STABLEHLO
from transfer_functions.torch import TORCH

DIALECTS = (COMMON, TORCH, ONNX, *UPSTREAM, *STABLEHLO, *IREE)
