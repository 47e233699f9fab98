"""The program as data: ops, values, regions, declared types, and the SSA graph over them."""

from shapeinfer.ir.attributes import (
    AffineExpr,
    AffineMap,
    Literal,
    Raw,
    SharedAttributes,
    SymbolRef,
    UnreadAttributes,
)
from shapeinfer.ir.dtypes import DType
from shapeinfer.ir.functions import Function, Module
from shapeinfer.ir.ops import Block, Op, Region, Unread, Use, Value
from shapeinfer.ir.problems import Cause, Diagnostic, Error, InputError, Location
from shapeinfer.ir.program import Program
from shapeinfer.ir.routes import Route
from shapeinfer.ir.types import (
    BUILTIN,
    FOREIGN,
    I1,
    INDEX,
    UNSTATED,
    Bounds,
    Family,
    FunctionType,
    ListType,
    NoneType,
    OptionalType,
    OtherType,
    ScalarType,
    TensorType,
    TupleType,
    Type,
)

__all__ = [
    "BUILTIN", "FOREIGN", "I1", "INDEX", "UNSTATED", "AffineExpr", "AffineMap", "Block", "Bounds",
    "Cause", "DType", "Diagnostic", "Error", "Family", "Function", "FunctionType", "InputError",
    "ListType", "Literal", "Location", "Module", "NoneType", "Op", "OptionalType", "OtherType",
    "Program", "Raw", "Region", "Route", "ScalarType", "SharedAttributes", "SymbolRef",
    "TensorType", "TupleType", "Type", "Unread", "UnreadAttributes", "Use", "Value",
]  # fmt: skip
