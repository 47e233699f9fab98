"""IREE's dialects, from its input to the creation of dispatches."""

from shapeinfer.dialects import Dialect

UTIL = Dialect("util", modules=[f"{__name__}.util"])
HAL = Dialect("hal", modules=[f"{__name__}.hal", f"{__name__}.contract"], contracts=["iree"])
FLOW = Dialect("flow", modules=[f"{__name__}.flow"])
# Its ops and its type have been split off from `flow`, and their old names are still read.
TENSOR_EXT = Dialect("iree_tensor_ext", modules=[f"{__name__}.flow"])
ENCODING = Dialect("iree_encoding", modules=[f"{__name__}.encoding"])
LINALG_EXT = Dialect("iree_linalg_ext", modules=[f"{__name__}.linalg_ext"])

IREE = (UTIL, HAL, FLOW, TENSOR_EXT, ENCODING, LINALG_EXT)
