"""The checks that `torch.export` leaves in a program. What they demand is a fact from there on."""

from collections.abc import Sequence

from shapeinfer.rules import NONE, Abstract, Context, Dim, Tensor
from transfer_functions.common.unchecked import UNRANKED
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import Code
from transfer_functions.torch.promotion import DEFAULT_FLOAT, chosen_dtype


@TORCH.rule("aten._assert_scalar", "aten._assert_async", "aten._assert_async.msg", effects=True)
def assert_scalar(cx: Context, self: Dim, assert_msg: str = "") -> None:
    cx.require(self, f"the assertion must hold: {assert_msg}".removesuffix(": "))


@TORCH.rule("aten.sym_constrain_range", effects=True)
def constrain_range(cx: Context, size: Dim, min: Dim | None = None, max: Dim | None = None) -> None:
    if min is not None:
        cx.require_at_least(size, min, "the constrained size")
    if max is not None:
        cx.require_at_most(size, max, "the constrained size")


@TORCH.rule("aten.sym_constrain_range_for_size", effects=True)
def constrain_size(cx: Context, size: Dim, min: Dim = 0, max: Dim | None = None) -> None:
    constrain_range(cx, size, min, max)


@TORCH.rule("aten._assert_tensor_metadata", effects=True)
def assert_metadata(
    cx: Context,
    a: Tensor,
    size: Sequence[Dim] | None = None,
    stride: Abstract | None = None,
    dtype: Code = None,
) -> None:
    cx.may_fail_on_contents()  # the device and the layout are not followed
    if size is not None and a.shape is None:
        cx.may_fail(UNRANKED)
    if stride not in (None, NONE):
        cx.may_fail("strides are not followed")
    if size is not None and a.shape is not None:
        cx.require_same_shape(a.shape, tuple(size), "the tensor and the asserted shape")
    asserted = chosen_dtype(cx, dtype, None)
    if dtype is not None and asserted is None:
        cx.may_fail("the dtype that it asserts is not known")
    cx.require_same_dtype(a.dtype, asserted, what="the tensor and the assertion")


# The same checks, which hand on a token so that a functional graph keeps them in order.


@TORCH.rule("aten._functional_assert_scalar", "aten._functional_assert_async.msg", effects=True)
def assert_with_token(cx: Context, self: Abstract, assert_msg: str, dep_token: Tensor) -> Tensor:
    assert_scalar(cx, cx.flag(self), assert_msg)
    return dep_token.without_data()


@TORCH.rule(
    "aten._functional_sym_constrain_range",
    "aten._functional_sym_constrain_range_for_size",
    dtype_from="dep_token",
    effects=True,
)
def constrain_with_token(
    cx: Context, size: Dim, min: Dim | None, max: Dim | None, dep_token: Tensor
) -> Tensor:
    constrain_range(cx, size, min, max)
    return dep_token.without_data()


@TORCH.rule("aten._make_dep_token")
def make_token(cx: Context, dtype: Code = None) -> Tensor:
    return Tensor((), chosen_dtype(cx, dtype, DEFAULT_FLOAT))
