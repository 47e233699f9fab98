"""How a mutable tensor lies in memory, which decides whether `reshape` and its kin copy it."""

from collections.abc import Sequence

from shapeinfer.dialects import Rewriter, ir
from shapeinfer.rules import NONE, Dim, Op, Shape, Tensor, dims
from transfer_functions.torch import known
from transfer_functions.torch.value_semantics import views
from transfer_functions.torch.variants.names import parts

Strides = tuple[Dim, ...] | None

_ROW_MAJOR = (
    "zeros", "ones", "full", "new_zeros", "new_ones", "new_full", "new_empty", "arange", "eye",
    "rand", "randn", "randint", "linspace", "tensor", "scalar_tensor", "mm", "bmm", "addmm",
    "matmul", "linear", "repeat", "embedding",
)  # fmt: skip
# These give a row-major result, at least if their operands are row-major.
_KEEPING_ORDER = (
    "softmax", "log_softmax", "_softmax", "layer_norm", "sum", "mean", "amax", "cumsum", "tril",
    "triu", "index_select", "gather",
)  # fmt: skip
# These lay their result out as their first operand, where the others do not disagree.
_LIKE_OPERANDS = (
    "add", "sub", "rsub", "mul", "div", "pow", "neg", "abs", "exp", "log", "sqrt", "rsqrt", "sin",
    "cos", "tanh", "sigmoid", "relu", "gelu", "silu", "clamp", "maximum", "minimum", "where", "eq",
    "ne", "lt", "le", "gt", "ge", "lift_fresh_copy",
)  # fmt: skip
# So do these, unless their last operand names a memory format.
_WITH_FORMAT = (
    "clone", "zeros_like", "ones_like", "full_like", "empty_like", "empty", "_to_copy", "to",
)  # fmt: skip
_CONTIGUOUS_FORMAT, _PRESERVE_FORMAT = 0, 1


def row_major(shape: Shape | None) -> Strides:
    if shape is None:
        return None
    return tuple(dims.product(shape[axis + 1 :]) for axis in range(len(shape)))


def _runs(shape: Shape, strides: Sequence[Dim]) -> list[tuple[Dim, Dim]]:
    """The length and stride of each stretch of axes that one axis could replace, last first."""
    runs: list[tuple[Dim, Dim]] = []
    for size, stride in zip(shape[::-1], strides[::-1]):
        if runs and stride == runs[-1][0] * runs[-1][1]:
            runs[-1] = runs[-1][0] * size, runs[-1][1]
        elif size != 1:
            runs.append((size, stride))
    return runs


def is_contiguous(shape: Shape | None, strides: Strides) -> bool:
    """False also where we cannot tell."""
    if shape is None or strides is None:
        return False
    return [stride for _, stride in _runs(shape, strides)] in ([], [1])


def regrouped(shape: Shape | None, strides: Strides, new: Shape | None) -> Strides:
    """The strides of a view with the new shape, if there is sure to be one."""
    if is_contiguous(shape, strides):
        return row_major(new)
    if shape is None or strides is None or new is None:
        return None
    runs = _runs(shape, strides)
    found: list[Dim] = []
    filled: Dim = 1
    for size in new[::-1]:
        found.append(filled * runs[0][1] if runs else 1)
        filled *= size
        if runs and filled == runs[0][0]:
            filled, runs = 1, runs[1:]
    return None if runs else tuple(found[::-1])


