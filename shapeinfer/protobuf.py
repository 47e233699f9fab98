"""What the author of rules for .onnx models imports. See docs/dialects.md."""

from typing import TYPE_CHECKING

from shapeinfer.frontends.onnx.codes import DTYPES, FAMILY
from shapeinfer.lazy import LazyModule
from shapeinfer.symbolic.parsing import respelled

if TYPE_CHECKING:
    from shapeinfer.frontends.onnx import schemas
else:
    schemas = LazyModule("shapeinfer.frontends.onnx.schemas")

__all__ = ["DTYPES", "FAMILY", "respelled", "schemas"]
