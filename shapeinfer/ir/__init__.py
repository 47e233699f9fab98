"""The program as data: ops, values, regions, declared types, and the SSA graph over them."""

from shapeinfer.ir.attributes import (
    AffineExpr,
    AffineMap,
    Literal,
    Raw,
    SymbolRef,
    UnreadAttributes,
)
from shapeinfer.ir.dtypes import DType
from shapeinfer.ir.ops import Block, Function, Module, Op, Region, Unread, Value
from shapeinfer.ir.problems import Cause, Diagnostic, Error, InputError, Location
from shapeinfer.ir.program import Program
from shapeinfer.ir.types import (
    NONE,
    UNSTATED,
    FunctionType,
    ListType,
    OptionalType,
    OtherType,
    ScalarType,
    TensorType,
    TupleType,
    Type,
)

__all__ = [
    "NONE", "UNSTATED", "AffineExpr", "AffineMap", "Block", "Cause", "DType", "Diagnostic",
    "Error", "Function", "FunctionType", "InputError", "ListType", "Literal", "Location", "Module",
    "Op", "OptionalType", "OtherType", "Program", "Raw", "Region", "ScalarType", "SymbolRef",
    "TensorType", "TupleType", "Type", "Unread", "UnreadAttributes", "Value",
]  # fmt: skip