def of_new_tensor(rewriter: Rewriter, op: Op, operands: Sequence[Strides]) -> Strides:
    """For the first result of an op that makes a tensor. A value counts as row-major."""
    name, stem = known.short_name(op), parts(op.name)[0]
    shape = known.as_tensor(rewriter.known(op.results[0])).shape
    if name in ("copy.to_tensor", "tensor.literal"):
        return row_major(shape)
    if not name.startswith("aten."):
        return None
    if stem in _ROW_MAJOR or stem == "contiguous":
        return row_major(shape) if stem != "contiguous" or _asks_row_major(rewriter, op) else None
    if stem in _WITH_FORMAT:
        last = known.operand(rewriter, op, len(op.operands) - 1)
        if known.as_int(last) == _CONTIGUOUS_FORMAT and not name.startswith("aten.to.prim"):
            return row_major(shape)
        if last != NONE and known.as_int(last) != _PRESERVE_FORMAT:
            return None
    elif stem in ("cat", "stack"):  # only ranks 4 and 5 can have their channels last
        return row_major(shape) if shape is not None and len(shape) < 4 else None
    elif stem not in _LIKE_OPERANDS and stem not in _KEEPING_ORDER:
        return None
    shapes = []
    for index, value in enumerate(op.operands):
        if isinstance(value.type, ir.TensorType):
            shapes.append(known.as_tensor(known.operand(rewriter, op, index)).shape)
            if value.type.mutable and not is_contiguous(shapes[-1], operands[index]):
                return None
    # An operand that is stretched says nothing of some axes, and the first one is asked first.
    first_decides = shapes[:1] == [shape] and stem != "rsub"
    is_sure = stem in _KEEPING_ORDER or first_decides or all(own in (shape, ()) for own in shapes)
    return row_major(shape) if is_sure else None


def _asks_row_major(rewriter: Rewriter, op: Op) -> bool:
    return known.as_int(known.operand(rewriter, op, 1)) == _CONTIGUOUS_FORMAT


def of_view(rewriter: Rewriter, op: Op, strides: Strides) -> Strides:
    """For the result of an op that is sure to share the memory of its first operand."""
    name = views.name_of(op)
    shape = known.as_tensor(known.operand(rewriter, op, 0)).shape
    new = known.as_tensor(rewriter.known(op.results[0])).shape
    if shape is None or strides is None or new is None or len(shape) != len(strides):
        return None
    if name in views.REGROUPING or name in views.IDENTICAL:
        return regrouped(shape, strides, new)
    if (order := known.axis_order(rewriter, op, name)) is not None:
        return tuple(strides[axis] for axis in order)
    if name in views.STRETCHING:
        old = [(None, 0)] * (len(new) - len(shape)) + list(zip(shape, strides))
        if any(size not in (None, 1, wanted) for (size, _), wanted in zip(old, new)):
            return None
        return tuple(stride if size == wanted else 0 for (size, stride), wanted in zip(old, new))
    axis = known.as_int(known.operand(rewriter, op, 1))
    step = known.as_int(known.operand(rewriter, op, 4)) if name == "aten.slice.Tensor" else 1
    if name not in views.PARTIAL or axis is None or step is None or not shape:
        return None
    axis %= len(shape)
    kept = [strides[axis] * step] * (len(new) == len(shape))
    return (*strides[:axis], *kept, *strides[axis + 1 :])


def shares_memory(rewriter: Rewriter, op: Op, strides: Strides) -> bool | None:
    """Whether the result is a view of the first operand in every run, or in none."""
    name = known.short_name(op)
    source = known.as_tensor(known.operand(rewriter, op, 0))
    result = known.as_tensor(rewriter.known(op.results[0]))
    if name in views.BY_LAYOUT:
        return _shares_by_layout(rewriter, op, source, strides, result)
    if name in views.CONVERTING:
        if source.dtype and result.dtype and source.dtype is not result.dtype:
            return False
        if name != "aten.to.dtype" or source.dtype is None or result.dtype is None:
            return None
        copies = known.as_int(known.operand(rewriter, op, 3))
        same = copies == 0 and known.operand(rewriter, op, 4) == NONE
        return False if copies else same or None
    if name in views.DROPPING:
        return known.as_int(known.operand(rewriter, op, 2)) == 0 or None
    return name in views.CERTAIN or None


def _shares_by_layout(
    rewriter: Rewriter, op: Op, source: Tensor, strides: Strides, result: Tensor
) -> bool | None:
    if known.short_name(op) == "aten.contiguous":
        if not _asks_row_major(rewriter, op):
            return None
        fits = is_contiguous(source.shape, strides)
    else:
        unchanged = source.shape is not None and source.shape == result.shape
        fits = unchanged or regrouped(source.shape, strides, result.shape) is not None
    numbers = (*(strides or [None]), *(source.shape or [None]), *(result.shape or [None]))
    return fits or (False if all(type(number) is int for number in numbers) else None)
