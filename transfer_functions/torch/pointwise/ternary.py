"""Ops that choose between their operands, and other functions of three."""

from shapeinfer.rules import Context, Maybe, Scalar, Tensor, dtypes
from transfer_functions.common import elements as el
from transfer_functions.common.unchecked import UNRANKED
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import aten
from transfer_functions.torch.pointwise.combining import (
    Operand,
    as_tensor,
    common_shape,
    evaluated,
    has_elements,
    pointwise,
    ranged,
)
from transfer_functions.torch.promotion import bool_as_meant, result_type


def _chosen(cx: Context, result: Tensor, condition: Tensor, yes: Operand, no: Operand) -> Tensor:
    if not all(map(has_elements, (condition, yes, no))):
        typed = (condition, dtypes.BOOL), (yes, result.dtype), (no, result.dtype)
        return ranged(cx, el.SELECT, result, *typed)
    sides = (as_tensor(cx, side, result.dtype) for side in (yes, no))
    return el.mapped(cx, el.SELECT, result, el.cast(cx, condition, dtypes.BOOL), *sides)


def require_single(cx: Context, value: Operand) -> None:
    """Where a tensor stands for a number."""
    if isinstance(value, Tensor):
        if value.rank is None:
            cx.may_fail(UNRANKED)
        else:
            cx.require_exactly(value.rank, 0, "the rank of the value")


@TORCH.rule(*aten("where.self where.Scalar where.ScalarSelf where.ScalarOther prims.where"))
def where(cx: Context, condition: Tensor, self: Operand, other: Operand) -> Tensor:
    dtype = bool_as_meant(cx, result_type(self, other), self, other)
    result = Tensor(common_shape(cx, condition, self, other), dtype)
    return _chosen(cx, result, condition, self, other)


@TORCH.rule("aten.masked_fill.Scalar", "aten.masked_fill.Tensor")
def masked_fill(cx: Context, self: Tensor, mask: Tensor, value: Operand) -> Tensor:
    require_single(cx, value)
    return _chosen(cx, self.with_shape(common_shape(cx, self, mask)), mask, value, self)


def _clamp_between_optionals(
    cx: Context, self: Tensor, min: Operand | Maybe | None, max: Operand | Maybe | None
) -> Tensor:
    """What holds whether or not a bound is None."""
    bounds = [each.value if isinstance(each, Maybe) else each for each in (min, max)]
    given = [each for each in bounds if isinstance(each, Tensor | Scalar)]
    widest = pointwise(cx, None, [self, *given])
    shape = self.shape if widest.shape == self.shape else None
    return Tensor(shape, self.dtype if widest.dtype is self.dtype else None)


@TORCH.rule(*aten("clamp clamp.Tensor clip clip.Tensor"), otherwise=_clamp_between_optionals)
def clamp(
    cx: Context, self: Tensor, min: Operand | None = None, max: Operand | None = None
) -> Tensor:
    steps = [(kernel, bound) for kernel, bound in ((el.MAXIMUM, min), (el.MINIMUM, max)) if bound]
    if not steps:
        cx.fail("one of `min` and `max` must be given")
    result = pointwise(cx, None, [self, *(bound for _, bound in steps)])
    for kernel, bound in steps:
        self = evaluated(cx, kernel, result, result.dtype, self, bound)
    return self


@TORCH.rule("aten.addcmul", "aten.addcdiv")
def addcmul(cx: Context, self: Tensor, tensor1: Tensor, tensor2: Tensor) -> Tensor:
    return pointwise(cx, None, (self, tensor1, tensor2))


@TORCH.rule("aten.lerp.Tensor", "aten.lerp.Scalar")
def lerp(cx: Context, self: Tensor, end: Tensor, weight: Operand) -> Tensor:
    return pointwise(cx, None, (self, end, weight) if isinstance(weight, Tensor) else (self, end))
