"""The numbers by which ONNX names element types, in files and in attributes such as `to`."""

from shapeinfer.ir import Family, NoneType, dtypes
from shapeinfer.ir.dtypes import DType

FAMILY = Family("onnx")  # of the types in a model
OMITTED_TYPE = NoneType(FAMILY, "none")

DTYPES: dict[int, DType] = {
    1: dtypes.FLOAT32,
    2: dtypes.UINT8,
    3: dtypes.INT8,
    4: dtypes.UINT16,
    5: dtypes.INT16,
    6: dtypes.INT32,
    7: dtypes.INT64,
    8: dtypes.STRING,
    9: dtypes.BOOL,
    10: dtypes.FLOAT16,
    11: dtypes.FLOAT64,
    12: dtypes.UINT32,
    13: dtypes.UINT64,
    14: dtypes.COMPLEX64,
    15: dtypes.COMPLEX128,
    16: dtypes.BFLOAT16,
    17: dtypes.FLOAT8_E4M3FN,
    18: dtypes.FLOAT8_E4M3FNUZ,
    19: dtypes.FLOAT8_E5M2,
    20: dtypes.FLOAT8_E5M2FNUZ,
    21: dtypes.UINT4,
    22: dtypes.INT4,
    23: dtypes.FLOAT4_E2M1FN,
    24: dtypes.FLOAT8_E8M0FNU,
    25: dtypes.UINT2,
    26: dtypes.INT2,
    27: dtypes.named("float6_e2m3fn", "float", 6),
    28: dtypes.named("float6_e3m2fn", "float", 6),
}
CODES: dict[DType, int] = {dtype: code for code, dtype in DTYPES.items()}
