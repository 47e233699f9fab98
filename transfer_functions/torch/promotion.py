"""PyTorch's codes for dtypes, and the dtype in which it combines operands."""

from functools import cache

from shapeinfer.dialects import ir
from shapeinfer.rules import Context, Dim, DType, Maybe, Op, Scalar, Tensor, Value, dtypes

DEFAULT_FLOAT = dtypes.FLOAT32

# In the order of `c10::ScalarType`, whose positions are the codes.
_SCALAR_TYPES = """
    uint8 int8 int16 int32 int64 float16 float32 float64 complex32 complex64 complex128 bool
    qint8 quint8 qint32 bfloat16 quint4x2 quint2x4 bits1x8 bits2x4 bits4x2 bits8 bits16
    float8_e5m2 float8_e4m3fn float8_e5m2fnuz float8_e4m3fnuz uint16 uint32 uint64
    uint1 uint2 uint3 uint4 uint5 uint6 uint7 int1 int2 int3 int4 int5 int6 int7
    float8_e8m0fnu float4_e2m1fn
""".split()  # noqa: SIM905

# What parts of torch-mlir mean by some codes instead. A declared type tells the two apart.
_SECOND_MEANINGS = {
    9: dtypes.COMPLEX32,
    10: dtypes.COMPLEX64,
    27: dtypes.QINT16,
    28: dtypes.FLOAT8_E8M0FNU,
    29: dtypes.FLOAT4_E2M1FN,
}


@cache
def _dtype_of(code: int) -> DType | None:
    return dtypes.find(_SCALAR_TYPES[code])


def code_of(dtype: DType | None) -> int | None:
    return _SCALAR_TYPES.index(dtype.name) if dtype and dtype.name in _SCALAR_TYPES else None


def dtype_of_code(cx: Context, code: Dim | Maybe) -> DType | None:
    """None if the code is symbolic, or could mean either of two dtypes."""
    if not isinstance(code, int) or not 0 <= code < len(_SCALAR_TYPES):
        cx.may_fail_on_contents()
        return None
    if code in _SECOND_MEANINGS:
        types = cx.result_types
        declared = [each.dtype for each in types if isinstance(each, ir.TensorType)]
        if _SECOND_MEANINGS[code] in declared:
            return _SECOND_MEANINGS[code]
        if code in (9, 10) and not any(declared) and _is_written_out(cx.op, code):
            return None  # the fx importer counts the complex dtypes from 9, and PyTorch from 8
    return _dtype_of(code)


def _is_written_out(op: Op, code: int) -> bool:
    sources = (operand.owner for operand in op.operands)
    return any(isinstance(each, Op) and each.attrs.get("value") == code for each in sources)


def chosen_dtype(cx: Context, code: Dim | Maybe | None, default: DType | None) -> DType | None:
    """The meaning of an optional `dtype` argument."""
    return default if code is None else dtype_of_code(cx, code)


def declared_dtype(cx: Context) -> DType | None:
    """The dtype that the file gives the op's first result."""
    declared = cx.result_types[0] if cx.result_types else None
    return declared.dtype if isinstance(declared, ir.TensorType) else None


def default_float(cx: Context) -> DType:
    """For a new tensor whose call names no dtype. A declared float shows another default."""
    declared = declared_dtype(cx)
    return declared if declared and declared.is_float else DEFAULT_FLOAT


def integer_as_declared(cx: Context, default: DType | None) -> DType | None:
    """For a call that names no dtype, and whose result PyTorch makes an int64.

    torch-mlir's conversion from ONNX declares a narrower integer, and its backends compute in it.
    """
    declared = declared_dtype(cx)
    return declared if default is dtypes.INT64 and declared and declared.is_integer else default


def bool_as_meant(cx: Context, dtype: DType | None, *operands: Tensor | Scalar) -> DType | None:
    """The operands' promoted dtype, or bool if the ints among them stand for `True` and `False`.

    The fx importer casts such a constant to an int, and torch-mlir may since have folded the cast.
    TorchScript leaves no cast of a constant.
    """
    if dtype is not dtypes.INT64:
        return dtype
    ints = [each for each in operands if each.dtype is not dtypes.BOOL]
    if not all(isinstance(each, Scalar) and each.value in (0, 1) for each in ints):
        return dtype
    if declared := declared_dtype(cx):
        return declared if declared is dtypes.BOOL else dtype
    return dtype if sum(map(_is_cast_bool, cx.op.operands)) < len(ints) else dtypes.BOOL


def _is_cast_bool(value: Value) -> bool:
    cast = value.owner
    if not (isinstance(cast, Op) and cast.name == "torch.aten.Int.bool"):
        return False
    sources = (operand.owner for operand in cast.operands)
    return any(isinstance(each, Op) and each.name == "torch.constant.bool" for each in sources)


# Related dtypes

