"""New tensors of a given shape, or of given numbers."""

from collections.abc import Callable, Sequence

from shapeinfer.dialects import ir
from shapeinfer.rules import (
    NONE,
    Abstract,
    Context,
    Dim,
    DType,
    Items,
    Scalar,
    Shape,
    Tensor,
    dims,
    dtypes,
)
from transfer_functions.common.elements import converted, filled
from transfer_functions.common.libraries import np
from transfer_functions.common.unchecked import UNKNOWN_ITEMS
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import Code, Sizes, aten, shape_from
from transfer_functions.torch.promotion import (
    bool_as_meant,
    chosen_dtype,
    declared_dtype,
    default_float,
    dtype_of_code,
    dtype_of_scalar,
    integer_as_declared,
    result_type,
)
from transfer_functions.torch.scalars.arithmetic import DTYPE_OF_KIND


def blank(cx: Context, size: Sizes, dtype: Code, default: DType | None) -> Tensor:
    return Tensor(shape_from(cx, size), chosen_dtype(cx, dtype, default))


def declare_constant(value: int | None, sized: str, like: str, new: str) -> None:
    @TORCH.rule(*aten(sized))
    def of_size(cx: Context, size: Sizes, dtype: Code = None) -> Tensor:
        # torch-mlir's conversion from ONNX makes indices so, and only declares their dtype.
        default = dtypes.INT64 if declared_dtype(cx) is dtypes.INT64 else default_float(cx)
        return filled(cx, blank(cx, size, dtype, default), value)

    @TORCH.rule(*aten(like))
    def of_like(cx: Context, self: Tensor, dtype: Code = None) -> Tensor:
        return filled(cx, self.with_dtype(chosen_dtype(cx, dtype, self.dtype)), value)

    @TORCH.rule(*aten(new))
    def of_new(cx: Context, self: Tensor, size: Sizes, dtype: Code = None) -> Tensor:
        return filled(cx, blank(cx, size, dtype, self.dtype), value)


declare_constant(0, "zeros _efficientzerotensor", "zeros_like", "new_zeros")
declare_constant(1, "ones", "ones_like", "new_ones")
declare_constant(None, "empty.memory_format prims.empty", "empty_like", "new_empty")


@TORCH.rule(*aten("empty_strided empty_permuted prims.empty_strided prims.empty_permuted"))
def empty_strided(cx: Context, size: Sizes, strides: Items, dtype: Code = None) -> Tensor:
    return new_empty_strided(cx, Tensor(None, default_float(cx)), size, strides, dtype)


@TORCH.rule("aten.new_empty_strided")
def new_empty_strided(
    cx: Context, self: Tensor, size: Sizes, stride: Items, dtype: Code = None
) -> Tensor:
    result = blank(cx, size, dtype, self.dtype)
    cx.may_fail_on_contents()
    if result.rank is not None:
        cx.require_exactly(stride.length, result.rank, "the number of strides")
    return result


@TORCH.rule("aten.full", "prims.full")
def full(cx: Context, size: Sizes, fill_value: Scalar, dtype: Code = None) -> Tensor:
    default = bool_as_meant(cx, dtype_of_scalar(fill_value), fill_value) if dtype is None else None
    return filled(cx, blank(cx, size, dtype, default), fill_value.value)


@TORCH.rule("aten.full_like", "prims.full_like")
def full_like(cx: Context, self: Tensor, fill_value: Scalar, dtype: Code = None) -> Tensor:
    return filled(cx, self.with_dtype(chosen_dtype(cx, dtype, self.dtype)), fill_value.value)


@TORCH.rule("aten.new_full")
def new_full(
    cx: Context, self: Tensor, size: Sizes, fill_value: Scalar, dtype: Code = None
) -> Tensor:
    return filled(cx, blank(cx, size, dtype, self.dtype), fill_value.value)


@TORCH.rule("aten.eye.m")
def eye_m(cx: Context, n: Dim, m: Dim, dtype: Code = None) -> Tensor:
    result = blank(cx, (n, m), dtype, default_float(cx))
    shape = result.static_shape
    return result.computed(lambda: np.eye(shape[0], shape[1])) if shape else result


@TORCH.rule("aten.eye")
def eye(cx: Context, n: Dim, dtype: Code = None) -> Tensor:
    return eye_m(cx, n, n, dtype)


# Windows, by how many arguments stand between the length and the dtype

