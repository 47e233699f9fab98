"""Evenly spaced numbers, and the indices of a triangle."""

from collections.abc import Callable
from math import isfinite

from shapeinfer.rules import Abstract, Context, Dim, DType, Ranked, Scalar, Tensor, dims, dtypes
from transfer_functions.common import elements as el
from transfer_functions.common.elements import cast, compute, converted
from transfer_functions.common.libraries import np
from transfer_functions.common.overflow import survives_doubles
from transfer_functions.common.spans import counting
from transfer_functions.common.unchecked import UNKNOWN_ARGUMENT
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import Code
from transfer_functions.torch.creation import dtype_among
from transfer_functions.torch.pointwise.combining import Operand, evaluated, kind_of
from transfer_functions.torch.pointwise.ternary import require_single
from transfer_functions.torch.promotion import (
    DEFAULT_FLOAT,
    chosen_dtype,
    integer_as_declared,
    result_type,
)
from transfer_functions.torch.scalars.arithmetic import number, provided_span

ZERO, ONE = Scalar("int", 0), Scalar("int", 1)
_WRONG_WAY = "the step must lead from the start to the end"


def _whole_count(cx: Context, start: Dim, end: Dim, step: Dim, dtype: DType | None) -> Dim:
    """PyTorch counts in int64 for that dtype, and in float64 for any other."""
    cx.require_nonzero(step, "the step")
    if cx.proves(dims.at_least(step, 0)):
        cx.require(dims.at_least(end, start), _WRONG_WAY)
    else:
        cx.require(dims.at_least((end - start) * step, 0), _WRONG_WAY)
    if dtype is dtypes.INT64:
        is_exact = provided_span(cx, end - start) and provided_span(cx, end - start + step)
    else:
        is_exact = survives_doubles(cx, dtypes.INT64, start, end, end - start)
    if not is_exact:
        cx.may_fail("its bounds are too large to be followed exactly")
        return cx.unknown_size()
    return dims.ceil_div(end - start, step)


def _steps(cx: Context, start: Scalar, end: Scalar, step: Scalar) -> el.Element | None:
    """`(end - start) / step`, in float64 as PyTorch computes it."""
    double = dtypes.FLOAT64
    first, last, each = (converted(cx, bound.value, double) for bound in (start, end, step))
    if each == 0:
        cx.fail("the step must not be 0")
    span = compute(cx, el.SUB, double, last, first)
    steps: el.Element | None = compute(cx, el.TRUE_DIV, double, span, each)
    if not isinstance(steps, float):
        cx.may_fail("its bounds are floats that are not known")
    elif not (isfinite(steps) and steps >= 0):
        cx.fail(_WRONG_WAY)
    return steps


def _count(cx: Context, bounds: list[Scalar], dtype: DType | None) -> Dim:
    if all(bound.kind in ("int", "bool") for bound in bounds):
        start, end, step = (converted(cx, bound.value, dtypes.INT64) for bound in bounds)
        return _whole_count(cx, start, end, step, dtype)
    steps = _steps(cx, *bounds)
    if steps is None or dtype is None:
        return cx.unknown_size()
    if dtype is dtypes.INT64:  # the bounds are cut to integers first
        start, end, step = whole = [converted(cx, bound.value, dtype) for bound in bounds]
        return cx.unknown_size() if None in whole else _whole_count(cx, start, end, step, dtype)
    count = compute(cx, el.CEIL, dtypes.FLOAT64, steps, result=dtypes.INT64)
    return cx.unknown_size() if count is None else count


def _spaced(cx: Context, count: Dim, start: Scalar, step: Scalar, dtype: DType | None) -> Tensor:
    result = _with_elements(cx, Tensor([count], dtype), count, start, step)
    if start.kind != "int" or step.kind != "int":
        return result
    return counting(result, *(converted(cx, each.value, dtypes.INT64) for each in (start, step)))


def _with_elements(cx: Context, result: Tensor, count: Dim, start: Scalar, step: Scalar) -> Tensor:
    dtype = result.dtype
    if not isinstance(count, int) or dtype is None:
        return result
    wide = dtypes.INT64 if dtype.is_integer else dtypes.FLOAT64
    positions = Tensor([count], wide).computed(lambda: np.arange(count))
    offsets = evaluated(cx, el.MUL, positions, wide, positions, step)
    return cast(cx, evaluated(cx, el.ADD, offsets, wide, offsets, start), dtype)


