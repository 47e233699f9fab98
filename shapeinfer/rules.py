"""What the author of a rule imports. See docs/rules.md."""

from shapeinfer.domain import (
    NONE,
    Abstract,
    Constant,
    Items,
    Maybe,
    Ranked,
    Scalar,
    Span,
    Survey,
    Tensor,
    Tuple,
    Unknown,
)
from shapeinfer.ir import DType, Op, TensorType, Value, dtypes
from shapeinfer.registry.loose import contract, fold, rule
from shapeinfer.rewrite.fold_context import FoldContext
from shapeinfer.solver.context import Context
from shapeinfer.symbolic import Dim, Ratio, Shape, dims

__all__ = [
    "NONE", "Abstract", "Constant", "Context", "DType", "Dim", "FoldContext", "Items", "Maybe",
    "Op", "Ranked", "Ratio", "Scalar", "Shape", "Span", "Survey", "Tensor", "TensorType", "Tuple",
    "Unknown", "Value", "contract", "dims", "dtypes", "fold", "rule",
]  # fmt: skip
