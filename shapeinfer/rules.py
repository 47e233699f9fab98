"""Everything that the author of a rule imports."""

from typing import TYPE_CHECKING

from shapeinfer import ir
from shapeinfer.domain import (
    NONE,
    Abstract,
    Constant,
    Items,
    Maybe,
    Ranked,
    Scalar,
    Tensor,
    Tuple,
    Unknown,
    abstract,
    position,
    varies,
)
from shapeinfer.ir import DType, Op, Value, dtypes
from shapeinfer.ir.onnx_codes import ONNX_DTYPES
from shapeinfer.lazy import LazyModule, np, nx
from shapeinfer.registry import Rule
from shapeinfer.registry.rulesets import (
    builder,
    contract,
    fold,
    function_pass,
    retype,
    rule,
    variants,
)
from shapeinfer.rewrite.folding import FoldContext
from shapeinfer.rewrite.retyping import Retyper, narrowed
from shapeinfer.rewrite.rewriter import Rewriter
from shapeinfer.solver.context import Context
from shapeinfer.symbolic import Dim, Ratio, Shape, dims

if TYPE_CHECKING:
    from shapeinfer.frontends.onnx import schemas as onnx_schemas
else:
    onnx_schemas = LazyModule("shapeinfer.frontends.onnx.schemas")

__all__ = [
    "NONE",
    "ONNX_DTYPES",
    "Abstract",
    "Constant",
    "Context",
    "DType",
    "Dim",
    "FoldContext",
    "Items",
    "Maybe",
    "Op",
    "Ranked",
    "Ratio",
    "Retyper",
    "Rewriter",
    "Rule",
    "Scalar",
    "Shape",
    "Tensor",
    "Tuple",
    "Unknown",
    "Value",
    "abstract",
    "builder",
    "contract",
    "dims",
    "dtypes",
    "fold",
    "function_pass",
    "ir",
    "narrowed",
    "np",
    "nx",
    "onnx_schemas",
    "position",
    "retype",
    "rule",
    "variants",
    "varies",
]
