"""Ops that reduce some dims of a tensor, or all of them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from shapeinfer.rules import (
    NONE,
    Abstract,
    Context,
    Dim,
    DType,
    Items,
    Maybe,
    Ranked,
    Scalar,
    Shape,
    Tensor,
    dims,
    dtypes,
)
from transfer_functions.common import elements as el
from transfer_functions.common.broadcasting import require_broadcastable
from transfer_functions.common.elements import Kernel, cast
from transfer_functions.common.libraries import np
from transfer_functions.common.reductions import folded, reduced, reduced_somewhere
from transfer_functions.common.unchecked import UNKNOWN_ARGUMENT, UNRANKED
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import Code, Sizes, aten, shape_from
from transfer_functions.torch.pointwise.combining import DTypeRule, Operand, evaluated, same
from transfer_functions.torch.promotion import (
    chosen_dtype,
    declared_dtype,
    integer_as_declared,
    to_accumulator,
    to_float,
    to_real,
)

Axes: TypeAlias = Sequence[Dim] | Dim | Items | Maybe | None


class Reduction(NamedTuple):
    shape: Shape | None
    axes: list[int] | None = None  # if they are known


def reduction(
    cx: Context, self: Tensor, dim: Axes, keepdim: Dim, *, none_if_empty: bool = False
) -> Reduction:
    """No dims, and for most ops an empty list of them, mean all. A 0-d tensor accepts 0 and -1."""
    listed = dim if isinstance(dim, Sequence | Items | Maybe | None) else [dim]
    if listed == () and not none_if_empty:
        listed = None
    if not isinstance(self, Ranked):
        cx.may_fail(UNRANKED)
        return Reduction(() if listed is None and keepdim == 0 else None)
    if listed is None:
        listed = range(self.rank)
    if isinstance(listed, Items | Maybe) or not isinstance(keepdim, int):
        cx.may_fail(UNKNOWN_ARGUMENT)
        if keepdim == 1 or not self.shape:
            return Reduction(tuple(1 if size == 1 else cx.unknown_size() for size in self.shape))
        return Reduction(None)
    known = dims.numbers(listed)
    if known is None:
        shape = self.shape and reduced_somewhere(cx, self.shape, len(listed), bool(keepdim))
        return Reduction(shape)
    axes = cx.normalize_axes(known, max(self.rank, 1))[: self.rank]
    return Reduction(reduced(self.shape, axes, bool(keepdim)), axes)


def selection(cx: Context, self: Tensor, dim: Axes, keepdim: Dim) -> Reduction:
    """A reduction that picks one of the elements, and so needs one."""
    found = reduction(cx, self, dim, keepdim)
    for axis in found.axes or ():
        cx.require_at_least((self.shape or ())[axis], 1, f"the size of the reduced dim {axis}")
    return found


def _folded(
    cx: Context, kernel: Kernel | None, self: Tensor, found: Reduction, dtype: DType | None
) -> Tensor:
    result = Tensor(found.shape, dtype)
    if kernel is None or found.axes is None or dtype is dtypes.FLOAT16:
        return result  # float16 is summed in float32
    return folded(cx, kernel, result, cast(cx, self, dtype), found.axes)


# Sums, products and means

# The overloads without dims, and those with; the default dtype; the kernel.
ACCUMULATING: list[tuple[str, str, DTypeRule, Kernel | None]] = [
    ("sum", "sum.dim_IntList", to_accumulator, el.ADD),
    ("prod", "prod.dim_int", to_accumulator, el.MUL),
    ("", "nansum", to_accumulator, None),
    ("", "nanmean", same, None),
    ("", "logsumexp special_logsumexp", to_float, None),
]


def declare_accumulating(whole: str, along: str, default: DTypeRule, kernel: Kernel | None) -> None:
    @TORCH.rule(*aten(along))
    def some_dims(
        cx: Context, self: Tensor, dim: Axes = None, keepdim: Dim = 0, dtype: Code = None
    ) -> Tensor:
        usual = integer_as_declared(cx, default(self.dtype))
        if self.dtype is dtypes.BOOL:  # torch-mlir's `nll_loss` counts its targets as a float
            usual = declared if (declared := declared_dtype(cx)) and declared.is_float else usual
        chosen = chosen_dtype(cx, dtype, usual)
        return _folded(cx, kernel, self, reduction(cx, self, dim, keepdim), chosen)

    def all_dims(cx: Context, self: Tensor, dtype: Code = None) -> Tensor:
        return some_dims(cx, self, dtype=dtype)

    if whole:
        TORCH.rule(*aten(whole))(all_dims)


for _row in ACCUMULATING:
    declare_accumulating(*_row)


@TORCH.rule("aten.mean.dim")
def mean_dim(
    cx: Context, self: Tensor, dim: Axes = None, keepdim: Dim = 0, dtype: Code = None
) -> Tensor:
    found = reduction(cx, self, dim, keepdim)
    total = _folded(cx, el.ADD, self, found, chosen_dtype(cx, dtype, self.dtype))
    if total.data is None or self.shape is None:
        return total
    count = dims.product(self.shape[axis] for axis in found.axes or ())
    return evaluated(cx, el.TRUE_DIV, total, total.dtype, total, Scalar("int", count))


@TORCH.rule("aten.mean")
def mean(cx: Context, self: Tensor, dtype: Code = None) -> Tensor:
    return mean_dim(cx, self, dtype=dtype)


def primitive(
    kernel: Kernel, default: DTypeRule, reduce: Callable[..., Reduction] = reduction
) -> Callable[..., Tensor]:
    def infer(cx: Context, inp: Tensor, dims: Axes, output_dtype: Code = None) -> Tensor:
        cx.may_fail_on_contents()
        if dims == () and kernel is el.MUL:
            return inp
        found = reduce(cx, inp, dims, 0)
        return _folded(cx, kernel, inp, found, chosen_dtype(cx, output_dtype, default(inp.dtype)))

    return infer


TORCH.rule("prims.sum")(primitive(el.ADD, to_accumulator))
TORCH.rule("prims.prod")(primitive(el.MUL, to_accumulator))
TORCH.rule("prims.xor_sum")(primitive(el.BIT_XOR, same))
TORCH.rule("prims.amax")(primitive(el.MAXIMUM, same, selection))
TORCH.rule("prims.amin")(primitive(el.MINIMUM, same, selection))


@TORCH.rule("aten.count_nonzero", "aten.count_nonzero.dim_IntList")
def count_nonzero(cx: Context, self: Tensor, dim: Axes = None) -> Tensor:
    flags = cast(cx, self, dtypes.BOOL)
    return _folded(cx, el.ADD, flags, reduction(cx, self, dim, 0), dtypes.INT64)


@TORCH.rule("aten.hash_tensor")
def hash_tensor(cx: Context, self: Tensor, dim: Axes = None, keepdim: Dim = 0) -> Tensor:
    cx.may_fail_on_contents()
    return Tensor(selection(cx, self, dim, keepdim).shape, dtypes.UINT64)


@TORCH.rule("aten.trace")
def trace(cx: Context, self: Tensor) -> Tensor:
    if self.rank is None:
        cx.may_fail(UNRANKED)
    else:
        cx.require_exactly(self.rank, 2, "the rank of `self`")
    return Tensor((), to_accumulator(self.dtype))


@TORCH.rule("aten.sum_to_size", may_return="self")
def sum_to_size(cx: Context, self: Tensor, size: Sizes) -> Tensor:
    """Where there is nothing to sum, integers are not widened."""
    shape = shape_from(cx, size)
    require_broadcastable(cx, shape, self.shape, "`size`")
    unchanged = False if shape == () else None
    if shape and self.shape is not None:
        same_sizes = dims.all_of(*map(dims.equals, shape, self.shape))
        unchanged = len(shape) == self.rank and cx.decide(same_sizes)
    wide = to_accumulator(self.dtype)
    if unchanged is None:
        return Tensor(shape, wide if wide is self.dtype else None)
    return self if unchanged else Tensor(shape, wide)


@TORCH.rule("aten._grad_sum_to_size", may_return="self")
def grad_sum_to_size(cx: Context, self: Tensor, size: Sizes | None) -> Tensor:
    """PyTorch does not compare the ranks, and gives any shape if `size` has the greater."""
    if size is None:
        return self
    if self.rank is None or not isinstance(size, Sequence) or len(size) > self.rank:
        cx.may_fail("`size` may have more dims than `self`")
        return Tensor()
    return sum_to_size(cx, self, size)


# Truth


def quantifier(kernel: Kernel) -> Callable[..., Tensor]:
    def infer(cx: Context, self: Tensor, dim: Axes = None, keepdim: Dim = 0) -> Tensor:
        found = reduction(cx, self, dim, keepdim, none_if_empty=True)
        flags = _folded(cx, kernel, self, found, dtypes.BOOL)
        return cast(cx, flags, self.dtype if self.dtype in (None, dtypes.UINT8) else dtypes.BOOL)

    return infer


TORCH.rule(*aten("all all.dim all.dims _is_all_true"))(quantifier(el.AND))
TORCH.rule(*aten("any any.dim any.dims _is_any_true"))(quantifier(el.OR))


# Extremes and other order statistics


def _positions(self: Tensor, found: Reduction, function: str) -> Tensor:
    """Several axes are all of them, and then the position is in the flattened tensor."""
    result, axes = Tensor(found.shape, dtypes.INT64), found.axes
    if axes is None:
        return result
    axis, shape = axes[0] if len(axes) == 1 else None, result.static_shape
    result = result.computed(lambda array: np.reshape(getattr(array, function)(axis), shape), self)
    return result.between(0, dims.product((self.shape or ())[each] for each in axes) - 1)


def declare_extreme(name: str, kernel: Kernel) -> None:
    @TORCH.rule(f"aten.{name}", f"aten.a{name}")
    def values(cx: Context, self: Tensor, dim: Axes = None, keepdim: Dim = 0) -> Tensor:
        return _folded(cx, kernel, self, selection(cx, self, dim, keepdim), self.dtype)

    @TORCH.rule(f"aten.arg{name}")
    def indices(cx: Context, self: Tensor, dim: Axes = None, keepdim: Dim = 0) -> Tensor:
        positions = _positions(self, selection(cx, self, dim, keepdim), f"arg{name}")
        return cast(cx, positions, integer_as_declared(cx, dtypes.INT64))

    @TORCH.rule(f"aten.{name}.dim")
    def both(cx: Context, self: Tensor, dim: Dim, keepdim: Dim = 0) -> tuple[Tensor, Tensor]:
        found = selection(cx, self, dim, keepdim)
        return _folded(cx, kernel, self, found, self.dtype), _positions(self, found, f"arg{name}")


declare_extreme("max", el.MAXIMUM)
declare_extreme("min", el.MINIMUM)


@TORCH.rule("aten.aminmax", "aten._aminmax", "aten._aminmax.dim")
def aminmax(cx: Context, self: Tensor, dim: Axes = None, keepdim: Dim = 0) -> tuple[Tensor, ...]:
    found = selection(cx, self, dim, keepdim)
    return tuple(_folded(cx, each, self, found, self.dtype) for each in (el.MINIMUM, el.MAXIMUM))


@TORCH.rule("aten.median", "aten.nanmedian")
def median(cx: Context, self: Tensor) -> Tensor:
    return self.with_shape(())


@TORCH.rule("aten.median.dim", "aten.nanmedian.dim", "aten.mode")
def mode(cx: Context, self: Tensor, dim: Dim = -1, keepdim: Dim = 0) -> tuple[Tensor, Tensor]:
    shape = selection(cx, self, dim, keepdim).shape
    return self.with_shape(shape), Tensor(shape, dtypes.INT64)


@TORCH.rule(*aten("quantile quantile.scalar nanquantile nanquantile.scalar"))
def quantile(cx: Context, self: Tensor, q: Operand, dim: Axes = None, keepdim: Dim = 0) -> Tensor:
    cx.may_fail_on_contents()  # `q` must be between 0 and 1
    for size in self.shape or ():
        cx.require_at_least(size, 1, "each size of `self`")
    shape = reduction(cx, self, dim, keepdim).shape
    leading = q.shape if isinstance(q, Tensor) else ()
    if shape is None or leading is None:
        return self.with_shape(None)
    cx.require_at_most(len(leading), 1, "the rank of `q`")
    return self.with_shape((*leading, *shape))


# Spread


@TORCH.rule(*aten("std.dim std.correction var.dim var.correction"))
def variance(
    cx: Context, self: Tensor, dim: Axes = None, correction: Abstract = NONE, keepdim: Dim = 0
) -> Tensor:
    return Tensor(reduction(cx, self, dim, keepdim).shape, to_real(self.dtype))


@TORCH.rule(*aten("std_mean.dim std_mean.correction var_mean.dim var_mean.correction"))
def variance_and_mean(
    cx: Context, self: Tensor, dim: Axes = None, correction: Abstract = NONE, keepdim: Dim = 0
) -> tuple[Tensor, Tensor]:
    spread = variance(cx, self, dim, correction, keepdim)
    return spread, spread.with_dtype(self.dtype)


@TORCH.rule("aten.std", "aten.var")
def total_variance(cx: Context, self: Tensor) -> Tensor:
    return variance(cx, self)


@TORCH.rule("aten.std_mean", "aten.var_mean")
def total_variance_and_mean(cx: Context, self: Tensor) -> tuple[Tensor, Tensor]:
    return variance_and_mean(cx, self)


@TORCH.rule("prims.var")
def prims_var(cx: Context, inp: Tensor, dims: Axes) -> Tensor:
    return variance(cx, inp, dims)
