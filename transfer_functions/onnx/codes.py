"""The numbers by which attributes such as `to` name a dtype."""

from shapeinfer.protobuf import DTYPES
from shapeinfer.rules import Context, DType

FLOAT, UINT8, INT32, BFLOAT16 = 1, 2, 6, 16  # those that are some attribute's default


def dtype_of_code(cx: Context, code: int) -> DType | None:
    """None for a number that a later ONNX may have given a meaning."""
    if code <= 0:
        cx.fail(f"{code} is the number of no element type")
    return DTYPES.get(code)
