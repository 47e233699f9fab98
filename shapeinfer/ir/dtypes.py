"""Element types, named as numpy and ml_dtypes name them."""

from __future__ import annotations

from typing import Literal

Kind = Literal["bool", "int", "uint", "float", "complex", "quantized", "other"]


class DType:
    """An element type. There is one object for each name, so `is` compares them."""

    __slots__ = ("bits", "kind", "name")

    def __init__(self, name: str, kind: Kind, bits: int) -> None:
        self.name, self.kind, self.bits = name, kind, bits

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[object, ...]:
        return named, (self.name, self.kind, self.bits)

    @property
    def is_integer(self) -> bool:
        return self.kind in ("int", "uint")

    @property
    def is_float(self) -> bool:
        return self.kind == "float"

    @property
    def is_complex(self) -> bool:
        return self.kind == "complex"

    @property
    def limits(self) -> tuple[int, int]:
        """The least and the greatest value of a bool or an integer."""
        low = -(1 << self.bits) // 2 if self.kind == "int" else 0
        return low, low + (1 << self.bits) - 1

    @property
    def numpy_name(self) -> str | None:
        """The dtype in which numpy computes exactly as this one does, if it has one."""
        return "int64" if self is INDEX else self.name if self.name in _IN_NUMPY else None

    @property
    def short(self) -> str:
        """`f32` for float32, as tables and messages print it."""
        for long, short in _SHORT_PREFIXES:
            if self.name.startswith(long):
                return short + self.name.removeprefix(long)
        return self.name


_SHORT_PREFIXES = (("float", "f"), ("bfloat", "bf"), ("int", "i"), ("uint", "u"), ("complex", "c"))
_IN_NUMPY = {
    "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
    "float16", "float32", "float64", "complex64", "complex128",
}  # fmt: skip
_BY_NAME: dict[str, DType] = {}


def named(name: str, kind: Kind = "other", bits: int = 0) -> DType:
    """The dtype of this name. A name that we do not know makes an opaque dtype."""
    if name not in _BY_NAME:
        _BY_NAME[name] = DType(name, kind, bits)
    return _BY_NAME[name]


def integer(bits: int, *, signed: bool = True) -> DType:
    return named(f"int{bits}", "int", bits) if signed else named(f"uint{bits}", "uint", bits)


def find(name: str) -> DType | None:
    """The known dtype that a user means by `float32` or `f32`."""
    known = (dtype for dtype in _BY_NAME.values() if name in (dtype.name, dtype.short))
    return next(known, None)


BOOL = named("bool", "bool", 1)
INT2, INT4, INT8, INT16, INT32, INT64 = (integer(bits) for bits in (2, 4, 8, 16, 32, 64))
UINT2, UINT4, UINT8, UINT16, UINT32, UINT64 = (
    integer(bits, signed=False) for bits in (2, 4, 8, 16, 32, 64)
)
INDEX = named("index", "int", 64)
FLOAT16 = named("float16", "float", 16)
BFLOAT16 = named("bfloat16", "float", 16)
FLOAT32 = named("float32", "float", 32)
FLOAT64 = named("float64", "float", 64)
FLOAT8_E4M3FN = named("float8_e4m3fn", "float", 8)
FLOAT8_E4M3FNUZ = named("float8_e4m3fnuz", "float", 8)
FLOAT8_E5M2 = named("float8_e5m2", "float", 8)
FLOAT8_E5M2FNUZ = named("float8_e5m2fnuz", "float", 8)
FLOAT8_E8M0FNU = named("float8_e8m0fnu", "float", 8)
FLOAT8_E3M4 = named("float8_e3m4", "float", 8)
FLOAT8_E4M3 = named("float8_e4m3", "float", 8)
FLOAT8_E4M3B11FNUZ = named("float8_e4m3b11fnuz", "float", 8)
FLOAT6_E2M3FN = named("float6_e2m3fn", "float", 6)
FLOAT6_E3M2FN = named("float6_e3m2fn", "float", 6)
FLOAT4_E2M1FN = named("float4_e2m1fn", "float", 4)
COMPLEX32 = named("complex32", "complex", 32)
COMPLEX64 = named("complex64", "complex", 64)
COMPLEX128 = named("complex128", "complex", 128)
QINT8 = named("qint8", "quantized", 8)
QUINT8 = named("quint8", "quantized", 8)
QINT16 = named("qint16", "quantized", 16)
QINT32 = named("qint32", "quantized", 32)
STRING = named("object")