WINDOWS = [
    "bartlett_window blackman_window hamming_window hann_window kaiser_window",
    """
    bartlett_window.periodic blackman_window.periodic hamming_window.periodic
    hann_window.periodic kaiser_window.periodic
    """,
    "hamming_window.periodic_alpha kaiser_window.beta",
    "hamming_window.periodic_alpha_beta",
]


def dtype_among(
    cx: Context, rest: Sequence[Abstract], at: int, default: DType | None
) -> DType | None:
    """The dtype argument, for overloads that differ only in where it stands."""
    code = cx.read(rest[at]) if at < len(rest) else NONE
    if code == NONE:
        return default
    number = code.value if isinstance(code, Scalar) else None
    return dtype_of_code(cx, number) if isinstance(number, int) else None


def window(options: int) -> Callable[..., Tensor]:
    def infer(cx: Context, window_length: Dim, *rest: Abstract) -> Tensor:
        return Tensor([window_length], dtype_among(cx, rest, options, default_float(cx)))

    return infer


for _options, _names in enumerate(WINDOWS):
    TORCH.rule(*aten(_names))(window(_options))


# From numbers


@TORCH.rule("aten.scalar_tensor", "prims.scalar_tensor")
def scalar_tensor(cx: Context, s: Scalar, dtype: Code = None) -> Tensor:
    return filled(cx, blank(cx, (), dtype, default_float(cx)), s.value)


@TORCH.rule("prim.NumToTensor.Scalar", "prim.NumToTensor.bool", "prim.NumToTensor")
def num_to_tensor(cx: Context, a: Scalar) -> Tensor:
    """TorchScript keeps every digit. The fx importer declares a narrower dtype, and means it."""
    dtype = declared_dtype(cx) or DTYPE_OF_KIND.get(a.kind)
    return filled(cx, Tensor(_single(cx, ()), dtype), a.value)


def _single(cx: Context, shape: Shape | None) -> Shape | None:
    """torch-mlir's conversion from ONNX declares one number as `[]` or as `[1]`, as suits it."""
    declared = cx.result_types[0]
    if shape in ((), (1,)) and isinstance(declared, ir.TensorType):
        return () if declared.shape == () else (1,) if declared.shape == (1,) else shape
    return shape


def _nested(cx: Context, data: Abstract) -> tuple[Shape | None, list[Abstract]]:
    """The shape of nested lists, and their leaves; or one that describes them all."""
    if not isinstance(data, Items):
        return (() if isinstance(data, Scalar) else None), [data]
    if data.items is None:
        cx.may_fail(UNKNOWN_ITEMS)
        inner, leaves = _nested(cx, cx.any_item(data))
        if inner and not cx.proves(dims.at_least(data.length, 1)):
            inner = cx.unknown_shape(len(inner))  # without a first item, the sizes are 0
        return (None if inner is None else (data.length, *inner)), leaves
    parts = [_nested(cx, item) for item in data.items]
    inner = parts[0][0] if parts else ()
    for shape, _ in parts[1:]:
        if inner is not None and shape is not None:
            inner = cx.require_same_shape(inner, shape, "the nested lists")
    leaves = [leaf for _, each in parts for leaf in each]
    return (None if inner is None else (data.length, *inner)), leaves


@TORCH.rule(
    *aten("tensor tensor.bool tensor.int tensor.float tensor.complex"),
    *aten("as_tensor.list as_tensor.bool as_tensor.int as_tensor.float as_tensor.complex"),
)
def tensor(cx: Context, data: Items | Scalar, dtype: Code = None) -> Tensor:
    shape, leaves = _nested(cx, data)
    numbers = [leaf for leaf in leaves if isinstance(leaf, Scalar)]
    if not leaves:  # only the declared type tells how deep an empty list is, and of what
        depth, leaf = 0, cx.op.operands[0].type
        while isinstance(leaf, ir.ListType):
            depth, leaf = depth + 1, leaf.element
        shape = (*shape, *[0] * (depth - len(shape))) if shape and depth else None
        numbers = [Scalar(leaf.kind, None)] if isinstance(leaf, ir.ScalarType) else []
    default = integer_as_declared(cx, result_type(*numbers) if numbers else None)
    result = Tensor(_single(cx, shape), chosen_dtype(cx, dtype, default))
    if (
        result.dtype is None
        or result.static_shape is None
        or len(numbers) != dims.product(shape or ())
    ):
        return result
    elements = [converted(cx, number.value, result.dtype) for number in numbers]
    return result if None in elements else Tensor.of(elements, result.dtype, result.static_shape)
