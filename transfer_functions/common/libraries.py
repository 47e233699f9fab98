"""Libraries that cost more to import than a small program does to solve."""

from typing import TYPE_CHECKING

from shapeinfer.dialects import LazyModule

if TYPE_CHECKING:
    import networkx as nx
    import numpy as np
else:
    np, nx = LazyModule("numpy"), LazyModule("networkx")

__all__ = ["np", "nx"]
