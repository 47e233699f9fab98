"""Running totals, and differences between neighbours."""

from collections.abc import Callable, Sequence

from shapeinfer.rules import Context, Dim, Ranked, Scalar, Shape, Tensor, dims, dtypes
from transfer_functions.common import elements as el
from transfer_functions.common.broadcasting import broadcast_shapes, broadcast_size, with_rank
from transfer_functions.common.elements import Kernel, cast
from transfer_functions.common.reductions import scanned
from transfer_functions.common.reshaping import with_size
from transfer_functions.common.unchecked import OTHER_OPERANDS
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import Code, aten, checked_axis
from transfer_functions.torch.pointwise.combining import Operand, common_dtype
from transfer_functions.torch.promotion import (
    chosen_dtype,
    integer_as_declared,
    promote_types,
    to_accumulator,
    to_float,
)


def _running(cx: Context, kernel: Kernel, self: Tensor, dim: Dim) -> Tensor:
    axis = checked_axis(cx, self, dim)
    if axis is None or self.dtype is dtypes.FLOAT16:  # which is summed in float32
        return self.without_data()
    return scanned(cx, kernel, self, axis) if self.shape else self


def total(kernel: Kernel) -> Callable[..., Tensor]:
    def infer(cx: Context, self: Tensor, dim: Dim, dtype: Code = None) -> Tensor:
        chosen = chosen_dtype(cx, dtype, integer_as_declared(cx, to_accumulator(self.dtype)))
        return _running(cx, kernel, cast(cx, self, chosen), dim)

    return infer


def extreme(kernel: Kernel) -> Callable[..., tuple[Tensor, Tensor]]:
    def infer(cx: Context, self: Tensor, dim: Dim) -> tuple[Tensor, Tensor]:
        places = self.with_dtype(dtypes.INT64)
        if isinstance(self, Ranked) and isinstance(dim, int) and self.rank:
            if not -self.rank <= dim < self.rank:  # PyTorch does not look at it, if empty
                message = f"dim {dim} is out of range for a tensor of rank {self.rank}"
                cx.require(dims.equals(self.numel, 0), message)
                return self, places
        return _running(cx, kernel, self, dim), places

    return infer


TORCH.rule("aten.cumsum")(total(el.ADD))
TORCH.rule("aten.cumprod")(total(el.MUL))
TORCH.rule("aten.cummax")(extreme(el.MAXIMUM))
TORCH.rule("aten.cummin")(extreme(el.MINIMUM))


@TORCH.rule("aten.logcumsumexp", "aten._logcumsumexp")
def logcumsumexp(cx: Context, self: Tensor, dim: Dim) -> Tensor:
    checked_axis(cx, self, dim)
    return self.without_data()


@TORCH.rule("aten.diff", may_return="self")
def diff(
    cx: Context,
    self: Tensor,
    n: Dim = 1,
    dim: Dim = -1,
    prepend: Tensor | None = None,
    append: Tensor | None = None,
) -> Tensor:
    """With `n` of 0, the tensors to add at the ends are ignored."""
    cx.require_at_least(n, 0, "the order")
    ends = [end for end in (prepend, append) if end]
    dtype = self.dtype
    for end in ends if n != 0 else ():
        dtype = promote_types(dtype, end.dtype)
    if dtype is not self.dtype and cx.equal(n, 0) is None:
        dtype = None
    axis = checked_axis(cx, self, dim)
    if self.shape is None or axis is None:
        return Tensor(self.shape and cx.unknown_shape(len(self.shape)), dtype)
    cx.require_at_least(len(self.shape), 1, "the rank of `self`")
    added: Dim = 0
    for end in ends:
        shape = (
            end.shape if end.shape is not None else with_size(self.shape, axis, cx.unknown_size())
        )
        cx.require_exactly(len(shape), len(self.shape), "the rank of what is added at an end")
        cx.require_same_shape(with_size(shape, axis), with_size(self.shape, axis), "the other dims")
        added += shape[axis]
    length = self.shape[axis] + dims.select(dims.equals(n, 0), 0, added)
    return Tensor(with_size(self.shape, axis, dims.maximum(length - n, 0)), dtype)


