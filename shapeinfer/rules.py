"""Everything that the author of a rule imports. `__all__` is public: see docs/rules.md."""

from typing import TYPE_CHECKING

from shapeinfer.domain import Abstract, Ranked, Scalar, Tensor
from shapeinfer.ir import DType, Op, TensorType, Value, dtypes
from shapeinfer.registry.rulesets import contract, fold, rule
from shapeinfer.rewrite.folding import FoldContext
from shapeinfer.solver.context import Context
from shapeinfer.symbolic import Dim, Shape, dims

# isort: off
# For the built-in rules alone. These may change in any release.
from shapeinfer import ir as ir
from shapeinfer.domain import (
    NONE as NONE,
    Constant as Constant,
    Items as Items,
    Maybe as Maybe,
    Tuple as Tuple,
    Unknown as Unknown,
    abstract as abstract,
    position as position,
    varies as varies,
)
from shapeinfer.ir.onnx_codes import ONNX_DTYPES as ONNX_DTYPES
from shapeinfer.lazy import LazyModule, np as np, nx as nx
from shapeinfer.registry import Rule as Rule
from shapeinfer.registry.rulesets import (
    builder as builder,
    function_pass as function_pass,
    retype as retype,
    variants as variants,
)
from shapeinfer.rewrite.retyping import Retyper as Retyper, narrowed as narrowed
from shapeinfer.rewrite.rewriter import Rewriter as Rewriter
from shapeinfer.symbolic import Ratio as Ratio
# isort: on

if TYPE_CHECKING:
    import shapeinfer.frontends.onnx.schemas

    onnx_schemas = shapeinfer.frontends.onnx.schemas
else:
    onnx_schemas = LazyModule("shapeinfer.frontends.onnx.schemas")

__all__ = [
    "Abstract",
    "Context",
    "DType",
    "Dim",
    "FoldContext",
    "Op",
    "Ranked",
    "Scalar",
    "Shape",
    "Tensor",
    "TensorType",
    "Value",
    "contract",
    "dims",
    "dtypes",
    "fold",
    "rule",
]