@TORCH.rule("aten.arange.start_step")
def arange(
    cx: Context, start: Scalar, end: Scalar, step: Scalar = ONE, dtype: Code = None
) -> Tensor:
    bounds = [start, end, step]
    chosen = chosen_dtype(cx, dtype, integer_as_declared(cx, result_type(*bounds, ONE)))
    return _spaced(cx, _count(cx, bounds, chosen), start, step, chosen)


@TORCH.rule("aten.arange.start")
def arange_from(cx: Context, start: Scalar, end: Scalar, dtype: Code = None) -> Tensor:
    return arange(cx, start, end, ONE, dtype)


@TORCH.rule("aten.arange")
def arange_to(cx: Context, end: Scalar, dtype: Code = None) -> Tensor:
    return arange(cx, ZERO, end, ONE, dtype)


@TORCH.rule("aten.range.step")
def range_(
    cx: Context, start: Scalar, end: Scalar, step: Scalar = ONE, dtype: Code = None
) -> Tensor:
    """It includes the end."""
    chosen = chosen_dtype(cx, dtype, DEFAULT_FLOAT)
    bounds = [start, end, step]
    if chosen and chosen.is_integer:
        bounds = [number(cx, "int", bound.value) for bound in bounds]
    steps = _steps(cx, *bounds) if chosen else None
    whole = compute(cx, el.FLOOR, dtypes.FLOAT64, steps, result=dtypes.INT64)
    if not isinstance(steps, float):
        cx.may_fail(UNKNOWN_ARGUMENT)
    cx.may_fail_on_contents()
    return Tensor([cx.unknown_size() if whole is None else whole + 1], chosen)


@TORCH.rule("aten.range")
def range_by_one(cx: Context, start: Scalar, end: Scalar, dtype: Code = None) -> Tensor:
    return range_(cx, start, end, ONE, dtype)


@TORCH.rule("prims.iota")
def iota(cx: Context, length: Dim, start: Scalar, step: Scalar, dtype: Code) -> Tensor:
    return _spaced(cx, length, start, step, chosen_dtype(cx, dtype, dtypes.INT64))


@TORCH.rule("aten._dim_arange", dtype_from=dtypes.INT64)
def dim_arange(cx: Context, like: Ranked, dim: int) -> Tensor:
    return _spaced(cx, like.shape[cx.normalize_axis(dim, like.rank)], ZERO, ONE, dtypes.INT64)


def space(options: int) -> Callable[..., Tensor]:
    """`logspace` has one option more before the dtype: its base."""

    def infer(cx: Context, start: Operand, end: Operand, steps: Dim, *rest: Abstract) -> Tensor:
        default: DType | None = DEFAULT_FLOAT
        for bound in (start, end):
            require_single(cx, bound)
            kind = kind_of(bound)
            if default and kind in (None, "complex"):
                default = dtypes.COMPLEX64 if kind else None
        return Tensor([steps], dtype_among(cx, rest, options, default))

    return infer


for _options, _stem in enumerate(("linspace", "logspace")):
    _overloads = ("", ".Tensor_Tensor", ".Tensor_Scalar", ".Scalar_Tensor")
    TORCH.rule(*(f"aten.{_stem}{overload}" for overload in _overloads))(space(_options))


def _lower_triangle(cx: Context, rows: Dim, columns: Dim, offset: Dim) -> Dim:
    """How many elements are on or below a diagonal."""
    cx.require_at_least(rows, 0, "the number of rows")
    cx.require_at_least(columns, 0, "the number of columns")

    def staircase(steps: Dim) -> Dim:
        height = cx.simplify(dims.maximum(steps, 0))
        return height * (height + 1) // 2

    # Row i has clamp(i + offset + 1, 0, columns) elements: a difference of two ramps.
    unclipped = staircase(rows + offset) - staircase(offset)
    return unclipped - staircase(rows + offset - columns) + staircase(offset - columns)


@TORCH.rule("aten.tril_indices")
def tril_indices(cx: Context, row: Dim, col: Dim, offset: Dim = 0, dtype: Code = None) -> Tensor:
    count = _lower_triangle(cx, row, col, offset)
    return Tensor([2, count], chosen_dtype(cx, dtype, dtypes.INT64))


@TORCH.rule("aten.triu_indices")
def triu_indices(cx: Context, row: Dim, col: Dim, offset: Dim = 0, dtype: Code = None) -> Tensor:
    return tril_indices(cx, col, row, -offset, dtype)