@TORCH.rule(
    *aten("gradient.scalarint gradient.scalarrayint gradient.tensorarrayint"),
    *aten("gradient.scalararray gradient.scalarrayarray gradient.tensorarray"),
)
def gradient(
    cx: Context,
    self: Tensor,
    spacing: Sequence[Operand] | Scalar | None,
    dim: Sequence[Dim] | Dim | None,
) -> list[Tensor]:
    """One tensor for each dim. Coordinates take part in promotion."""
    cx.may_fail(OTHER_OPERANDS)
    if dim is None and self.rank is None:
        cx.give_up("the number of results is the rank, which is not known")
    listed = range(self.rank or 0) if dim is None else dim if isinstance(dim, Sequence) else [dim]
    axes = [checked_axis(cx, self, each) for each in listed]
    cx.normalize_axes([axis for axis in axes if axis is not None], self.rank or 1)
    steps = spacing if isinstance(spacing, Sequence) else [spacing or Scalar("int", 1)] * len(axes)
    return [_slope(cx, self, axis, step) for axis, step in zip(axes, steps)]


def _slope(cx: Context, self: Tensor, axis: int | None, step: Operand) -> Tensor:
    shape = self.shape
    if isinstance(step, Tensor) and shape:
        if axis is None or not step.shape:
            shape = cx.unknown_shape(len(shape))
        else:  # PyTorch does not compare the lengths, and broadcasts the inner points
            inner = broadcast_size(cx, shape[axis] - 2, step.shape[0] - 2, "the inner points")
            shape = with_size(shape, axis, inner + 2)
    if isinstance(step, Tensor) and step.rank != 0:  # the weights are quotients of its elements
        step = step.with_dtype(to_float(step.dtype))
    return Tensor(shape, common_dtype(to_float, self.with_shape([1]), step))


@TORCH.rule("aten.gradient.array")
def gradient_along(cx: Context, self: Tensor, dim: Sequence[Dim]) -> list[Tensor]:
    return gradient(cx, self, None, dim)


@TORCH.rule("aten.cumulative_trapezoid.x", "aten.cumulative_trapezoid.dx")
def cumulative_trapezoid(cx: Context, y: Ranked, x: Operand, dim: int = -1) -> Tensor:
    """There is one area between each two neighbouring samples."""
    axis = cx.normalize_axis(dim, y.rank)
    shape: Shape | None = with_size(y.shape, axis, dims.maximum(y.shape[axis] - 1, 0))
    if isinstance(x, Tensor):
        cx.may_fail(OTHER_OPERANDS)
        if x.shape is None:
            cx.give_up("`x` may have more dims than `y`")
        if len(x.shape) != 1:
            points = with_rank(x.shape, y.rank)
            widths = with_size(points, axis, dims.maximum(points[axis] - 1, 0))
            shape = broadcast_shapes(cx, shape, widths)
        x = x.with_shape([1])
    return Tensor(shape, common_dtype(to_float, y, x))


@TORCH.rule(*aten("trapezoid.x trapezoid.dx trapz.x trapz.dx"))
def trapezoid(cx: Context, y: Ranked, x: Operand, dim: int = -1) -> Tensor:
    axis = cx.normalize_axis(dim, y.rank)
    without_samples = y.with_shape(with_size(y.shape, axis))  # is neither promoted nor broadcast
    is_empty = cx.equal(y.shape[axis], 0)
    if is_empty:
        return without_samples
    if is_empty is None and (isinstance(x, Tensor) or to_float(y.dtype) is not y.dtype):
        if not cx.provided_filled(dims.at_least(y.shape[axis], 1), "`trapezoid` has a sample"):
            cx.give_up("without a sample, `trapezoid` neither promotes nor broadcasts")
    areas = cumulative_trapezoid(cx, y, x, dim)
    return areas.with_shape(areas.shape and with_size(areas.shape, axis))
