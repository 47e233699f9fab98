"""What all elementwise ops do with their operands: broadcast them, and cast them to one dtype."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import TypeAlias

from shapeinfer.rules import Context, DType, Scalar, Shape, Tensor, dtypes
from transfer_functions.common.broadcasting import broadcast_shapes
from transfer_functions.common.elements import Kernel, alike, bounded, cast, filled, mapped
from transfer_functions.torch.promotion import bool_as_meant, result_type, result_types

Operand: TypeAlias = Tensor | Scalar
DTypeRule: TypeAlias = Callable[[DType | None], DType | None]


def same(dtype: DType | None) -> DType | None:
    return dtype


def always_bool(dtype: DType | None) -> DType:
    return dtypes.BOOL


def kind_of(operand: Operand) -> str | None:
    if isinstance(operand, Scalar):
        return operand.kind
    return operand.dtype.kind if operand.dtype else None


def common_shape(cx: Context, *operands: Operand) -> Shape | None:
    shapes = [each.shape for each in operands if isinstance(each, Tensor)]
    if cx.op_name.startswith("torch.prims.") and None not in shapes:  # they stretch only scalars
        shared = partial(cx.require_same_shape, what="the operands")
        return reduce(shared, [shape for shape in shapes if shape] or [()])
    return broadcast_shapes(cx, *shapes)


def common_dtype(dtype_rule: DTypeRule, *operands: Operand) -> DType | None:
    """The rule may give one answer even where promotion has several, as `div` does for ints."""
    promoted = result_type(*operands)
    if promoted:
        return dtype_rule(promoted)
    found = set(map(dtype_rule, result_types(*operands)))
    return found.pop() if len(found) == 1 else None


def as_tensor(cx: Context, operand: Operand, dtype: DType | None) -> Tensor:
    if isinstance(operand, Tensor):
        return cast(cx, operand, dtype)
    return filled(cx, Tensor((), dtype), operand.value)


def has_elements(operand: Operand) -> bool:
    return (operand.data if isinstance(operand, Tensor) else operand.value) is not None


def ranged(
    cx: Context, kernel: Kernel, result: Tensor, *operands: tuple[Operand, DType | None]
) -> Tensor:
    """`result`, with the range of the kernel's values. Each operand is cast to its dtype."""
    is_bounded = any(isinstance(each, Tensor) and each.bounds for each, _ in operands)
    if not (is_bounded or (result.dtype and result.dtype.is_integer)):
        return result
    tensors = (
        cast(cx, each, dtype) if isinstance(each, Tensor) else alike(Tensor((), dtype), each.value)
        for each, dtype in operands
    )
    return bounded(kernel, result, *tensors)


def evaluated(
    cx: Context, kernel: Kernel | None, result: Tensor, dtype: DType | None, *operands: Operand
) -> Tensor:
    """`result`, with the elements that the kernel computes from the operands in this dtype."""
    if kernel is None:
        return result
    if not all(map(has_elements, operands)):
        return ranged(cx, kernel, result, *((each, dtype) for each in operands))
    if dtype is dtypes.FLOAT16 and any(each.dtype is not dtype for each in operands):
        return result  # some of PyTorch's kernels round such an operand first, and others do not
    return mapped(cx, kernel, result, *(as_tensor(cx, each, dtype) for each in operands))


def pointwise(
    cx: Context,
    kernel: Kernel | None,
    operands: Sequence[Operand],
    computes_in: DTypeRule = same,
    gives: DTypeRule = same,
) -> Tensor:
    """`computes_in` is applied to the promoted dtype, and `gives` to the outcome of that."""
    dtype = common_dtype(computes_in, *operands)
    if gives is same:
        dtype = bool_as_meant(cx, dtype, *operands)
    result = Tensor(common_shape(cx, *operands), gives(dtype))
    return evaluated(cx, kernel, result, dtype, *operands)
