"""What the rules of all three dialects ask of their operands."""

from collections.abc import Iterable, Sequence

from shapeinfer.dialects import ir
from shapeinfer.rules import Context, Dim, DType, Ranked, Shape, Tensor, dims


def declared_dtype(cx: Context, index: int = 0) -> DType | None:
    """Many ops take the dtype of a result from its type, as they would from an attribute."""
    types = cx.result_types[index : index + 1]
    return types[0].dtype if types and isinstance(types[0], ir.TensorType) else None


def declared_shape(cx: Context, index: int = 0) -> Sequence[int | None]:
    """The same for the ops whose result's shape is said nowhere else."""
    types = cx.result_types[index : index + 1]
    if not (types and isinstance(types[0], ir.TensorType)) or types[0].shape is None:
        cx.give_up("the op takes its shape from the type of its result, which has none")
    return [size if isinstance(size, int) else None for size in types[0].shape]


def declared_sizes(cx: Context, index: int = 0) -> Shape:
    return tuple(cx.unknown_size() if n is None else n for n in declared_shape(cx, index))


def is_opaque(dtype: DType | None) -> bool:
    """A quantized type is one: its scales may differ where other dtypes must agree."""
    return dtype is not None and dtype.kind == "other"


def one_dtype(cx: Context, *tensors: Tensor, index: int = 0) -> DType | None:
    """That of operands which must agree, and of the result at this index."""
    first = tensors[0].dtype
    if any(is_opaque(each.dtype) for each in tensors):
        return declared_dtype(cx, index) or first
    if all(each.dtype is first for each in tensors):
        return first
    return cx.require_same_dtype(*(each.dtype for each in tensors), what="the operands")


def like(cx: Context, x: Tensor, shape: Iterable[Dim] | None, index: int = 0) -> Tensor:
    """A result that holds elements of `x`."""
    return Tensor(shape, one_dtype(cx, x, index=index))


def one_shape(cx: Context, tensors: Sequence[Ranked], what: str = "the operands") -> Shape:
    if not tensors:
        cx.fail("the op needs an operand")
    shape = tensors[0].shape
    for each in tensors[1:]:
        if each.shape != shape:
            shape = cx.require_same_shape(shape, each.shape, what)
    return shape


def require_axes(cx: Context, axes: Sequence[int], rank: int) -> None:
    """They are different, and in range. None counts from the end."""
    for axis in axes:
        if axis < 0:
            cx.fail(f"dim {axis} is out of range for a tensor of rank {rank}")
    cx.normalize_axes(axes, rank)


def require_count(cx: Context, values: Sequence[object], count: int, what: str) -> None:
    if len(values) != count:
        cx.fail(f"{what} must have {count} entries, but has {len(values)}")


def require_scalar(cx: Context, tensor: Tensor, what: str) -> None:
    if tensor.rank:
        cx.fail(f"the rank of {what} must be 0, but is {tensor.rank}")


def require_sizes(cx: Context, sizes: Sequence[Dim]) -> Shape:
    for size in sizes:
        if type(size) is not int or size < 0:
            cx.require_at_least(size, 0, "a size of the result")
    return tuple(sizes)


def dilated(cx: Context, size: Dim, step: Dim) -> Dim:
    """The length of so many elements that are `step` apart."""
    return size if step == 1 else cx.simplify(dims.maximum((size - 1) * step + 1, 0))