_COMPLEX_OF = {
    dtypes.FLOAT16: dtypes.COMPLEX32,
    dtypes.BFLOAT16: dtypes.COMPLEX64,
    dtypes.FLOAT32: dtypes.COMPLEX64,
    dtypes.FLOAT64: dtypes.COMPLEX128,
}
_REAL_OF = {complex_: real for real, complex_ in _COMPLEX_OF.items()}


def to_float(dtype: DType | None) -> DType | None:
    """The dtype of `sin`: bools and integers give the default float."""
    return DEFAULT_FLOAT if dtype and category(dtype) < 2 else dtype


def to_real(dtype: DType | None) -> DType | None:
    """The dtype of `abs`."""
    return dtype and _REAL_OF.get(dtype, dtype)


def to_complex(dtype: DType | None) -> DType | None:
    """The dtype of `fft`."""
    dtype = to_float(dtype)
    return dtype and (dtype if dtype.is_complex else _COMPLEX_OF.get(dtype))


def to_accumulator(dtype: DType | None) -> DType | None:
    """The dtype of `sum`: bools and integers give int64."""
    return dtypes.INT64 if dtype and category(dtype) < 2 else dtype


# Promotion

_CATEGORIES = {"bool": 0, "int": 1, "uint": 1, "float": 2, "complex": 3}
_DTYPES_OF_SCALARS = {
    "bool": dtypes.BOOL,
    "int": dtypes.INT64,
    "float": DEFAULT_FLOAT,
    "complex": dtypes.COMPLEX64,
}


def category(dtype: DType) -> int:
    """0 for bool, then 1, 2 and 3 for integers, floats and complex numbers; 4 for the rest."""
    return _CATEGORIES.get(dtype.kind, 4)


def dtype_of_scalar(scalar: Scalar) -> DType | None:
    """The dtype of `torch.tensor(scalar)`."""
    return _DTYPES_OF_SCALARS.get(scalar.kind)


@cache
def promote_types(a: DType | None, b: DType | None) -> DType | None:
    """`torch.promote_types`. None also where PyTorch refuses, as for float8 or uint32 with int8."""
    if a is b or a is None or b is None:
        return a if a is b else None
    low, high = sorted((a, b), key=lambda dtype: (category(dtype), dtype.bits))
    if category(high) == 4 or any(each.is_float and each.bits < 16 for each in (a, b)):
        return None
    if any(each.kind == "uint" and each.bits != 8 for each in (a, b)) and not high.is_float:
        return None
    if high.is_complex:
        return to_complex(promote_types(to_real(low), to_real(high)))
    if category(low) == category(high) and low.bits == high.bits:
        return dtypes.FLOAT32 if high.is_float else dtypes.INT16  # float16 with bfloat16, or 8 bits
    return high


@cache
def _across_tiers(upper: DType | None, lower: DType | None) -> DType | None:
    """A lower tier counts only if its category is higher."""
    if upper is None or lower is None:
        return None
    if upper is dtypes.BOOL or (upper.is_integer and lower.is_float):
        return promote_types(upper, lower)
    if lower.is_complex and not upper.is_complex:
        return to_complex(upper) if upper.is_float else lower
    return upper


def _combined(operands: list[tuple[int, DType | None]]) -> DType | None:
    tiers: dict[int, DType | None] = {}
    for tier, dtype in operands:
        tiers[tier] = promote_types(tiers.get(tier, dtype), dtype)
    lowest, *higher = (tiers[tier] for tier in sorted(tiers))
    for dtype in higher:
        lowest = _across_tiers(dtype, lowest)
    return lowest


def _possibilities(operand: Tensor | Scalar) -> list[tuple[int, DType | None]]:
    """The tiers, from 0 for scalars to 2 for tensors with dims, and the dtypes that it may have."""
    if isinstance(operand, Scalar):
        known = dtype_of_scalar(operand)  # a `!torch.number` is an int or a float
        return [(0, known)] if known else [(0, dtypes.INT64), (0, DEFAULT_FLOAT)]
    if operand.shape is None:
        return [(1, operand.dtype), (2, operand.dtype)]
    return [(2 if operand.shape else 1, operand.dtype)]


def result_types(*operands: Tensor | Scalar) -> set[DType | None]:
    """Each dtype that `torch.result_type` may give. An unknown rank can allow several."""
    cases: list[list[tuple[int, DType | None]]] = [[]]
    for operand in operands:
        cases = [[*case, each] for case in cases for each in _possibilities(operand)]
        if len(cases) > 64:
            return {None}
    return {_combined(case) for case in cases}


def result_type(*operands: Tensor | Scalar) -> DType | None:
    """`torch.result_type`, of any number of operands."""
    first = operands[0]
    if isinstance(first, Tensor) and all(
        isinstance(other, Tensor) and other.dtype is first.dtype for other in operands
    ):
        return first.dtype
    found = result_types(*operands)
    return found.pop() if len(found) == 1 else None
