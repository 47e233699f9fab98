"""Abstract values, with their join and meet, and the heap of those that can change."""

from shapeinfer.domain.bounds import Span
from shapeinfer.domain.heap import Heap, Ref
from shapeinfer.domain.survey import Survey
from shapeinfer.domain.values import (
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
)

__all__ = [
    "NONE", "Abstract", "Constant", "Heap", "Items", "Maybe", "Ranked", "Ref", "Scalar", "Span",
    "Survey", "Tensor", "Tuple", "Unknown", "abstract",
]  # fmt: skip
